#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* Blocks every signal on this thread, and gives the mask to restore. */
sigset_t signals_hold(void);
void signals_restore(const sigset_t *earlier);
/* Starts a thread that takes no signals, so that they stay with the program's own threads. */
bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument);
/* The cores that this process may use. */
int available_cores(void);
/* From a control group's "QUOTA PERIOD", rounded up; INT_MAX if there is no limit. */
int cores_of_quota(const char *line);

#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that takes no signals, so that they stay with the program's own threads. */
bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument);
/* The cores that this process may use. */
int available_cores(void);

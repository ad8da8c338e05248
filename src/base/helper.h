/* A second thread that does one piece of work at a time, while its owner prepares the next. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* A zeroed one is ready, and starts its thread when first needed. It must not move after that. */
typedef struct {
    void (*work)(void *data); /* NULL while it is idle */
    void *data;
    bool has_thread, is_stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Helper;

/* The helper must be idle. If no thread can be started, the work is done at once. */
void helper_begin(Helper *helper, void (*work)(void *data), void *data);
void helper_wait(Helper *helper);
/* Waits, and ends the thread. */
void helper_stop(Helper *helper);

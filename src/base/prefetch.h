/* Runs numbered jobs on several threads and hands the results back in order. Everything after the
 * readers therefore runs on one thread, and output cannot depend on the number of threads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t job_count;
    size_t result_size;
    const void *shared;
    /* `result` starts zeroed and is reused by later jobs, as is the thread's `scratch`. */
    void (*run)(const void *shared, size_t job, void *result, void *scratch);
    void (*free_result)(void *result); /* may be NULL, as may the next function */
    size_t scratch_size;
    void (*free_scratch)(void *scratch);
    bool has_large_results; /* so no more are held than there are threads */
    /* If not 0, jobs are added as they come, and so many can be pending. That is the same with any number of threads,
     * so that the caller does all its own work in the same order. */
    size_t backlog;
} PrefetchPlan;

/* One thread that works on each result cannot keep up with more, and each would hold a result in memory. */
enum { MOST_THREADS_FOR_A_READER = 16 };

typedef struct Prefetch Prefetch;

/* `threads` counts the caller, who works too while waiting. NULL if memory ran out. */
Prefetch *prefetch_start(const PrefetchPlan *plan, int threads);
/* The next job's result, valid until the next call; NULL if no job is left. */
void *prefetch_next(Prefetch *prefetch);
/* For a plan with a backlog. The caller puts what a job needs into the result that the first function gives,
 * and then calls the second. The first gives NULL until prefetch_next has made room. */
void *prefetch_vacancy(Prefetch *prefetch);
void prefetch_add(Prefetch *prefetch);
void prefetch_stop(Prefetch *prefetch);

#include "base/prefetch.h"

#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/threads.h"
#include "base/vec.h"

enum { MAX_THREADS = 128, SPARE_RESULTS = 3 };

struct Prefetch {
    PrefetchPlan plan;
    pthread_mutex_t lock;
    pthread_cond_t has_room, has_result;
    pthread_t workers[MAX_THREADS];
    size_t worker_count, most_threads;
    pid_t process; /* that has the workers */
    size_t window;
    size_t started, delivered, released; /* job numbers: released <= delivered <= started */
    bool stopping;
    bool ready[MAX_THREADS + SPARE_RESULTS];
    size_t scratch_count; /* the first is the caller's */
    char *results, *scratches;
};

static void *result_of(const Prefetch *prefetch, size_t job) {
    return prefetch->results + job % prefetch->window * prefetch->plan.result_size;
}

static void *scratch_of(const Prefetch *prefetch, size_t thread) {
    return prefetch->scratches + thread * prefetch->plan.scratch_size;
}

/* Called, and returns, with the lock held. False if no job can start now. */
static bool run_one(Prefetch *prefetch, void *scratch) {
    if (prefetch->started == prefetch->plan.job_count || prefetch->started - prefetch->released == prefetch->window)
        return false;
    size_t job = prefetch->started++;
    pthread_mutex_unlock(&prefetch->lock);
    prefetch->plan.run(prefetch->plan.shared, job, result_of(prefetch, job), scratch);
    pthread_mutex_lock(&prefetch->lock);
    prefetch->ready[job % prefetch->window] = true;
    pthread_cond_signal(&prefetch->has_result);
    return true;
}

static void *work(void *argument) {
    Prefetch *prefetch = argument;
    pthread_mutex_lock(&prefetch->lock);
    void *scratch = scratch_of(prefetch, prefetch->scratch_count++);
    while (!prefetch->stopping && (prefetch->plan.backlog || prefetch->started < prefetch->plan.job_count))
        if (!run_one(prefetch, scratch))
            pthread_cond_wait(&prefetch->has_room, &prefetch->lock);
    pthread_mutex_unlock(&prefetch->lock);
    return NULL;
}

static void make_locks(Prefetch *prefetch) {
    pthread_mutex_init(&prefetch->lock, NULL);
    pthread_cond_init(&prefetch->has_room, NULL);
    pthread_cond_init(&prefetch->has_result, NULL);
}

/* A forked child has no workers, and what they were writing is in any state. It does their jobs again. */
static void recover_from_fork(Prefetch *prefetch) {
    if (!prefetch->worker_count || prefetch->process == getpid())
        return;
    memset(prefetch->results, 0,
           prefetch->window * prefetch->plan.result_size + (prefetch->worker_count + 1) * prefetch->plan.scratch_size);
    memset(prefetch->ready, 0, sizeof prefetch->ready);
    prefetch->started = prefetch->delivered;
    prefetch->worker_count = prefetch->most_threads = 0;
    make_locks(prefetch);
}

/* One for each job but the first, which the caller can do. A thread that cannot be started only costs speed. */
static void start_workers(Prefetch *prefetch) {
    while (prefetch->worker_count + 1 < min_size(prefetch->most_threads, prefetch->plan.job_count) &&
           thread_start(&prefetch->workers[prefetch->worker_count], work, prefetch))
        prefetch->worker_count++;
}

Prefetch *prefetch_start(const PrefetchPlan *plan, int threads) {
    size_t used = min_size(min_size((size_t)threads, MAX_THREADS), plan->backlog ? plan->backlog : plan->job_count);
    size_t spare = plan->has_large_results || used <= 1 ? 0 : SPARE_RESULTS;
    size_t window = plan->backlog ? plan->backlog : max_size(used + spare, 1);
    Prefetch *prefetch = new_zeroed(Prefetch);
    char *results = calloc(1, window * plan->result_size + max_size(used, 1) * plan->scratch_size);
    if (!prefetch || !results) {
        free(prefetch);
        free(results);
        return NULL;
    }
    prefetch->plan = *plan;
    prefetch->window = window;
    prefetch->results = results;
    prefetch->scratches = results + window * plan->result_size;
    prefetch->scratch_count = 1;
    prefetch->process = getpid();
    make_locks(prefetch);
    prefetch->most_threads = used;
    start_workers(prefetch);
    return prefetch;
}

void *prefetch_vacancy(Prefetch *prefetch) {
    recover_from_fork(prefetch);
    size_t job = prefetch->plan.job_count;
    return job - prefetch->delivered < prefetch->window ? result_of(prefetch, job) : NULL;
}

void prefetch_add(Prefetch *prefetch) {
    pthread_mutex_lock(&prefetch->lock);
    prefetch->released = prefetch->delivered;
    prefetch->plan.job_count++;
    pthread_cond_signal(&prefetch->has_room);
    pthread_mutex_unlock(&prefetch->lock);
    start_workers(prefetch);
}

void *prefetch_next(Prefetch *prefetch) {
    if (prefetch->delivered == prefetch->plan.job_count)
        return NULL;
    recover_from_fork(prefetch);
    pthread_mutex_lock(&prefetch->lock);
    prefetch->released = prefetch->delivered;
    pthread_cond_signal(&prefetch->has_room);
    bool *ready = &prefetch->ready[prefetch->delivered % prefetch->window];
    while (!*ready)
        if (!run_one(prefetch, scratch_of(prefetch, 0)))
            pthread_cond_wait(&prefetch->has_result, &prefetch->lock);
    *ready = false;
    pthread_mutex_unlock(&prefetch->lock);
    return result_of(prefetch, prefetch->delivered++);
}

void prefetch_stop(Prefetch *prefetch) {
    if (!prefetch)
        return;
    recover_from_fork(prefetch);
    pthread_mutex_lock(&prefetch->lock);
    prefetch->stopping = true;
    pthread_cond_broadcast(&prefetch->has_room);
    pthread_mutex_unlock(&prefetch->lock);
    for (size_t i = 0; i < prefetch->worker_count; i++)
        pthread_join(prefetch->workers[i], NULL);
    for (size_t i = 0; prefetch->plan.free_result && i < prefetch->window; i++)
        prefetch->plan.free_result(result_of(prefetch, i));
    pthread_cond_destroy(&prefetch->has_result);
    pthread_cond_destroy(&prefetch->has_room);
    pthread_mutex_destroy(&prefetch->lock);
    for (size_t i = 0; prefetch->plan.free_scratch && i < prefetch->scratch_count; i++)
        prefetch->plan.free_scratch(scratch_of(prefetch, i));
    free(prefetch->results);
    free(prefetch);
}

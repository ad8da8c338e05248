#include "base/threads.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>

#include "base/number.h"

sigset_t signals_hold(void) {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    return earlier;
}

void signals_restore(const sigset_t *earlier) {
    pthread_sigmask(SIG_SETMASK, earlier, NULL);
}

bool thread_start(pthread_t *thread, void *(*work)(void *), void *argument) {
    sigset_t earlier = signals_hold();
    bool has_started = !pthread_create(thread, NULL, work, argument);
    signals_restore(&earlier);
    return has_started;
}

int cores_of_quota(const char *line) {
    int64_t quota, period;
    if (!read_decimal(&line, &quota) || !read_prefix(&line, " ") || !read_decimal(&line, &period) || !period)
        return INT_MAX;
    return (int)min_i64(max_i64((quota + period - 1) / period, 1), INT_MAX);
}

/* A container often sees all the machine's cores, and may use the time of only a few. */
static int cores_of_container(void) {
    char line[64];
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    int cores = file && fgets(line, sizeof line, file) ? cores_of_quota(line) : INT_MAX;
    if (file)
        fclose(file);
    return cores;
}

int available_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (int)min_i64(CPU_COUNT(&allowed), cores_of_container());
}

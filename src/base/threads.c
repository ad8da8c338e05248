#include "base/threads.h"

#include <sched.h>
#include <signal.h>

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

int available_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

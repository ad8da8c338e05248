#include "cli/signals.h"

#include <signal.h>

#include "sqtt/capture.h"

void die_of_signal(int number) {
    sqtt_remove_temporary_files(); // NOLINT(bugprone-signal-handler): made for this
    signal(number, SIG_DFL);
    raise(number);
}

void signals_install(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
        if (signal(fatal[i], die_of_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    /* A limit on file size then gives an error that names the file. */
    signal(SIGXFSZ, SIG_IGN);
}

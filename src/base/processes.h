/* Child processes that never outlive their owner. While a set is open, Ctrl-C and its like do not end this thread's
 * program, but are reported by processes_wait. A zeroed set is closed. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/context.h"

enum { STILL_RUNNING = -1 };

typedef struct {
    pid_t pid;
    int status; /* 128 and the number of a signal that ended it; or STILL_RUNNING */
} Child;

typedef struct {
    VEC(Child) children;
    sigset_t earlier_mask;
    double opened_at;
    bool is_open;
} Processes;

void processes_open(Processes *set);
/* Kills what still runs, and whatever that started. */
void processes_close(Processes *set);

/* `words` is ended by NULL, and the first is looked for on PATH. A path that is NULL is /dev/null. */
bool processes_start(Processes *set, const char *const *words, const char *output, const char *errors, sqtt_error *err);
/* Sleeps, and gives true if the user asked to stop meanwhile. */
bool processes_wait(double seconds);
/* Since the set was opened. */
double processes_seconds(const Processes *set);

/* Runs one program to its end, and appends what it prints. Fails unless its status is 0. */
bool process_output(const char *const *words, Buffer *output, Context *context, sqtt_error *err);

int child_status(Child *child);
void child_signal(Child *child, int number);

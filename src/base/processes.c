#include "base/processes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/chars.h"
#include "base/path.h"

enum { SIGNAL_STATUS = 128 };

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    return signals;
}

static double now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

void processes_open(Processes *set) {
    sigset_t signals = stop_signals();
    *set = (Processes){.opened_at = now(), .is_open = true};
    pthread_sigmask(SIG_BLOCK, &signals, &set->earlier_mask);
}

double processes_seconds(const Processes *set) {
    return now() - set->opened_at;
}

/* A child leads a group of its own. It is reaped only after the group is killed, so that its id cannot be reused. */
static void reap(Child *child) {
    int status = 0;
    kill(-child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    child->status = WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}

int child_status(Child *child) {
    siginfo_t info = {0};
    if (child->status == STILL_RUNNING &&
        (waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid))
        reap(child);
    return child->status;
}

void child_signal(Child *child, int number) {
    if (child_status(child) == STILL_RUNNING)
        kill(-child->pid, number);
}

void processes_close(Processes *set) {
    for (size_t i = 0; i < set->children.count; i++)
        if (set->children.items[i].status == STILL_RUNNING)
            reap(&set->children.items[i]);
    vec_free(&set->children);
    if (set->is_open)
        pthread_sigmask(SIG_SETMASK, &set->earlier_mask, NULL);
    set->is_open = false;
}

/* A shell starts a background job with Ctrl-C ignored, and the child must not inherit that. */
static _Noreturn void become(const char *program, const char *const *words, const int *streams, pid_t parent,
                             int report) {
    sigset_t none;
    sigemptyset(&none);
    signal(SIGINT, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    if (!setpgid(0, 0) && !prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent && dup2(streams[0], 0) >= 0 &&
        dup2(streams[1], 1) >= 0 && dup2(streams[2], 2) >= 0 && !sigprocmask(SIG_SETMASK, &none, NULL))
        execv(program, (char *const *)words);
    int cause = errno;
    while (write(report, &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    for (;;)
        kill(getpid(), SIGKILL);
}

/* An empty or relative element of PATH leads into the current folder, which may be a capture from a stranger. */
static bool find_program(const char *name, Path *program, sqtt_error *err) {
    if (strchr(name, '/'))
        return path_join(program, "", name, err);
    const char *folders = getenv("PATH");
    for (Chars rest = chars_of_string(folders ? folders : "/usr/bin:/bin"); chars_length(rest);) {
        Chars folder = chars_take_until(&rest, ':');
        struct stat status;
        if (chars_start_with(folder, "/") &&
            snprintf(program->string, PATH_MAX, "%.*s/%s", (int)chars_length(folder), folder.start, name) < PATH_MAX &&
            !stat(program->string, &status) && S_ISREG(status.st_mode) && !access(program->string, X_OK))
            return true;
    }
    errno = ENOENT;
    return fail_errno(err, name, "run");
}

static bool start(Processes *set, const char *const *words, const int *streams, sqtt_error *err) {
    int report[2], cause = 0;
    Path program;
    if (!find_program(words[0], &program, err))
        return false;
    if (pipe2(report, O_CLOEXEC))
        return fail_errno(err, words[0], "run");
    pid_t parent = getpid();
    Child child = {fork(), STILL_RUNNING};
    if (!child.pid)
        become(program.string, words, streams, parent, report[1]);
    cause = child.pid < 0 ? errno : 0;
    close(report[1]);
    while (child.pid > 0 && read(report[0], &cause, sizeof cause) < 0 && errno == EINTR)
        continue;
    close(report[0]);
    if (!cause)
        set->children.items[set->children.count++] = child;
    else if (child.pid > 0)
        reap(&child);
    errno = cause;
    return !cause || fail_errno(err, words[0], "run");
}

bool processes_start(Processes *set, const char *const *words, const char *output, const char *errors,
                     sqtt_error *err) {
    const char *paths[] = {NULL, output, errors};
    int streams[3], opened = 0;
    bool ok = vec_reserve(&set->children, set->children.count + 1) || fail_memory(err);
    for (; ok && opened < 3; opened += ok) {
        const char *path = paths[opened] ? paths[opened] : "/dev/null";
        streams[opened] =
            open(path, O_CLOEXEC | (paths[opened] ? O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW : O_RDWR), DEFFILEMODE);
        ok = streams[opened] >= 0 || fail_errno(err, path, "write");
    }
    ok = ok && start(set, words, streams, err);
    while (opened--)
        close(streams[opened]);
    return ok;
}

static bool read_to_end(int descriptor, Buffer *output, Context *context, sqtt_error *err) {
    enum { CHUNK_BYTES = 64 << 10, PATIENCE_MS = 100 };
    while (context_proceed(context, err)) {
        if (!buffer_reserve(output, CHUNK_BYTES))
            return fail_memory(err);
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
            continue;
        ssize_t count = read(descriptor, output->bytes + output->length, CHUNK_BYTES);
        if (count <= 0)
            return true;
        output->length += (size_t)count;
    }
    return false;
}

bool process_output(const char *const *words, Buffer *output, Context *context, sqtt_error *err) {
    Processes set = {0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(err, words[0], "run");
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    bool ok = (vec_reserve(&set.children, 1) || fail_memory(err)) &&
              start(&set, words, (const int[]){nowhere, ends[1], nowhere}, err);
    close(ends[1]);
    ok = ok && read_to_end(ends[0], output, context, err);
    while (ok && child_status(set.children.items) == STILL_RUNNING && (ok = context_proceed(context, err)))
        poll(NULL, 0, 1);
    if (ok && set.children.items->status)
        ok = fail(err, SQTT_ERROR_IO, "%s: it ended with status %d", words[0], set.children.items->status);
    processes_close(&set);
    close(ends[0]);
    if (nowhere >= 0)
        close(nowhere);
    return ok;
}

bool processes_wait(double seconds) {
    sigset_t signals = stop_signals();
    struct timespec time = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    return sigtimedwait(&signals, NULL, &time) > 0;
}

/* The sqttlua command: an ordinary client of the library. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/line_editor.h"
#include "cli/signals.h"

static bool write_stream(void *stream, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, stream) == length && !fflush(stream);
}

/* Nobody reading the messages is no reason to lose the results. */
static bool write_messages(void *stream, const char *bytes, size_t length) {
    void (*earlier)(int) = signal(SIGPIPE, SIG_IGN);
    bool ok = write_stream(stream, bytes, length);
    signal(SIGPIPE, earlier);
    return ok;
}

/* The next file to be opened would otherwise take the place of a closed stream. Each stand-in is open in the wrong
 * direction, so that using it fails as it would have. */
static void occupy_standard_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

/* Page faults are a large part of a short run, most of all in a virtual machine. So freed memory is kept for the next
 * buffer, all threads share one heap, and its first part asks for huge pages. */
static void tune_heap(void) {
#ifdef M_MMAP_THRESHOLD
    enum { KEPT_BYTES = 256 << 20, MAPPED_BYTES = 4 << 20, HUGE_PAGE = 2 << 20 };
    mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES);
    mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES);
    mallopt(M_TOP_PAD, KEPT_BYTES);
    mallopt(M_ARENA_MAX, 1);
    char *start = sbrk(0);
    void *volatile first = malloc(HUGE_PAGE / 4);
    free(first);
    madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
    mallopt(M_TOP_PAD, HUGE_PAGE);
#endif
}

int main(int argc, char **argv) {
    occupy_standard_streams();
    tune_heap();
    sqtt_host *host = sqtt_host_new();
    if (!host) {
        fputs("sqttlua: not enough memory\n", stderr);
        return SQTT_EXIT_ERROR;
    }
    signals_install();
    LineEditor editor = {.host = host};
    sqtt_host_set_sink(host, SQTT_RESULTS, write_stream, stdout);
    sqtt_host_set_sink(host, SQTT_MESSAGES, write_messages, stderr);
    sqtt_host_set_terminal(host, SQTT_RESULTS, terminal_columns(STDOUT_FILENO));
    sqtt_host_set_terminal(host, SQTT_MESSAGES, terminal_columns(STDERR_FILENO));
    sqtt_host_set_line_reader(host, line_editor_read, &editor);
    int status = sqtt_host_run(host, argc - 1, (const char *const *)argv + 1);
    line_editor_close(&editor);
    sqtt_host_free(host);
    return status;
}

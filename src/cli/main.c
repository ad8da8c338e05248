/* The sqttlua command: an ordinary client of the library. */
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/line_editor.h"
#include "cli/signals.h"

static bool write_stream(void *stream, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, stream) == length && !fflush(stream);
}

int main(int argc, char **argv) {
#ifdef M_MMAP_THRESHOLD
    /* Buffers for reading come and go with each engine. Keeping their pages saves a tenth of a short run. */
    enum { KEPT_BYTES = 16 << 20 };
    mallopt(M_MMAP_THRESHOLD, KEPT_BYTES / 4);
    mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
#endif
    sqtt_host *host = sqtt_host_new();
    if (!host) {
        fputs("sqttlua: not enough memory\n", stderr);
        return SQTT_EXIT_ERROR;
    }
    signals_install();
    LineEditor editor = {.host = host};
    sqtt_host_set_sink(host, SQTT_RESULTS, write_stream, stdout);
    sqtt_host_set_sink(host, SQTT_MESSAGES, write_stream, stderr);
    sqtt_host_set_terminal(host, SQTT_RESULTS, terminal_columns(STDOUT_FILENO));
    sqtt_host_set_terminal(host, SQTT_MESSAGES, terminal_columns(STDERR_FILENO));
    sqtt_host_set_line_reader(host, line_editor_read, &editor);
    int status = sqtt_host_run(host, argc - 1, (const char *const *)argv + 1);
    line_editor_close(&editor);
    sqtt_host_free(host);
    return status;
}

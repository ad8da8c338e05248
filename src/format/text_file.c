#include "format/text_file.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/files.h"

enum { CHUNK = 128 << 10, PADDING = 32, MAX_LINE_MB = 64 };

static void end_lines(TextFile *file) {
    file->failed = file->exhausted = true;
    file->at = file->end = "";
}

void text_file_fail(TextFile *file, const char *format, ...) {
    if (file->failed)
        return;
    char cause[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (file->line_number)
        error_set(file->reading->err, SQTT_ERROR_FORMAT, "%s:%lld: %s", file->name, (long long)file->line_number,
                  cause);
    else
        error_set(file->reading->err, SQTT_ERROR_FORMAT, "%s: %s", file->name, cause);
    end_lines(file);
}

void text_file_fail_memory(TextFile *file) {
    if (!file->failed)
        fail_memory(file->reading->err);
    end_lines(file);
}

void text_file_skip(TextFile *file, Chars line) {
    file->skipped_lines++;
    if (!file->failed)
        tally_add(file->reading->tally, DIAGNOSTIC_SKIPPED_LINE, "%s:%lld: %.*s", file->name,
                  (long long)file->line_number, CHARS_SHOWN(line));
}

const Text *text_file_intern(TextFile *file, Chars chars) {
    const Text *text = intern_chars(file->reading->context, chars);
    if (!text)
        text_file_fail_memory(file);
    return text;
}

static void read_chunk(TextFile *file, Buffer *into) {
    if (!buffer_reserve(into, CHUNK + PADDING)) {
        text_file_fail_memory(file);
        return;
    }
    int length = gzread(file->stream, into->bytes + into->length, CHUNK), fault;
    gzerror(file->stream, &fault);
    into->length += length > 0 ? (size_t)length : 0;
    file->exhausted = length <= 0;
    if (fault == Z_MEM_ERROR) {
        text_file_fail_memory(file);
    } else if (fault == Z_ERRNO) {
        fail_errno(file->reading->err, file->name, "read");
        end_lines(file);
    } else if (fault != Z_OK && file->exhausted) {
        text_file_fail(file, "the gzip data is damaged or cut short");
    } else if (file->exhausted && gzdirect(file->stream) && gztell(file->stream) < file->size) {
        text_file_fail(file, "the file shrank while it was read");
    } else if (!context_proceed(file->reading->context, file->reading->err)) {
        end_lines(file);
    } else {
        context_progress(file->reading->context, path_base_name(file->name), length);
    }
}

/* Half a character waits for the next chunk. */
static void decode_utf16(TextFile *file) {
    Buffer *raw = &file->undecoded, *window = &file->window;
    size_t room = raw->length / 2 * 3;
    if (!buffer_reserve(window, room))
        text_file_fail_memory(file);
    if (file->failed)
        return;
    char *from = raw->bytes, *to = window->bytes + window->length;
    if (iconv(file->utf16, &from, &raw->length, &to, &room) == (size_t)-1 && (errno != EINVAL || file->exhausted))
        text_file_fail(file, "the UTF-16 text is damaged or cut short");
    window->length = (size_t)(to - window->bytes);
    memmove(raw->bytes, from, raw->length);
}

static void start_utf16(TextFile *file) {
    iconv_t utf16 = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)utf16 == -1) {
        fail_errno(file->reading->err, file->name, "decode");
        end_lines(file);
        return;
    }
    file->utf16 = utf16;
    file->undecoded = file->window;
    file->window = (Buffer){0};
    decode_utf16(file);
}

static void show_window(TextFile *file) {
    if (!buffer_reserve(&file->window, PADDING))
        text_file_fail_memory(file);
    if (file->failed)
        return;
    memset(file->window.bytes + file->window.length, 0, PADDING);
    file->at = file->window.bytes;
    file->end = file->at + file->window.length;
}

static bool has_utf16_mark(const Buffer *start) {
    return start->length >= 2 && (!memcmp(start->bytes, "\xFF\xFE", 2) || !memcmp(start->bytes, "\xFE\xFF", 2));
}

void text_file_open(TextFile *file, const char *source, const char *name, const Reading *reading) {
    *file = (TextFile){.name = name, .reading = reading, .newline = '\n'};
    int descriptor = open_sized(reading->mount, source, NULL, &file->size, reading->err);
    if (descriptor < 0) {
        end_lines(file);
        return;
    }
    if (!(file->stream = gzdopen(descriptor, "rb"))) {
        close(descriptor);
        text_file_fail_memory(file);
        return;
    }
    read_chunk(file, &file->window);
    if (!file->failed && has_utf16_mark(&file->window))
        start_utf16(file);
    show_window(file);
    Chars first = chars_without_prefix((Chars){file->at, file->end}, "\xEF\xBB\xBF");
    file->at = first.start;
    if (!memchr(first.start, '\n', chars_length(first)) && chars_length(first) &&
        memchr(first.start, '\r', chars_length(first) - 1))
        file->newline = '\r';
}

static void refill(TextFile *file) {
    file->window.length = (size_t)(file->end - file->at);
    memmove(file->window.bytes, file->at, file->window.length);
    /* A long line is read whole before it is searched again. */
    size_t searched;
    do {
        searched = file->window.length;
        read_chunk(file, file->utf16 ? &file->undecoded : &file->window);
        if (file->utf16)
            decode_utf16(file);
        if (searched > (size_t)MAX_LINE_MB << 20)
            text_file_fail(file, "the next line is longer than %d MB", MAX_LINE_MB);
    } while (!file->exhausted && !memchr(file->window.bytes + searched, file->newline, file->window.length - searched));
    show_window(file);
}

bool text_file_last_or_refill(TextFile *file, Chars *line) {
    if (!file->exhausted) {
        refill(file);
        return text_file_next(file, line);
    }
    *line = (Chars){file->at, file->end - (file->end > file->at && file->end[-1] == '\r')};
    bool has_last_line = file->at < file->end;
    file->at = file->end;
    file->line_number += has_last_line;
    return has_last_line;
}

bool text_file_close(TextFile *file) {
    if (file->stream)
        gzclose(file->stream);
    if (file->utf16)
        iconv_close(file->utf16);
    buffer_free(&file->window);
    buffer_free(&file->undecoded);
    return !file->failed;
}

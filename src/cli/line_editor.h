/* The REPL's input: libedit on a terminal, plain lines otherwise. */
#pragma once

#include <histedit.h>

#include "sqtt/host.h"

/* A zeroed editor with `host` set is ready; it starts on the first line read. */
typedef struct {
    sqtt_host *host;
    bool has_started;
    EditLine *editor; /* NULL unless input is a terminal */
    History *history;
    char *history_path;
    const char *prompt;
    char *line;
    size_t capacity;
} LineEditor;

/* A sqtt_line_reader. */
const char *line_editor_read(void *data, const char *prompt);
void line_editor_close(LineEditor *self);

/* 0 if the descriptor is no terminal. */
int terminal_columns(int descriptor);

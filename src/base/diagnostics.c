#include "base/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define AS_INFO(constant, name, is_warning, message) {name, is_warning, message},
const DiagnosticInfo DIAGNOSTICS[DIAGNOSTIC_COUNT] = {DIAGNOSTIC_KINDS(AS_INFO)};

void tally_set_example(Tally *tally, Diagnostic kind, const char *format, ...) {
    free(tally->examples[kind]);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&tally->examples[kind], format, arguments) < 0)
        tally->examples[kind] = NULL;
    va_end(arguments);
}

void tally_move(Tally *to, Tally *from) {
    for (int kind = 0; kind < DIAGNOSTIC_COUNT; kind++) {
        to->counts[kind] += from->counts[kind];
        if (!to->examples[kind]) {
            to->examples[kind] = from->examples[kind];
            from->examples[kind] = NULL;
        }
    }
    tally_clear(from);
}

void tally_clear(Tally *tally) {
    for (int kind = 0; kind < DIAGNOSTIC_COUNT; kind++)
        free(tally->examples[kind]);
    *tally = (Tally){0};
}

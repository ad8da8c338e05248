/* Reading the lines of a folded file. */
#pragma once

#include "base/chars.h"
#include "source/side_file.h"

/* How many numbers end a line, and which of them is the weight. */
typedef enum { FOLDED_AUTO, FOLDED_PLAIN, FOLDED_BEFORE, FOLDED_AFTER, FOLDED_COUNTS } FoldedForm;

/* In the order of the constants, ended by NULL. */
extern const char *const FOLDED_FORM_NAMES[];

typedef struct {
    Chars stack;
    int64_t whole;
    uint32_t billionths;
    int64_t executions; /* MISSING but in FOLDED_COUNTS */
} FoldedLine;

/* False to refuse the line, with *fault set to why; or left NULL if memory ran out. */
typedef bool FoldedLineTaker(void *data, const FoldedLine *line, const char **fault);

/* FOLDED_AUTO becomes a form of several numbers if every line has it, and otherwise FOLDED_PLAIN. Lines that are
 * neither stacks nor comments are counted and skipped. */
bool folded_read(const SideFile *file, FoldedForm *form, FoldedLineTaker *take, void *data, const Reading *reading);

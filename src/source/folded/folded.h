/* Folded stacks: frames with ';' between them, then a count. */
#pragma once

#include "format/text_file.h"
#include "source/side_file.h"

#define UNFOLDED_STACKS "these stacks are not folded; run the collector with -f"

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

/* What some lines say about whether a file is folded. */
typedef struct {
    int64_t stacks, deep_stacks, lone_numbers, indented, others;
} FoldedSigns;

void folded_look_at(FoldedSigns *signs, Chars text);
bool folded_is_likely(const FoldedSigns *signs);
/* A collector that runs without -f writes a frame on each line, indented, and then a lone number. */
bool folded_is_unfolded(const FoldedSigns *signs);

/* Replaces FOLDED_AUTO with a form of several numbers if every line has it, and otherwise with FOLDED_PLAIN. */
bool folded_choose_form(const SideFile *file, FoldedForm *form, const Reading *reading);

typedef struct {
    TextFile text;
    FoldedForm form;
    FoldedSigns signs;
} FoldedFile;

void folded_open(FoldedFile *folded, const SideFile *file, FoldedForm form, const Reading *reading);
/* Lines that are neither stacks nor comments are counted and skipped. */
bool folded_next(FoldedFile *folded, FoldedLine *line);
bool folded_close(FoldedFile *folded);

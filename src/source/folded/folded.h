/* Folded stacks: frames with ';' between them, then a count. */
#pragma once

#include "format/text_file.h"
#include "source/folded_stacks.h"

#define UNFOLDED_STACKS "these stacks are not folded; run the collector with -f"

/* What some lines say about whether a file is folded. */
typedef struct {
    int64_t stacks, deep_stacks, lone_numbers, indented, others;
} FoldedSigns;

void folded_look_at(FoldedSigns *signs, Chars text);
bool folded_is_likely(const FoldedSigns *signs);
/* A collector that runs without -f writes a frame on each line, indented, and then a lone number. */
bool folded_is_unfolded(const FoldedSigns *signs);

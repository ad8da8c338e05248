/* A Profile as the lines of a folded file, by falling weight and then by their bytes. No stack is kept as text. */
#pragma once

#include "model/profile.h"

typedef struct {
    Profile *escaped; /* NULL if no name needed that */
    const Profile *profile;
    uint32_t *nodes; /* one for each line */
    size_t count;
} FoldedLines;

/* folded_lines_free is always needed. The profile must outlive them. */
bool folded_lines_list(FoldedLines *lines, const Profile *profile, sqtt_error *err);
void folded_lines_add(const FoldedLines *lines, size_t number, Buffer *out);
void folded_lines_free(FoldedLines *lines);

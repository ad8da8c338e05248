/* Files that people bring and that are not read, so that a refusal can say what to give instead. */
#pragma once

#include "format/csv.h"

/* From the first bytes of a file, and from a line that is split as a header. NULL if it is none of them. */
const char *foreign_start(const char *path, Chars start);
const char *foreign_line(const Csv *header);

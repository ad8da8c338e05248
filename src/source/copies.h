/* People leave copies beside their originals, and those must not be counted twice. */
#pragma once

#include "base/chars.h"
#include "source/discovery.h"

/* A name without what file managers and people add for a copy: " (1)", " copy 2", " - Copy", ".bak". */
Chars without_copy_mark(Chars name);

/* Drops the side files that repeat another, and the trace folders that repeat one of nearly the same name. Files of
 * totals wait for the second, since two domains may well have the same. False if memory ran out. */
bool drop_copies(Discovery *found);
bool drop_copied_totals(Discovery *found);
/* Whether two files hold the same, once any gzip is undone. */
bool are_identical(const Mount *mount, const char *path, const char *other_path);

/* Compresses on every core. The bytes do not depend on how many there are. */
#pragma once

#include "base/chars.h"

/* Appends a gzip stream. False if memory ran out. */
bool gzip_add(Buffer *out, Chars input, int level, int threads);

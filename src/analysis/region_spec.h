/* Regions make scopes out of instructions, after the fact. This is how they are written:
 *
 *   [NAME=]FROM..TO          from an instruction that fits one pattern through the next that fits the other
 *   [NAME=]FILE:FIRST[-LAST] the instructions that come from those source lines
 *   barriers                 each stretch up to and with a barrier
 *
 * A pattern is text that the instruction must contain, in which * stands for anything; or the instruction's number.
 */
#pragma once

#include "base/context.h"

enum { MAX_REGIONS = 16 };

typedef enum { REGION_BETWEEN, REGION_SOURCE, REGION_BARRIERS } RegionKind;

typedef struct {
    RegionKind kind;
    const Text *name;
    const Text *from, *to;         /* for REGION_SOURCE, `from` is the ending of the file's path */
    int64_t first_line, last_line; /* for REGION_BETWEEN, `from` and `to` as numbers; or MISSING */
} Region;

typedef struct {
    Region items[MAX_REGIONS];
    int count;
} Regions;

bool regions_add(Regions *regions, Context *context, const char *spec, sqtt_error *err);
/* Adds bytes that differ between regions that do. */
void describe_regions(const Regions *regions, Buffer *question);

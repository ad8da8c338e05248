/* Builds a trace's Code from its code objects, in the order and with the line numbers that rocprofv3 gives it: each
 * function whole, as a wave first reaches it. */
#pragma once

#include "source/raw/engine.h"
#include "source/raw/objdump.h"

typedef struct {
    ObjectCode *object;
    Stretch *stretch;
    int64_t code_object;
    size_t first_row;
} ListedStretch;

/* It is ready once its first two members are set. */
typedef struct {
    Mnemonics *mnemonics;
    int generation;
    VEC(ListedStretch) parts;
    IntMap is_listed;
} CodeListing;

/* Adds the function at that address of an indexed object, if there is one. */
bool code_listing_add(CodeListing *listing, ObjectCode *object, Location location, const Reading *reading);
/* Adds whatever those functions branch to, and fills a zeroed `code`. */
bool code_listing_finish(CodeListing *listing, Code *code, bool with_sources, const Reading *reading);
/* See SourceFunctions.complete_text. */
bool code_listing_complete(const CodeListing *listing, Code *code, Objdump *objdump, const Reading *reading);
void code_listing_free(CodeListing *listing);

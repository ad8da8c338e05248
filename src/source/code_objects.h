/* The ELF code objects that go with some traces: their funcmaps, function symbols and architecture. */
#pragma once

#include "source/discovery.h"
#include "trace/domain.h"
#include "trace/index.h"

/* It is ready once its first three members and `contents.count` are set. */
typedef struct {
    const FoundObject *files;
    const Decoding *decoding;
    Tally *tally;
    CodeObjects contents;
} ObjectFiles;

/* Fills `contents`, the first time. */
bool object_files_load(ObjectFiles *objects, sqtt_error *err);
/* Sets *symbol to the function that holds the address, or to NULL. */
bool object_files_find_symbol(const ObjectFiles *objects, int64_t code_object, int64_t address, const Text **symbol,
                              sqtt_error *err);
void object_files_unload(ObjectFiles *objects);

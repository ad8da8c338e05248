/* Finds the source files that the code names, under folders that the user gave. */
#pragma once

#include "trace/source.h"

typedef struct {
    const Text *const *folders;
    size_t count;
    IntMap read; /* the paths of the files that were read, by text id */
} SourceTree;

/* A file is looked for by ever shorter endings of its path, and never outside the folders. Those in `have`, a set of
 * text ids, are passed over. */
bool source_tree_read(SourceTree *tree, const Code *code, IntMap *have, SnapshotTaker *take, void *data,
                      const Reading *reading);

/* shaderdata_<SE>_<n>.json: the words that marker instructions left in the trace. */
#pragma once

#include "source/folder/manifest.h"

enum { RECORD_FROM_TRAP = 2 };

typedef struct {
    int64_t time;
    uint64_t value;
    Place place;
    uint32_t flags;
} Record;

/* A run of records in file order. Valid until the next call. */
typedef struct {
    const ListedFile *file;
    const Record *records;
    size_t count;
} RecordRun;

typedef struct {
    const char *folder;
    const ListedFile *const *files; /* present ones, in the order to read; the array is copied */
    size_t file_count;
    int threads;
    bool keep_going;
    int64_t piece_size; /* a larger file is split between threads; 0 for the default */
} RecordPlan;

typedef struct RecordReader RecordReader;

RecordReader *record_reader_open(const RecordPlan *plan, sqtt_error *err);
/* Every file gives at least one run, which may be empty. Faults of that file go to `tally`. */
Step record_reader_next(RecordReader *reader, RecordRun *run, Tally *tally, sqtt_error *err);
void record_reader_close(RecordReader *reader);

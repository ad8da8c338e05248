/* shaderdata_<SE>_<n>.json: the words that marker instructions left in the trace. */
#pragma once

#include "source/folder/manifest.h"
#include "trace/source.h"

/* What it points to must outlive the reader. */
typedef struct {
    const Mount *mount;
    const char *folder;
    const ListedFiles *files; /* a run's `part` is a position among them */
    int se;
    int threads;
    bool keep_going;
    int64_t piece_size; /* a larger file is split between threads; 0 for the default */
} RecordPlan;

RecordReader *record_reader_open(const RecordPlan *plan, sqtt_error *err);
/* Every file gives at least one run, which may be empty. Faults of that file go to `tally`. */
Step record_reader_next(RecordReader *reader, RecordRun *run, Tally *tally, sqtt_error *err);
void record_reader_close(RecordReader *reader);

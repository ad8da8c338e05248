/* --shard I/N: a capture keeps every Nth domain. The others are consulted only where the sum of the shards would
 * otherwise differ from one run: for the default kind of stacks, and for the names of source files. */
#pragma once

#include "query/capture.h"
#include "source/folder/code_file.h"

/* Reads "I/N". */
bool shard_parse(Shard *shard, const char *text, sqtt_error *err);
/* Moves the domains of other shards to `capture->other_domains`. */
bool shard_divide(Capture *capture);

/* What `shard_enter_others` put aside. */
typedef struct {
    Tally tally;
    bool keep_going;
} ShardVisit;

/* Until `shard_leave_others`, the capture is that of the other shards. Their damage is theirs to report. */
ShardVisit shard_enter_others(Capture *capture);
void shard_leave_others(Capture *capture, const ShardVisit *visit);

bool shard_others_have_records(const Capture *capture);
/* Reads the code.json of one of the other domains; `code` stays empty if that fails. */
void shard_read_other_code(Capture *capture, size_t index, Code *code);

/* The questions that a Capture answers, each as a Table, a Profile or a Timeline. */
#pragma once

#include "decode/capture.h"
#include "model/profile.h"
#include "model/timeline.h"

typedef struct {
    bool whole_wave;         /* scopes: open ones run to the retire; stacks: also, other time goes to the kernel */
    bool unmatched;          /* instructions: include those that the decoder matched to no code */
    bool so_far;             /* diagnostics: do not read what has not been read */
    const Conditions *where; /* code, stacks, timeline: on the columns of a wave; or NULL */
} QueryOptions;

typedef Table *TableQuery(Capture *capture, const QueryOptions *options, sqtt_error *err);

TableQuery query_accesses, query_code, query_diagnostics, query_domains, query_funcmap, query_instructions,
    query_markers, query_records, query_scopes, query_waves;

typedef struct {
    const char *name;
    TableQuery *query;
    const char *option; /* the one that it takes, as Lua spells it; or NULL */
} NamedQuery;

/* Ended by one with no name. */
extern const NamedQuery TABLE_QUERIES[];

/* A table with no rows and the columns that every row about a wave has. */
Table *wave_columns(Context *context, sqtt_error *err);

typedef enum { BY_DEFAULT, BY_MARKERS, BY_SOURCE, BY_CODE_OBJECT } StacksBy;
typedef enum { METRIC_CYCLES, METRIC_LATENCY, METRIC_STALL, METRIC_IDLE, METRIC_HITS } Metric;

/* In the order of the constants, ended by NULL. */
extern const char *const STACKS_BY_NAMES[], *const METRIC_NAMES[];

typedef struct {
    QueryOptions query;
    StacksBy by;
    Metric metric;
    bool isa;
} StackOptions;

/* A capture that lacks the data gives an empty profile whose notes say how to collect it. */
Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);

typedef struct {
    QueryOptions query;
    bool instructions, in_cycles;
    double clock_rate_ghz; /* 0 to use realtime.json */
} TimelineOptions;

/* Fills a zeroed timeline, which the caller clears even after a failure. */
bool query_timeline(Capture *capture, Domain *domain, const TimelineOptions *options, Timeline *timeline,
                    sqtt_error *err);

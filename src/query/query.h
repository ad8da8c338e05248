/* The questions that a Capture answers, each as a Table, a Profile or a Timeline. */
#pragma once

#include "analysis/costs.h"
#include "model/profile.h"
#include "model/timeline.h"
#include "query/declared.h"

typedef struct {
    const char *name;
    Table *(*ask)(Capture *capture, const QueryOptions *options, sqtt_error *err); /* NULL if Lua answers it */
    DeclaredOptions options;
} Query;

extern const Query QUERY_ACCESS_PATTERNS, QUERY_ACCESSES, QUERY_ACTIVITY, QUERY_AGENTS, QUERY_BARRIERS, QUERY_CALLS,
    QUERY_CODE, QUERY_CODE_OBJECTS, QUERY_COMMANDS, QUERY_COUNTERS, QUERY_DATAFLOW, QUERY_DEPENDENCIES,
    QUERY_DIAGNOSTICS, QUERY_DISPATCH_LINKS, QUERY_DOMAINS, QUERY_ELAPSED, QUERY_ELAPSED_SPANS, QUERY_FILES,
    QUERY_FUNCMAP, QUERY_INLINE_CHAINS, QUERY_INSTRUCTIONS, QUERY_ITERATIONS, QUERY_KERNEL_TIMES, QUERY_KERNELS,
    QUERY_LATE_WAVES, QUERY_LIVE_VALUES, QUERY_LOOP_LINES, QUERY_LOOPS, QUERY_MARKERS, QUERY_MATRIX, QUERY_OCCUPANCY,
    QUERY_RECORDED_TOTALS, QUERY_RECORDS, QUERY_REGISTERS, QUERY_SAMPLES, QUERY_SCOPES, QUERY_SECTIONS, QUERY_SOURCES,
    QUERY_WAIT_LINKS, QUERY_WAIT_SUMS, QUERY_WAITS, QUERY_WASTE, QUERY_WAVES, QUERY_WORK;

/* By name, and ended by NULL. */
extern const Query *const TABLE_QUERIES[];

/* With no option, so only for a query that needs no default. */
Table *query_ask_plainly(const Query *query, Capture *capture, sqtt_error *err);

/* A table with no rows and the columns that every row about a wave has, and `dispatch`. */
Table *wave_columns(Context *context, sqtt_error *err);

typedef enum {
    BY_DEFAULT,
    BY_MARKERS,
    BY_SOURCE,
    BY_LOOPS,
    BY_REGIONS,
    BY_CODE_OBJECT,
    BY_ELAPSED,
    BY_COMMANDS,
    BY_SAMPLES,
    BY_PURPOSE
} StacksBy;
typedef enum { METRIC_CYCLES, METRIC_LATENCY, METRIC_STALL, METRIC_IDLE, METRIC_HITS } Metric;

/* In the order of the constants, ended by NULL. */
extern const char *const STACKS_BY_NAMES[], *const METRIC_NAMES[];
extern const DeclaredOptions STACK_OPTIONS, TIMELINE_OPTIONS;

typedef struct {
    QueryOptions query;
    StacksBy by;
    Metric metric;
    SampleKind sample_kind;
    bool isa, numbered;
    bool states;         /* end each stack in running, or in a cause of waiting */
    const char **reason; /* may be NULL; gets a code for a failure that another option would mend */
} StackOptions;

/* A capture that lacks the data gives an empty profile whose notes say how to collect it. */
Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);

typedef enum { IN_NANOSECONDS, IN_CYCLES } TimelineUnit;

typedef struct {
    QueryOptions query;
    bool instructions, counters;
    TimelineUnit unit;
    double clock_rate_ghz; /* 0 to use the trace's clock pairs */
} TimelineOptions;

/* Fills a zeroed timeline, which the caller clears even after a failure. */
bool query_timeline(Capture *capture, Domain *domain, const TimelineOptions *options, Timeline *timeline,
                    sqtt_error *err);
bool query_host_timeline(Capture *capture, HostRun *run, Timeline *timeline, sqtt_error *err);

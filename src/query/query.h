/* The questions that a Capture answers, each as a Table, a Profile or a Timeline. */
#pragma once

#include "analysis/addresses.h"
#include "analysis/costs.h"
#include "analysis/residency.h"
#include "model/profile.h"
#include "model/timeline.h"
#include "query/capture.h"

/* Each question reads the members that concern it. A zeroed one gives the defaults. */
typedef struct {
    bool whole_wave;      /* open scopes run to the retire; in stacks, other time goes to the kernel */
    bool unmatched;       /* include instructions that the decoder matched to no code */
    bool so_far;          /* give diagnostics without reading what has not been read */
    bool reconstruct;     /* ignore the wait links that were recorded */
    bool idle, per_queue; /* put the gaps between commands; take the unions queue by queue */
    bool per_dispatch;    /* count the waves of each dispatch apart */
    bool stats;           /* read the stats CSV too */
    bool foreign;         /* and those that only lie there, such as links that lead out */
    bool members;         /* list the files in the trace folders too */
    bool scopes;          /* split elapsed time by marker scope or region */
    int64_t bins;         /* of time; 0 is 1 */
    int64_t step;         /* cut spans at its multiples; 0 leaves them whole */
    ResidencyScope residency_scope;
    Regions regions; /* in place of the capture's own */
    CostScope scope;
    MemoryModel memory;
    /* On the columns of a wave; or NULL. Only for questions that are answered at once, since it is borrowed. */
    const Conditions *where;
} QueryOptions;

static inline const Regions *regions_of(const Capture *capture, const QueryOptions *options) {
    return options->regions.count ? &options->regions : &capture->options.regions;
}

typedef Table *TableQuery(Capture *capture, const QueryOptions *options, sqtt_error *err);

TableQuery query_access_patterns, query_accesses, query_activity, query_agents, query_code_objects, query_counters,
    query_kernels, query_occupancy, query_recorded_totals, query_samples, query_sections, query_calls, query_code,
    query_commands, query_diagnostics, query_dispatch_links, query_barriers, query_dependencies, query_inline_chains,
    query_source_paths, query_domains, query_elapsed, query_elapsed_spans, query_kernel_times, query_late_waves,
    query_files, query_funcmap, query_instructions, query_iterations, query_loop_lines, query_loops, query_markers,
    query_matrix, query_records, query_scopes, query_sources, query_wait_links, query_waits, query_waves;

typedef struct {
    const char *name;
    TableQuery *query;
    const char *options[7]; /* those that it takes, as Lua spells them, ended by NULL */
} NamedQuery;

/* Ended by one with no name. */
extern const NamedQuery TABLE_QUERIES[];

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
    BY_SAMPLES
} StacksBy;
typedef enum { METRIC_CYCLES, METRIC_LATENCY, METRIC_STALL, METRIC_IDLE, METRIC_HITS } Metric;

/* In the order of the constants, ended by NULL. */
extern const char *const STACKS_BY_NAMES[], *const METRIC_NAMES[];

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

typedef struct {
    QueryOptions query;
    bool instructions, counters, in_cycles;
    double clock_rate_ghz; /* 0 to use the trace's clock pairs */
} TimelineOptions;

/* Fills a zeroed timeline, which the caller clears even after a failure. */
bool query_timeline(Capture *capture, Domain *domain, const TimelineOptions *options, Timeline *timeline,
                    sqtt_error *err);
bool query_host_timeline(Capture *capture, HostRun *run, Timeline *timeline, sqtt_error *err);

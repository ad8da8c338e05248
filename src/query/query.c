#include "query/query.h"

/* Those with a name alone are groupings of others, in lua/sqtt/capture.lua. */
const Query *const TABLE_QUERIES[] = {&QUERY_ACCESS_PATTERNS,
                                      &QUERY_ACCESSES,
                                      &QUERY_ACTIVITY,
                                      &QUERY_AGENTS,
                                      &QUERY_BARRIERS,
                                      &QUERY_CALLS,
                                      &QUERY_CODE,
                                      &QUERY_CODE_OBJECTS,
                                      &QUERY_COMMANDS,
                                      &QUERY_COUNTERS,
                                      &QUERY_DATAFLOW,
                                      &QUERY_DEPENDENCIES,
                                      &QUERY_DIAGNOSTICS,
                                      &QUERY_DISPATCH_LINKS,
                                      &QUERY_DOMAINS,
                                      &QUERY_ELAPSED,
                                      &QUERY_ELAPSED_SPANS,
                                      &QUERY_FILES,
                                      &QUERY_FUNCMAP,
                                      &QUERY_INLINE_CHAINS,
                                      &QUERY_INSTRUCTIONS,
                                      &QUERY_ITERATIONS,
                                      &QUERY_KERNEL_TIMES,
                                      &QUERY_KERNELS,
                                      &QUERY_LATE_WAVES,
                                      &QUERY_LIVE_VALUES,
                                      &QUERY_LOOP_LINES,
                                      &QUERY_LOOPS,
                                      &QUERY_MARKERS,
                                      &QUERY_MATRIX,
                                      &QUERY_OCCUPANCY,
                                      &QUERY_RECORDED_TOTALS,
                                      &QUERY_RECORDS,
                                      &QUERY_REGISTERS,
                                      &QUERY_SAMPLES,
                                      &QUERY_SCOPES,
                                      &QUERY_SECTIONS,
                                      &(const Query){.name = "source_paths"},
                                      &QUERY_SOURCES,
                                      &QUERY_WAIT_LINKS,
                                      &QUERY_WAIT_SUMS,
                                      &QUERY_WAITS,
                                      &QUERY_WASTE,
                                      &QUERY_WAVES,
                                      &QUERY_WORK,
                                      NULL};

Table *query_ask_plainly(const Query *query, Capture *capture, sqtt_error *err) {
    QueryOptions *options = malloc(query->options.size);
    if (!options) {
        fail_memory(err);
        return NULL;
    }
    query_options_clear(options, &query->options);
    Table *table = query->ask(capture, options, err);
    free(options);
    return table;
}

#include "trace/load.h"

#include "base/hash.h"
#include "trace/code_facts.h"
#include "trace/kernels.h"
#include "trace/launches.h"
#include "trace/own_source.h"

static bool note_records(Trace *trace) {
    for (size_t i = 0; i < trace->index.records.count; i++) {
        ListedRecords listed = trace->index.records.items[i];
        Engine *engine = trace_add_engine(trace, listed.se);
        if (!engine)
            return false;
        engine->lacks_records |= listed.is_absent;
        engine->has_records |= !listed.is_absent;
        trace->has_records |= !listed.is_absent;
    }
    return true;
}

static bool finish_funcmaps(Trace *trace) {
    for (size_t i = 0; i < trace->code.funcmaps.count; i++) {
        Funcmap *map = &trace->code.funcmaps.items[i];
        funcmap_assume_lanes(map, trace->generation->wave_size);
        if (!funcmap_finish(map, trace_context(trace), !trace->domain->decoding->no_demangle))
            return false;
    }
    return true;
}

static bool name_functions(Trace *trace) {
    Code *code = &trace->code;
    int32_t function = NO_FUNCTION;
    const Text *name = NULL;
    for (size_t i = 0; i < code->rows.count; i++) {
        CodeRow *row = &code->rows.items[i];
        if (row->function != function && row->function != NO_FUNCTION) {
            function = row->function;
            if (!(name = function_name(trace, code->functions.items[function].symbol)))
                return false;
        }
        row->function_name = row->function == NO_FUNCTION ? NULL : name;
    }
    return true;
}

/* Stored instructions name rows of code by position, so they are of no use if the input changed since it was last
 * loaded. */
static void forget_stale_waves(Trace *trace) {
    trace->digest = hash_pair(trace->index.waves.count, trace->code.rows.count);
    if (trace->domain->stored_for != trace->digest)
        domain_forget_waves(trace->domain);
    trace->domain->stored_for = trace->digest;
}

static bool fill(Trace *trace, Occupancy *launches, const Reading *reading) {
    if (!trace->source->functions->index(trace->source, &trace->index, &trace->code, launches, reading))
        return false;
    if (!note_records(trace) || !name_functions(trace) || !learn_code_facts(trace, reading->tally) ||
        !find_own_sources(trace) || !finish_funcmaps(trace))
        return fail_memory(reading->err);
    trace->has_launches = launches->present;
    trace->has_coarse_launches = launches->is_coarse;
    forget_stale_waves(trace);
    return launches_build(trace, launches, reading);
}

bool trace_complete_text(Trace *trace, sqtt_error *err) {
    if (trace->has_whole_text || !trace->source->functions->complete_text)
        return true;
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    trace->has_whole_text = trace->source->functions->complete_text(trace->source, &trace->code, &reading);
    if (trace->has_whole_text)
        domain_report(trace->domain, PASS_TEXT, 0, &tally);
    tally_clear(&tally);
    return trace->has_whole_text;
}

Trace *trace_load(Domain *domain, TraceSource *source, sqtt_error *err) {
    Trace *trace = new_zeroed(Trace);
    if (!trace) {
        source->functions->free(source);
        fail_memory(err);
        return NULL;
    }
    *trace = (Trace){.references = 1, .domain = domain, .source = source};
    Tally tally = {0};
    Occupancy launches = {0};
    Reading reading = trace_reading(trace, &tally, err);
    bool ok = fill(trace, &launches, &reading);
    occupancy_clear(&launches);
    if (ok) {
        domain_report(domain, PASS_LOAD, 0, &tally);
        return trace;
    }
    tally_clear(&tally);
    trace_release(trace);
    return NULL;
}

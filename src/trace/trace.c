#include "trace/trace.h"

#include "base/decimal.h"

Trace *trace_retain(Trace *trace) {
    trace->references++;
    return trace;
}

void trace_release(Trace *trace) {
    if (!trace || --trace->references)
        return;
    for (size_t i = 0; i < trace->engines.count; i++) {
        Engine *engine = &trace->engines.items[i];
        vec_free(&engine->slots);
        vec_free(&engine->clocks);
        vec_free(&engine->losses);
        intmap_free(&engine->slot_by_place);
        intmap_free(&engine->clock_by_key);
    }
    for (size_t i = 0; i < trace->kernels.count; i++)
        if (!trace->kernels.items[i]->borrows_funcmap)
            funcmap_free(&trace->kernels.items[i]->funcmap);
    intmap_free(&trace->kernel_names);
    intmap_free(&trace->funcmap_owners);
    vec_free(&trace->engines);
    vec_free(&trace->kernels);
    vec_free(&trace->dispatches);
    vec_free(&trace->traced_engines);
    vec_free(&trace->waves);
    intmap_free(&trace->unknown_markers);
    intmap_free(&trace->region_entries);
    results_clear(&trace->results);
    trace->source->functions->free(trace->source);
    trace_index_free(&trace->index);
    code_clear(&trace->code);
    arena_free(&trace->arena);
    free(trace);
}

size_t trace_size(const Trace *trace) {
    enum { OVERHEAD = 16 << 10, SOURCE_BYTES_PER_WAVE = 100 };
    size_t entries = 0;
    for (size_t i = 0; i < trace->kernels.count; i++)
        entries += trace->kernels.items[i]->borrows_funcmap ? 0 : trace->kernels.items[i]->funcmap.entries.count;
    return OVERHEAD + entries * (sizeof(FuncmapEntry) + (sizeof(Meaning) << MARKER_ID_SHIFT)) +
           trace->waves.count * sizeof(Wave) + trace->code.rows.count * sizeof(CodeRow) +
           trace->index.waves.count * SOURCE_BYTES_PER_WAVE;
}

static size_t engine_position(const Trace *trace, int se) {
    size_t low = 0, high = trace->engines.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (trace->engines.items[middle].se < se)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Engine *trace_find_engine(const Trace *trace, int se) {
    size_t at = engine_position(trace, se);
    return at < trace->engines.count && trace->engines.items[at].se == se ? &trace->engines.items[at] : NULL;
}

Engine *trace_add_engine(Trace *trace, int se) {
    Engine *engine = trace_find_engine(trace, se);
    if (engine || !vec_reserve(&trace->engines, trace->engines.count + 1))
        return engine;
    size_t at = engine_position(trace, se);
    engine = &trace->engines.items[at];
    memmove(engine + 1, engine, (trace->engines.count++ - at) * sizeof *engine);
    *engine = (Engine){.se = se};
    return engine;
}

/* A capture can have a million, and printf would take longer over them than reading it does. */
const Text *wave_label(Trace *trace, Wave *wave) {
    if (wave->label)
        return wave->label;
    char label[5 * (WIDEST_INTEGER + 8)], *at = write_integer(stpcpy(label, "SE"), wave->se);
    at = wave->cu == UNKNOWN_CU ? stpcpy(at, "/CU?") : write_integer(stpcpy(at, "/CU"), wave->cu);
    at = write_integer(stpcpy(at, "/SIMD"), wave->simd);
    at = write_integer(stpcpy(at, "/W"), wave->slot);
    at = write_integer(stpcpy(at, "#"), wave->instance);
    return wave->label = intern(trace_context(trace), label, (size_t)(at - label));
}

int64_t engine_next_loss(const Engine *engine, int64_t time) {
    size_t low = 0, high = engine->losses.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (engine->losses.items[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < engine->losses.count ? engine->losses.items[low] : INT64_MAX;
}

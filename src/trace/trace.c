#include "trace/trace.h"

#include "analysis/flow.h"
#include "base/files.h"
#include "trace/kernels.h"
#include "trace/launches.h"
#include "trace/opcodes.h"

/* The files are optional, and under --keep-going a damaged one counts as absent. */
static bool read_small_files(Trace *trace, Occupancy *occupancy, const Reading *reading) {
    const char *folder = trace->domain->path->bytes;
    Capture *capture = trace->capture;
    Path path;
    if (!manifest_read(&trace->manifest, folder, capture->options.jobs, reading)) {
        manifest_clear(&trace->manifest);
        if (!capture_tolerates(capture, reading->tally, reading->err))
            return false;
    }
    if (path_exists(folder, "occupancy.json") && !(path_join(&path, folder, "occupancy.json", reading->err) &&
                                                   occupancy_read(occupancy, path.string, reading))) {
        occupancy_clear(occupancy);
        if (!capture_tolerates(capture, reading->tally, reading->err))
            return false;
    }
    if (path_exists(folder, "code.json") && !(path_join(&path, folder, "code.json", reading->err) &&
                                              code_read(&trace->code, path.string, trace->manifest.is_v2, reading))) {
        code_clear(&trace->code);
        if (!capture_tolerates(capture, reading->tally, reading->err))
            return false;
    }
    if (path_exists(folder, "realtime.json") && !(path_join(&path, folder, "realtime.json", reading->err) &&
                                                  realtime_read(&trace->realtime, path.string, reading))) {
        realtime_clear(&trace->realtime);
        return capture_tolerates(capture, reading->tally, reading->err);
    }
    return true;
}

static bool assign_record_files(Trace *trace) {
    for (size_t i = 0; i < trace->manifest.shaderdata.count; i++) {
        const ListedFile *file = &trace->manifest.shaderdata.items[i];
        Engine *engine = trace_add_engine(trace, file->se);
        if (!engine || (file->size != MISSING && !vec_push(&engine->record_files, file)))
            return false;
        engine->lacks_records |= file->size == MISSING;
        trace->has_records |= file->size != MISSING;
    }
    return true;
}

static bool finish_code(Trace *trace) {
    Code *code = &trace->code;
    bool ok = true;
    for (size_t i = 0; ok && i < code->funcmaps.count; i++)
        ok = funcmap_finish(&code->funcmaps.items[i], trace_context(trace), !trace->capture->options.no_demangle);
    int32_t function = NO_FUNCTION;
    const Text *name = NULL;
    for (size_t i = 0; ok && i < code->rows.count; i++) {
        CodeRow *row = &code->rows.items[i];
        if (row->function != function && row->function != NO_FUNCTION)
            ok = (name = function_name(trace, code->functions.items[function = row->function].symbol)) != NULL;
        row->function_name = row->function == NO_FUNCTION ? NULL : name;
        ok = ok && classify_instruction(trace_context(trace), row);
    }
    return ok;
}

/* The full name is only in the names of code objects; the manifest has the generation. */
static bool name_architecture(const Trace *trace, const Text **name) {
    for (size_t i = 0; i < trace->objects->count; i++) {
        const char *file = path_base_name(trace->objects->files[i].path), *start = strstr(file, "_gfx");
        if (start && strstr(start, "_code_object_id_"))
            return (*name = intern(trace_context(trace), start + 1, strcspn(start + 1, "_"))) != NULL;
    }
    return trace->manifest.gfxip == MISSING ||
           (*name = intern_format(trace_context(trace), "gfx%lld", (long long)trace->manifest.gfxip));
}

Trace *trace_load(Capture *capture, Domain *domain, sqtt_error *err) {
    Trace *trace = new_zeroed(Trace);
    if (!trace) {
        fail_memory(err);
        return NULL;
    }
    *trace = (Trace){.references = 1, .capture = capture, .domain = domain};
    manifest_clear(&trace->manifest);
    Tally tally = {0};
    Occupancy occupancy = {0};
    Reading reading = {capture->context, &capture->window, &tally, err};
    bool ok = read_small_files(trace, &occupancy, &reading) &&
              (trace->objects = capture_code_objects(capture, domain->group, err)) &&
              ((assign_record_files(trace) && finish_code(trace) && name_architecture(trace, &trace->architecture)) ||
               fail_memory(err)) &&
              launches_build(trace, &occupancy, &reading);
    trace->has_occupancy = occupancy.present;
    trace->has_packed_occupancy = occupancy.is_packed;
    occupancy_clear(&occupancy);
    if (ok)
        capture_report(capture, domain, PASS_LOAD, 0, &tally);
    else
        trace_release(trace);
    tally_clear(&tally);
    return ok ? trace : NULL;
}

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
        vec_free(&engine->record_files);
        vec_free(&engine->clocks);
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
    vec_free(&trace->waves);
    intmap_free(&trace->unknown_markers);
    intmap_free(&trace->region_entries);
    flow_free(trace->flow);
    wave_cache_free(&trace->wave_cache);
    manifest_clear(&trace->manifest);
    code_clear(&trace->code);
    realtime_clear(&trace->realtime);
    arena_free(&trace->arena);
    free(trace);
}

size_t trace_size(const Trace *trace) {
    enum { OVERHEAD = 16 << 10 };
    size_t entries = 0;
    for (size_t i = 0; i < trace->kernels.count; i++)
        entries += trace->kernels.items[i]->borrows_funcmap ? 0 : trace->kernels.items[i]->funcmap.entries.count;
    return OVERHEAD + entries * (sizeof(FuncmapEntry) + (sizeof(Meaning) << MARKER_ID_SHIFT)) +
           trace->waves.count * sizeof(Wave) + trace->code.rows.count * sizeof(CodeRow) +
           trace->manifest.waves.count * sizeof(ListedFile);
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

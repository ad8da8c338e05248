#include "analysis/marker_source.h"

static bool open_regions(MarkerSource *source, Trace *trace, const Engine *engine, MarkerPlan plan, sqtt_error *err) {
    WaveList waves = {0};
    size_t kept = 0;
    bool ok = !(plan.how & SCOPE_MARKERS) || selection_list_waves(plan.selection, trace, engine, &waves, err);
    for (size_t i = 0; i < waves.count; i++)
        if (waves.items[i]->id != NO_WAVE_ID)
            waves.items[kept++] = waves.items[i];
    waves.count = kept;
    ok = ok && waves_open(&source->files, trace, &waves, 0, err);
    vec_free(&waves);
    if (ok && kept && !region_walk_start(&source->walk, trace, plan.regions))
        return fail_memory(err);
    return ok;
}

bool marker_source_open(MarkerSource *source, Trace *trace, Engine *engine, MarkerPlan plan, sqtt_error *err) {
    *source = (MarkerSource){.is_open = true};
    return plan.regions->count ? open_regions(source, trace, engine, plan, err)
                               : markers_open(&source->reader, trace, engine, plan.selection, plan.how, err);
}

static bool imply(MarkerSource *source, Wave *wave, int64_t time, Action action, const FuncmapEntry *entry) {
    return vec_push(
        &source->implied,
        (Marker){.time = time, .wave = wave, .entry = entry, .action = action, .is_cut = action == ACTION_WAVE_END});
}

/* A region begins where the instruction before it ended, so that it holds the idle time that its first is charged. */
static bool imply_markers(MarkerSource *source, const TracedWave *traced) {
    RegionWalk *walk = &source->walk;
    int64_t reached = traced->facts.begin;
    bool ok = true;
    region_walk_begin_wave(walk);
    source->implied.count = 0;
    InstructionWalk instructions = traced->instructions;
    for (Instruction instruction; ok && next_instruction(&instructions, &instruction);) {
        if (instruction.row == UNMATCHED_ROW)
            continue;
        int depth = walk->depth, kept = region_walk_step(walk, &instruction);
        for (; ok && depth > kept; depth--)
            ok = imply(source, traced->wave, reached, ACTION_EXIT, NULL);
        for (; ok && depth < walk->depth; depth++)
            ok = imply(source, traced->wave, reached, ACTION_ENTER, walk->open[depth].entry);
        reached = max_i64(reached, instruction.time + instruction.duration);
    }
    /* A region whose closing instruction never came is left for the wave's end to close, and so is flagged open. */
    unsigned unclosed = walk->lasting & ~(unsigned)walk->by_barrier & ~(unsigned)walk->closing;
    for (int depth = walk->depth; ok && depth > 0 && !(unclosed >> walk->open[depth - 1].region & 1); depth--)
        ok = imply(source, traced->wave, reached, ACTION_EXIT, NULL);
    return ok && !walk->failed && imply(source, traced->wave, reached, ACTION_WAVE_END, NULL);
}

Step marker_source_next(MarkerSource *source, sqtt_error *err) {
    if (!source->files.trace) {
        Step step = source->is_open ? markers_next(&source->reader, err) : STEP_END;
        source->markers = source->reader.markers.items;
        source->count = source->reader.markers.count;
        return step;
    }
    TracedWave traced;
    Step step = waves_next(&source->files, &traced, err);
    if (step == STEP_MORE && !imply_markers(source, &traced))
        return step_out_of_memory(err);
    source->markers = source->implied.items;
    source->count = source->implied.count;
    return step;
}

void marker_source_close(MarkerSource *source) {
    markers_close(&source->reader);
    waves_close(&source->files);
    region_walk_free(&source->walk);
    vec_free(&source->implied);
    *source = (MarkerSource){0};
}

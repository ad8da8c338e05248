#include "analysis/marker_source.h"

static bool open_regions(MarkerSource *source, const Cursor *place, const Regions *regions, unsigned how,
                         sqtt_error *err) {
    WaveList waves = {0};
    size_t kept = 0;
    bool ok =
        !(how & SCOPE_MARKERS) || selection_list_waves(place->selection, place->trace, place->engine, &waves, err);
    for (size_t i = 0; ok && i < waves.count; i++)
        if (wave_is_traced(waves.items[i]))
            waves.items[kept++] = waves.items[i];
    waves.count = kept;
    return waves_open_list(&source->files, place->trace, waves, WITH_INSTRUCTIONS, err) && ok &&
           (!kept || region_walk_start(&source->walk, place->trace, regions) || fail_memory(err));
}

bool marker_source_open(MarkerSource *source, const Cursor *place, const Regions *regions, unsigned how,
                        sqtt_error *err) {
    *source = (MarkerSource){.is_open = true};
    return regions->count ? open_regions(source, place, regions, how, err)
                          : markers_open(&source->reader, place->trace, place->engine, place->selection, how, err);
}

static bool imply(MarkerSource *source, Wave *wave, int64_t time, Action action, const FuncmapEntry *entry) {
    return vec_push(&source->implied, (Marker){.time = time, .wave = wave, .entry = entry, .action = action});
}

/* A region begins where the instruction before it ended, so that it holds the idle time that its first is charged. */
static bool imply_markers(MarkerSource *source, const TracedWave *traced) {
    RegionWalk *walk = &source->walk;
    int64_t reached = traced->facts.begin;
    bool ok = true;
    region_walk_begin_wave(walk);
    source->implied.count = 0;
    for (size_t i = 0; ok && i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        if (instruction->row == UNMATCHED_ROW)
            continue;
        int depth = walk->depth, kept = region_walk_step(walk, instruction);
        for (; ok && depth > kept; depth--)
            ok = imply(source, traced->wave, reached, ACTION_EXIT, NULL);
        for (; ok && depth < walk->depth; depth++)
            ok = imply(source, traced->wave, reached, ACTION_ENTER, walk->open[depth].entry);
        reached = max_i64(reached, instruction->time + instruction->duration);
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

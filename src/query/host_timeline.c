/* The Timeline of one run: a track for each queue and host thread, and an arrow from each call to its command. */
#include "base/sort.h"
#include "query/host_queries.h"

/* Beyond this many slices at once on one track, the last subtrack takes them, and they overlap there. */
enum { MAX_SUBTRACKS = 256 };

typedef struct {
    const Text *name, *group_name, *kind;
    int32_t track, group;
} TrackRow;

typedef struct {
    const Text *name, *category, *status, *source;
    int64_t start, duration, bytes, dispatch, delay_ns;
    int32_t track, group, depth;
} SliceRow;

typedef struct {
    const Text *name;
    int64_t time, to_time;
    int32_t id, track, group, to_track, to_group;
} FlowRow;

typedef struct {
    int32_t track;
    VEC(int64_t) open; /* where its open slices end */
} Subtrack;

typedef struct {
    Context *context;
    const LoadedRun *run;
    int64_t origin;
    VEC(TrackRow) tracks;
    VEC(SliceRow) slices;
    VEC(FlowRow) flows;
    int32_t last_id, host_group, *call_tracks;
    TrackRow model; /* of the subtracks in hand */
    Subtrack subtracks[MAX_SUBTRACKS];
} Drawing;

static void begin_track(Drawing *drawing, TrackRow model) {
    drawing->model = model;
    for (Subtrack *subtrack = drawing->subtracks; subtrack < drawing->subtracks + MAX_SUBTRACKS && subtrack->track;
         subtrack++) {
        subtrack->track = 0;
        subtrack->open.count = 0;
    }
}

/* Puts a slice on the first subtrack where it stands alone or, if it may, nests. Slices come by rising start. */
static bool place(Drawing *drawing, SliceRow *slice, bool may_nest) {
    int64_t stop = slice->start + slice->duration;
    Subtrack *subtrack = drawing->subtracks;
    for (;; subtrack++) {
        while (subtrack->open.count && *vec_last(&subtrack->open) <= slice->start)
            subtrack->open.count--;
        if (!subtrack->open.count || (may_nest && stop <= *vec_last(&subtrack->open)) ||
            subtrack == drawing->subtracks + MAX_SUBTRACKS - 1)
            break;
    }
    if (!subtrack->track) {
        TrackRow track = drawing->model;
        track.track = subtrack->track = ++drawing->last_id;
        if (track.name && subtrack > drawing->subtracks)
            track.name =
                intern_format(drawing->context, "%s (%d)", track.name->bytes, (int)(subtrack - drawing->subtracks) + 1);
        if (!track.name || !track.group_name || !track.kind || !vec_push(&drawing->tracks, track))
            return false;
    }
    slice->track = subtrack->track;
    slice->group = drawing->model.group;
    slice->depth = (int32_t)subtrack->open.count;
    return slice->category && vec_push(&subtrack->open, stop) && vec_push(&drawing->slices, *slice);
}

static uint64_t track_key(const HostCall *call) {
    return (uint64_t)call->thread * 2 + is_marker(call);
}

/* By thread, and each call before those inside it. */
static Keyed *order_calls(const HostTrace *trace) {
    const HostCall *calls = trace->calls.items;
    size_t count = trace->calls.count;
    Keyed *order = new_array(Keyed, count);
    bool ok = order != NULL;
    for (int pass = 0; ok && pass < 3; pass++) {
        for (size_t i = 0; i < count; i++) {
            const HostCall *call = &calls[order[i].index = pass ? order[i].index : i];
            order[i].key = pass == 2 ? track_key(call)
                           : pass    ? (uint64_t)call->start
                                     : ~(uint64_t)(call->stop - call->start);
        }
        ok = sort_keyed(order, count);
    }
    if (!ok)
        free(order);
    return ok ? order : NULL;
}

static TrackRow thread_track(const Drawing *drawing, const HostCall *call) {
    Context *context = drawing->context;
    const char *ending = is_marker(call) ? " markers" : "";
    return (TrackRow){.name = call->thread == MISSING
                                  ? intern_format(context, "thread%s", ending)
                                  : intern_format(context, "thread %lld%s", (long long)call->thread, ending),
                      .group_name = intern_string(context, "host"),
                      .kind = intern_string(context, is_marker(call) ? "markers" : "calls"),
                      .group = drawing->host_group};
}

static bool draw_calls(Drawing *drawing) {
    const HostTrace *trace = &drawing->run->trace;
    Keyed *order = order_calls(trace);
    const Text *category = NULL;
    bool ok = order && (drawing->call_tracks = new_array(int32_t, trace->calls.count));
    drawing->host_group = ++drawing->last_id;
    for (size_t i = 0; ok && i < trace->calls.count; i++) {
        const HostCall *call = &trace->calls.items[order[i].index];
        if (!i || order[i].key != order[i - 1].key) {
            begin_track(drawing, thread_track(drawing, call));
            category = intern_string(drawing->context, is_marker(call) ? "host.marker" : "host.call");
        }
        SliceRow slice = {call->name,
                          category,
                          is_marker(call) ? NULL : call->detail,
                          call->source,
                          .start = call->start - drawing->origin,
                          .duration = call->stop - call->start,
                          .bytes = MISSING,
                          .dispatch = MISSING,
                          .delay_ns = MISSING};
        ok = call->start == MISSING || place(drawing, &slice, true);
        drawing->call_tracks[order[i].index] = slice.track;
    }
    free(order);
    return ok;
}

static bool draw_command(Drawing *drawing, const Command *command, const Text *category) {
    SliceRow slice = {command->name,
                      category,
                      .start = command->start - drawing->origin,
                      .duration = command->stop - command->start,
                      .bytes = command->bytes,
                      .dispatch = command->dispatch,
                      .delay_ns = command->queued == MISSING ? MISSING : command->start - command->queued};
    const HostCall *call = call_of(drawing->run, command);
    int32_t id = (int32_t)drawing->flows.count + 1;
    if (!place(drawing, &slice, false))
        return false;
    return !call || call->start == MISSING || call->start > command->start ||
           vec_push(&drawing->flows,
                    (FlowRow){call->name, call->start - drawing->origin, slice.start, id,
                              drawing->call_tracks[command->call], drawing->host_group, slice.track, slice.group});
}

static bool draw_commands(Drawing *drawing) {
    const HostTrace *trace = &drawing->run->trace;
    const Text *categories[COMMAND_KIND_COUNT], *kind = intern_string(drawing->context, "commands");
    for (int i = 0; i < COMMAND_KIND_COUNT; i++)
        categories[i] = intern_format(drawing->context, "device.%s", COMMAND_KIND_NAMES[i]);
    uint32_t *order = commands_by_queue(trace);
    const Queue *queue = NULL;
    bool ok = order != NULL;
    for (size_t i = 0; ok && i < trace->commands.count; i++) {
        const Command *command = &trace->commands.items[order[i]];
        if (command->queue != queue) {
            bool is_same_device = queue && queue->device_index == command->queue->device_index;
            queue = command->queue;
            begin_track(drawing, (TrackRow){queue->name, queue->device, kind,
                                            .group = is_same_device ? drawing->model.group : ++drawing->last_id});
        }
        ok = command->start == MISSING || draw_command(drawing, command, categories[command->kind]);
    }
    free(order);
    return ok;
}

static bool make_tables(const Drawing *drawing, Table **parts, sqtt_error *err) {
    static const Field tracks[] = {FIELD(INTEGER, TrackRow, track), FIELD(TEXT, TrackRow, name),
                                   FIELD(INTEGER, TrackRow, group), FIELD(TEXT, TrackRow, group_name),
                                   FIELD(TEXT, TrackRow, kind)};
    static const Field slices[] = {
        FIELD(INTEGER, SliceRow, track),    FIELD(INTEGER, SliceRow, group), FIELD(TEXT, SliceRow, name),
        FIELD(TEXT, SliceRow, category),    FIELD(INTEGER, SliceRow, start), FIELD(INTEGER, SliceRow, duration),
        FIELD(INTEGER, SliceRow, depth),    FIELD(INTEGER, SliceRow, bytes), FIELD(INTEGER, SliceRow, dispatch),
        FIELD(INTEGER, SliceRow, delay_ns), FIELD(TEXT, SliceRow, status),   FIELD(TEXT, SliceRow, source),
    };
    static const Field flows[] = {
        FIELD(INTEGER, FlowRow, track),   FIELD(INTEGER, FlowRow, group),    FIELD(TEXT, FlowRow, name),
        FIELD(INTEGER, FlowRow, time),    FIELD(INTEGER, FlowRow, to_track), FIELD(INTEGER, FlowRow, to_group),
        FIELD(INTEGER, FlowRow, to_time), FIELD(INTEGER, FlowRow, id),
    };
    Context *context = drawing->context;
    return (parts[TIMELINE_TRACKS] = table_from_structs(context, &(Layout)LAYOUT(TrackRow, tracks),
                                                        drawing->tracks.items, drawing->tracks.count, err)) &&
           (parts[TIMELINE_SLICES] = table_from_structs(context, &(Layout)LAYOUT(SliceRow, slices),
                                                        drawing->slices.items, drawing->slices.count, err)) &&
           (parts[TIMELINE_FLOWS] = table_from_structs(context, &(Layout)LAYOUT(FlowRow, flows), drawing->flows.items,
                                                       drawing->flows.count, err));
}

bool query_host_timeline(Capture *capture, HostRun *run, Timeline *timeline, sqtt_error *err) {
    LoadedRun *loaded = capture_load_run(capture, run, err);
    if (!loaded)
        return false;
    Drawing drawing = {.context = capture->context, .run = loaded, .origin = loaded->origin};
    for (size_t i = 0; i < loaded->trace.calls.count; i++)
        drawing.origin = min_known(drawing.origin, loaded->trace.calls.items[i].start);
    *timeline = (Timeline){.name = run->name,
                           .unit = intern_string(capture->context, "ns"),
                           .clock = intern_string(capture->context, "host"),
                           .origin = drawing.origin == MISSING ? 0 : drawing.origin};
    bool ok =
        ((timeline->unit && timeline->clock && draw_calls(&drawing) && draw_commands(&drawing)) || fail_memory(err)) &&
        make_tables(&drawing, timeline->parts, err) && timeline_complete(timeline, capture->context, err);
    for (int i = 0; i < MAX_SUBTRACKS; i++)
        vec_free(&drawing.subtracks[i].open);
    vec_free(&drawing.tracks);
    vec_free(&drawing.slices);
    vec_free(&drawing.flows);
    free(drawing.call_tracks);
    run_release(loaded);
    return ok;
}

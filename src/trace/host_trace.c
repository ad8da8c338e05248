#include "trace/host_trace.h"

#include "base/hash.h"

Queue *host_trace_queue(HostTrace *trace, uint64_t key) {
    Queue *queue = intmap_get_pointer(&trace->queue_by_key, key);
    if (queue)
        return queue;
    if (!(queue = arena_alloc(&trace->arena, sizeof *queue)))
        return NULL;
    *queue = (Queue){.device_key = MISSING, .agent_handle = MISSING};
    return vec_push(&trace->queues, queue) && intmap_put_pointer(&trace->queue_by_key, key, queue) ? queue : NULL;
}

Queue *host_trace_agent_queue(HostTrace *trace, Context *context, int64_t agent, int64_t number, bool is_for_copies) {
    Queue *queue = host_trace_queue(trace, hash_integer((uint64_t)agent * 2 + is_for_copies + 1) + (uint64_t)number);
    if (!queue || queue->name)
        return queue;
    if (agent != MISSING && !(queue->device = intern_format(context, "Agent %lld", (long long)agent)))
        return NULL;
    queue->name = number == MISSING ? intern_string(context, is_for_copies ? "copies" : "queue")
                                    : intern_format(context, "queue %lld", (long long)number);
    return queue->name ? queue : NULL;
}

const LaunchShape *host_trace_shape(HostTrace *trace, const int64_t sizes[SHAPE_SIZES]) {
    const size_t length = SHAPE_SIZES * sizeof *sizes;
    uint64_t key = hash_bytes((const char *)sizes, length);
    for (const LaunchShape *known; (known = intmap_get_pointer(&trace->shapes, key)); key++)
        if (!memcmp(known, sizes, length))
            return known;
    LaunchShape *shape = arena_alloc(&trace->arena, sizeof *shape);
    if (!shape || !intmap_put_pointer(&trace->shapes, key, shape))
        return NULL;
    *shape = (LaunchShape){0};
    return memcpy(shape, sizes, length);
}

const Text *api_of_category(Context *context, Chars category) {
    char name[16];
    size_t length = 0;
    for (const char *at = category.start; at < category.end && *at != '_' && length < sizeof name; at++)
        name[length++] = (char)(*at >= 'A' && *at <= 'Z' ? *at | 0x20 : *at);
    return length ? intern(context, name, length) : intern_string(context, "unknown");
}

bool host_trace_add_command(HostTrace *trace, Command command, const char *file, int64_t line, const Reading *reading) {
    if (UNLIKELY(command.start <= 0 || command.stop < command.start || command.stop > MAX_CYCLE)) {
        tally_add(reading->tally, DIAGNOSTIC_INVALID_DEVICE_TIME, "%s%s%.0lld: %.80s", file, line ? ":" : "",
                  (long long)line, command.name->bytes);
        command.start = command.stop = command.queued = MISSING;
        trace->lacks_times = true;
    }
    return trace->commands.count < NO_CALL && vec_push(&trace->commands, command);
}

void host_trace_free(HostTrace *trace) {
    vec_free(&trace->agents);
    vec_free(&trace->calls);
    vec_free(&trace->commands);
    vec_free(&trace->queues);
    intmap_free(&trace->queue_by_key);
    intmap_free(&trace->shapes);
    arena_free(&trace->arena);
    *trace = (HostTrace){0};
}

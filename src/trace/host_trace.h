/* What one run of a program did, as its host saw it: calls of an API, and the commands that they queued on a device.
 * Times are nanoseconds of one clock. A zeroed trace is empty; the readers add to it. */
#pragma once

#include "base/chars.h"
#include "base/reading.h"

#define NO_CALL UINT32_MAX

typedef enum { COMMAND_KERNEL, COMMAND_COPY, COMMAND_OTHER, COMMAND_KIND_COUNT } CommandKind;

/* Integers here may be MISSING, and texts other than a name NULL. */
typedef struct {
    const Text *name, *api; /* the API is "marker" for a range that the program named */
    const Text *detail;     /* a failed call's status, or a marker's group */
    const Text *source;
    int64_t start, stop, thread;
    int64_t id; /* the API's number for the function in an .atp file; elsewhere the correlation id */
} HostCall;

typedef struct {
    const Text *device, *name;
    int64_t device_key;    /* tells devices of one name apart */
    int64_t agent_handle;  /* as in the names of trace folders */
    uint32_t device_index; /* left for the decoder to fill, as is the next */
    uint32_t index;
} Queue;

typedef struct {
    int64_t grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z;
    int64_t vgprs, agprs, sgprs, lds_bytes, scratch_bytes;
    int64_t kernel_id, graph, node;
    const Text *build, *label; /* set once the run is read; the second names the grid, and the node of a graph */
} LaunchShape;

typedef struct {
    const Text *name;
    Queue *queue;
    const LaunchShape *shape;
    int64_t start, stop, queued, bytes, thread, correlation, dispatch;
    uint32_t call; /* an index of `calls`; or NO_CALL */
    CommandKind kind;
} Command;

/* A GPU. */
typedef struct {
    const Text *architecture;
    int64_t number, handle;
    int64_t engines, cus, cus_per_array, simds_per_cu, waves_per_simd, lds_kb, wave_size;
    const Text *product; /* or NULL */
} Agent;

typedef struct {
    VEC(Agent) agents;
    VEC(HostCall) calls;
    VEC(Command) commands;
    VEC(Queue *) queues;
    bool has_function_ids, lacks_lines, lacks_times;
    IntMap queue_by_key, shapes;
    Arena arena;
} HostTrace;

#define EMPTY_COMMAND \
    ((Command){.start = MISSING, \
               .stop = MISSING, \
               .queued = MISSING, \
               .bytes = MISSING, \
               .thread = MISSING, \
               .correlation = MISSING, \
               .dispatch = MISSING, \
               .call = NO_CALL})

enum { SHAPE_SIZES = offsetof(LaunchShape, build) / sizeof(int64_t) };

/* These give NULL if memory ran out. */

/* Finds or adds the queue that a reader knows by `key`. A new one has no name. */
Queue *host_trace_queue(HostTrace *trace, uint64_t key);
/* A queue of rocprofv3. Either number may be MISSING. */
Queue *host_trace_agent_queue(HostTrace *trace, Context *context, int64_t agent, int64_t number, bool is_for_copies);
/* From sizes in the order of LaunchShape. Equal shapes are shared. */
const LaunchShape *host_trace_shape(HostTrace *trace, const int64_t sizes[SHAPE_SIZES]);
/* "hip" from "HIP_RUNTIME_API". */
const Text *api_of_category(Context *context, Chars category);

static inline bool host_trace_add_call(HostTrace *trace, HostCall call) {
    return trace->calls.count < NO_CALL && vec_push(&trace->calls, call);
}

static inline bool is_launch(const Command *command) {
    return command->kind == COMMAND_KERNEL && command->shape;
}

static inline bool is_marker(const HostCall *call) {
    return !strcmp(call->api->bytes, "marker");
}

/* Adds a command; times that cannot be right are counted, and made missing. `line` is 0 in a database. */
bool host_trace_add_command(HostTrace *trace, Command command, const char *file, int64_t line, const Reading *reading);
void host_trace_free(HostTrace *trace);

/* The agent that a copy keeps busy. */
static inline int64_t copying_agent(const Text *direction, int64_t source, int64_t destination) {
    return starts_with(direction->bytes, "HOST_TO") || source == MISSING ? destination : source;
}

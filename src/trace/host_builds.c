#include "trace/host_builds.h"

#include "base/hash.h"
#include "base/sort.h"
#include "trace/builds.h"
#include "trace/resources.h"

/* A cold launch of a short kernel can take some tens of times as long as a warm one. */
enum { WILD_FACTOR = 100, FEWEST_REPEATS = 5 };

typedef struct {
    const Text *name, *device, *label;
    int64_t kernel_id;
    int64_t traits[5]; /* its registers; and the least LDS and workgroup size that it was launched with */
} Build;

/* The launches of one build and shape on one device. */
typedef struct {
    LaunchShape shape; /* first, since the commands point to it */
    Build *build;
    int64_t count, shortest, longest;
} Repeats;

typedef struct {
    HostTrace *trace;
    Context *context;
    VEC(Build *) builds;
    VEC(Repeats *) repeats;
    IntMap build_by_key, repeats_by_key, labels;
} Sorting;

static uint64_t kernel_key(const Command *command) {
    return hash_pair(command->name->id, (uintptr_t)command->queue->device);
}

/* Where kernels have no ids, only their registers tell them apart. */
static Build *build_of(Sorting *sorting, const Command *command) {
    const LaunchShape *shape = command->shape;
    Build own = {command->name,
                 command->queue->device,
                 NULL,
                 shape->kernel_id,
                 {shape->vgprs, shape->agprs, shape->sgprs, shape->lds_bytes,
                  workgroup_size_of(shape->workgroup_x, shape->workgroup_y, shape->workgroup_z)}};
    uint64_t key = hash_pair(kernel_key(command), (uint64_t)own.kernel_id);
    key = hash_pair(key, hash_bytes((const char *)own.traits, 3 * sizeof *own.traits));
    Build *build = intmap_get_pointer(&sorting->build_by_key, key);
    if (build) {
        for (size_t i = 0; i < COUNT_OF(own.traits); i++)
            build->traits[i] = min_i64(build->traits[i], own.traits[i]);
        return build;
    }
    if (!(build = arena_alloc(&sorting->trace->arena, sizeof *build)))
        return NULL;
    *build = own;
    return intmap_put_pointer(&sorting->build_by_key, key, build) && vec_push(&sorting->builds, build) ? build : NULL;
}

/* Graph 0 is none. */
static bool label_shape(LaunchShape *shape, Context *context) {
    Buffer label = {0};
    if (shape->graph <= 0 || shape->node == MISSING)
        shape->graph = shape->node = MISSING;
    if (shape->grid_x != MISSING)
        buffer_format(&label, "%lldx%lldx%lld", (long long)shape->grid_x, (long long)max_i64(shape->grid_y, 1),
                      (long long)max_i64(shape->grid_z, 1));
    if (shape->graph != MISSING)
        buffer_format(&label, "%sgraph %lld node %lld", label.length ? " " : "", (long long)shape->graph,
                      (long long)shape->node);
    bool ok = !label.failed && (!label.length || (shape->label = intern_buffer(context, &label)));
    buffer_free(&label);
    return ok;
}

static Repeats *repeats_of(Sorting *sorting, const Command *command) {
    uint64_t key = hash_pair(kernel_key(command), (uintptr_t)command->shape);
    Repeats *repeats = intmap_get_pointer(&sorting->repeats_by_key, key);
    if (repeats)
        return repeats;
    if (!(repeats = arena_alloc(&sorting->trace->arena, sizeof *repeats)))
        return NULL;
    *repeats = (Repeats){*command->shape, build_of(sorting, command), .shortest = INT64_MAX};
    bool ok = repeats->build && label_shape(&repeats->shape, sorting->context) &&
              intmap_put_pointer(&sorting->repeats_by_key, key, repeats) && vec_push(&sorting->repeats, repeats);
    return ok ? repeats : NULL;
}

static bool sort_commands(Sorting *sorting) {
    for (size_t i = 0; i < sorting->trace->commands.count; i++) {
        Command *command = &sorting->trace->commands.items[i];
        if (!is_launch(command))
            continue;
        Repeats *repeats = repeats_of(sorting, command);
        if (!repeats)
            return false;
        command->shape = &repeats->shape;
        if (command->start == MISSING)
            continue;
        repeats->count++;
        repeats->shortest = min_i64(repeats->shortest, command->stop - command->start);
        repeats->longest = max_i64(repeats->longest, command->stop - command->start);
    }
    return true;
}

static int by_kernel_id(const void *left, const void *right) {
    return compare_i64((*(Build *const *)left)->kernel_id, (*(Build *const *)right)->kernel_id);
}

/* Each device loads its own copy of a kernel, so ids are not part of a label. They only order look-alikes on one. */
static bool label_builds(Sorting *sorting) {
    vec_sort(&sorting->builds, by_kernel_id);
    for (size_t i = 0; i < sorting->builds.count; i++) {
        Build *build = sorting->builds.items[i];
        uint32_t digest = digest_add(0, build->name->bytes, build->name->length);
        digest = digest_add(digest, build->traits, sizeof build->traits);
        uint64_t key = hash_pair(digest, (uintptr_t)build->device), rank = intmap_get(&sorting->labels, key);
        if (!intmap_put(&sorting->labels, key, rank + 1) ||
            !(build->label = build_label(sorting->context, digest_add(digest, &rank, sizeof rank))))
            return false;
    }
    for (size_t i = 0; i < sorting->repeats.count; i++)
        sorting->repeats.items[i]->shape.build = sorting->repeats.items[i]->build->label;
    return true;
}

static int64_t duration_of(const Command *command) {
    return command->stop - command->start;
}

/* `order` has the commands of one Repeats, by rising duration. */
static void count_wild(const HostTrace *trace, const Keyed *order, size_t count, const char *origin, Tally *tally) {
    int64_t median = duration_of(&trace->commands.items[order[(count - 1) / 2].index]);
    for (size_t i = count; median && i--;) {
        const Command *command = &trace->commands.items[order[i].index];
        if (duration_of(command) / WILD_FACTOR <= median)
            return;
        bool has_id = command->dispatch != MISSING;
        tally_add(tally, DIAGNOSTIC_WILD_DURATION,
                  "%s: %s %lld, of %.80s, lasts %lld ns: %lld times the median of it and its %zu repeats", origin,
                  has_id ? "dispatch" : "the dispatch at", (long long)(has_id ? command->dispatch : command->start),
                  command->name->bytes, (long long)duration_of(command), (long long)(duration_of(command) / median),
                  count - 1);
    }
}

static bool find_wild(const HostTrace *trace, const char *origin, Tally *tally) {
    VEC(Keyed) order = {0};
    IntMap numbers = {0}; /* of the Repeats, as they come */
    bool ok = true;
    for (size_t i = 0; ok && i < trace->commands.count; i++) {
        const Command *command = &trace->commands.items[i];
        const Repeats *repeats = is_launch(command) && command->start != MISSING ? (const void *)command->shape : NULL;
        if (!repeats || repeats->count < FEWEST_REPEATS || repeats->longest / WILD_FACTOR <= repeats->shortest)
            continue;
        ok = vec_push(&order, (Keyed){(uint64_t)duration_of(command), i}) &&
             (intmap_get(&numbers, (uintptr_t)repeats) || intmap_put(&numbers, (uintptr_t)repeats, numbers.count + 1));
    }
    ok = ok && (!order.count || sort_keyed(order.items, order.count));
    for (size_t i = 0; ok && i < order.count; i++)
        order.items[i].key = intmap_get(&numbers, (uintptr_t)trace->commands.items[order.items[i].index].shape);
    ok = ok && (!order.count || sort_keyed(order.items, order.count));
    for (size_t first = 0, end = 0; ok && first < order.count; first = end) {
        while (end < order.count && order.items[end].key == order.items[first].key)
            end++;
        count_wild(trace, order.items + first, end - first, origin, tally);
    }
    vec_free(&order);
    intmap_free(&numbers);
    return ok;
}

bool host_builds_find(HostTrace *trace, const char *origin, const Reading *reading) {
    Sorting sorting = {trace, .context = reading->context};
    bool ok = sort_commands(&sorting) && label_builds(&sorting) && find_wild(trace, origin, reading->tally);
    vec_free(&sorting.builds);
    vec_free(&sorting.repeats);
    intmap_free(&sorting.build_by_key);
    intmap_free(&sorting.repeats_by_key);
    intmap_free(&sorting.labels);
    return ok;
}

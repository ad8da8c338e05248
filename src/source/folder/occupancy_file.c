#include "source/folder/occupancy_file.h"

#include "format/tuples.h"

enum { EVENT_PACKET_LOSS = 6 };

static const TupleShape ROW_SHAPE = {6, {MAX_CYCLE, MAX_CU, MAX_SIMD, MAX_SLOT, 1, UINT32_MAX}};

static void add_row(Json *json, Occupancy *occupancy, int64_t se, const Tuple fields, int workgroup, uint32_t queue) {
    OccupancyRow row = {.time = (int64_t)fields[0],
                        .place = place_of(fields[1], fields[2], fields[3]),
                        .workgroup = (int8_t)workgroup,
                        .is_start = fields[4],
                        .kernel_id = (uint32_t)fields[5],
                        .se = (uint16_t)se,
                        .queue = queue};
    if (!vec_push(&occupancy->rows, row))
        json_fail_memory(json);
}

static uint32_t queue_of(int64_t micro_engine, int64_t pipe) {
    return micro_engine < 0 || pipe < 0 ? NO_QUEUE : (uint32_t)((micro_engine & 1) << 2 | (pipe & 3));
}

/* The key that has just been read is its number. */
static int64_t add_engine(Json *json, Occupancy *occupancy) {
    int64_t se = json_key_number(json, MAX_SE);
    if (!vec_push(&occupancy->engines, (TracedEngine){.se = (int)se}))
        json_fail_memory(json);
    return se;
}

static void read_engine(Json *json, Occupancy *occupancy) {
    int64_t se = add_engine(json, occupancy);
    TupleScan scan = tuples_open(json, &ROW_SHAPE);
    while (!scan.ended && is_digit(json_peek(json))) {
        uint64_t bits = json_unsigned(json, UINT64_MAX);
        occupancy->is_coarse = true;
        add_row(json, occupancy, se,
                (Tuple){bits >> 23 << 3, bits >> 19 & 15, bits >> 12 & 3, bits >> 14 & 15, bits >> 18 & 1, bits & 4095},
                NO_WORKGROUP, NO_QUEUE);
        tuples_advance(json, &scan);
    }
    Tuple rows[TUPLE_BLOCK];
    enum { MICRO_ENGINE, PIPE, HAS_WORKGROUP, WORKGROUP, MORE_COLUMNS };
    for (bool is_long = true; is_long && !scan.ended; tuples_advance(json, &scan)) {
        uint64_t more[MORE_COLUMNS];
        is_long = tuples_read_one(json, &ROW_SHAPE, rows[0], more, MORE_COLUMNS) == MORE_COLUMNS;
        if (!json->failed)
            add_row(json, occupancy, se, rows[0],
                    is_long && more[HAS_WORKGROUP] ? (int)(more[WORKGROUP] & INT8_MAX) : NO_WORKGROUP,
                    is_long ? queue_of((int64_t)more[MICRO_ENGINE], (int64_t)more[PIPE]) : NO_QUEUE);
    }
    for (size_t count; (count = tuples_read(json, &scan, rows));)
        for (size_t i = 0; i < count; i++)
            add_row(json, occupancy, se, rows[i], NO_WORKGROUP, NO_QUEUE);
}

static bool describe_kernel(KernelEntry *kernel, const char *spelling, Context *context) {
    kernel->code_object = kernel->address = MISSING;
    const char *at = spelling;
    int64_t object = 0;
    char *end = NULL;
    uint64_t address = 0;
    if ((read_decimal(&at, &object) && read_prefix(&at, " / 0x")) || read_prefix(&at, "Addr #0x"))
        address = strtoull(at, &end, 16);
    else if (read_prefix(&at, "#addr"))
        address = strtoull(at, &end, 10);
    if (!end || end == at || *end)
        return !*spelling || (kernel->symbol = intern_string(context, spelling));
    if (object) {
        kernel->code_object = object;
        kernel->address = (int64_t)(address & INT64_MAX);
    }
    return !(object || address) || (kernel->address_label = intern_string(context, spelling));
}

static void read_kernels(Json *json, Occupancy *occupancy, Context *context) {
    cJSON *tree = json_subtree(json), *item;
    cJSON_ArrayForEach(item, tree) {
        int64_t id;
        if (!item->string || !parse_decimal(item->string, &id) || id > UINT32_MAX || !cJSON_IsString(item)) {
            json_fail(json, "\"dispatches\", which ends here, must map kernel ids to names");
            break;
        }
        KernelEntry kernel = {.id = (uint32_t)id};
        if (!describe_kernel(&kernel, item->valuestring, context) || !vec_push(&occupancy->kernels, kernel))
            json_fail_memory(json);
    }
    cJSON_Delete(tree);
}

static int64_t member_count(const cJSON *object, const char *key) {
    int64_t value;
    return cjson_count(cJSON_GetObjectItemCaseSensitive(object, key), &value) ? value : MISSING;
}

/* Its vector registers are what was allocated, of both kinds. */
static DispatchEvent read_dispatch(const cJSON *event, int se) {
    int64_t workgroup_size = workgroup_size_of(member_count(event, "thread_dim_x"), member_count(event, "thread_dim_y"),
                                               member_count(event, "thread_dim_z"));
    return (DispatchEvent){member_count(event, "time"),
                           (uint32_t)member_count(event, "kernel_id"),
                           queue_of(member_count(event, "me_id"), member_count(event, "pipe_id")),
                           se,
                           {member_count(event, "vgprs"), MISSING, member_count(event, "sgprs"),
                            member_count(event, "lds_size"), workgroup_size, MISSING, MISSING}};
}

static void read_events(Json *json, Occupancy *occupancy, Tally *tally) {
    for (JsonList engines = json_object(json); json_member(json, &engines);) {
        int64_t se = add_engine(json, occupancy);
        for (JsonList events = json_array(json); json_element(json, &events);) {
            cJSON *event = json_subtree(json);
            if (member_count(event, "kernel_id") != MISSING &&
                !vec_push(&occupancy->dispatches, read_dispatch(event, (int)se)))
                json_fail_memory(json);
            if (member_count(event, "type") == EVENT_PACKET_LOSS) {
                tally_add(tally, DIAGNOSTIC_PACKET_LOSS, "%s: SE%d", json->path, (int)se);
                if (!vec_push(&occupancy->losses, (Loss){(int)se, member_count(event, "time")}))
                    json_fail_memory(json);
            }
            cJSON_Delete(event);
        }
    }
}

/* In layout V2 the keys are positions in "names", whose entries end in _se<N>.att. */
static bool renumber_engines(Occupancy *occupancy, const cJSON *names) {
    VEC(uint16_t) engines = {0};
    const cJSON *name;
    cJSON_ArrayForEach(name, names) {
        const char *tail = cJSON_IsString(name) ? strrchr(name->valuestring, '_') : NULL;
        int64_t se;
        if (!tail || !read_prefix(&tail, "_se") || !read_decimal(&tail, &se) || se > MAX_SE)
            se = (int64_t)engines.count;
        if (!vec_push(&engines, (uint16_t)se)) {
            vec_free(&engines);
            return false;
        }
    }
    for (size_t i = 0; i < occupancy->rows.count; i++)
        if (occupancy->rows.items[i].se < engines.count)
            occupancy->rows.items[i].se = engines.items[occupancy->rows.items[i].se];
    for (size_t i = 0; engines.items && i < occupancy->engines.count; i++)
        if ((size_t)occupancy->engines.items[i].se < engines.count)
            occupancy->engines.items[i].se = engines.items[occupancy->engines.items[i].se];
    vec_free(&engines);
    return true;
}

bool occupancy_read(Occupancy *occupancy, const char *path, const Reading *reading) {
    Json storage, *json = &storage;
    cJSON *names = NULL;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (is_digit(json->text.bytes[0]))
            read_engine(json, occupancy);
        else if (json_text_is(json, "dispatches"))
            read_kernels(json, occupancy, reading->context);
        else if (json_text_is(json, "events"))
            read_events(json, occupancy, reading->tally);
        else if (json_text_is(json, "names") && !names)
            names = json_subtree(json);
        else
            json_skip(json);
    }
    json_expect_end(json);
    if (!renumber_engines(occupancy, names))
        json_fail_memory(json);
    cJSON_Delete(names);
    occupancy->present = true;
    return json_close(json);
}

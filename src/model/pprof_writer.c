#include "model/pprof_writer.h"

#include "base/escape.h"
#include "model/pprof_fields.h"
#include "model/protobuf.h"

static PprofSeries *series_of(PprofWriter *writer, SampleType type) {
    for (size_t i = 0; i < writer->series.count; i++)
        if (writer->series.items[i].type.name == type.name)
            return &writer->series.items[i];
    return vec_push(&writer->series, (PprofSeries){.type = type}) ? vec_last(&writer->series) : NULL;
}

bool pprof_writer_add(PprofWriter *writer, SampleType type, const Profile *profile, NodeFigure figure,
                      sqtt_error *err) {
    PprofSeries *series = series_of(writer, type);
    if (!series || !vec_reserve(&writer->places, profile->nodes.count))
        return fail_memory(err);
    uint32_t *places = writer->places.items;
    places[ROOT_NODE] = ROOT_NODE;
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const Node *node = &profile->nodes.items[i];
        const int64_t figures[] = {node_rounded(node), node->calls, node->hits};
        if ((places[i] = profile_child(writer->tree, places[node->parent], node->name)) == NO_NODE)
            return fail_memory(err);
        while (series->values.count <= places[i])
            if (!vec_push(&series->values, 0))
                return fail_memory(err);
        int64_t *sum = &series->values.items[places[i]];
        if (__builtin_add_overflow(*sum, max_i64(figures[figure], 0), sum))
            return fail(err, SQTT_ERROR_ARGUMENT, "the %s of a stack do not fit in 64 bits", type.name->bytes);
    }
    return true;
}

static void add_integer(Buffer *out, uint32_t number, uint64_t value) {
    proto_add_key(out, number, WIRE_VARINT);
    proto_add_varint(out, value);
}

/* Gives where its contents begin, for proto_prefix_length. */
static size_t begin_message(Buffer *out, uint32_t number) {
    proto_add_key(out, number, WIRE_BYTES);
    return out->length;
}

/* These two write what they have not met. */
static uint64_t text_id(PprofWriter *writer, const Text *text) {
    uint64_t known = text && text->length ? intmap_get(&writer->text_ids, text->id) : 0;
    if (known || !text || !text->length)
        return known;
    size_t start = begin_message(&writer->out, PROFILE_TEXT);
    if (text->plain || is_utf8(text->bytes, text->length))
        buffer_add(&writer->out, text->bytes, text->length);
    else
        escape_add(&writer->out, ESCAPE_TERMINAL, text->bytes, text->length);
    proto_prefix_length(&writer->out, start);
    writer->out.failed |= !intmap_put(&writer->text_ids, text->id, writer->text_ids.count + 1);
    return writer->text_ids.count;
}

static uint64_t frame_id(PprofWriter *writer, const Text *name, FrameLocator *locate, void *data) {
    Buffer *out = &writer->out;
    uint64_t id = intmap_get(&writer->frame_ids, name->id);
    if (id)
        return id;
    out->failed |= !intmap_put(&writer->frame_ids, name->id, id = writer->frame_ids.count + 1);
    PprofFrame frame = locate(data, name);
    uint64_t name_id = text_id(writer, name), file_id = text_id(writer, frame.file);
    size_t function = begin_message(out, PROFILE_FUNCTION);
    add_integer(out, FUNCTION_ID, id);
    add_integer(out, FUNCTION_NAME, name_id);
    add_integer(out, FUNCTION_FILE, file_id);
    proto_prefix_length(out, function);
    size_t location = begin_message(out, PROFILE_LOCATION);
    add_integer(out, LOCATION_ID, id);
    size_t line = begin_message(out, LOCATION_LINE);
    add_integer(out, LINE_FUNCTION, id);
    if (frame.line != MISSING)
        add_integer(out, LINE_NUMBER, (uint64_t)frame.line);
    proto_prefix_length(out, line);
    proto_prefix_length(out, location);
    return id;
}

static void add_types(PprofWriter *writer) {
    proto_add_bytes(&writer->out, PROFILE_TEXT, "", 0);
    for (size_t i = 0; i < writer->series.count; i++) {
        SampleType type = writer->series.items[i].type;
        uint64_t name = text_id(writer, type.name), unit = text_id(writer, type.unit);
        size_t start = begin_message(&writer->out, PROFILE_SAMPLE_TYPE);
        add_integer(&writer->out, TYPE_NAME, name);
        add_integer(&writer->out, TYPE_UNIT, unit);
        proto_prefix_length(&writer->out, start);
    }
    if (writer->series.count)
        add_integer(&writer->out, PROFILE_DEFAULT, text_id(writer, writer->series.items[0].type.name));
}

static void add_sample(PprofWriter *writer, uint32_t node, FrameLocator *locate, void *data) {
    const Node *nodes = writer->tree->nodes.items;
    Buffer *locations = &writer->locations, *values = &writer->values;
    bool has_weight = false;
    locations->length = values->length = 0;
    for (size_t i = 0; i < writer->series.count; i++) {
        const PprofSeries *series = &writer->series.items[i];
        int64_t value = node < series->values.count ? series->values.items[node] : 0;
        proto_add_varint(values, (uint64_t)value);
        has_weight |= value > 0;
    }
    for (; has_weight && node != ROOT_NODE; node = nodes[node].parent)
        proto_add_varint(locations, frame_id(writer, nodes[node].name, locate, data));
    if (!has_weight || (writer->out.failed |= locations->failed || values->failed))
        return;
    size_t start = begin_message(&writer->out, PROFILE_SAMPLE);
    proto_add_bytes(&writer->out, SAMPLE_LOCATIONS, locations->bytes, locations->length);
    proto_add_bytes(&writer->out, SAMPLE_VALUES, values->bytes, values->length);
    proto_prefix_length(&writer->out, start);
}

static int by_parent_and_name(const void *left, const void *right, void *nodes) {
    const Node *a = (const Node *)nodes + *(const uint32_t *)left, *b = (const Node *)nodes + *(const uint32_t *)right;
    return a->parent != b->parent ? compare_i64(a->parent, b->parent) : text_compare(a->name, b->name);
}

/* Makes `places` the first child of each node. ROOT_NODE stands for none. */
static bool link_by_name(PprofWriter *writer) {
    Node *nodes = writer->tree->nodes.items;
    size_t count = writer->tree->nodes.count;
    uint32_t *order = new_array(uint32_t, count);
    bool ok = order && vec_reserve(&writer->places, count) && vec_reserve(&writer->next_sibling, count);
    for (uint32_t i = 0; ok && i < count; i++) {
        order[i] = i;
        writer->places.items[i] = ROOT_NODE;
    }
    if (ok)
        qsort_r(order + 1, count - 1, sizeof *order, by_parent_and_name, nodes);
    for (size_t i = count; ok && --i;) {
        writer->next_sibling.items[order[i]] = writer->places.items[nodes[order[i]].parent];
        writer->places.items[nodes[order[i]].parent] = order[i];
    }
    free(order);
    return ok;
}

bool pprof_writer_encode(PprofWriter *writer, FrameLocator *locate, void *data, sqtt_error *err) {
    if (!link_by_name(writer))
        return fail_memory(err);
    add_types(writer);
    for (uint32_t node = writer->places.items[ROOT_NODE], next; node != ROOT_NODE; node = next) {
        if (!context_proceed(writer->tree->context, err))
            return false;
        add_sample(writer, node, locate, data);
        for (next = writer->places.items[node]; !next && node != ROOT_NODE;
             node = writer->tree->nodes.items[node].parent)
            next = writer->next_sibling.items[node];
    }
    return !writer->out.failed || fail_memory(err);
}

void pprof_writer_free(PprofWriter *writer) {
    profile_free(writer->tree);
    for (size_t i = 0; i < writer->series.count; i++)
        vec_free(&writer->series.items[i].values);
    vec_free(&writer->series);
    vec_free(&writer->places);
    vec_free(&writer->next_sibling);
    intmap_free(&writer->text_ids);
    intmap_free(&writer->frame_ids);
    buffer_free(&writer->out);
    buffer_free(&writer->locations);
    buffer_free(&writer->values);
}

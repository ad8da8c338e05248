#include "model/pprof.h"

#include "model/pprof_fields.h"
#include "model/protobuf.h"

enum { SMALL_FIELDS = 5 };

typedef struct {
    Context *context;
    VEC(const Text *) texts;
    VEC(PprofFrame) functions;
    IntMap function_by_id; /* from 1 */
    bool is_damaged, lacks_memory;
} Reader;

static bool next_field(Reader *reader, Chars *rest, ProtoField *field) {
    if (reader->is_damaged || reader->lacks_memory || !chars_length(*rest))
        return false;
    reader->is_damaged = !proto_read_field(rest, field);
    return !reader->is_damaged;
}

/* The fields of a message that has none twice, by their numbers. */
typedef struct {
    ProtoField of[SMALL_FIELDS];
} SmallMessage;

static SmallMessage read_small(Reader *reader, Chars rest) {
    SmallMessage message = {0};
    for (ProtoField field; next_field(reader, &rest, &field);) {
        if (field.number >= SMALL_FIELDS)
            continue;
        reader->is_damaged |= message.of[field.number].number != 0;
        message.of[field.number] = field;
    }
    return message;
}

static const Text *text_of(Reader *reader, ProtoField field) {
    reader->is_damaged |= field.value >= reader->texts.count || field.wire_type != WIRE_VARINT;
    return reader->is_damaged ? NULL : reader->texts.items[field.value];
}

static bool take_function(Reader *reader, SmallMessage message) {
    const Text *name = text_of(reader, message.of[FUNCTION_NAME]), *file = text_of(reader, message.of[FUNCTION_FILE]);
    return vec_push(&reader->functions, (PprofFrame){name, file && file->length ? file : NULL, 0}) &&
           intmap_put(&reader->function_by_id, message.of[FUNCTION_ID].value, reader->functions.count);
}

static bool take_location(Reader *reader, SmallMessage message, Pprof *pprof) {
    SmallMessage line = read_small(reader, message.of[LOCATION_LINE].bytes);
    uint64_t function = intmap_get(&reader->function_by_id, line.of[LINE_FUNCTION].value);
    if ((reader->is_damaged |= !function))
        return true;
    PprofFrame frame = reader->functions.items[function - 1];
    frame.line = (int64_t)(line.of[LINE_NUMBER].value & INT64_MAX);
    return vec_push(&pprof->frames, frame) &&
           intmap_put(&pprof->frame_by_location, message.of[LOCATION_ID].value, pprof->frames.count);
}

static bool take_field(Reader *reader, ProtoField field, Pprof *pprof) {
    if (field.number == PROFILE_TEXT) {
        const Text *text = intern_chars(reader->context, field.bytes);
        return text && vec_push(&reader->texts, text);
    }
    SmallMessage message = read_small(reader, field.bytes);
    if (field.number == PROFILE_SAMPLE_TYPE)
        return vec_push(&pprof->types,
                        (SampleType){text_of(reader, message.of[TYPE_NAME]), text_of(reader, message.of[TYPE_UNIT])});
    return field.number == PROFILE_FUNCTION ? take_function(reader, message) : take_location(reader, message, pprof);
}

static bool finish(const Reader *reader, const char *path, sqtt_error *err) {
    if (reader->lacks_memory)
        return fail_memory(err);
    return !reader->is_damaged ||
           fail(err, SQTT_ERROR_FORMAT, "%s: it is damaged, or not a profile that sqttlua pprof wrote", path);
}

bool pprof_open(Pprof *pprof, Chars bytes, Context *context, const char *path, sqtt_error *err) {
    /* Each kind refers to those before it, and they come in any order. */
    static const uint32_t kinds[] = {PROFILE_TEXT, PROFILE_SAMPLE_TYPE, PROFILE_FUNCTION, PROFILE_LOCATION};
    Reader reader = {.context = context};
    *pprof = (Pprof){.bytes = bytes};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Chars rest = bytes;
        for (ProtoField field; next_field(&reader, &rest, &field);)
            if (field.number == kinds[i] && !(reader.is_damaged = field.wire_type != WIRE_BYTES))
                reader.lacks_memory = !take_field(&reader, field, pprof);
        reader.is_damaged |= !reader.texts.count || reader.texts.items[0]->length;
    }
    vec_free(&reader.texts);
    vec_free(&reader.functions);
    intmap_free(&reader.function_by_id);
    return finish(&reader, path, err);
}

typedef VEC(uint64_t) Integers;

/* A repeated field is packed or not. */
static void read_integers(Reader *reader, Chars sample, uint32_t number, Integers *integers) {
    integers->count = 0;
    for (ProtoField field; next_field(reader, &sample, &field);) {
        for (bool has_more = field.number == number; has_more; has_more = chars_length(field.bytes)) {
            if (field.wire_type != WIRE_VARINT && !proto_read_varint(&field.bytes.start, field.bytes.end, &field.value))
                reader->is_damaged = true;
            if (reader->is_damaged || (reader->lacks_memory = !vec_push(integers, field.value)))
                return;
        }
    }
}

static int64_t value_in(Reader *reader, const Integers *values, int type) {
    if (type == NO_TYPE || (size_t)type >= values->count)
        return MISSING;
    reader->is_damaged |= values->items[type] > MAX_CYCLE;
    return reader->is_damaged ? MISSING : (int64_t)values->items[type];
}

static uint32_t node_of(Reader *reader, const Pprof *pprof, const Integers *locations, Profile *profile) {
    uint32_t node = ROOT_NODE;
    for (size_t i = locations->count; i-- && !reader->is_damaged;) {
        uint64_t frame = intmap_get(&pprof->frame_by_location, locations->items[i]);
        if (!(reader->is_damaged = !frame))
            node = profile_child(profile, node, pprof->frames.items[frame - 1].name);
    }
    reader->lacks_memory = node == NO_NODE;
    return node;
}

bool pprof_add_to(const Pprof *pprof, PprofColumns columns, Profile *profile, const char *path, sqtt_error *err) {
    Reader reader = {0};
    Integers locations = {0}, values = {0};
    Chars rest = pprof->bytes;
    for (ProtoField field; next_field(&reader, &rest, &field);) {
        if (field.number != PROFILE_SAMPLE)
            continue;
        read_integers(&reader, field.bytes, SAMPLE_LOCATIONS, &locations);
        read_integers(&reader, field.bytes, SAMPLE_VALUES, &values);
        if (reader.lacks_memory || (reader.is_damaged |= !locations.count || values.count != pprof->types.count))
            break;
        int64_t self = max_i64(value_in(&reader, &values, columns.self), 0);
        int64_t calls = value_in(&reader, &values, columns.calls), hits = value_in(&reader, &values, columns.hits);
        reader.is_damaged |= !profile_make_room(profile, (Amount){self, max_i64(calls, 0), max_i64(hits, 0)}, err);
        uint32_t node = node_of(&reader, pprof, &locations, profile);
        if (!reader.is_damaged && !reader.lacks_memory)
            node_add(&profile->nodes.items[node], self, calls ? calls : MISSING, hits ? hits : MISSING);
    }
    vec_free(&locations);
    vec_free(&values);
    return finish(&reader, path, err);
}

int pprof_find_type(const Pprof *pprof, const char *name) {
    for (size_t i = 0; i < pprof->types.count; i++)
        if (!strcmp(pprof->types.items[i].name->bytes, name))
            return (int)i;
    return NO_TYPE;
}

void pprof_free(Pprof *pprof) {
    vec_free(&pprof->types);
    vec_free(&pprof->frames);
    intmap_free(&pprof->frame_by_location);
}

#include "model/protobuf.h"

enum { LONGEST_VARINT = 10 };

static inline size_t put_varint(char *into, uint64_t value) {
    size_t length = 0;
    for (; value > 0x7F; value >>= 7)
        into[length++] = (char)(value | 0x80);
    into[length] = (char)value;
    return length + 1;
}

void proto_add_varint(Buffer *out, uint64_t value) {
    if (buffer_reserve(out, LONGEST_VARINT))
        out->length += put_varint(out->bytes + out->length, value);
}

void proto_add_key(Buffer *out, uint32_t number, int wire_type) {
    proto_add_varint(out, (uint64_t)number << 3 | (uint64_t)wire_type);
}

void proto_add_bytes(Buffer *out, uint32_t number, const char *bytes, size_t length) {
    if (number) {
        proto_add_key(out, number, WIRE_BYTES);
        proto_add_varint(out, length);
    }
    buffer_add(out, bytes, length);
}

void proto_add_fixed64(Buffer *out, uint32_t number, uint64_t bits) {
    proto_add_key(out, number, WIRE_FIXED64);
    for (int shift = 0; shift < 64; shift += 8)
        buffer_add_byte(out, (char)(bits >> shift));
}

void proto_prefix_length(Buffer *out, size_t start) {
    char prefix[LONGEST_VARINT];
    if (!buffer_reserve(out, LONGEST_VARINT))
        return;
    size_t length = out->length - start, size = put_varint(prefix, length);
    memmove(out->bytes + start + size, out->bytes + start, length);
    memcpy(out->bytes + start, prefix, size);
    out->length += size;
}

bool proto_read_varint(const char **at, const char *end, uint64_t *value) {
    *value = 0;
    for (int shift = 0; shift < 7 * LONGEST_VARINT && *at < end; shift += 7) {
        unsigned char byte = (unsigned char)*(*at)++;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

bool proto_read_field(Chars *rest, ProtoField *field) {
    uint64_t key;
    if (!proto_read_varint(&rest->start, rest->end, &key) || key >> 3 < 1 || key >> 3 > LAST_FIELD_NUMBER)
        return false;
    *field = (ProtoField){(uint32_t)(key >> 3), (int)(key & 7), .bytes = {rest->end, rest->end}};
    if (field->wire_type == WIRE_VARINT)
        return proto_read_varint(&rest->start, rest->end, &field->value);
    uint64_t length = field->wire_type == WIRE_FIXED64 ? 8 : field->wire_type == WIRE_FIXED32 ? 4 : UINT64_MAX;
    if ((field->wire_type == WIRE_BYTES && !proto_read_varint(&rest->start, rest->end, &length)) ||
        length > chars_length(*rest))
        return false;
    field->bytes = (Chars){rest->start, rest->start + length};
    rest->start += length;
    return true;
}

static void add_words(const ProtoPart *part, const Words *words, Buffer *out) {
    for (uint32_t i = 0; i < words->count; i++) {
        proto_add_key(out, part->number, part->element ? WIRE_BYTES : WIRE_VARINT);
        size_t start = out->length;
        if (part->element)
            proto_add_key(out, part->element, WIRE_VARINT);
        proto_add_varint(out, words->items[i]);
        if (part->element)
            proto_prefix_length(out, start);
    }
}

/* Gives the place to write at, with room for all that a row has besides texts and lists; NULL if memory ran out. */
static inline char *make_room(const ProtoTemplate *template, Buffer *out) {
    size_t needed = template->constants.length + (template->parts.count + 1) * 2 * LONGEST_VARINT;
    return buffer_reserve(out, needed) ? out->bytes + out->length : NULL;
}

static inline char *put_integer(char *at, uint32_t number, uint64_t value) {
    at += put_varint(at, (uint64_t)number << 3 | WIRE_VARINT);
    return at + put_varint(at, value);
}

static inline char *put_cell(const ProtoTemplate *template, ProtoPart *part, Cell cell, char *at, Buffer *out) {
    uint64_t bits = (uint64_t)cell.integer;
    if (part->mapper) {
        uint64_t id = intmap_get(&part->mapped, bits);
        if (!id &&
            !intmap_put(&part->mapped, bits, id = template->map(template->map_data, part->mapper, part->type, cell)))
            out->failed = true;
        return put_integer(at, part->number, id);
    }
    if (part->is_delta) {
        uint64_t change = bits - part->last;
        part->last = bits;
        return put_integer(at, part->number, change << 1 ^ -(change >> 63));
    }
    if (part->type == TYPE_INTEGER || part->type == TYPE_BOOLEAN)
        return put_integer(at, part->number, bits);
    out->length = (size_t)(at - out->bytes);
    if (part->type == TYPE_TEXT)
        proto_add_bytes(out, part->number, cell.text->bytes, cell.text->length);
    else if (part->type == TYPE_WORDS)
        add_words(part, cell.words, out);
    else
        proto_add_fixed64(out, part->number, bits);
    return make_room(template, out);
}

/* One byte was left for the length, before `start`. That is nearly always enough. */
static inline char *end_message(const ProtoTemplate *template, size_t start, char *at, Buffer *out) {
    size_t length = (size_t)(at - out->bytes) - start;
    if (LIKELY(length <= 0x7F)) {
        out->bytes[start - 1] = (char)length;
        return at;
    }
    memmove(out->bytes + start - 1, out->bytes + start, length);
    out->length = start - 1 + length;
    proto_prefix_length(out, start - 1);
    return make_room(template, out);
}

static inline Cell cell_of(const ProtoPart *part, const Batch *batch, size_t row) {
    Cell cell = batch->columns[part->column][row];
    if (LIKELY(part->plus == NO_COLUMN) || is_missing(cell))
        return cell;
    Cell other = batch->columns[part->plus][row];
    return is_missing(other) ? other : integer_cell((int64_t)((uint64_t)cell.integer + (uint64_t)other.integer));
}

static char *render_parts(const ProtoTemplate *template, ProtoPart *part, const ProtoPart *end, const Batch *batch,
                          size_t row, char *at, Buffer *out) {
    for (; at && part < end; part++) {
        if (part->kind == PROTO_CONSTANT) {
            for (size_t i = 0; i < part->length; i++)
                *at++ = template->constants.bytes[part->start + i];
        } else if (part->kind == PROTO_CELL) {
            Cell cell = cell_of(part, batch, row);
            at = is_missing(cell) ? at : put_cell(template, part, cell, at, out);
        } else {
            if (part->column == NO_COLUMN || !is_missing(cell_of(part, batch, row))) {
                at += put_varint(at, (uint64_t)part->number << 3 | WIRE_BYTES) + 1;
                size_t start = (size_t)(at - out->bytes);
                at = render_parts(template, part + 1, part + 1 + part->length, batch, row, at, out);
                at = at ? end_message(template, start, at, out) : NULL;
            }
            part += part->length;
        }
    }
    return at;
}

void proto_render(ProtoTemplate *template, const Batch *batch, size_t row, Buffer *out) {
    char *at = (out->failed |= template->constants.failed) ? NULL : make_room(template, out);
    ProtoPart *parts = template->parts.items;
    if (parts && (at = render_parts(template, parts, parts + template->parts.count, batch, row, at, out)))
        out->length = (size_t)(at - out->bytes);
}

void proto_template_free(ProtoTemplate *template) {
    for (size_t i = 0; i < template->parts.count; i++)
        intmap_free(&template->parts.items[i].mapped);
    vec_free(&template->parts);
    buffer_free(&template->constants);
}

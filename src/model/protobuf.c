#include "model/protobuf.h"

enum { LONGEST_VARINT = 10 };

static size_t put_varint(char *into, uint64_t value) {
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

static inline void add_integer(Buffer *out, uint32_t number, uint64_t value) {
    if (!buffer_reserve(out, 2 * LONGEST_VARINT))
        return;
    char *at = out->bytes + out->length;
    at += put_varint(at, (uint64_t)number << 3 | WIRE_VARINT);
    out->length = (size_t)(at + put_varint(at, value) - out->bytes);
}

static void add_cell(const ProtoTemplate *template, ProtoPart *part, Cell cell, Buffer *out) {
    uint64_t bits = (uint64_t)cell.integer;
    if (part->mapper) {
        uint64_t id = intmap_get(&part->mapped, bits);
        if (!id &&
            !intmap_put(&part->mapped, bits, id = template->map(template->map_data, part->mapper, part->type, cell)))
            out->failed = true;
        add_integer(out, part->number, id);
    } else if (part->type == TYPE_TEXT) {
        proto_add_bytes(out, part->number, cell.text->bytes, cell.text->length);
    } else if (part->type == TYPE_WORDS) {
        add_words(part, cell.words, out);
    } else if (part->type == TYPE_REAL) {
        proto_add_fixed64(out, part->number, bits);
    } else if (part->is_delta) {
        uint64_t change = bits - part->last;
        add_integer(out, part->number, change << 1 ^ -(change >> 63));
        part->last = bits;
    } else {
        add_integer(out, part->number, bits);
    }
}

static void render_parts(ProtoTemplate *template, size_t first, size_t end, const Batch *batch, size_t row,
                         Buffer *out) {
    for (size_t i = first; i < end; i++) {
        ProtoPart *part = &template->parts.items[i];
        Cell cell = part->column == NO_COLUMN ? integer_cell(0) : batch->columns[part->column][row];
        if (part->plus != NO_COLUMN && !is_missing(cell)) {
            Cell other = batch->columns[part->plus][row];
            cell =
                is_missing(other) ? other : integer_cell((int64_t)((uint64_t)cell.integer + (uint64_t)other.integer));
        }
        if (part->kind == PROTO_CONSTANT) {
            buffer_add(out, template->constants.bytes + part->start, part->length);
        } else if (part->kind == PROTO_CELL && !is_missing(cell)) {
            add_cell(template, part, cell, out);
        } else if (part->kind == PROTO_MESSAGE) {
            if (!is_missing(cell)) {
                proto_add_key(out, part->number, WIRE_BYTES);
                size_t start = out->length;
                render_parts(template, i + 1, i + 1 + part->length, batch, row, out);
                proto_prefix_length(out, start);
            }
            i += part->length;
        }
    }
}

void proto_render(ProtoTemplate *template, const Batch *batch, size_t row, Buffer *out) {
    out->failed |= template->constants.failed;
    if (!out->failed)
        render_parts(template, 0, template->parts.count, batch, row, out);
}

void proto_template_free(ProtoTemplate *template) {
    for (size_t i = 0; i < template->parts.count; i++)
        intmap_free(&template->parts.items[i].mapped);
    vec_free(&template->parts);
    buffer_free(&template->constants);
}

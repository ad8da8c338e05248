/* The protobuf wire format: messages written from a template, whose fields are constants or cells of a row. */
#pragma once

#include "base/chars.h"
#include "base/intmap.h"
#include "model/table.h"

enum { LAST_FIELD_NUMBER = (1 << 29) - 1 };
enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

typedef enum { PROTO_CONSTANT, PROTO_CELL, PROTO_MESSAGE } ProtoKind;

typedef struct {
    ProtoKind kind;
    uint32_t number;      /* of the field; 0 splices a cell's text in as it is */
    size_t start, length; /* of a constant in `constants`; `length` is also the number of parts in a message */
    int column, plus;     /* each may be NO_COLUMN; a message is left out if its column's cell is missing */
    ColumnType type;
    uint32_t element; /* if not 0, each word of a list is this field of a message of its own */
    int mapper;       /* if not 0, the cell is replaced by what the template's `map` gives for it */
    IntMap mapped;
    bool is_delta; /* write the change from `last`, as a sint64 */
    uint64_t last;
} ProtoPart;

typedef struct {
    VEC(ProtoPart) parts; /* a message, then its fields */
    Buffer constants;
    ColumnSet columns;
    uint64_t (*map)(void *data, int mapper, ColumnType type, Cell cell); /* never gives 0 */
    void *map_data;
} ProtoTemplate;

void proto_add_varint(Buffer *out, uint64_t value);
void proto_add_key(Buffer *out, uint32_t number, int wire_type);
void proto_add_bytes(Buffer *out, uint32_t number, const char *bytes, size_t length);
void proto_add_fixed64(Buffer *out, uint32_t number, uint64_t bits);
/* Puts the length in front of what was added since `out` had the length `start`. */
void proto_prefix_length(Buffer *out, size_t start);
/* False if the bytes end inside it, or it is longer than ten. */
bool proto_read_varint(const char **at, const char *end, uint64_t *value);

typedef struct {
    uint32_t number;
    int wire_type;
    uint64_t value; /* of a varint */
    Chars bytes;    /* of any other */
} ProtoField;

/* Takes the first field off a message. False if it is malformed. */
bool proto_read_field(Chars *rest, ProtoField *field);

/* `batch` may be NULL if the template has no cells. */
void proto_render(ProtoTemplate *template, const Batch *batch, size_t row, Buffer *out);
void proto_template_free(ProtoTemplate *template);

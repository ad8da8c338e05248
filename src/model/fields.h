/* Turns arrays of C structures into columns, from a description of their members. */
#pragma once

#include "model/table.h"

enum { DIRECT = -1 };

/* A NULL pointer and a negative 4-byte integer read as missing. */
typedef struct {
    const char *name;
    ColumnType type;
    int via; /* the offset of a pointer to the structure that has the member; or DIRECT */
    size_t offset, size;
    bool adds_up;
    const Vocabulary *vocabulary;
} Field;

#define MEMBER_PLACE(Struct, member) offsetof(Struct, member), sizeof(__typeof__(((Struct *)0)->member))
#define FIELD_AS(name, type, Row, member) \
    { name, TYPE_##type, DIRECT, MEMBER_PLACE(Row, member), false, NULL }
#define TOTAL_AS(name, Row, member) \
    { name, TYPE_INTEGER, DIRECT, MEMBER_PLACE(Row, member), true, NULL }
#define CATEGORY_AS(name, Row, member, vocabulary) \
    { name, TYPE_TEXT, DIRECT, MEMBER_PLACE(Row, member), false, &(vocabulary) }
#define CATEGORY(Row, member, vocabulary) CATEGORY_AS(#member, Row, member, vocabulary)
#define CATEGORY_VIA_AS(name, Row, pointer, member, vocabulary) \
    { \
        name, TYPE_TEXT, offsetof(Row, pointer), MEMBER_PLACE(__typeof__(*((Row *)0)->pointer), member), false, \
            &(vocabulary) \
    }
#define TOTAL(Row, member) TOTAL_AS(#member, Row, member)
#define FIELD(type, Row, member) FIELD_AS(#member, type, Row, member)
#define FIELD_VIA_AS(name, type, Row, pointer, member) \
    { name, TYPE_##type, offsetof(Row, pointer), MEMBER_PLACE(__typeof__(*((Row *)0)->pointer), member), false, NULL }
#define FIELD_VIA(type, Row, pointer, member) FIELD_VIA_AS(#member, type, Row, pointer, member)

typedef struct {
    const Field *fields;
    int count;
    size_t row_size;
} Layout;

#define LAYOUT(Row, fields) \
    { fields, (int)COUNT_OF(fields), sizeof(Row) }

/* A stored table of those rows, of which there may be none. */
Table *table_from_structs(Context *context, const Layout *layout, const void *rows, size_t count, sqtt_error *err);
bool table_append_structs(Table *table, const Layout *layout, const void *rows, size_t count, sqtt_error *err);

/* A lazy table whose rows are made as structures, some at a time. */
typedef struct {
    Scan scan;
    const char *rows; /* those not yet given */
    size_t row_count;
} StructScan;

typedef struct {
    Source source; /* with `next` set to struct_scan_next */
    Layout layout;
    /* Sets `rows` and `row_count`, through struct_scan_offer; the count may be 0. */
    Step (*produce)(Scan *scan, sqtt_error *err);
} StructSource;

Step struct_scan_next(Scan *scan, sqtt_error *err);

static inline Step struct_scan_offer(Scan *scan, const void *rows, size_t count) {
    ((StructScan *)scan)->rows = rows;
    ((StructScan *)scan)->row_count = count;
    return STEP_MORE;
}

/* Takes `state`, which must keep `closable` alive. */
Table *table_from_source(Context *context, const StructSource *source, void *state, const Closable *closable,
                         sqtt_error *err);
/* Whether the scan wants the column of that name. */
bool struct_scan_wants(const Scan *scan, const char *name);

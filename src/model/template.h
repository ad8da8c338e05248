/* Writes the rows of a table through a template, so that an emitter in Lua pays nothing per row. */
#pragma once

#include "base/escape.h"
#include "model/table.h"

typedef enum {
    /* The values of Escape come first: text is escaped, and numbers are written as that format has them. */
    STYLE_RAW = ESCAPE_COUNT,
    STYLE_MICROSECONDS, /* nanoseconds with a decimal point before the last three digits */
    STYLE_HEX,
    STYLE_MEMBER /* "name":value in JSON, with a comma if one came before; nothing if missing */
} Style;

typedef struct {
    uint32_t start, length;
} TextRange;

/* Literal text, then a cell unless `column` is NO_COLUMN. */
typedef struct TemplatePart {
    size_t literal_start, literal_length;
    int column;
    ColumnType type;
    int style;
    VEC(TextRange) escaped;    /* by text id, its place in `texts`: a name repeats on many rows */
    const Cell *cells;         /* of the batch in hand */
    struct TemplatePart *next; /* passes over members that the whole batch lacks */
} TemplatePart;

typedef struct {
    VEC(TemplatePart) parts;
    Buffer literals, texts;
    size_t pending_start; /* of literal text that no part has yet */
    ColumnSet columns;
} Template;

/* Building, from left to right. Failure for lack of memory shows when rendering. */
void template_add_literal(Template *template, const char *bytes, size_t length);
void template_add_cell(Template *template, const Table *table, int column, int style, bool continues_members);
void template_finish(Template *template);
/* Of a finished one that has rendered nothing, into a zeroed one. False if memory ran out. */
bool template_copy(Template *copy, const Template *template);
void template_free(Template *template);

void template_prepare(Template *template, const Batch *batch);
/* Appends one row of the batch that was last prepared. */
void template_render(Template *template, size_t row, Buffer *out);

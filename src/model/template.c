#include "model/template.h"

#include <math.h>

/* Short pieces are copied as one block of this size, which is much faster than a call to memcpy. */
enum { BLOCK = 32, MAX_CACHED_BYTES = 4 << 20 };

void template_add_literal(Template *template, const char *bytes, size_t length) {
    buffer_add(&template->literals, bytes, length);
}

static void end_part(Template *template, TemplatePart part) {
    part.literal_start = template->pending_start;
    part.literal_length = template->literals.length - template->pending_start;
    template->pending_start = template->literals.length;
    template->literals.failed |= !vec_push(&template->parts, part);
}

void template_add_cell(Template *template, const Table *table, int column, int style, bool continues_members) {
    if (style == STYLE_MEMBER) {
        /* A member's literal is its key, written only when the cell is present. */
        if (template->literals.length > template->pending_start)
            end_part(template, (TemplatePart){.column = NO_COLUMN});
        const Text *name = table->columns[column].name;
        escape_add(&template->literals, ESCAPE_JSON, name->bytes, name->length);
        buffer_add_byte(&template->literals, ':');
    }
    end_part(template, (TemplatePart){.column = column, .style = style, .continues_members = continues_members});
    template->columns |= column_bit(column);
}

void template_finish(Template *template) {
    end_part(template, (TemplatePart){.column = NO_COLUMN});
    buffer_reserve(&template->literals, BLOCK);
}

void template_free(Template *template) {
    for (size_t i = 0; i < template->parts.count; i++)
        intmap_free(&template->parts.items[i].escaped);
    vec_free(&template->parts);
    buffer_free(&template->literals);
    buffer_free(&template->texts);
}

/* `bytes` must have BLOCK readable bytes. */
static inline void add_padded(Buffer *out, const char *bytes, size_t length) {
    if (length > BLOCK) {
        buffer_add(out, bytes, length);
    } else if (buffer_reserve(out, BLOCK)) {
        memcpy(out->bytes + out->length, bytes, BLOCK);
        out->length += length;
    }
}

static void add_text(Template *template, TemplatePart *part, Escape escape, const Text *text, Buffer *out) {
    uint64_t place = intmap_get(&part->escaped, text->id);
    if (place) {
        add_padded(out, template->texts.bytes + (place >> 32), (uint32_t)place - 1);
        return;
    }
    size_t start = out->length, cached = template->texts.length;
    escape_add(out, escape, text->bytes, text->length);
    size_t length = out->length - start;
    if (length && cached + length < MAX_CACHED_BYTES && buffer_reserve(&template->texts, length + BLOCK)) {
        buffer_add(&template->texts, out->bytes + start, length);
        (void)intmap_put(&part->escaped, text->id, (uint64_t)cached << 32 | (length + 1));
    }
}

static void add_microseconds(Buffer *out, int64_t nanoseconds) {
    buffer_add(out, "-", nanoseconds < 0);
    int64_t size = llabs(nanoseconds), rest = size % 1000;
    buffer_add_integer(out, size / 1000);
    char decimals[] = {'.', (char)('0' + rest / 100), (char)('0' + rest / 10 % 10), (char)('0' + rest % 10)};
    buffer_add(out, decimals, sizeof decimals);
}

static void add_words(Buffer *out, const Words *words, bool as_json) {
    buffer_add(out, "[", as_json);
    for (uint32_t i = 0; i < words->count; i++) {
        buffer_add(out, as_json ? "," : " ", i > 0);
        buffer_add_integer(out, words->items[i]);
    }
    buffer_add(out, "]", as_json);
}

static inline void add_cell(Template *template, TemplatePart *part, ColumnType type, Cell cell, Buffer *out) {
    int style = part->style == STYLE_MEMBER ? ESCAPE_JSON : part->style;
    if (is_missing(cell) || (type == TYPE_REAL && style == ESCAPE_JSON && isinf(cell.real)))
        buffer_add_string(out, style == ESCAPE_JSON || style == STYLE_MICROSECONDS    ? "null"
                               : style == ESCAPE_MARKDOWN || style == ESCAPE_TERMINAL ? "—"
                                                                                      : "");
    else if (type == TYPE_INTEGER && style == STYLE_MICROSECONDS)
        add_microseconds(out, cell.integer);
    else if (type == TYPE_INTEGER && style == STYLE_HEX)
        buffer_format(out, "0x%llx", (unsigned long long)cell.integer);
    else if (type == TYPE_INTEGER)
        buffer_add_integer(out, cell.integer);
    else if (type == TYPE_TEXT && style < ESCAPE_COUNT)
        add_text(template, part, (Escape)style, cell.text, out);
    else if (type == TYPE_TEXT)
        buffer_add(out, cell.text->bytes, cell.text->length);
    else if (type == TYPE_REAL)
        buffer_add_real(out, style == STYLE_MICROSECONDS ? cell.real / 1000 : cell.real);
    else if (type == TYPE_BOOLEAN)
        buffer_add_string(out, cell.integer ? "true" : "false");
    else
        add_words(out, cell.words, style == ESCAPE_JSON);
}

void template_render(Template *template, const Table *table, const Batch *batch, size_t row, Buffer *out) {
    if ((out->failed |= template->literals.failed))
        return;
    bool wrote_member = false;
    for (TemplatePart *part = template->parts.items, *end = part + template->parts.count; part < end; part++) {
        Cell cell = part->column == NO_COLUMN ? MISSING_CELL : batch->columns[part->column][row];
        if (part->style == STYLE_MEMBER) {
            wrote_member &= part->continues_members;
            if (is_missing(cell))
                continue;
            buffer_add(out, ",", wrote_member);
            wrote_member = true;
        }
        add_padded(out, template->literals.bytes + part->literal_start, part->literal_length);
        if (part->column != NO_COLUMN)
            add_cell(template, part, table->columns[part->column].type, cell, out);
    }
}

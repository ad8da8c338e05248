#include "model/template.h"

#include <math.h>

#include "base/decimal.h"

/* Short pieces are copied as one block of this size, which is much faster than a call to memcpy. */
enum { BLOCK = 32, SHORT_TEXT = 256, MAX_CACHED_BYTES = 4 << 20 };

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
        if (!continues_members)
            end_part(template, (TemplatePart){.column = NO_COLUMN});
        const Text *name = table->columns[column].name;
        escape_add(&template->literals, ESCAPE_JSON, name->bytes, name->length);
        buffer_add_byte(&template->literals, ':');
    }
    end_part(template, (TemplatePart){.column = column, .type = table->columns[column].type, .style = style});
    template->columns |= column_bit(column);
}

void template_finish(Template *template) {
    end_part(template, (TemplatePart){.column = NO_COLUMN});
    buffer_reserve(&template->literals, BLOCK);
}

bool template_copy(Template *copy, const Template *template) {
    buffer_add(&copy->literals, template->literals.bytes, template->literals.length);
    return !template->literals.failed && buffer_reserve(&copy->literals, BLOCK) &&
           vec_append(&copy->parts, template->parts.items, template->parts.count);
}

void template_free(Template *template) {
    for (size_t i = 0; i < template->parts.count; i++)
        vec_free(&template->parts.items[i].escaped);
    vec_free(&template->parts);
    buffer_free(&template->literals);
    buffer_free(&template->texts);
}

/* `bytes` must have BLOCK readable bytes past its end, and `at` as many writable. */
static inline char *copy_padded(char *at, const char *bytes, size_t length) {
    size_t done = 0;
    do
        memcpy(at + done, bytes + done, BLOCK);
    while ((done += BLOCK) < length);
    return at + length;
}

static inline TextRange escaped_form(const TemplatePart *part, const Text *text) {
    return text->id < part->escaped.count ? part->escaped.items[text->id] : (TextRange){0};
}

static void add_text(Template *template, TemplatePart *part, Escape escape, const Text *text, Buffer *out) {
    TextRange known = escaped_form(part, text);
    if (known.length) {
        buffer_add(out, template->texts.bytes + known.start, known.length);
        return;
    }
    size_t start = out->length, cached = template->texts.length;
    escape_add(out, escape, text->bytes, text->length);
    size_t length = out->length - start;
    if (!length || cached + length > MAX_CACHED_BYTES || !buffer_reserve(&template->texts, length + BLOCK) ||
        !vec_reserve(&part->escaped, text->id + 1))
        return;
    buffer_add(&template->texts, out->bytes + start, length);
    while (part->escaped.count <= text->id)
        part->escaped.items[part->escaped.count++] = (TextRange){0};
    part->escaped.items[text->id] = (TextRange){(uint32_t)cached, (uint32_t)length};
}

static inline char *write_microseconds(char *at, int64_t nanoseconds) {
    *at = '-';
    uint64_t size = (uint64_t)llabs(nanoseconds);
    uint32_t rest = (uint32_t)(size % 1000), hundreds = rest / 100, tens = rest / 10;
    at = write_integer(at + (nanoseconds < 0), (int64_t)(size / 1000));
    at[0] = '.';
    at[1] = (char)('0' + hundreds);
    at[2] = (char)('0' + tens - 10 * hundreds);
    at[3] = (char)('0' + rest - 10 * tens);
    return at + 4;
}

static void add_words(Buffer *out, const Words *words, bool as_json) {
    buffer_add(out, "[", as_json);
    for (uint32_t i = 0; i < words->count; i++) {
        buffer_add(out, as_json ? "," : " ", i > 0);
        buffer_add_integer(out, words->items[i]);
    }
    buffer_add(out, "]", as_json);
}

/* Everything but a decimal integer. */
static void add_cell(Template *template, TemplatePart *part, Cell cell, Buffer *out) {
    ColumnType type = part->type;
    int style = part->style == STYLE_MEMBER ? ESCAPE_JSON : part->style;
    if (is_missing(cell) || (type == TYPE_REAL && style == ESCAPE_JSON && isinf(cell.real)))
        buffer_add_string(out, style == ESCAPE_JSON || style == STYLE_MICROSECONDS    ? "null"
                               : style == ESCAPE_MARKDOWN || style == ESCAPE_TERMINAL ? "—"
                                                                                      : "");
    else if (type == TYPE_INTEGER)
        buffer_format(out, "0x%llx", (unsigned long long)cell.integer);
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

/* Gives the place to write at, with room for a row's literals and short cells; NULL if memory ran out. */
static inline char *make_room(const Template *template, Buffer *out) {
    size_t needed = template->literals.length + (template->parts.count + 1) * (SHORT_TEXT + BLOCK);
    return buffer_reserve(out, needed) ? out->bytes + out->length : NULL;
}

static char *write_unusual(Template *template, TemplatePart *part, Cell cell, const char *at, Buffer *out) {
    out->length = (size_t)(at - out->bytes);
    add_cell(template, part, cell, out);
    return make_room(template, out);
}

void template_prepare(Template *template, const Batch *batch) {
    TemplatePart *next = NULL;
    for (size_t i = template->parts.count; i-- > 0;) {
        TemplatePart *part = &template->parts.items[i];
        part->cells = part->column == NO_COLUMN ? NULL : batch->columns[part->column];
        part->next = next;
        size_t row = 0;
        while (part->cells && part->style == STYLE_MEMBER && row < batch->count && is_missing(part->cells[row]))
            row++;
        next = row < batch->count ? part : next;
    }
}

void template_render(Template *template, size_t row, Buffer *out) {
    char *at = (out->failed |= template->literals.failed) ? NULL : make_room(template, out);
    const char *literals = template->literals.bytes;
    bool wrote_member = false;
    for (TemplatePart *part = template->parts.items; at && part; part = part->next) {
        if (!part->cells) {
            at = copy_padded(at, literals + part->literal_start, part->literal_length);
            wrote_member = false;
            continue;
        }
        Cell cell = part->cells[row];
        int style = part->style;
        ColumnType type = is_missing(cell) ? TYPE_COUNT : part->type;
        if (style == STYLE_MEMBER) {
            if (type == TYPE_COUNT)
                continue;
            *at = ',';
            at += wrote_member;
            wrote_member = true;
        }
        at = copy_padded(at, literals + part->literal_start, part->literal_length);
        TextRange text = type == TYPE_TEXT ? escaped_form(part, cell.text) : (TextRange){0};
        if (type == TYPE_INTEGER && style != STYLE_HEX)
            at = style == STYLE_MICROSECONDS ? write_microseconds(at, cell.integer) : write_integer(at, cell.integer);
        else if (text.length - 1 < SHORT_TEXT)
            at = copy_padded(at, template->texts.bytes + text.start, text.length);
        else
            at = write_unusual(template, part, cell, at, out);
    }
    if (at)
        out->length = (size_t)(at - out->bytes);
}

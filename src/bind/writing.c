/* Table:write(out, template, separator) and Profile:write_folded(out). A template is text with ${column} or
 * ${column:style} in it. */
#include <errno.h>

#include "bind/table.h"
#include "model/folded_lines.h"
#include "model/rendering.h"

enum { FLUSH_BYTES = 128 << 10 };
enum { OUT = 2, TEMPLATE, SEPARATOR };

static void free_rendering(void *contents) {
    rendering_free(contents);
}

/* "#2" is the second column, whatever its name. */
static int read_column(lua_State *L, const Table *table, const char *start, size_t length) {
    const char *name = lua_pushlstring(L, start, length);
    int64_t number;
    int column = name[0] == '#' && parse_decimal(name + 1, &number) && number >= 1 && number <= table->column_count
                     ? (int)number - 1
                     : check_column(L, table, -1);
    lua_pop(L, 1);
    return column;
}

static void read_placeholder(lua_State *L, Template *template, const Table *table, const char *start, const char *end) {
    static const char *const styles[] = {"json", "csv", "xml", "markdown", "terminal", "folded",
                                         "raw",  "us",  "hex", "members",  NULL};
    _Static_assert(COUNT_OF(styles) == STYLE_MEMBER + 2, "a name for each style");
    const char *colon = memrchr(start, ':', (size_t)(end - start));
    int style = STYLE_RAW;
    if (colon) {
        lua_pushlstring(L, colon + 1, (size_t)(end - colon - 1));
        style = check_choice(L, -1, "template style", styles);
        lua_pop(L, 1);
        end = colon;
    }
    for (const char *at = start; at < end || (at == start && style != STYLE_MEMBER);) {
        const char *comma = style == STYLE_MEMBER ? memchr(at, ',', (size_t)(end - at)) : NULL,
                   *stop = comma ? comma : end;
        template_add_cell(template, table, read_column(L, table, at, (size_t)(stop - at)), style, at > start);
        at = stop + 1;
    }
}

static void read_template(lua_State *L, Template *template, const Table *table) {
    size_t length;
    const char *at = luaL_checklstring(L, TEMPLATE, &length), *end = at + length;
    while (at < end) {
        if (read_prefix(&at, "${")) {
            const char *close = memchr(at, '}', (size_t)(end - at));
            if (!close)
                raise_usage(L, "a '${' in the template is never closed");
            read_placeholder(L, template, table, at, close);
            at = close + 1;
        } else {
            template_add_literal(template, at, 1);
            at += starts_with(at, "$$") ? 2 : 1;
        }
    }
    template_finish(template);
}

static void write_out(lua_State *L, const Buffer *text) {
    const luaL_Stream *stream = luaL_testudata(L, OUT, LUA_FILEHANDLE);
    if (text->failed)
        raise_memory(L);
    if (!text->length)
        return;
    if (!stream) {
        lua_getfield(L, OUT, "write");
        lua_pushvalue(L, OUT);
        lua_pushlstring(L, text->bytes, text->length);
        call_sink(L, 2);
    } else if (!stream->closef) {
        raise_usage(L, "the file is closed");
    } else if (fwrite(text->bytes, 1, text->length, stream->f) != text->length) {
        raise_usage(L, "cannot write: %s", strerror(errno));
    }
}

int table_write(lua_State *L) {
    Table *table = check_table(L, 1);
    if (!lua_istable(L, OUT) && !lua_isuserdata(L, OUT))
        raise_usage(L, "write needs a file, then a template");
    size_t separator_length;
    const char *separator = luaL_optlstring(L, SEPARATOR, "", &separator_length);
    lua_settop(L, SEPARATOR);
    Rendering *rendering = push_scratch(L, sizeof *rendering, free_rendering);
    read_template(L, &rendering->template, table);
    buffer_add(&rendering->separator, separator, separator_length);
    if (rendering->separator.failed || !rendering_start(rendering, push_scan(L, table, rendering->template.columns)))
        raise_memory(L);
    sqtt_error err;
    Step step;
    for (const Buffer *text; (step = rendering_next(rendering, &text, &err)) == STEP_MORE; check_table(L, 1))
        write_out(L, text);
    if (step == STEP_FAILED)
        raise_error(L, &err);
    lua_pushinteger(L, rendering->count);
    return 1;
}

static void free_lines(void *contents) {
    folded_lines_free(contents);
}

int profile_write_folded(lua_State *L) {
    const Profile *profile = check_profile(L, 1);
    if (!lua_istable(L, OUT) && !lua_isuserdata(L, OUT))
        raise_usage(L, "write_folded needs a file");
    sqtt_error err;
    FoldedLines *lines = push_scratch(L, sizeof *lines, free_lines);
    Buffer *text = push_buffer(L);
    if (!folded_lines_list(lines, profile, &err))
        raise_error(L, &err);
    for (size_t i = 0; i < lines->count; i++) {
        folded_lines_add(lines, i, text);
        if (text->length < FLUSH_BYTES)
            continue;
        write_out(L, text);
        text->length = 0;
        if (!context_proceed(profile->context, &err))
            raise_error(L, &err);
    }
    write_out(L, text);
    return 0;
}

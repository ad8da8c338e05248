/* Makes a Table from Lua values. */
#include "bind/table.h"

enum { ROWS = 1, ROW_COUNT, NAMES, ARE_CELLS };

/* A row is keyed by name or by position; with ARE_CELLS it is the only cell itself. */
static void push_value(lua_State *L, lua_Integer row, int column) {
    int type = lua_rawgeti(L, ROWS, row);
    if (lua_toboolean(L, ARE_CELLS))
        return;
    if (type != LUA_TTABLE)
        raise_usage(L, "row %lld is a %s, not a table", (long long)row, lua_typename(L, type));
    lua_rawgeti(L, NAMES, column + 1);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_rawgeti(L, -1, column + 1);
    }
    lua_remove(L, -2);
}

/* JSON's null is a light userdata. */
static bool is_absent(lua_State *L) {
    return lua_isnil(L, -1) || lua_islightuserdata(L, -1);
}

static ColumnType type_of_value(lua_State *L) {
    switch (lua_type(L, -1)) {
    case LUA_TNUMBER:
        return lua_isinteger(L, -1) ? TYPE_INTEGER : TYPE_REAL;
    case LUA_TBOOLEAN:
        return TYPE_BOOLEAN;
    case LUA_TSTRING:
        return TYPE_TEXT;
    case LUA_TTABLE:
        return TYPE_WORDS;
    default:
        return TYPE_COUNT;
    }
}

static Column describe_column(lua_State *L, int index, lua_Integer row_count) {
    lua_rawgeti(L, NAMES, index + 1);
    Column column = {.name = check_text(L, -1), .is_untyped = true};
    lua_pop(L, 1);
    for (lua_Integer row = 1; row <= row_count; row++, lua_pop(L, 1)) {
        push_value(L, row, index);
        if (is_absent(L))
            continue;
        ColumnType type = type_of_value(L);
        if (type == TYPE_COUNT ||
            (!column.is_untyped && type != column.type && !(is_numeric(type) && is_numeric(column.type))))
            raise_usage(L, "column '%s' cannot hold the %s in row %lld", column.name->bytes, luaL_typename(L, -1),
                        (long long)row);
        column.type = column.type == TYPE_REAL ? TYPE_REAL : type;
        column.is_untyped = false;
    }
    return column;
}

static Cell read_words(lua_State *L, Table *table, int column) {
    sqtt_error err;
    size_t count = check_list(L, -1);
    Words *words = push_box(L, sizeof *words + count * sizeof *words->items, NULL);
    for (; words->count < count; lua_pop(L, 1)) {
        lua_rawgeti(L, -2, (lua_Integer)words->count + 1);
        if (!lua_isinteger(L, -1) || (lua_Unsigned)lua_tointeger(L, -1) > UINT32_MAX)
            raise_usage(L, "a list in a cell can hold only 32-bit words");
        words->items[words->count++] = (uint32_t)lua_tointeger(L, -1);
    }
    Cell cell = {.words = words};
    if (!table_own_cell(table, column, &cell, &err))
        raise_error(L, &err);
    lua_pop(L, 1);
    return cell;
}

static Cell read_cell(lua_State *L, Table *table, int column) {
    ColumnType type = table->columns[column].type;
    if (is_absent(L))
        return MISSING_CELL;
    if (type == TYPE_WORDS)
        return read_words(L, table, column);
    return type == TYPE_TEXT   ? text_cell(check_text(L, -1))
           : type == TYPE_REAL ? real_cell(lua_tonumber(L, -1))
                               : integer_cell(type == TYPE_BOOLEAN ? lua_toboolean(L, -1) : lua_tointeger(L, -1));
}

int table_from_rows(lua_State *L) {
    sqtt_error err;
    luaL_checktype(L, ROWS, LUA_TTABLE);
    lua_Integer row_count = luaL_checkinteger(L, ROW_COUNT);
    luaL_checktype(L, NAMES, LUA_TTABLE);
    lua_settop(L, ARE_CELLS);
    if (!lua_toboolean(L, ARE_CELLS))
        check_list(L, ROWS);
    check_list(L, NAMES);
    Table **place = push_table(L), *table = *place = table_new(context_of(L), &err);
    bool ok = table != NULL;
    for (int column = 0; ok && (size_t)column < lua_rawlen(L, NAMES); column++)
        ok = table_add_column(table, describe_column(L, column, row_count), &err);
    if (!ok || !table_reserve(table, (size_t)row_count, &err))
        raise_error(L, &err);
    for (; table->row_count < row_count; table->row_count++) {
        for (int column = 0; column < table->column_count; column++) {
            push_value(L, table->row_count + 1, column);
            table->cells[column][table->row_count] = read_cell(L, table, column);
            lua_pop(L, 1);
        }
    }
    return return_table(L, table, &err);
}

/* SQL over a Capture's tables, and over Tables that a script hands in. */
#include "model/sql.h"

#include "bind/capture.h"
#include "bind/table.h"

enum { CAPTURE = 1, QUERY, VALUES, RAISED };

static Table *share_table(void *table, const char *name, sqtt_error *err) {
    (void)name, (void)err;
    return table_retain(table);
}

/* (capture, name as light userdata) */
static int call_method(lua_State *L) {
    lua_getfield(L, CAPTURE, lua_touserdata(L, 2));
    lua_pushvalue(L, CAPTURE);
    lua_call(L, 1, 1);
    check_table(L, -1);
    return 1;
}

/* SQLite calls this, so nothing may raise through it. The method's error is kept, for run_query to raise. */
static Table *ask_capture(void *state, const char *name, sqtt_error *err) {
    lua_State *L = state;
    lua_pushcfunction(L, call_method);
    lua_pushvalue(L, CAPTURE);
    lua_pushlightuserdata(L, (void *)name);
    if (lua_pcall(L, 2, 1, 0) != LUA_OK) {
        lua_replace(L, RAISED);
        error_set(err, SQTT_ERROR_FAILED, "it could not be made");
        return NULL;
    }
    Table *table = table_retain(check_table(L, -1));
    lua_pop(L, 1);
    return table;
}

/* The key and its value are on top of the stack. */
static SqlParameter read_parameter(lua_State *L) {
    SqlParameter parameter = {.value = MISSING_CELL};
    if (lua_isinteger(L, -2))
        parameter.position = (int)max_i64(0, min_i64(lua_tointeger(L, -2), INT32_MAX));
    else
        parameter.name = check_text(L, -2)->bytes;
    if (lua_isinteger(L, -1) || lua_isboolean(L, -1)) {
        parameter.value = integer_cell(lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tointeger(L, -1));
    } else if (lua_type(L, -1) == LUA_TNUMBER) {
        parameter.type = TYPE_REAL;
        parameter.value = real_cell(lua_tonumber(L, -1));
    } else if (lua_type(L, -1) == LUA_TSTRING) {
        parameter.type = TYPE_TEXT;
        parameter.value = text_cell(check_text(L, -1));
    } else if (!lua_islightuserdata(L, -1)) {
        raise_usage(L, "a value for SQL must be a number, text, a boolean, sqtt.json.null or a named Table, not a %s",
                    luaL_typename(L, -1));
    }
    return parameter;
}

/* (capture or nil, query, values, most rows, most seconds) */
static int run_query(lua_State *L) {
    sqtt_error err;
    Capture *capture = lua_isnil(L, CAPTURE) ? NULL : check_capture(L, CAPTURE);
    SqlRequest request = {.context = context_of(L),
                          .query = luaL_checkstring(L, QUERY),
                          .most_rows = luaL_optinteger(L, VALUES + 1, 0),
                          .most_seconds = luaL_optinteger(L, VALUES + 2, 0)};
    if (!lua_istable(L, VALUES))
        raise_usage(L, "the values for SQL must be in a table, as in { 5, name = \"x\" }");
    lua_settop(L, VALUES);
    lua_pushnil(L);
    size_t given = 0, own = 0;
    for (lua_pushnil(L); lua_next(L, VALUES); lua_pop(L, 1))
        given++;
    while (capture && TABLE_QUERIES[own])
        own++;
    SqlTable *tables = push_box(L, (own + given + 1) * sizeof *tables, NULL);
    SqlParameter *parameters = push_box(L, (given + 1) * sizeof *parameters, NULL);
    for (; request.table_count < own; request.table_count++)
        tables[request.table_count] = (SqlTable){TABLE_QUERIES[request.table_count]->name, ask_capture, L};
    for (lua_pushnil(L); lua_next(L, VALUES); lua_pop(L, 1)) {
        if (lua_type(L, -2) == LUA_TSTRING && luaL_testudata(L, -1, TABLE_TYPE))
            tables[request.table_count++] = (SqlTable){check_text(L, -2)->bytes, share_table, check_table(L, -1)};
        else
            parameters[request.parameter_count++] = read_parameter(L);
    }
    request.tables = tables;
    request.parameters = parameters;
    request.warnings = push_buffer(L);
    Table **place = push_table(L);
    *place = table_from_sql(&request, &err);
    if (!*place && !lua_isnil(L, RAISED)) {
        lua_settop(L, RAISED);
        return lua_error(L);
    }
    return_table(L, *place, &err);
    for (Chars rest = chars_of_string(buffer_string(request.warnings)); chars_length(rest);)
        warn_user(L, chars_take_until(&rest, '\n'));
    return 1;
}

static int list_tables(lua_State *L) {
    lua_newtable(L);
    for (int i = 0; TABLE_QUERIES[i]; i++) {
        lua_pushstring(L, TABLE_QUERIES[i]->name);
        lua_rawseti(L, -2, i + 1);
    }
    return 1;
}

void open_sql(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"sql", run_query}, {"table_names", list_tables}, {NULL, NULL}}, 0);
}

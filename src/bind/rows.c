/* Reading a Table's rows from Lua. */
#include "bind/table.h"

/* Reached only for a key that the row lacks: a missing cell, or a mistake. */
static int index_row(lua_State *L) {
    if (lua_type(L, 2) == LUA_TSTRING)
        check_column(L, check_table(L, lua_upvalueindex(1)), 2);
    return 0;
}

/* Pushes the string cache, then the metatable for the rows of the Table at `index`. */
static void push_row_tools(lua_State *L, int index) {
    push_string_cache(L);
    if (lua_getiuservalue(L, index, 1) != LUA_TNIL)
        return;
    lua_pop(L, 1);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, index);
    lua_pushcclosure(L, index_row, 1);
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, index, 1);
}

static void push_row(lua_State *L, int strings, int metatable, const Table *table, Cell *const *cells, size_t row) {
    lua_createtable(L, 0, table->column_count);
    for (int column = 0; column < table->column_count; column++) {
        if (is_missing(cells[column][row]))
            continue;
        push_cell(L, strings, TYPE_TEXT, text_cell(table->columns[column].name));
        push_cell(L, strings, table->columns[column].type, cells[column][row]);
        lua_rawset(L, -3);
    }
    lua_pushvalue(L, metatable);
    lua_setmetatable(L, -2);
}

/* Keeps its place, so that reading rows in rising order takes one pass. False if there is no such row. */
static bool seek(lua_State *L, TableObject *object, size_t row) {
    sqtt_error err;
    if (object->cursor && (object->cursor->ended || row < object->cursor->position)) {
        scan_close(object->cursor);
        object->cursor = NULL;
    }
    if (!object->cursor && !(object->cursor = scan_open(object->table, ALL_COLUMNS, NULL, &err)))
        raise_error(L, &err);
    while (row >= object->cursor->position + object->cursor->batch.count)
        if (!advance_scan(L, object->cursor))
            return false;
    return true;
}

bool push_row_at(lua_State *L) {
    if (lua_type(L, 2) != LUA_TNUMBER)
        return false;
    const Table *table = check_table(L, 1);
    TableObject *object = lua_touserdata(L, 1);
    lua_Integer number = lua_tointeger(L, 2);
    push_row_tools(L, 1);
    int top = lua_gettop(L);
    if (number < 1 || (table->row_count != MISSING && number > table->row_count) ||
        (table->source && !seek(L, object, (size_t)number - 1)))
        lua_pushnil(L);
    else if (table->source)
        push_row(L, top - 1, top, table, object->cursor->batch.columns, (size_t)number - 1 - object->cursor->position);
    else
        push_row(L, top - 1, top, table, table->cells, (size_t)number - 1);
    return true;
}

typedef struct {
    Scan *scan; /* NULL once the loop is over */
    size_t row;
    int count;
    int columns[MAX_COLUMNS];
    ColumnType types[MAX_COLUMNS];
} Iteration;

enum { ITERATION = 1, ITS_BOX, STRINGS, ROW_METATABLE };

static void end_iteration(void *contents) {
    Iteration *iteration = contents;
    scan_close(iteration->scan);
    iteration->scan = NULL;
}

static inline bool has_row(lua_State *L, Iteration *iteration) {
    if (LIKELY(iteration->scan && iteration->row < iteration->scan->batch.count))
        return true;
    iteration->row = 0;
    if (iteration->scan && advance_scan(L, iteration->scan))
        return true;
    end_iteration(iteration);
    return false;
}

static int next_values(lua_State *L) {
    Iteration *iteration = lua_touserdata(L, lua_upvalueindex(ITERATION));
    if (!has_row(L, iteration))
        return 0;
    const Scan *scan = iteration->scan;
    size_t row = iteration->row++;
    if (UNLIKELY(iteration->count > LUA_MINSTACK - 4))
        luaL_checkstack(L, iteration->count + 4, NULL);
    lua_pushinteger(L, (lua_Integer)scan->position + (lua_Integer)row + 1);
    for (int i = 0; i < iteration->count; i++)
        push_cell(L, lua_upvalueindex(STRINGS), iteration->types[i], scan->batch.columns[iteration->columns[i]][row]);
    return iteration->count + 1;
}

static int next_row(lua_State *L) {
    Iteration *iteration = lua_touserdata(L, lua_upvalueindex(ITERATION));
    if (!has_row(L, iteration))
        return 0;
    push_row(L, lua_upvalueindex(STRINGS), lua_upvalueindex(ROW_METATABLE), iteration->scan->table,
             iteration->scan->batch.columns, iteration->row++);
    return 1;
}

/* The fourth result closes the scan when a `for` loop is left early. */
static int iterate(lua_State *L, lua_CFunction next, const Iteration *plan, ColumnSet wanted) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    Iteration *iteration = push_box(L, sizeof *iteration, end_iteration);
    int box = lua_gettop(L);
    *iteration = *plan;
    if (!(iteration->scan = scan_open(table, wanted, NULL, &err)))
        raise_error(L, &err);
    lua_pushlightuserdata(L, iteration);
    lua_pushvalue(L, box);
    push_row_tools(L, 1);
    lua_pushcclosure(L, next, ROW_METATABLE);
    lua_pushnil(L);
    lua_pushnil(L);
    lua_pushvalue(L, box);
    return 4;
}

int table_each(lua_State *L) {
    const Table *table = check_table(L, 1);
    int named = lua_gettop(L) - 1;
    if (named > MAX_COLUMNS)
        raise_usage(L, "more than %d columns are named", MAX_COLUMNS);
    Iteration plan = {.count = named ? named : table->column_count};
    ColumnSet wanted = 0;
    for (int i = 0; i < plan.count; i++) {
        plan.columns[i] = named ? check_column(L, table, i + 2) : i;
        plan.types[i] = table->columns[plan.columns[i]].type;
        wanted |= column_bit(plan.columns[i]);
    }
    return iterate(L, next_values, &plan, wanted);
}

/* (table, function, column...): a list of what the function gives for each row, and how many those are. */
int table_map_rows(lua_State *L) {
    enum { FUNCTION = 2 };
    Table *table = check_table(L, 1);
    int count = lua_gettop(L) - FUNCTION, columns[MAX_COLUMNS];
    if (count > MAX_COLUMNS)
        raise_usage(L, "more than %d columns are named", MAX_COLUMNS);
    ColumnSet wanted = 0;
    for (int i = 0; i < count; i++)
        wanted |= column_bit(columns[i] = check_column(L, table, FUNCTION + 1 + i));
    luaL_checkstack(L, count + LUA_MINSTACK, NULL);
    push_string_cache(L);
    int strings = lua_gettop(L), cells = strings + 1;
    lua_createtable(L, (int)min_i64(max_i64(table->row_count, 0), INT_MAX), 0);
    lua_Integer number = 0;
    for (Scan *scan = push_scan(L, table, wanted); advance_scan(L, scan);) {
        for (size_t row = 0; row < scan->batch.count; row++) {
            lua_pushvalue(L, FUNCTION);
            for (int i = 0; i < count; i++)
                push_cell(L, strings, table->columns[columns[i]].type, scan->batch.columns[columns[i]][row]);
            lua_call(L, count, 1);
            lua_rawseti(L, cells, ++number);
        }
    }
    lua_pushvalue(L, cells);
    lua_pushinteger(L, number);
    return 2;
}

int table_rows(lua_State *L) {
    return iterate(L, next_row, &(Iteration){0}, ALL_COLUMNS);
}

int table_where_function(lua_State *L) {
    enum { PREDICATE = 2, CACHE, METATABLE, RESULT };
    sqtt_error err;
    Table *table = check_table(L, 1);
    lua_settop(L, PREDICATE);
    push_row_tools(L, 1);
    Table **result = push_table(L);
    if (!(*result = table_like(table, &err)))
        raise_error(L, &err);
    Scan *scan = push_scan(L, table, ALL_COLUMNS);
    while (advance_scan(L, scan)) {
        uint32_t kept[BATCH_ROWS];
        size_t count = 0;
        for (uint32_t row = 0; row < scan->batch.count; row++) {
            lua_pushvalue(L, PREDICATE);
            push_row(L, CACHE, METATABLE, table, scan->batch.columns, row);
            lua_call(L, 1, 1);
            kept[count] = row;
            count += (size_t)lua_toboolean(L, -1);
            lua_pop(L, 1);
        }
        if (!table_append(*result, &scan->batch, kept, count, &err))
            raise_error(L, &err);
    }
    table_note_gaps(*result, scan->gaps);
    lua_pushvalue(L, RESULT);
    return return_table(L, *result, &err);
}

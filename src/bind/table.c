/* The Table object and its plainer methods. */
#include "bind/table.h"

static void insist_on_open(lua_State *L, const Table *table) {
    if (is_closed(table->closable))
        raise_usage(L, "the capture is closed");
}

/* For what does not depend on the order of the rows. */
static TableObject *check_unsorted(lua_State *L, int index) {
    TableObject *object = luaL_testudata(L, index, TABLE_TYPE);
    if (!object)
        raise_usage(L, "expected a Table, got %s%s", luaL_typename(L, index),
                    index == 1 ? "; call methods with ':'" : "");
    if (!object->table)
        raise_usage(L, "the Table is closed");
    /* A sorted table stands for a stored one, which outlives its capture. */
    if (!object->order_count)
        insist_on_open(L, object->table);
    return object;
}

Table *check_table(lua_State *L, int index) {
    sqtt_error err;
    TableObject *object = check_unsorted(L, index);
    if (object->order_count) {
        Table *sorted = table_sort(object->table, object->order, object->order_count, &err);
        if (!sorted)
            raise_error(L, &err);
        table_release(object->table);
        *object = (TableObject){.table = sorted};
        account_for(L, sorted->own_bytes);
    }
    return object->table;
}

Table **push_table(lua_State *L) {
    TableObject *object = lua_newuserdatauv(L, sizeof *object, 1);
    *object = (TableObject){0};
    luaL_setmetatable(L, TABLE_TYPE);
    return &object->table;
}

int return_table(lua_State *L, const Table *table, const sqtt_error *err) {
    if (!table)
        raise_error(L, err);
    account_for(L, sizeof *table + table->own_bytes);
    return 1;
}

/* Stores a lazy result whose input was stored, so that it is not worked out again. */
static int return_derived(lua_State *L, Table **place, const Table *input, sqtt_error *err) {
    Table *lazy = *place;
    if (lazy && !input->source) {
        *place = table_collect(lazy, err);
        table_release(lazy);
    }
    return return_table(L, *place, err);
}

static int release_table(lua_State *L) {
    TableObject *object = luaL_checkudata(L, 1, TABLE_TYPE);
    scan_close(object->cursor);
    table_release(object->table);
    *object = (TableObject){0};
    return 0;
}

static void push_column_names(lua_State *L, const Table *table) {
    lua_createtable(L, table->column_count, 0);
    for (int column = 0; column < table->column_count; column++) {
        push_text(L, table->columns[column].name);
        lua_rawseti(L, -2, column + 1);
    }
}

int check_column(lua_State *L, const Table *table, int index) {
    if (lua_type(L, index) != LUA_TSTRING)
        raise_usage(L, "expected a column name, got %s", luaL_typename(L, index));
    size_t length;
    const char *name = lua_tolstring(L, index, &length);
    for (int column = 0; column < table->column_count; column++)
        if (table->columns[column].name->length == length && !memcmp(table->columns[column].name->bytes, name, length))
            return column;
    push_column_names(L, table);
    raise_unknown(L, "column", name, true);
}

int check_key_columns(lua_State *L, const Table *table, int index, int *columns) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    size_t count = is_list ? check_list(L, index) : 1;
    if (count > MAX_COLUMNS)
        raise_usage(L, "more than %d columns are named", MAX_COLUMNS);
    for (size_t i = 0; i < count; i++) {
        if (is_list)
            lua_rawgeti(L, index, (lua_Integer)i + 1);
        columns[i] = check_column(L, table, is_list ? -1 : index);
        lua_pop(L, is_list);
        if (table->columns[columns[i]].type == TYPE_WORDS)
            raise_usage(L, "column '%s' holds lists, which cannot be compared", table->columns[columns[i]].name->bytes);
    }
    return (int)count;
}

static void close_boxed_scan(void *contents) {
    scan_close(*(Scan **)contents);
}

Scan *push_scan(lua_State *L, Table *table, ColumnSet wanted) {
    sqtt_error err;
    Scan **place = push_scratch(L, sizeof(Scan *), close_boxed_scan);
    if (!(*place = scan_open(table, wanted, NULL, &err)))
        raise_error(L, &err);
    return *place;
}

bool advance_scan(lua_State *L, Scan *scan) {
    sqtt_error err;
    insist_on_open(L, scan->table);
    Step step = scan_next(scan, &err);
    if (step == STEP_FAILED)
        raise_error(L, &err);
    return step == STEP_MORE;
}

static int length(lua_State *L) {
    sqtt_error err;
    int64_t count;
    if (!table_count(check_unsorted(L, 1)->table, &count, &err))
        raise_error(L, &err);
    lua_pushinteger(L, count);
    return 1;
}

static int columns(lua_State *L) {
    push_column_names(L, check_unsorted(L, 1)->table);
    return 1;
}

static int schema(lua_State *L) {
    const Table *table = check_unsorted(L, 1)->table;
    lua_createtable(L, table->column_count, 0);
    for (int column = 0; column < table->column_count; column++) {
        lua_createtable(L, 0, 4);
        if (table->columns[column].style) {
            push_text(L, table->columns[column].style);
            lua_setfield(L, -2, "style");
        }
        push_text(L, table->columns[column].name);
        lua_setfield(L, -2, "name");
        lua_pushstring(L, TYPE_NAMES[table->columns[column].type]);
        lua_setfield(L, -2, "type");
        lua_pushboolean(L, table_known_column(table, column).partial);
        lua_setfield(L, -2, "partial");
        lua_rawseti(L, -2, column + 1);
    }
    return 1;
}

/* A lazy table is read, since only the end of its rows tells. */
static int is_partial(lua_State *L) {
    sqtt_error err;
    Table *table = check_unsorted(L, 1)->table;
    bool answer;
    if (!table_sum_is_partial(table, check_column(L, table, 2), &answer, &err))
        raise_error(L, &err);
    lua_pushboolean(L, answer);
    return 1;
}

/* (table, column): whether the cells are partial, or come from some that are. */
static int has_partial_cells(lua_State *L) {
    const Table *table = check_table(L, 1);
    Column column = table_known_column(table, check_column(L, table, 2));
    lua_pushboolean(L, column.partial || column.is_from_partial);
    return 1;
}

static int collect_if_small(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1), **place = push_table(L);
    return return_table(L, *place = table_collect_if_small(table, &err), &err);
}

static int collect(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1), **place = push_table(L);
    return return_table(L, *place = table_collect(table, &err), &err);
}

static int where(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    if (lua_isfunction(L, 2))
        return table_where_function(L);
    lua_settop(L, 2);
    Conditions *conditions = push_conditions(L);
    read_conditions(L, 2, table, conditions);
    Table **place = push_table(L);
    *place = table_filter(table, conditions, &err);
    return return_derived(L, place, table, &err);
}

static int head(lua_State *L) {
    enum { DEFAULT_COUNT = 10 };
    sqtt_error err;
    const TableObject *object = check_unsorted(L, 1);
    Table *table = object->table;
    lua_Integer count = luaL_optinteger(L, 2, DEFAULT_COUNT);
    luaL_argcheck(L, count >= 0, 2, "must not be negative");
    Table **place = push_table(L);
    if (object->order_count)
        return return_table(L, *place = table_top(table, object->order, object->order_count, count, &err), &err);
    if (!table->source && count >= table->row_count)
        return return_table(L, *place = table_retain(table), &err);
    *place = table_head(table, count, &err);
    return return_derived(L, place, table, &err);
}

/* Methods take names either as arguments or as one list. Leaves them as arguments, and gives their number. */
static int spread_names(lua_State *L) {
    if (lua_gettop(L) == 2 && lua_istable(L, 2)) {
        luaL_checkstack(L, 2 * MAX_COLUMNS, NULL);
        for (size_t i = 1, count = min_size(check_list(L, 2), MAX_COLUMNS + 1); i <= count; i++)
            lua_rawgeti(L, 2, (lua_Integer)i);
        lua_remove(L, 2);
    }
    if (lua_gettop(L) < 2 || lua_gettop(L) > MAX_COLUMNS + 1)
        raise_usage(L, "expected from 1 to %d column names", MAX_COLUMNS);
    return lua_gettop(L) - 1;
}

static int select_columns(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    int count = spread_names(L), chosen[MAX_COLUMNS];
    const Text *names[MAX_COLUMNS];
    for (int i = 0; i < count; i++)
        names[i] = table->columns[chosen[i] = check_column(L, table, i + 2)].name;
    Table **place = push_table(L);
    *place = table_select(table, chosen, names, count, &err);
    return return_derived(L, place, table, &err);
}

/* `new_names` may be NULL, as may each of them. */
static Table *table_renamed(Table *table, const Text *const *new_names, sqtt_error *err) {
    int chosen[MAX_COLUMNS];
    const Text *names[MAX_COLUMNS];
    for (int i = 0; i < table->column_count; i++) {
        chosen[i] = i;
        names[i] = new_names && new_names[i] ? new_names[i] : table->columns[i].name;
    }
    return table_select(table, chosen, names, table->column_count, err);
}

static int rename_columns(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    const Text *names[MAX_COLUMNS] = {0};
    for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1))
        names[check_column(L, table, -2)] = check_text(L, -1);
    Table **place = push_table(L);
    *place = table_renamed(table, names, &err);
    return return_derived(L, place, table, &err);
}

static int sort(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    int count = spread_names(L);
    SortKey keys[MAX_COLUMNS];
    for (int i = 0; i < count; i++) {
        const char *name = check_text(L, i + 2)->bytes;
        keys[i].falling = read_prefix(&name, "-");
        lua_pushstring(L, name);
        check_key_columns(L, table, -1, &keys[i].column);
        lua_pop(L, 1);
    }
    Table **place = push_table(L);
    TableObject *object = lua_touserdata(L, -1);
    return_table(L, *place = table_collect_if_small(table, &err), &err);
    memcpy(object->order, keys, (size_t)count * sizeof *keys);
    object->order_count = count;
    if (!(*place)->source && (*place)->row_count <= BATCH_ROWS)
        check_table(L, -1);
    return 1;
}

static int concat(lua_State *L) {
    sqtt_error err;
    Table *first = check_table(L, 1), *second = check_table(L, 2), **place = push_table(L);
    *place = table_concat(first, second, &err);
    return return_derived(L, place, first->source ? first : second, &err);
}

static int join(lua_State *L) {
    sqtt_error err;
    Table *left = check_table(L, 1), *right = check_table(L, 2);
    lua_settop(L, 4);
    check_options(L, 4, (const char *const[]){"keep_unmatched", "suffix", NULL});
    JoinPlan plan = {.keep_unmatched = option_flag(L, 4, "keep_unmatched"), .suffix = option_text(L, 4, "suffix")};
    check_key_columns(L, left, 3, plan.left_keys);
    plan.key_count = check_key_columns(L, right, 3, plan.right_keys);
    if (!plan.suffix && !(plan.suffix = intern_string(left->context, "_right")))
        raise_memory(L);
    Table **place = push_table(L);
    *place = table_join(left, right, &plan, &err);
    return return_derived(L, place, left, &err);
}

/* (table, values, the names of the columns that they were worked out from). A whole number that comes from lower bounds
 * is taken to be one too; a fraction may well be a share, which is not. */
static int with_column(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1), *values = check_table(L, 2);
    luaL_argcheck(L, !values->source && values->column_count == 1, 2, "must be stored and have one column");
    luaL_checktype(L, 3, LUA_TTABLE);
    Table **place = push_table(L);
    return_table(L, *place = table_with_column(table, values, &err), &err);
    Column *added = &(*place)->columns[table_find_column(*place, values->columns[0].name)];
    for (lua_pushnil(L); lua_next(L, 3); lua_pop(L, 1)) {
        Column origin = table_known_column(table, check_column(L, table, -2));
        added->partial |= origin.partial && added->type == TYPE_INTEGER;
        added->is_from_partial |= origin.partial || origin.is_from_partial;
    }
    return 1;
}

static int count_bins(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    int column = check_column(L, table, 2);
    ColumnType type = table->columns[column].type;
    luaL_checktype(L, 3, LUA_TTABLE);
    size_t edge_count = lua_rawlen(L, 3);
    luaL_argcheck(L, is_numeric(type) && edge_count > 1, 3, "needs numbers and two edges");
    Cell *edges = push_box(L, edge_count * sizeof(Cell), NULL);
    int64_t *counts = push_box(L, edge_count * sizeof(int64_t), NULL);
    for (size_t i = 0; i < edge_count; i++) {
        lua_rawgeti(L, 3, (lua_Integer)i + 1);
        edges[i] = type == TYPE_REAL ? real_cell(luaL_checknumber(L, -1)) : integer_cell(luaL_checkinteger(L, -1));
        lua_pop(L, 1);
    }
    bool lacks_rows;
    if (!table_count_bins(table, column, edges, edge_count - 1, counts, &lacks_rows, &err))
        raise_error(L, &err);
    lua_newtable(L);
    for (size_t i = 0; i + 1 < edge_count; i++) {
        lua_pushinteger(L, counts[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_pushboolean(L, lacks_rows);
    return 2;
}

static int as_partial(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    ColumnSet marked = 0;
    for (int i = spread_names(L); i; i--)
        marked |= column_bit(check_column(L, table, i + 1));
    Table **place = push_table(L);
    *place = table_renamed(table, NULL, &err);
    for (int column = 0; *place && column < table->column_count; column++)
        (*place)->columns[column].partial |= (marked & column_bit(column)) != 0;
    return return_derived(L, place, table, &err);
}

/* (table, column, style) */
static int with_style(lua_State *L) {
    sqtt_error err;
    Table *table = check_table(L, 1);
    int column = check_column(L, table, 2);
    const Text *style = check_text(L, 3);
    Table **place = push_table(L);
    if ((*place = table_renamed(table, NULL, &err)))
        (*place)->columns[column].style = style;
    return return_derived(L, place, table, &err);
}

void open_table(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", release_table}, {"__len", length}, {NULL, NULL}};
    static const luaL_Reg methods[] = {
        {"as_partial", as_partial},
        {"collect", collect},
        {"columns", columns},
        {"concat", concat},
        {"each", table_each},
        {"group", table_group_method},
        {"head", head},
        {"is_partial", is_partial},
        {"join", join},
        {"rename", rename_columns},
        {"rows", table_rows},
        {"schema", schema},
        {"select", select_columns},
        {"sort", sort},
        {"where", where},
        {"write", table_write},
        {NULL, NULL},
    };
    static const Class class = {TABLE_TYPE, metamethods, methods, push_row_at, NULL};
    static const luaL_Reg functions[] = {{"collect_if_small", collect_if_small},
                                         {"count_bins", count_bins},
                                         {"has_partial_cells", has_partial_cells},
                                         {"map_rows", table_map_rows},
                                         {"table_from_rows", table_from_rows},
                                         {"with_column", with_column},
                                         {"with_style", with_style},
                                         {NULL, NULL}};
    define_class(L, &class);
    luaL_setfuncs(L, functions, 0);
}

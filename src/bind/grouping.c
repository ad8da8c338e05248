/* Reads the argument of Table:group. */
#include "bind/table.h"
#include "model/group.h"

/* In the order of AggregateKind, and then a name for the 50th percentile. */
static const char *const AGGREGATE_NAMES[] = {"count",  "sum",    "mean",     "min",        "max",
                                              "first",  "last",   "distinct", "percentile", "stddev",
                                              "min_by", "max_by", "union",    "median",     NULL};

enum { MEDIAN = AGGREGATE_UNION + 1 };

static void free_plan(void *contents) {
    GroupPlan *plan = contents;
    for (int i = 0; i < plan->aggregate_count; i++)
        conditions_free(&plan->aggregates[i].only);
}

/* "p90" is short for the percentile 90. */
static void read_kind(lua_State *L, int index, Aggregate *aggregate) {
    const char *name = check_text(L, index)->bytes;
    if (name[0] == 'p' && is_digit(name[1]) && lua_stringtonumber(L, name + 1)) {
        aggregate->kind = AGGREGATE_PERCENTILE;
        aggregate->percent = lua_tonumber(L, -1);
        return;
    }
    int kind = check_choice(L, index, "aggregate", AGGREGATE_NAMES);
    aggregate->kind = kind == MEDIAN ? AGGREGATE_PERCENTILE : (AggregateKind)kind;
    aggregate->percent = kind == MEDIAN ? 50 : lua_isnumber(L, index + 2) ? lua_tonumber(L, index + 2) : -1;
}

/* The value on top of the stack is "count" or { KIND, COLUMN, third, where = CONDITIONS }. */
static void read_aggregate(lua_State *L, const Table *table, Aggregate *aggregate) {
    int spec = lua_gettop(L), kind = spec + 1, column = spec + 2, third = spec + 3;
    const char *name = aggregate->name->bytes;
    if (lua_istable(L, spec)) {
        for (int i = 1; i <= 3; i++)
            lua_rawgeti(L, spec, i);
        for (lua_pushnil(L); lua_next(L, spec); lua_pop(L, 1)) {
            if (!lua_isinteger(L, -2)) {
                check_choice(L, -2, "option", (const char *const[]){"where", NULL});
                read_conditions(L, -1, table, &aggregate->only);
            }
        }
    } else {
        lua_pushvalue(L, spec);
        lua_settop(L, third);
    }
    if (lua_type(L, kind) != LUA_TSTRING)
        raise_usage(L, "'%s' must be an aggregate, such as \"count\" or { \"sum\", \"cycles\" }", name);
    read_kind(L, kind, aggregate);

    aggregate->column = NO_COLUMN;
    if (aggregate->kind != AGGREGATE_COUNT && lua_type(L, column) != LUA_TSTRING)
        raise_usage(L, "'%s' needs a column: { \"%s\", COLUMN }", name, lua_tostring(L, kind));
    if (aggregate->kind != AGGREGATE_COUNT)
        check_key_columns(L, table, column, &aggregate->column);
    else if (!lua_isnil(L, column))
        aggregate->column = check_column(L, table, column);
    if (aggregate->kind >= AGGREGATE_MIN_BY && lua_type(L, third) != LUA_TSTRING)
        raise_usage(L, "'%s' needs two columns: { \"%s\", %s }", name, lua_tostring(L, kind),
                    aggregate->kind == AGGREGATE_UNION ? "START, STOP" : "COLUMN, RANKING");
    if (aggregate->kind >= AGGREGATE_MIN_BY)
        check_key_columns(L, table, third, &aggregate->ranking);
    if (aggregate->kind == AGGREGATE_UNION && (table->columns[aggregate->column].type != TYPE_INTEGER ||
                                               table->columns[aggregate->ranking].type != TYPE_INTEGER))
        raise_usage(L, "'%s' needs two columns of integers", name);
    if (aggregate->kind == AGGREGATE_PERCENTILE && !(aggregate->percent >= 0 && aggregate->percent <= 100))
        raise_usage(L, "'%s' needs a percentile from 0 to 100", name);
    if ((aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_MEAN ||
         aggregate->kind == AGGREGATE_STDDEV) &&
        table->columns[aggregate->column].type == TYPE_TEXT)
        raise_usage(L, "column '%s' is text, and has no %s", lua_tostring(L, column), lua_tostring(L, kind));
}

int table_group_method(lua_State *L) {
    enum { SPEC = 2, PLAN, NAMES };
    sqtt_error err;
    Table *table = check_table(L, 1);
    if (!lua_istable(L, SPEC))
        raise_usage(L, "group needs a table, such as { by = \"name\", total = { \"sum\", \"cycles\" } }");
    lua_settop(L, SPEC);
    GroupPlan *plan = push_scratch(L, sizeof *plan, free_plan);
    int count = push_sorted_keys(L, SPEC);
    if (count > MAX_COLUMNS)
        raise_usage(L, "a Table has at most %d columns", MAX_COLUMNS);
    for (int i = 1; i <= count; i++, lua_settop(L, NAMES)) {
        lua_rawgeti(L, NAMES, i);
        const Text *name = check_text(L, -1);
        lua_rawget(L, SPEC);
        if (!strcmp(name->bytes, "by")) {
            plan->key_count = check_key_columns(L, table, -1, plan->keys);
        } else {
            plan->aggregates[plan->aggregate_count].name = name;
            read_aggregate(L, table, &plan->aggregates[plan->aggregate_count++]);
        }
    }
    Table **place = push_table(L);
    return return_table(L, *place = table_group(table, plan, &err), &err);
}

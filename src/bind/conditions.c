/* Reads the argument of Table:where. */
#include <lualib.h>
#include <math.h>

#include "bind/table.h"

/* A lazy table outlives the call that made it, so each pattern is matched in a small Lua state of its own. */
typedef struct {
    Matcher matcher;
    lua_State *state;
    const Text *pattern, *subject;
} PatternMatcher;

static int find_pattern(lua_State *L) {
    const PatternMatcher *self = lua_touserdata(L, 1);
    luaL_requiref(L, LUA_STRLIBNAME, luaopen_string, false);
    lua_getfield(L, -1, "find");
    push_text(L, self->subject);
    push_text(L, self->pattern);
    lua_call(L, 2, 1);
    return 1;
}

static Step match_pattern(Matcher *matcher, const Text *text, sqtt_error *err) {
    PatternMatcher *self = (PatternMatcher *)matcher;
    self->subject = text;
    lua_settop(self->state, 0);
    lua_pushcfunction(self->state, find_pattern);
    lua_pushlightuserdata(self->state, self);
    if (lua_pcall(self->state, 1, 1, 0) == LUA_OK)
        return lua_toboolean(self->state, -1) ? STEP_MORE : STEP_END;
    error_set(err, SQTT_ERROR_ARGUMENT, "match = \"%s\": %s", self->pattern->bytes, lua_tostring(self->state, -1));
    return STEP_FAILED;
}

static void free_pattern(Matcher *matcher) {
    lua_State *state = ((PatternMatcher *)matcher)->state;
    if (state)
        lua_close(state);
    free(matcher);
}

static void set_pattern(lua_State *L, Condition *condition, const Text *pattern) {
    PatternMatcher *self = malloc(sizeof *self);
    if (self) {
        *self = (PatternMatcher){{match_pattern, free_pattern}, luaL_newstate(), pattern, NULL};
        condition->matcher = &self->matcher;
    }
    if (!self || !self->state)
        raise_memory(L);
}

typedef enum { EXACTLY, AT_LEAST, AT_MOST } Rounding;

/* Missing if no integer equals the number. */
static Cell round_to_integer(double number, Rounding rounding) {
    double whole = rounding == AT_LEAST ? ceil(number) : floor(number);
    if (number != number || (rounding == EXACTLY && (whole != number || fabs(whole) >= 0x1p63)))
        return MISSING_CELL;
    return integer_cell(whole >= 0x1p63 ? INT64_MAX : whole <= -0x1p63 ? -INT64_MAX : (int64_t)whole);
}

/* Pops the value. */
static Cell take_operand(lua_State *L, const Condition *condition, Rounding rounding) {
    static const int expected[TYPE_COUNT] = {LUA_TNUMBER, LUA_TNUMBER, LUA_TBOOLEAN, LUA_TSTRING, LUA_TNONE};
    ColumnType type = condition->type;
    if (lua_type(L, -1) != expected[type])
        raise_usage(L, "column '%s' is %s, and cannot be compared with a %s", condition->column->bytes,
                    TYPE_NAMES[type], luaL_typename(L, -1));
    Cell cell = type == TYPE_TEXT      ? text_cell(check_text(L, -1))
                : type == TYPE_BOOLEAN ? integer_cell(lua_toboolean(L, -1))
                : type == TYPE_REAL    ? real_cell(lua_tonumber(L, -1))
                : lua_isinteger(L, -1) ? integer_cell(lua_tointeger(L, -1))
                                       : round_to_integer(lua_tonumber(L, -1), rounding);
    lua_pop(L, 1);
    return cell;
}

/* A word that the column cannot hold would pass no row in silence. */
static Cell respell(lua_State *L, const Condition *condition, const Vocabulary *vocabulary, Cell operand) {
    const char *word = vocabulary_find(vocabulary, operand.text->bytes);
    if (word) {
        const Text *text = intern_string(context_of(L), word);
        if (!text)
            raise_memory(L);
        return text_cell(text);
    }
    Buffer *message = push_buffer(L);
    vocabulary_complain(vocabulary, condition->column, operand.text->bytes, message);
    if (message->failed)
        raise_memory(L);
    warn_user(L, (Chars){message->bytes, message->bytes + message->length});
    lua_pop(L, 1);
    return operand;
}

/* The value at `index` is one operand or a list of them. */
static void read_set(lua_State *L, int index, const Condition *condition, const Vocabulary *vocabulary, IntMap *set) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    for (size_t i = 1, count = is_list ? check_list(L, index) : 1; i <= count; i++) {
        if (is_list)
            lua_rawgeti(L, index, (lua_Integer)i);
        else
            lua_pushvalue(L, index);
        Cell operand = take_operand(L, condition, EXACTLY);
        if (!intmap_put(set, (uint64_t)(vocabulary ? respell(L, condition, vocabulary, operand) : operand).integer, 1))
            raise_memory(L);
    }
}

/* The bound is on top of the stack. */
static void read_bound(lua_State *L, Condition *condition, Rounding side) {
    lua_Number number = lua_type(L, -1) == LUA_TNUMBER ? lua_tonumber(L, -1) : 0;
    if (number != number)
        raise_usage(L, "a bound on column '%s' is not a number (NaN)", condition->column->bytes);
    bool is_beyond = side == AT_LEAST ? number >= 0x1p63 : number <= -0x1p63;
    if (condition->type == TYPE_INTEGER)
        condition->is_impossible |=
            lua_isinteger(L, -1) ? side == AT_MOST && lua_tointeger(L, -1) == MISSING : is_beyond;
    lua_pushvalue(L, -1);
    *(side == AT_LEAST ? &condition->least : &condition->most) = take_operand(L, condition, side);
}

/* The key and its value are on top of the stack. */
static void read_test(lua_State *L, Condition *condition, Column column) {
    enum { MIN, MAX, MATCH, CONTAINS, EXCEPT, IS_MISSING };
    static const char *const tests[] = {"min", "max", "match", "contains", "except", "missing", NULL};
    int test = check_choice(L, -2, "test", tests);
    if (test == IS_MISSING)
        condition->wants_missing = lua_toboolean(L, -1);
    if (test == IS_MISSING || column.is_untyped)
        return;
    if (test == EXCEPT) {
        read_set(L, -1, condition, column.vocabulary, &condition->excluded);
    } else if (test == MIN || test == MAX) {
        read_bound(L, condition, test == MIN ? AT_LEAST : AT_MOST);
    } else if (condition->type != TYPE_TEXT) {
        raise_usage(L, "'%s' needs text, but column '%s' is %s", tests[test], condition->column->bytes,
                    TYPE_NAMES[condition->type]);
    } else if (test == MATCH) {
        set_pattern(L, condition, check_text(L, -1));
    } else {
        condition->fragment = check_text(L, -1);
    }
}

void read_condition(lua_State *L, int index, const Table *model, int column, Conditions *conditions) {
    index = lua_absindex(L, index);
    Condition *condition = conditions_add(conditions, model->columns[column].name, model->columns[column].type);
    if (!condition)
        raise_memory(L);
    bool is_untyped = model->columns[column].is_untyped, has_tests = false;
    if (lua_istable(L, index)) {
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
            if (!lua_isinteger(L, -2)) {
                read_test(L, condition, model->columns[column]);
                has_tests = true;
            }
        }
    }
    condition->has_allowed = !has_tests || lua_rawlen(L, index);
    if (!is_untyped)
        read_set(L, index, condition, model->columns[column].vocabulary, &condition->allowed);
}

void read_conditions(lua_State *L, int index, const Table *model, Conditions *conditions) {
    index = lua_absindex(L, index);
    if (!lua_istable(L, index))
        raise_usage(L, "expected a table of conditions such as { cu = 0 }, got %s", luaL_typename(L, index));
    for (int i = 1, count = push_sorted_keys(L, index); i <= count; i++) {
        lua_rawgeti(L, -1, i);
        int column = check_column(L, model, -1);
        lua_rawget(L, index);
        read_condition(L, -1, model, column, conditions);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

static void free_boxed_conditions(void *contents) {
    conditions_free(contents);
}

Conditions *push_conditions(lua_State *L) {
    return push_scratch(L, sizeof(Conditions), free_boxed_conditions);
}

/* The methods that ask a Capture for a Table, a Profile or Timelines. */
#include "analysis/clock.h"
#include "bind/capture.h"
#include "bind/table.h"

const Table *push_wave_columns(lua_State *L) {
    sqtt_error err;
    Table **place = push_table(L);
    return_table(L, *place = wave_columns(context_of(L), &err), &err);
    return *place;
}

/* 0 if it is not given. */
static double option_clock_rate(lua_State *L, int index) {
    bool is_given = lua_getfield(L, index, "clock_rate_ghz") != LUA_TNIL;
    double ghz = lua_tonumber(L, -1);
    if (is_given && !(ghz >= 1e-6 && ghz <= 1e6))
        raise_usage(L, "clock_rate_ghz must be a positive number of gigahertz");
    lua_pop(L, 1);
    return ghz;
}

enum { CAPTURE = 1, GIVEN };

static void set_from_text(lua_State *L, QueryOptions *options, const QueryOption *option, const char *text) {
    sqtt_error err;
    if (!query_option_set(options, context_of(L), option, text, &err))
        raise_error(L, &err);
}

/* Its value is on top of the stack. What it leaves there must stay until the question is answered. */
static void read_option(lua_State *L, QueryOptions *options, const QueryOption *option) {
    int value = lua_gettop(L), is_integer;
    size_t count;
    lua_Integer number = lua_tointegerx(L, value, &is_integer);
    switch (option->kind) {
    case TAKES_FLAG:
        if (option_flag(L, GIVEN, option->name))
            set_from_text(L, options, option, NULL);
        break;
    case TAKES_INTEGER:
        set_from_text(L, options, option, is_integer ? lua_pushfstring(L, "%I", number) : "");
        break;
    case TAKES_CHOICE:
        set_from_text(L, options, option, option->choices[option_choice(L, GIVEN, option->name, option->choices)]);
        break;
    case TAKES_GIGAHERTZ:
        *(double *)((char *)options + option->offset) = option_clock_rate(L, GIVEN);
        break;
    case TAKES_REGIONS:
        for (const Text *const *spec = push_texts(L, value, &count); count--; spec++)
            set_from_text(L, options, option, (*spec)->bytes);
        break;
    case TAKES_CONDITIONS: {
        const Table *columns = push_wave_columns(L);
        Conditions *conditions = push_conditions(L);
        read_conditions(L, value, columns, conditions);
        options->where = conditions;
    }
    }
}

static void *push_query_options(lua_State *L, const DeclaredOptions *declared) {
    const char *names[MOST_QUERY_OPTIONS + 1];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = declared->list[i].name;
    check_options(L, GIVEN, names);
    luaL_checkstack(L, LUA_MINSTACK + 3 * MOST_QUERY_OPTIONS, NULL);
    QueryOptions *options = push_box(L, declared->size, NULL);
    query_options_clear(options, declared);
    for (const QueryOption *option = declared->list; option->name; option++)
        if (lua_getfield(L, GIVEN, option->name) != LUA_TNIL)
            read_option(L, options, option);
    return options;
}

static int query_table(lua_State *L) {
    sqtt_error err;
    const Query *query = lua_touserdata(L, lua_upvalueindex(1));
    /* What was found before a capture was closed can still be reported. */
    Capture *capture = query == &QUERY_DIAGNOSTICS ? check_any_capture(L, CAPTURE) : check_capture(L, CAPTURE);
    const QueryOptions *options = push_query_options(L, &query->options);
    Table **place = push_table(L);
    return return_table(L, *place = query->ask(capture, options, &err), &err);
}

static int stacks(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, CAPTURE);
    StackOptions *options = push_query_options(L, &STACK_OPTIONS);
    const char *reason = NULL;
    options->reason = &reason;
    Profile **place = push_profile(L);
    if (!(*place = query_stacks(capture, options, &err)))
        raise_error_because(L, &err, reason);
    return return_profile(L, *place, &err);
}

static int timelines(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, CAPTURE);
    const TimelineOptions *options = push_query_options(L, &TIMELINE_OPTIONS);
    lua_newtable(L);
    for (size_t i = 0; i < capture->domains.count; i++) {
        Domain *domain = capture->domains.items[i];
        if (options->query.where && !conditions_allow(options->query.where, "domain", text_cell(domain->name)))
            continue;
        if (!query_timeline(capture, domain, options, push_timeline(L), &err))
            raise_error(L, &err);
        const Trace *trace = capture->inputs->traces[domain - capture->inputs->domains];
        account_for(L, trace ? trace_size(trace) : 0);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static int host_timelines(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, 1);
    const Text *name = lua_isnoneornil(L, 2) ? NULL : check_text(L, 2);
    if (!capture_list_runs(capture, &err))
        raise_error(L, &err);
    lua_newtable(L);
    for (size_t i = 0; i < capture->runs.count; i++) {
        if (name && capture->runs.items[i]->name != name)
            continue;
        if (!query_host_timeline(capture, capture->runs.items[i], push_timeline(L), &err))
            raise_error(L, &err);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

static Domain *choose_domain(lua_State *L, Capture *capture, const Text *name) {
    if (!name && capture->domains.count != 1)
        raise_usage(L, "the capture has %zu domains, each with its own clock; name one", capture->domains.count);
    for (size_t i = 0; i < capture->domains.count; i++)
        if (!name || capture->domains.items[i]->name == name)
            return capture->domains.items[i];
    raise_usage(L, "the capture has no domain '%s'", name ? name->bytes : "");
}

static int nanoseconds(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, 1);
    lua_Number cycles = luaL_checknumber(L, 2);
    check_options(L, 3, (const char *const[]){"domain", "se", "clock_rate_ghz", NULL});
    Domain *domain = choose_domain(L, capture, option_text(L, 3, "domain"));
    double ghz = option_clock_rate(L, 3);
    bool is_time = lua_getfield(L, 3, "se") != LUA_TNIL;
    int se = (int)min_i64(lua_tointeger(L, -1), INT32_MAX);
    int64_t cycle = is_time ? luaL_checkinteger(L, 2) : 0;
    Trace *trace = inputs_load(capture->inputs, domain, &err);
    if (!trace)
        raise_error(L, &err);
    Clock clock = clock_of(trace, ghz, false);
    EngineClock own = clock_of_engine(&clock, se);
    lua_pushnumber(L, (lua_Number)(is_time ? clock_exact_ns(&own, cycle) : cycles * clock.ns_per_cycle));
    trace_release(trace);
    if (clock.kind == CLOCK_CYCLES)
        lua_pushnil(L);
    return 1;
}

void add_questions(lua_State *L) {
    static const luaL_Reg methods[] = {{"host_timeline", host_timelines},
                                       {"nanoseconds", nanoseconds},
                                       {"stacks", stacks},
                                       {"timeline", timelines},
                                       {NULL, NULL}};
    luaL_setfuncs(L, methods, 0);
    for (const Query *const *query = TABLE_QUERIES; *query; query++) {
        if (!(*query)->ask)
            continue;
        lua_pushlightuserdata(L, (void *)*query);
        lua_pushcclosure(L, query_table, 1);
        lua_setfield(L, -2, (*query)->name);
    }
}

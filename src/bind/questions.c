/* The methods that ask a Capture for a Table, a Profile or Timelines. */
#include "analysis/clock.h"
#include "bind/capture.h"
#include "bind/table.h"

/* The option `regions` is one of them or a list. */
static void read_regions(lua_State *L, int index, Regions *regions) {
    sqtt_error err;
    size_t count;
    lua_getfield(L, index, "regions");
    const Text *const *specs = push_texts(L, -1, &count);
    for (size_t i = 0; i < count; i++)
        if (!regions_add(regions, context_of(L), specs[i]->bytes, &err))
            raise_error(L, &err);
    lua_pop(L, 2);
}

const Table *push_wave_columns(lua_State *L) {
    sqtt_error err;
    Table **place = push_table(L);
    return_table(L, *place = wave_columns(context_of(L), &err), &err);
    return *place;
}

/* Gives `absent` for an option that is not there. */
static int64_t option_integer(lua_State *L, const char *key, int64_t least, int64_t most, int64_t absent) {
    int is_integer, type = lua_getfield(L, 2, key);
    int64_t value = lua_tointegerx(L, -1, &is_integer);
    if (type != LUA_TNIL && (!is_integer || value < least || value > most))
        raise_usage(L, "'%s' must be a whole number from %lld to %lld", key, (long long)least, (long long)most);
    lua_pop(L, 1);
    return type == LUA_TNIL ? absent : value;
}

/* The options are the second argument; `keys` says which this query takes. */
static QueryOptions read_query_options(lua_State *L, const char *const *keys) {
    check_options(L, 2, keys);
    QueryOptions options = {.whole_wave = option_flag(L, 2, "whole_wave"),
                            .unmatched = option_flag(L, 2, "unmatched"),
                            .so_far = option_flag(L, 2, "so_far")};
    options.reconstruct = option_flag(L, 2, "reconstruct");
    options.idle = option_flag(L, 2, "idle");
    options.per_queue = option_flag(L, 2, "per_queue");
    options.per_dispatch = option_flag(L, 2, "per_dispatch");
    options.stats = option_flag(L, 2, "stats");
    options.foreign = option_flag(L, 2, "foreign");
    options.members = option_flag(L, 2, "members");
    options.scopes = option_flag(L, 2, "scopes");
    options.bins = option_integer(L, "bins", 1, 100000, 0);
    options.step = option_integer(L, "step", 1, MAX_CYCLE, 0);
    options.residency_scope = (ResidencyScope)option_choice(L, 2, "per", RESIDENCY_SCOPE_NAMES);
    options.memory =
        (MemoryModel){option_integer(L, "access_bytes", 1, 64, 0), option_integer(L, "cache_line", 1, 65536, 0),
                      option_integer(L, "banks", 1, 1024, 0)};
    CostScope scope = {.from = option_integer(L, "from", 0, MAX_CYCLE, -1),
                       .to = option_integer(L, "to", 0, MAX_CYCLE, INT64_MAX),
                       .occurrence = option_integer(L, "occurrence", 0, MAX_CYCLE, MISSING)};
    scope.is_timed = scope.from >= 0 || scope.to < INT64_MAX;
    scope.is_one_occurrence = scope.occurrence != MISSING;
    options.scope = scope;
    read_regions(L, 2, &options.regions);
    if (lua_getfield(L, 2, "where") != LUA_TNIL) {
        const Table *columns = push_wave_columns(L);
        Conditions *conditions = push_conditions(L);
        read_conditions(L, -3, columns, conditions);
        options.where = conditions;
    }
    return options;
}

static int query_table(lua_State *L) {
    sqtt_error err;
    const NamedQuery *named = lua_touserdata(L, lua_upvalueindex(1));
    /* What was found before a capture was closed can still be reported. */
    Capture *capture = named->query == query_diagnostics ? check_any_capture(L, 1) : check_capture(L, 1);
    QueryOptions options = read_query_options(L, named->options);
    Table **place = push_table(L);
    return return_table(L, *place = named->query(capture, &options, &err), &err);
}

static int stacks(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, 1);
    StackOptions options = {
        .query = read_query_options(L, (const char *const[]){"by", "metric", "isa", "states", "regions", "whole_wave",
                                                             "where", "sample_kind", "numbered", NULL})};
    options.by = (StacksBy)option_choice(L, 2, "by", STACKS_BY_NAMES);
    options.metric = (Metric)option_choice(L, 2, "metric", METRIC_NAMES);
    options.sample_kind = (SampleKind)option_choice(L, 2, "sample_kind", SAMPLE_KIND_NAMES);
    options.isa = option_flag(L, 2, "isa");
    options.numbered = option_flag(L, 2, "numbered");
    options.states = option_flag(L, 2, "states");
    const char *reason = NULL;
    options.reason = &reason;
    Profile **place = push_profile(L);
    if (!(*place = query_stacks(capture, &options, &err)))
        raise_error_because(L, &err, reason);
    return return_profile(L, *place, &err);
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

static int timelines(lua_State *L) {
    static const char *const keys[] = {"instructions", "counters",   "clock_rate_ghz", "unit",
                                       "regions",      "whole_wave", "where",          NULL};
    sqtt_error err;
    Capture *capture = check_capture(L, 1);
    TimelineOptions options = {.query = read_query_options(L, keys)};
    options.instructions = option_flag(L, 2, "instructions");
    options.counters = option_flag(L, 2, "counters");
    options.in_cycles = option_choice(L, 2, "unit", (const char *const[]){"ns", "cycles", NULL});
    options.clock_rate_ghz = option_clock_rate(L, 2);
    lua_newtable(L);
    for (size_t i = 0; i < capture->domains.count; i++) {
        Domain *domain = capture->domains.items[i];
        if (options.query.where && !conditions_allow(options.query.where, "domain", text_cell(domain->name)))
            continue;
        if (!query_timeline(capture, domain, &options, push_timeline(L), &err))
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
    for (const NamedQuery *named = TABLE_QUERIES; named->name; named++) {
        lua_pushlightuserdata(L, (void *)named);
        lua_pushcclosure(L, query_table, 1);
        lua_setfield(L, -2, named->name);
    }
}

/* The Profile object. lua/sqtt/profile.lua adds the methods that choose frames. */
#include "bind/table.h"

Profile *check_profile(lua_State *L, int index) {
    Profile **place = luaL_testudata(L, index, PROFILE_TYPE);
    if (!place || !*place)
        raise_usage(L, "expected a Profile, got %s%s", luaL_typename(L, index),
                    index == 1 ? "; call methods with ':'" : "");
    return *place;
}

Profile **push_profile(lua_State *L) {
    Profile **place = (Profile **)lua_newuserdatauv(L, sizeof(Profile *), 0);
    *place = NULL;
    luaL_setmetatable(L, PROFILE_TYPE);
    return place;
}

int return_profile(lua_State *L, const Profile *profile, const sqtt_error *err) {
    if (!profile)
        raise_error(L, err);
    account_for(L, profile->nodes.count * 2 * sizeof(Node));
    return 1;
}

static int release_profile(lua_State *L) {
    Profile **place = (Profile **)luaL_checkudata(L, 1, PROFILE_TYPE);
    profile_free(*place);
    *place = NULL;
    return 0;
}

static bool push_property(lua_State *L) {
    const Profile *profile = check_profile(L, 1);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (!strcmp(key, "unit") || !strcmp(key, "by")) {
        push_text(L, key[0] == 'u' ? profile->unit : profile->by);
    } else if (!strcmp(key, "partial")) {
        lua_pushboolean(L, profile->partial);
    } else if (!strcmp(key, "notes")) {
        lua_newtable(L);
        for (size_t i = 0; i < profile->notes.count; i++) {
            push_text(L, profile->notes.items[i]);
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
    } else {
        return false;
    }
    return true;
}

static int new_profile(lua_State *L) {
    sqtt_error err;
    check_options(L, 1, (const char *const[]){"unit", "partial", NULL});
    bool is_partial = option_flag(L, 1, "partial");
    const Text *unit = option_text(L, 1, "unit");
    Profile **place = push_profile(L);
    if ((*place = profile_new(context_of(L), &err))) {
        (*place)->unit = unit ? unit : (*place)->unit;
        (*place)->partial = is_partial;
    }
    return return_profile(L, *place, &err);
}

/* The stack is a list of frames, or a string with ';' between them. */
static uint32_t add_stack(lua_State *L, Profile *profile, int index) {
    uint32_t node = ROOT_NODE;
    if (lua_istable(L, index)) {
        for (size_t i = 1, count = check_list(L, index); i <= count; i++, lua_pop(L, 1)) {
            lua_rawgeti(L, index, (lua_Integer)i);
            node = profile_child(profile, node, check_text(L, -1));
        }
    } else {
        size_t length;
        const char *at = luaL_checklstring(L, index, &length), *end = at + length;
        for (const char *stop; at < end; at = stop + 1) {
            stop = memchr(at, ';', (size_t)(end - at));
            stop = stop ? stop : end;
            node = profile_child(profile, node, intern(profile->context, at, (size_t)(stop - at)));
        }
    }
    if (node == NO_NODE)
        raise_memory(L);
    luaL_argcheck(L, node != ROOT_NODE, index, "a stack needs a frame");
    return node;
}

static int add(lua_State *L) {
    Profile *profile = check_profile(L, 1);
    lua_Integer weight = luaL_checkinteger(L, 3), calls = luaL_optinteger(L, 4, MISSING);
    luaL_argcheck(L, weight >= 0 && weight <= MAX_CYCLE, 3, "a weight must be from 0 to 2^62");
    luaL_argcheck(L, calls >= 0 || calls == MISSING, 4, "must not be negative");
    sqtt_error err;
    if (!profile_make_room(profile, (Amount){weight, max_i64(calls, 0), 0}, &err))
        raise_error(L, &err);
    uint32_t node = add_stack(L, profile, 2);
    node_add(&profile->nodes.items[node], weight, calls, MISSING);
    lua_settop(L, 1);
    return 1;
}

static int total(lua_State *L) {
    sqtt_error err;
    Amount amount;
    if (!profile_amount(check_profile(L, 1), &amount, &err))
        raise_error(L, &err);
    const int64_t sums[] = {amount.weight, amount.calls, amount.hits};
    lua_pushinteger(L, sums[luaL_checkoption(L, 2, "self", (const char *const[]){"self", "calls", "hits", NULL})]);
    return 1;
}

static int return_view(lua_State *L, Table *(*view)(const Profile *, sqtt_error *)) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    Table **place = push_table(L);
    return return_table(L, *place = view(profile, &err), &err);
}

static int nodes(lua_State *L) {
    return return_view(L, profile_nodes);
}

static int stacks(lua_State *L) {
    return return_view(L, profile_stacks);
}

static int frames(lua_State *L) {
    return return_view(L, profile_frames);
}

/* Far cheaper than `frames`, which has to walk the tree in order. */
static int frame_names(lua_State *L) {
    const Profile *profile = check_profile(L, 1);
    IntMap *seen = push_map(L);
    lua_newtable(L);
    for (size_t i = 1; i < profile->nodes.count; i++) {
        const Text *name = profile->nodes.items[i].name;
        if (intmap_get(seen, name->id))
            continue;
        if (!intmap_put(seen, name->id, 1))
            raise_memory(L);
        push_text(L, name);
        lua_rawseti(L, -2, (lua_Integer)seen->count);
    }
    return 1;
}

/* The table at `index` maps names to new names, or to true. */
static const IntMap *push_name_map(lua_State *L, int index) {
    luaL_checktype(L, index, LUA_TTABLE);
    IntMap *names = push_map(L);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        if (!intmap_put(names, check_text(L, -2)->id,
                        lua_isboolean(L, -1) ? HIDDEN_FRAME : (uintptr_t)check_text(L, -1)))
            raise_memory(L);
    return names;
}

static int rename_frames(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    check_options(L, 3, (const char *const[]){"at", NULL});
    FramePosition at = (FramePosition)option_choice(L, 3, "at", (const char *const[]){"all", "top", "leaves", NULL});
    const IntMap *names = push_name_map(L, 2);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_rename(profile, names, at, &err), &err);
}

static int prune_frames(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    const IntMap *names = push_name_map(L, 2);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_prune(profile, names, &err), &err);
}

static int focus_frames(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    bool trim = lua_toboolean(L, 3);
    const IntMap *names = push_name_map(L, 2);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_focus(profile, names, trim, &err), &err);
}

static int subtree(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    check_list(L, 2);
    uint32_t node = ROOT_NODE;
    for (lua_Integer i = 1; lua_rawgeti(L, 2, i) != LUA_TNIL; i++, lua_pop(L, 1))
        if (!(node = *profile_child_place(profile, node, check_text(L, -1))))
            raise_usage(L, "the Profile has no frame '%s' at depth %lld of that path", lua_tostring(L, -1),
                        (long long)i - 1);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_subtree(profile, node, &err), &err);
}

static int invert(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_invert(profile, &err), &err);
}

static int under(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    const Text *name = check_text(L, 2);
    Profile **place = push_profile(L);
    return return_profile(L, *place = profile_under(profile, name, &err), &err);
}

static int scale(lua_State *L) {
    sqtt_error err;
    const Profile *profile = check_profile(L, 1);
    double factor = luaL_checknumber(L, 2);
    luaL_argcheck(L, factor >= 0, 2, "must not be negative");
    const Text *unit = lua_isnoneornil(L, 3) ? profile->unit : check_text(L, 3);
    lua_Integer divisor = luaL_optinteger(L, 4, 1);
    luaL_argcheck(L, divisor > 0, 4, "must be positive");
    Profile **place = push_profile(L);
    if ((*place = profile_scale(profile, factor, divisor, &err)))
        (*place)->unit = unit;
    return return_profile(L, *place, &err);
}

static int merge(lua_State *L) {
    sqtt_error err;
    const Profile *first = check_profile(L, 1);
    int count = lua_gettop(L);
    Profile **place = push_profile(L);
    *place = profile_like(first, &err);
    for (int i = 1; *place && i <= count; i++)
        *place = profile_if(*place, profile_absorb(*place, check_profile(L, i), &err));
    return return_profile(L, *place, &err);
}

void open_profile(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", release_profile}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"add", add},
                                       {"frames", frames},
                                       {"invert", invert},
                                       {"merge", merge},
                                       {"nodes", nodes},
                                       {"scale", scale},
                                       {"stacks", stacks},
                                       {"subtree", subtree},
                                       {"total", total},
                                       {"under", under},
                                       {"write_folded", profile_write_folded},
                                       {NULL, NULL}};
    static const char *const properties[] = {"by", "notes", "partial", "unit", NULL};
    static const Class class = {PROFILE_TYPE, metamethods, methods, push_property, properties};
    static const luaL_Reg functions[] = {{"focus_frames", focus_frames},   {"frame_names", frame_names},
                                         {"profile", new_profile},         {"prune_frames", prune_frames},
                                         {"rename_frames", rename_frames}, {NULL, NULL}};
    define_class(L, &class);
    luaL_setfuncs(L, functions, 0);
}

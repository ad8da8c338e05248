/* What is known of instructions and GPUs, for the Lua library. */
#include "bind/bind.h"
#include "isa/catalogue.h"
#include "isa/facts.h"
#include "isa/matrix.h"

/* These set a field of the table on top of the stack. A size of 0 is not known. */
static void set_size(lua_State *L, const char *key, int64_t size) {
    if (size <= 0)
        return;
    lua_pushinteger(L, size);
    lua_setfield(L, -2, key);
}

static void set_flag(lua_State *L, const char *key, bool flag) {
    lua_pushboolean(L, flag);
    lua_setfield(L, -2, key);
}

static void set_chars(lua_State *L, const char *key, Chars chars) {
    lua_pushlstring(L, chars.start, chars_length(chars));
    lua_setfield(L, -2, key);
}

/* (mnemonic, architecture) */
static int describe_opcode(lua_State *L) {
    Chars opcode = chars_of_string(luaL_checkstring(L, 1));
    Targets targets = targets_named(luaL_checkstring(L, 2));
    luaL_argcheck(L, generation_of(targets), 2, "no architecture");
    Facts facts = facts_of_opcode(opcode, generation_of(targets));
    MatrixShape shape;
    lua_createtable(L, 0, 8); /* the caller adds five more */
    set_size(L, "lane_bytes", facts.lane_bytes);
    if (facts.class_id != CLASS_MATRIX || !read_matrix_shape(opcode, &shape))
        return 1;
    set_size(L, "m", shape.m);
    set_size(L, "n", shape.n);
    set_size(L, "k", shape.k);
    set_size(L, "blocks", shape.blocks);
    set_chars(L, "input", shape.input);
    set_chars(L, "output", shape.output);
    set_size(L, "cycles", nominal_cycles(opcode, &NO_OPERANDS, architectures_of(targets)));
    return 1;
}

/* (instruction); without one, all. */
static int find_in_catalogue(lua_State *L) {
    const char *instruction = luaL_optstring(L, 1, NULL);
    Chars lines = instruction ? catalogue_lines(mnemonic_of(opcode_of(instruction))) : catalogue_all_lines();
    lua_pushlstring(L, lines.start, chars_length(lines));
    return 1;
}

#define SET_SIZE(record, member) set_size(L, #member, (record)->member)
#define SET_FLAG(record, member) set_flag(L, #member, (record)->member)

static void push_target(lua_State *L, const Target *target) {
    lua_newtable(L);
    set_chars(L, "name", chars_of_string(target->name));
    set_chars(L, "architecture", chars_of_string(ARCHITECTURE_NAMES[target->architecture]));
    SET_SIZE(target, vgprs);
    SET_SIZE(target, vgpr_step);
    SET_SIZE(target, sgprs);
    SET_SIZE(target, waves_per_simd);
    SET_SIZE(target, lds_kb);
    SET_SIZE(target, lds_step);
    SET_SIZE(target, lds_banks);
    SET_FLAG(target, has_cu_mode);
    SET_FLAG(target, has_two_wave_sizes);
    SET_SIZE(target->generation, wave_size);
    SET_FLAG(target->generation, has_wgps);
    SET_FLAG(target->generation, traces_one_simd);
    SET_FLAG(target->generation, durations_overlap);
    SET_FLAG(target->generation, matrix_queues);
}

/* (name); without one, all. */
static int list_targets(lua_State *L) {
    Targets named = targets_named(luaL_optstring(L, 1, NULL));
    lua_newtable(L);
    FOR_TARGETS (target, named) {
        push_target(L, target);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
    return 1;
}

void open_isa(lua_State *L) {
    static const luaL_Reg functions[] = {{"catalogue_lines", find_in_catalogue},
                                         {"describe_opcode", describe_opcode},
                                         {"targets", list_targets},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

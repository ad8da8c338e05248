/* The native part of derived counters: see lua/sqtt/derived/maths.lua. */
#include "model/tensor.h"

#include <math.h>

#include "bind/table.h"

#define TENSOR_TYPE "sqtt.Tensor"

static Tensor *check_tensor(lua_State *L, int index) {
    Tensor *tensor = *(Tensor **)luaL_checkudata(L, index, TENSOR_TYPE);
    luaL_argcheck(L, tensor, index, "it is closed");
    return tensor;
}

static Tensor **push_tensor(lua_State *L) {
    Tensor **place = (Tensor **)lua_newuserdatauv(L, sizeof(Tensor *), 0);
    *place = NULL;
    luaL_setmetatable(L, TENSOR_TYPE);
    return place;
}

static int return_tensor(lua_State *L, const Tensor *tensor, const sqtt_error *err) {
    if (!tensor)
        raise_error(L, err);
    account_for(L, tensor->count * sizeof(double));
    return 1;
}

static int release_tensor(lua_State *L) {
    Tensor **place = (Tensor **)luaL_checkudata(L, 1, TENSOR_TYPE);
    tensor_free(*place);
    *place = NULL;
    return 0;
}

static int64_t *push_integers(lua_State *L, int index, size_t *count) {
    index = lua_absindex(L, index);
    luaL_checktype(L, index, LUA_TTABLE);
    *count = lua_rawlen(L, index);
    int64_t *integers = push_box(L, *count * sizeof *integers, NULL);
    for (size_t i = 0; i < *count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        integers[i] = lua_tointeger(L, -1);
    }
    return integers;
}

/* (labels by axis, most cells, a number or Tables to add up...) */
static int new_tensor(lua_State *L) {
    sqtt_error err;
    int count = lua_gettop(L);
    Tensor model = {.context = context_of(L), .sizes = {1, 1, 1}, .most_cells = (size_t)luaL_checkinteger(L, 2)};
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (lua_getfield(L, 1, AXIS_NAMES[axis]) != LUA_TNIL)
            model.labels[axis] = push_integers(L, -1, &model.sizes[axis]);
    Tensor **place = push_tensor(L), *tensor = *place = tensor_like(&model, &err);
    for (int i = 3; tensor && i <= count; i++) {
        if (lua_type(L, i) == LUA_TNUMBER)
            tensor->values[0] = isfinite(lua_tonumber(L, i)) ? lua_tonumber(L, i) : NAN;
        else if (!tensor_add_rows(tensor, check_table(L, i), &err))
            raise_error(L, &err);
    }
    return return_tensor(L, tensor, &err);
}

static int combine(lua_State *L) {
    sqtt_error err;
    const Tensor *a = check_tensor(L, 1), *b = check_tensor(L, 3);
    TensorOperation operation = (TensorOperation)check_choice(L, 2, "operation", OPERATION_NAMES);
    Tensor **place = push_tensor(L);
    return return_tensor(L, *place = tensor_combine(operation, a, b, &err), &err);
}

static int reduce(lua_State *L) {
    sqtt_error err;
    const Tensor *tensor = check_tensor(L, 1);
    Reduction reduction = (Reduction)check_choice(L, 2, "reduction", REDUCTION_NAMES);
    unsigned axes = lua_gettop(L) > 2 ? 0 : ~0U;
    for (int i = 3; i <= lua_gettop(L); i++)
        axes |= 1U << check_choice(L, i, "axis", AXIS_NAMES);
    Tensor **place = push_tensor(L);
    return return_tensor(L, *place = tensor_reduce(reduction, tensor, axes, &err), &err);
}

/* Positions count from 0. */
static int take(lua_State *L) {
    sqtt_error err;
    const Tensor *tensor = check_tensor(L, 1);
    Axis axis = (Axis)check_choice(L, 2, "axis", AXIS_NAMES);
    bool drop = lua_toboolean(L, 4);
    size_t count;
    const size_t *positions = (const size_t *)push_integers(L, 3, &count);
    luaL_argcheck(L, tensor->labels[axis] && count && (!drop || count == 1), 2, "no such axis");
    for (size_t i = 0; i < count; i++)
        luaL_argcheck(L, positions[i] < tensor->sizes[axis], 3, "out of range");
    Tensor **place = push_tensor(L);
    return return_tensor(L, *place = tensor_take(tensor, axis, positions, count, drop, &err), &err);
}

/* nil for an axis that it lacks. */
static int size(lua_State *L) {
    const Tensor *tensor = check_tensor(L, 1);
    int axis = check_choice(L, 2, "axis", AXIS_NAMES);
    lua_pushinteger(L, (lua_Integer)tensor->sizes[axis]);
    if (!tensor->labels[axis])
        lua_pushnil(L);
    return 1;
}

static int rows(lua_State *L) {
    sqtt_error err;
    const Tensor *tensor = check_tensor(L, 1);
    Table **place = push_table(L);
    return return_table(L, *place = tensor_rows(tensor, &err), &err);
}

void open_tensor(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", release_tensor}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"combine", combine}, {"reduce", reduce}, {"rows", rows},
                                       {"size", size},       {"take", take},     {NULL, NULL}};
    static const Class class = {TENSOR_TYPE, metamethods, methods, NULL, NULL};
    define_class(L, &class);
    lua_pushcfunction(L, new_tensor);
    lua_setfield(L, -2, "tensor");
}

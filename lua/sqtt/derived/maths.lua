-- The operators and functions of derived counters. Every one takes tensors and numbers alike.
local core = require "sqtt.core"

local maths = { FUNCTIONS = {} }

---Set by whoever evaluates: the cap on cells, and a check that raises when time is up.
---@type { most_cells: integer, check: fun() }
maths.budget = { most_cells = 1, check = function() end }

---@param value any
---@return sqtt.internal.Tensor
function maths.tensor(value)
  maths.budget.check()
  if type(value) == "number" then
    return core.tensor({}, maths.budget.most_cells, value)
  elseif type(value) == "boolean" then
    error("== and ~= give one true or false; compare counters with eq(a, b) or ne(a, b)", 0)
  elseif debug.getmetatable(value) ~= debug.getregistry()["sqtt.Tensor"] then
    error("expected a counter or a number, got " .. (value == nil and "nothing" or "a " .. type(value)), 0)
  end
  return value
end

local tensor, functions = maths.tensor, maths.FUNCTIONS

---@param operation string
---@return fun(a: any, b: any): sqtt.internal.Tensor
local function operator(operation)
  return function(a, b)
    return tensor(a):combine(operation, tensor(b))
  end
end

local metatable = debug.getregistry()["sqtt.Tensor"]
for event, operation in pairs {
  add = "add",
  sub = "sub",
  mul = "mul",
  div = "div",
  mod = "mod",
  pow = "pow",
  idiv = "idiv",
  band = "and",
  bor = "or",
} do
  metatable["__" .. event] = operator(operation)
end

function metatable.__unm(x)
  return 0 - x
end

-- Lua would turn the result into one true or false.
function metatable.__lt()
  error("compare counters with lt(a, b), le, gt or ge, not with < or >", 0)
end
metatable.__le = metatable.__lt

functions.lt, functions.le, functions.eq = operator "lt", operator "le", operator "eq"
functions.fallback = operator "fallback"

function functions.gt(a, b)
  return functions.lt(b, a)
end

function functions.ge(a, b)
  return functions.le(b, a)
end

function functions.ne(a, b)
  return 1 - functions.eq(a, b)
end

function functions.where(condition, chosen, otherwise)
  local kept = operator "keep"(chosen, condition)
  return otherwise and functions.fallback(kept, operator "keep"(otherwise, functions.eq(condition, 0))) or kept
end

function functions.abs(x)
  return operator "max"(x, -x)
end

function functions.floor(x)
  return tensor(x) // 1
end

function functions.ceil(x)
  return -functions.floor(-x)
end

function functions.sqrt(x)
  return tensor(x) ^ 0.5
end

function functions.exp(x)
  return math.exp(1) ^ tensor(x)
end

function functions.log(x, base)
  return operator "log"(x, base or math.exp(1))
end

-- With axes, or with nothing, these reduce. With further values, min and max go element by element.
for _, name in ipairs { "sum", "mean", "count", "min", "max" } do
  functions[name] = function(x, second, ...)
    if second == nil or type(second) == "string" or not (name == "min" or name == "max") then
      return tensor(x):reduce(name, table.unpack { second, ... })
    end
    local both = operator(name)(x, second)
    return ... and functions[name](both, ...) or both
  end
end

---@param x any
---@param axis string
---@param index any From 0; a negative one counts from the end.
---@param default? integer
---@return integer position, integer size
local function position_in(x, axis, index, default)
  local size = tensor(x):size(axis) or error(("it has no axis '%s' any more"):format(axis), 0)
  index = index == nil and (default == -1 and size or default) or type(index) == "number" and math.tointeger(index)
  if not index then
    error("a position must be a whole number", 0)
  end
  local position = index < 0 and size + index or index
  if not default and (position < 0 or position >= size) then
    error(("the axis '%s' has %d values, and none at %d"):format(axis, size, index), 0)
  end
  return math.max(0, math.min(position, size)), size
end

function functions.select(x, axis, index)
  return x:take(axis, { (position_in(x, axis, index)) }, true)
end

---@param x sqtt.internal.Tensor
---@param axis string
---@param positions integer[]
---@return sqtt.internal.Tensor
local function take(x, axis, positions)
  return positions[1] and x:take(axis, positions) or error(("nothing is left of the axis '%s'"):format(axis), 0)
end

function functions.slice(x, axis, from, to, step)
  local positions = {}
  if step ~= nil and (math.type(step) ~= "integer" or step < 1) then
    error("a step must be a positive whole number", 0)
  end
  for position = position_in(x, axis, from, 0), position_in(x, axis, to, -1) - 1, step or 1 do
    positions[#positions + 1] = position
  end
  return take(x, axis, positions)
end

function functions.remove(x, axis, index)
  local positions, removed, size = {}, position_in(x, axis, index)
  for position = 0, size - 1 do
    positions[#positions + 1] = position ~= removed and position or nil
  end
  return take(x, axis, positions)
end

function functions.delta(x, axis)
  return functions.slice(x, axis or "time", 1) - functions.slice(x, axis or "time", 0, -1)
end

return maths

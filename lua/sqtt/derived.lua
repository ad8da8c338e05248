-- Derived counters: reads their definitions, and evaluates them for each domain.
local core = require "sqtt.core"
local inputs = require "sqtt.inputs"
local maths = require "sqtt.derived.maths"
local runtime = require "sqtt.runtime"
local tables = require "sqtt.table"

local DEFAULT_CELLS, DEFAULT_SECONDS, LONGEST_CHAIN, MOST_HELD_TENSORS = 8000000, 10, 40, 8

---@class sqtt.internal.Definition
---@field name string
---@field expression string
---@field origin string

---@param list sqtt.internal.Definition[]
---@param line string
---@param origin string
local function add_definition(list, line, origin)
  local name, expression = line:match "^%s*([%a_][%w_]*)%s*:?=([^=].*)$"
  if not name then
    core.fail(("%s: expected NAME = EXPRESSION, not '%s'"):format(origin, line))
  end
  list[#list + 1] = { name = name, expression = expression, origin = origin }
end

---A definition starts at the start of a line, and goes on over the indented lines after it.
---@param list sqtt.internal.Definition[]
---@param path string
local function add_library(list, path)
  local number, first = 0, #list + 1
  inputs.add(path)
  for line in core.read_file(path):gsub("^\239\187\191", ""):gmatch "([^\n]*)\n?" do
    number, line = number + 1, line:gsub("%-%-.*", ""):gsub("^%s*#.*", ""):gsub("%s+$", "")
    if line:find "^%s" and list[first] and not line:find "^%s*[%a_][%w_]*%s*:?=[^=]" then
      list[#list].expression = list[#list].expression .. line
    elseif line ~= "" then
      add_definition(list, line .. " ", ("%s:%d"):format(path, number))
    end
  end
end

---@param options sqtt.DerivedOptions
---@return sqtt.internal.Definition[]
local function read_definitions(options)
  local list, by_name = {}, {}
  for _, path in
    ipairs(type(options.library) == "string" and { options.library } or options.library or {} --[[@as any]])
  do
    add_library(list, path)
  end
  for _, line in
    ipairs(type(options.define) == "string" and { options.define } or options.define or {} --[[@as any]])
  do
    add_definition(list, line, "--define")
  end
  for _, own in ipairs(list) do
    -- Without functions an expression cannot loop, so its work is in proportion to its length.
    local fault = by_name[own.name] and "it is defined already, at " .. by_name[own.name].origin
      or maths.FUNCTIONS[own.name] and "that is the name of a function"
      or own.expression:find "%f[%w_]function%f[^%w_]" and "an expression cannot define a function"
    if fault then
      core.fail(("%s: %s: %s"):format(own.origin, own.name, fault))
    end
    by_name[own.name] = own
  end
  return list
end

---What a domain gives to expressions: its counters, each made when first used, and its constants.
---@param samples sqtt.Table
---@param most_cells integer
---@return table<string, fun(): any>
local function sources_of(samples, most_cells)
  local grid = samples:group({ first = { "min", "bin" }, last = { "max", "bin" }, period = { "min", "period" } })[1]
  local observed = samples:group { by = { "se", "cu" } }
  local labels = { se = observed:group({ by = "se" }):values(), cu = observed:group({ by = "cu" }):values(), time = {} }
  local count = (grid.last - grid.first) // (grid.period or 1) + 1
  if count * 1.0 * #labels.se * #labels.cu > most_cells then
    core.fail(
      ("the counters have %d x %d x %d values, more than the cap of %d cells"):format(
        #labels.se,
        #labels.cu,
        count,
        most_cells
      )
    )
  end
  for i = 1, count do
    labels.time[i] = grid.first + (i - 1) * (grid.period or 1)
  end
  local sources = {}
  for _, name in samples:group({ by = "name" }):each() do
    sources[name] = function()
      local own = samples:where({ name = name }):select("se", "cu", "bin", "value"):rename { bin = "time" }
      return core.tensor(labels, most_cells, observed, own)
    end
  end
  for axis, values in pairs(labels) do
    sources[axis:upper()] = function()
      local rows = core.table_from_rows(values, #values, { axis }, true)
      return core.tensor({ [axis] = values }, most_cells, core.with_column(rows, rows:rename { [axis] = "value" }, {}))
    end
  end
  for name, value in pairs {
    NUM_SE = #labels.se,
    NUM_CU = #labels.cu,
    NUM_SAMPLES = count,
    PERIOD = grid.period or (0 / 0),
  } do
    sources[name] = function()
      return value
    end
  end
  return sources
end

---Faults that name their definition already are tables, so that those around it pass them on as they are.
---@param definitions sqtt.internal.Definition[]
---@param sources table<string, fun(): any>
---@return fun(name: string): any
local function new_resolver(definitions, sources)
  local by_name, values, chain, environment, held_cells = {}, {}, {}, {}, 0
  for _, own in ipairs(definitions) do
    by_name[own.name] = own
    if sources[own.name] then
      core.fail(("%s: %s: that is the name of a counter or a constant"):format(own.origin, own.name))
    end
  end

  local function evaluate(own)
    for i, name in ipairs(chain) do
      if name == own.name then
        error("the definition is circular: " .. table.concat(chain, " -> ", i) .. " -> " .. name, 0)
      end
    end
    chain[#chain + 1] = #chain < LONGEST_CHAIN and own.name
      or error(("definitions rest on more than %d others in turn"):format(LONGEST_CHAIN), 0)
    local chunk, message = load("return " .. own.expression, "=expression", "t", environment)
    local ok, value = pcall(function()
      local result = (chunk or error(message, 0))()
      return type(result) == "number" and result or maths.tensor(result)
    end)
    chain[#chain] = nil
    return ok and value
      or error(
        type(value) == "table" and value[1] and value
          or { ("%s: %s: %s"):format(own.origin, own.name, tostring(value):gsub("^.-:%d+: ", "")) }
      )
  end

  local function resolve(name)
    if not values[name] and not sources[name] and not by_name[name] then
      local known = runtime.sorted_keys(runtime.merged(sources, by_name))
      local nearest = core.nearest(tostring(name), known)
      error(("there is no counter '%s'%s"):format(name, nearest and ("; did you mean '%s'?"):format(nearest) or ""), 0)
    elseif not values[name] then
      values[name] = sources[name] and sources[name]() or evaluate(by_name[name])
      local own = maths.tensor(values[name])
      held_cells = held_cells + (own:size "se" or 1) * (own:size "cu" or 1) * (own:size "time" or 1)
    end
    if held_cells > MOST_HELD_TENSORS * maths.budget.most_cells then
      error(("all values together are more than %d times the cap on cells"):format(MOST_HELD_TENSORS), 0)
    end
    return values[name]
  end

  setmetatable(environment, {
    __index = function(_, name)
      return maths.FUNCTIONS[name]
        or name == "counter" and resolve
        or name == "math" and runtime.merged(maths.FUNCTIONS, { pi = math.pi })
        or resolve(name)
    end,
  })
  return resolve
end

---@param resolve fun(name: string): any
---@param name string
---@return sqtt.internal.Tensor
local function value_of(resolve, name)
  -- A string's methods could fill the memory, so they work only for callers other than expressions.
  local strings = getmetatable ""
  local methods = strings.__index
  strings.__index = function(_, key)
    return debug.getinfo(2, "S").source ~= "=expression" and methods[key] or nil
  end
  local ok, value = pcall(resolve, name)
  strings.__index = methods
  return ok and maths.tensor(value) or core.fail(type(value) == "table" and value[1] or tostring(value))
end

---@param capture sqtt.Capture
---@param options sqtt.DerivedOptions?
---@return sqtt.Table
return function(capture, options)
  options = runtime.check_keys(options, { "define", "library", "max_cells", "max_seconds" })
  local definitions, most_cells, seconds =
    read_definitions(options), options.max_cells or DEFAULT_CELLS, options.max_seconds or DEFAULT_SECONDS
  local rows = tables.from_rows({}, { "name", "se", "cu", "time", "value", "domain" })
  for _, domain in capture:counters():group({ by = "domain" }):each() do
    local resolve =
      new_resolver(definitions, sources_of(capture:counters():where({ domain = domain }):collect(), most_cells))
    local deadline = os.clock() + seconds
    maths.budget = {
      most_cells = most_cells,
      check = function()
        if os.clock() > deadline then
          error(("it takes more than the cap of %g s"):format(seconds), 0)
        end
      end,
    }
    for _, own in ipairs(definitions) do
      local value = value_of(resolve, own.name)
      if not own.name:find "^_" then
        rows = rows:concat(value:rows():join(tables.from_rows { { name = own.name, domain = domain } }, {})):collect()
      end
    end
  end
  return rows
end

-- The methods of Table that are built on the native ones.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"
local styles = require "sqtt.styles"

---@class sqtt.Table
local Table = core.Table

local tables = {}

---@param rows table[]
---@return string[]
local function keys_of_rows(rows)
  local names = {}
  for _, row in ipairs(rows) do
    for key in pairs(type(row) == "table" and row or {}) do
      if type(key) ~= "string" then
        core.misuse "rows that are lists need the names of their columns as a second argument"
      end
      names[key] = true
    end
  end
  return runtime.sorted_keys(names)
end

---@param rows table[]
---@param columns? string[]
---@return sqtt.Table
function tables.from_rows(rows, columns)
  if type(rows) ~= "table" or (#rows == 0 and next(rows)) then
    core.misuse "expected a list of rows"
  end
  return core.table_from_rows(rows, #rows, columns or keys_of_rows(rows))
end

local given_schema = Table.schema

---The columns with their types and styles. Unless `styled` says otherwise, a name that ends in `share` or `source` has
---that style, and one such as `line` or `address` has the style that it has in a capture's Tables.
---@return sqtt.Column[]
function Table:schema()
  local columns = given_schema(self)
  for _, column in ipairs(columns) do
    column.style = column.style or styles.of_name(column.name)
  end
  return columns
end

---Says how some columns read. They keep that in the Tables that are made from this one. CSV and JSON do not change.
---@param by_column table<string, sqtt.Style> As in `{ hit_rate = "share" }`.
---@return sqtt.Table
function Table:styled(by_column)
  if type(by_column) ~= "table" then
    core.misuse 'styled needs a style for each of some columns, as in { hit_rate = "share" }'
  end
  local rows = self
  for _, column in ipairs(runtime.sorted_keys(by_column)) do
    runtime.check_keys({ [by_column[column]] = true }, styles.ALL, "style")
    rows = core.with_style(rows, column, by_column[column])
  end
  return rows
end

---@param rows sqtt.Table
---@param kind string
---@param column string
---@return any
local function aggregate(rows, kind, column)
  local result = rows:group { [column == "by" and "by_" or tostring(column)] = { kind, column } }
  local value = result:values()[1]
  if kind == "sum" then
    runtime.run.partial_sum = result:schema()[1].partial and value or nil
  end
  return value
end

---The sum of a column, leaving out missing cells; `nil` if there is no value to add. `is_partial` says whether it
---lacks some terms, and `-e` and the REPL then show it with `≥`.
---@param column string
---@return number?
function Table:sum(column)
  return aggregate(self, "sum", column)
end

---The least value of a column, or `nil`.
---@param column string
---@return any
function Table:min(column)
  return aggregate(self, "min", column)
end

---The greatest value of a column, or `nil`.
---@param column string
---@return any
function Table:max(column)
  return aggregate(self, "max", column)
end

---The mean of a column, or `nil`.
---@param column string
---@return number?
function Table:mean(column)
  return aggregate(self, "mean", column)
end

---The middle value of a column; of an even number of values, the lower of the two in the middle.
---@param column string
---@return any
function Table:median(column)
  return aggregate(self, "median", column)
end

---The sample standard deviation of a column; `nil` for fewer than two values.
---@param column string
---@return number?
function Table:stddev(column)
  return aggregate(self, "stddev", column)
end

---Makes a Profile, for a flame graph. Each row is a stack of its cells in the columns `frames`, from the outermost, and
---a missing cell is no frame. The weights of a stack are added up, and then rounded.
---@param spec { frames: string|string[], weight?: string, unit?: string } Without `weight`, rows are counted. The unit
---is by default the name of that column.
---@return sqtt.Profile
function Table:profile(spec)
  spec = runtime.check_keys(spec, { "frames", "weight", "unit" })
  local frames = type(spec.frames) == "string" and { spec.frames } or spec.frames --[[@as string[] ]]
  if type(frames) ~= "table" or not frames[1] then
    core.misuse 'profile needs the columns of its frames, as in { frames = { "kernel", "opcode" }, weight = "cycles" }'
  end
  local stacks = self:group { by = frames, [" weight"] = spec.weight and { "sum", spec.weight } or "count" }
  local profile = core.profile { unit = spec.unit or spec.weight or "rows", partial = stacks:is_partial " weight" }
  for row in stacks:where({ [" weight"] = { missing = false } }):rows() do
    local stack = {}
    for _, column in ipairs(frames) do
      stack[#stack + 1] = row[column] ~= nil and tostring(row[column]) or nil
    end
    local weight = row[" weight"]
    profile:add(stack[1] and stack or { "[none]" }, math.tointeger(weight) or math.floor(weight + 0.5))
  end
  return profile
end

---The least value of a column that at least `percent` of its values do not exceed. It is exact, and one of them.
---@param column string
---@param percent number From 0 to 100.
---@return any
function Table:percentile(column, percent)
  return self:group({ percentile = { "percentile", column, percent } }):values()[1]
end

---The cells of one column as a Lua list, leaving out missing ones.
---@param column? string By default the first.
---@return any[]
function Table:values(column)
  local values = {}
  for _, value in self:each(column or self:columns()[1]) do
    values[#values + 1] = value
  end
  return values
end

---@param rows sqtt.Table
---@return table<string, true>
local function partial_columns(rows)
  local names = {}
  for _, name in ipairs(rows:columns()) do
    names[name] = core.has_partial_cells(rows, name) or nil
  end
  return names
end

---Serves a row's partial cells through its metatable, to see which of them a function uses.
---@param row sqtt.Row
---@param partial table<string, true>
---@param used table<string, true>
---@return sqtt.Row
local function watched(row, partial, used)
  local whole = setmetatable(runtime.merged(row), getmetatable(row))
  for name in pairs(partial) do
    row[name] = nil
  end
  return setmetatable(row, {
    __index = function(_, name)
      used[name] = partial[name]
      return whole[name]
    end,
    __pairs = function()
      for name in pairs(partial) do
        used[name] = true
      end
      return next, whole
    end,
  })
end

---@param rows sqtt.Table
---@param compute function
---@param ... string
---@return any[] cells, integer count, table<string, true> used The columns that went into them, or the partial ones.
local function compute_cells(rows, compute, ...)
  local cells, count, used = {}, 0, {}
  if not ... then
    local partial = partial_columns(rows)
    for row in rows:rows() do
      count = count + 1
      cells[count] = compute(next(partial) and watched(row, partial, used) or row)
    end
    return cells, count, used
  end
  for _, name in ipairs { ... } do
    used[name] = true
  end
  cells, count = core.map_rows(rows, compute, ...)
  return cells, count, used
end

---Adds a column, or replaces one, with what a function gives for each row. The function is called at once, once for
---each row and in order. Only the new column is stored: the others are shared with this table or, if it is lazy and
---large, read again when they are needed. The result stays usable after the capture is closed.
---
---A column that comes from partial ones is partial too. Its cells are shown with `≥` if they are whole numbers.
---@param name string|table<string, fun(row: sqtt.Row): any> Or several, as `{ name = function }`.
---@param compute? fun(...: any): any Gets the row. Gives `nil` for a missing cell.
---@param ... string Columns. The function then gets their values instead of a row, which is several times faster.
---@return sqtt.Table
function Table:derive(name, compute, ...)
  local recipes = type(name) == "table" and name or { [tostring(name)] = compute or false }
  local rows = core.collect_if_small(self)
  local derived = rows
  for _, column in ipairs(runtime.sorted_keys(recipes)) do
    if type(recipes[column]) ~= "function" then
      return core.misuse "derive needs a column name and a function"
    end
    local cells, count, used = compute_cells(rows, recipes[column], ...)
    derived = core.with_column(derived, core.table_from_rows(cells, count, { column }, true), used)
  end
  return derived
end

local MOST_BINS = 10000

---@param span number
---@param is_integer boolean
---@return number # the least of 1, 2 and 5 times a power of ten that is not below `span`
local function round_width(span, is_integer)
  local power = 10 ^ math.floor(math.log(span > 0 and span or 1, 10))
  local width = power >= span and power
    or 2 * power >= span and 2 * power
    or 5 * power >= span and 5 * power
    or 10 * power
  return is_integer and math.max(1, math.floor(width)) or width
end

---The edge that is `count` widths from 0. Three times 0.1 is not 0.3 in binary, and a value that was written as an
---edge must fall in the bin that starts there.
---@param count number
---@param width number
---@return number
local function edge_at(count, width)
  local edge = count * width
  if math.type(edge) == "integer" then
    return edge // width == count and edge or core.misuse "the bins of this histogram do not fit in 64 bits"
  end
  local rounded = tonumber(("%.15g"):format(edge)) or core.misuse "a histogram needs finite values"
  return math.abs(rounded - edge) < width / 1000 and rounded + 0.0 or edge
end

---@param least number
---@param most number
---@param options sqtt.HistogramOptions
---@return number[]
local function bin_edges(least, most, options)
  local is_integer = math.type(least) == "integer"
  local width = options.width or round_width((most + 0.0 - least) / (options.bins or 10), is_integer)
  if
    width ~= width
    or width <= 0
    or (is_integer and width % 1 ~= 0)
    or (options.bins or 1) < 1
    or (options.log and least < 0)
  then
    core.misuse "a histogram needs a positive number of bins or width, whole for integers, and `log` no negative value"
  end
  width = is_integer and math.tointeger(width) or width
  local first = least // width
  if not is_integer and not options.log then
    first = first + (edge_at(first + 1, width) <= least and 1 or edge_at(first, width) > least and -1 or 0)
  end
  local edges = { options.log and 0 or edge_at(first, width) }
  while edges[#edges] <= most do
    edges[#edges + 1] = options.log and math.max(1, edge_at(edges[#edges], 2)) or edge_at(first + #edges, width)
    if #edges > MOST_BINS then
      core.misuse(("a histogram has at most %d bins"):format(MOST_BINS))
    end
    if options.log and edges[2] <= least then
      table.remove(edges, 1)
    end
  end
  return edges
end

---Counts the values of a column in bins. The result has `from`, `to` and `count`; a bin holds `from` but not `to`.
---@param column string
---@param options? sqtt.HistogramOptions
---@return sqtt.Table
function Table:histogram(column, options)
  options = runtime.check_keys(options, { "bins", "width", "log" })
  local range = self:group({ least = { "min", column }, most = { "max", column } })[1]
  local bins, lacks_rows = {}, false
  if range.least ~= nil then
    if type(range.least) ~= "number" then
      core.misuse(("column '%s' holds no numbers"):format(column))
    end
    local edges = bin_edges(range.least, range.most, options)
    local counts
    counts, lacks_rows = core.count_bins(self, column, edges)
    for i, count in ipairs(counts) do
      bins[i] = { edges[i], edges[i + 1], count }
    end
  end
  local histogram = tables.from_rows(bins, { "from", "to", "count" })
  return lacks_rows and histogram:as_partial "count" or histogram
end

return tables

-- The methods of Table that are built on the native ones.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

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

---@param rows sqtt.Table
---@param kind string
---@param column string
---@return any
local function aggregate(rows, kind, column)
  return rows:group({ [column == "by" and "by_" or tostring(column)] = { kind, column } }):values()[1]
end

---The sum of a column, leaving out missing cells; `nil` if there is no value to add.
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

---Whether the sums in a column lack some terms, as when a file could not be read.
---@param column string
---@return boolean
function Table:is_partial(column)
  return self:head(0):select(column):schema()[1].partial
end

---Adds a column, or replaces one, with what a function gives for each row. The result is stored.
---@param name string|table<string, fun(row: sqtt.Row): any> Or several, as `{ name = function }`.
---@param compute? fun(...: any): any Gets the row. Gives `nil` for a missing cell.
---@param ... string Columns. The function then gets their values instead of a row, which is several times faster.
---@return sqtt.Table
function Table:derive(name, compute, ...)
  local recipes = type(name) == "table" and name or { [tostring(name)] = compute or false }
  local stored = self:collect()
  local derived = stored
  for _, column in ipairs(runtime.sorted_keys(recipes)) do
    local recipe, cells, count = recipes[column], {}, 0
    if type(recipe) ~= "function" then
      return core.misuse "derive needs a column name and a function"
    end
    if ... then
      local next_values, _, _, closer = stored:each(...)
      local _ <close> = closer
      for number = 1, #stored do
        cells[number] = recipe(select(2, next_values()))
      end
    else
      for row in stored:rows() do
        count = count + 1
        cells[count] = recipe(row)
      end
    end
    derived = core.with_column(derived, core.table_from_rows(cells, #stored, { column }, true))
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

---@param least number
---@param most number
---@param options sqtt.HistogramOptions
---@return number[]
local function bin_edges(least, most, options)
  local is_integer = math.type(least) == "integer"
  local width = options.width or round_width((most - least) / (options.bins or 10), is_integer)
  if width <= 0 or (is_integer and width % 1 ~= 0) or (options.bins or 1) < 1 or (options.log and least < 0) then
    core.misuse "a histogram needs a positive number of bins or width, whole for integers, and `log` no negative value"
  end
  local edges = { options.log and 0 or least // width * width }
  while edges[#edges] <= most do
    edges[#edges + 1] = options.log and math.max(1, 2 * edges[#edges]) or edges[1] + #edges * width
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
  local bins = {}
  if range.least ~= nil then
    if type(range.least) ~= "number" then
      core.misuse(("column '%s' holds no numbers"):format(column))
    end
    local edges = bin_edges(range.least, range.most, options)
    for i, count in ipairs(core.count_bins(self, column, edges)) do
      bins[i] = { edges[i], edges[i + 1], count }
    end
  end
  return tables.from_rows(bins, { "from", "to", "count" })
end

return tables

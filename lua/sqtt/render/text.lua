-- Aligned, bounded tables for a terminal.
local cells = require "sqtt.render.cells"
local core = require "sqtt.core"
local format = require "sqtt.format"
local runtime = require "sqtt.runtime"

local text = {}

local DEFAULT_ROWS, FEWEST_FURTHER_ROWS = 40, 20
local COMFORTABLE_WIDTH = 120
local NARROWEST_TEXT = 20
local MOST_IN_ONE_LINE = 8
local WIDEST_KERNEL = 90
local GAP = "  "

---@class sqtt.internal.TextColumn
---@field [integer] string
---@field name string
---@field width integer
---@field is_numeric boolean
---@field is_constant boolean

---@param rows sqtt.Table
---@return sqtt.internal.TextColumn[]
local function read_columns(rows)
  local columns = {}
  for i, described in ipairs(rows:schema()) do
    local name = core.escape.terminal(described.name)
    local column =
      { name = name, width = cells.width(name), is_numeric = cells.is_numeric(described), is_constant = true }
    local last
    for row, value in rows:each(described.name) do
      column[row] = value == last and math.type(value) == math.type(last) and column[row - 1] or nil
      if not column[row] then
        column[row], last = core.escape.terminal(cells.show(value, described.style, described.partial)), value
        column[row] = described.style == "kernel" and format.kernel(column[row], WIDEST_KERNEL) or column[row]
        column.width = math.max(column.width, cells.width(column[row]))
      end
      column.is_constant = column.is_constant and column[row] == column[1]
    end
    column.is_numeric = column.is_numeric or (column[1] or ""):find "^[<>]?[%d.]+%%$" ~= nil
    columns[i] = column
  end
  return columns
end

---@param columns sqtt.internal.TextColumn[]
---@return integer
local function total_width(columns)
  local width = -#GAP
  for _, column in ipairs(columns) do
    width = width + column.width + #GAP
  end
  return width
end

---@param out file*
---@param entries [string, string][] Escaped already.
local function write_pairs(out, entries)
  local width = 0
  for _, entry in ipairs(entries) do
    width = math.max(width, cells.width(entry[1]))
  end
  for _, entry in ipairs(entries) do
    local room = runtime.run.width and math.max(runtime.run.width - width - #GAP, NARROWEST_TEXT)
    out:write(cells.pad(entry[1], width), GAP, room and format.shorten(entry[2], room) or entry[2], "\n")
  end
end

---Text that is the same on every row shown is said once, above them; a single row of many columns is all said so.
---@param out file*
---@param columns sqtt.internal.TextColumn[]
---@param are_all_rows boolean
---@return sqtt.internal.TextColumn[] # the rest
local function write_constants(out, columns, are_all_rows)
  local constants, rest = {}, {}
  for _, column in ipairs(columns) do
    if
      column[1]
      and column.is_constant
      and (#column == 1 and #columns > MOST_IN_ONE_LINE or not column.is_numeric and #column > 1)
    then
      constants[#constants + 1] = { column.name .. ":", column[1] }
    else
      rest[#rest + 1] = column
    end
  end
  out:write(constants[1] and not are_all_rows and "On the rows shown,\n" or "")
  write_pairs(out, constants)
  out:write(constants[1] and rest[1] and "\n" or "")
  return rest
end

---Narrows the widest text first, and then drops columns from the right.
---@param columns sqtt.internal.TextColumn[]
---@param limit integer
---@return string[] # the names of those dropped
local function fit(columns, limit)
  local dropped = {}
  while total_width(columns) > limit and columns[2] do
    local widest
    for _, column in ipairs(columns) do
      widest = not column.is_numeric and column.width > (widest and widest.width or NARROWEST_TEXT) and column or widest
    end
    if widest then
      widest.width = widest.width - math.max(1, (widest.width - limit) // 2)
    else
      table.insert(dropped, 1, table.remove(columns).name)
    end
  end
  return dropped
end

---@param columns sqtt.internal.TextColumn[]
---@param key integer|"name"
---@return string
local function line_of(columns, key)
  local pieces = {}
  for i, column in ipairs(columns) do
    pieces[i] = cells.pad(format.shorten(column[key], column.width), column.width, column.is_numeric)
  end
  return table.concat(pieces, GAP):match "^.*[^ ]" or ""
end

---@param out file*
---@param rows sqtt.Table
---@param most? integer
---@param dropped_before? integer
function text.write_table(out, rows, most, dropped_before)
  most = most or DEFAULT_ROWS
  local shown = rows:head(most):collect()
  local left_out = (#shown < most and 0 or #rows - #shown) + (dropped_before or 0)
  local columns = read_columns(shown)
  if total_width(columns) > (runtime.run.width or COMFORTABLE_WIDTH) then
    columns = write_constants(out, columns, left_out == 0)
  end
  local dropped = runtime.run.width and fit(columns, runtime.run.width) or {}
  for row = 0, columns[1] and #shown or -1 do
    out:write(row == 0 and cells.emphasise(line_of(columns, "name")) or line_of(columns, row), "\n")
  end
  if left_out > 0 then
    out:write("… ", format.count(left_out, "more row"), " left out\n")
  elseif #shown == 0 then
    out:write "(no rows)\n"
  end
  if dropped[1] then
    out:write("… no room for: ", table.concat(dropped, ", "), "\n")
  end
end

---@param paragraph string
---@return string
function text.wrap(paragraph)
  local limit, line_start = math.min(runtime.run.width or COMFORTABLE_WIDTH, COMFORTABLE_WIDTH), 1
  return (
    paragraph:gsub(" ()(%S+)", function(at, word)
      if at + #word - line_start > limit then
        line_start = at
        return "\n" .. word
      end
    end)
  )
end

---@param out file*
---@param result sqtt.Result
---@param layout sqtt.internal.Layout
function text.write(out, result, layout)
  local separator = ""
  local function begin_section()
    out:write(separator)
    separator = "\n"
  end
  local rows = result.rows and result.columns and result.rows:select(result.columns) or result.rows
  if result.text then
    begin_section()
    result.text(out, rows --[[@as sqtt.Table]])
  elseif rows then
    begin_section()
    text.write_table(out, rows, layout.top, result.left_out)
  end
  for _, name in ipairs(result.text and {} or runtime.sorted_keys(result.tables)) do
    begin_section()
    out:write(cells.emphasise(core.escape.terminal(name) .. ":"), "\n")
    text.write_table(out, result.tables[name], math.max(layout.top or DEFAULT_ROWS, FEWEST_FURTHER_ROWS))
  end
  local summary = result.text and {} or cells.summary(result)
  if summary[1] then
    begin_section()
    for _, entry in ipairs(summary) do
      entry[1], entry[2] = core.escape.terminal(entry[1]), core.escape.terminal(entry[2])
    end
    write_pairs(out, summary)
  end
  for i, note in ipairs(result.notes) do
    out:write(i == 1 and separator or "", text.wrap(core.escape.terminal(note)), "\n")
  end
end

return text

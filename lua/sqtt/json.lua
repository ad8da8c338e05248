local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

---JSON in and out. Integers stay exact in 64 bits.
---@class sqtt.json
---@field null lightuserdata Stands for null where `nil` cannot, as in a list or a report's summary.
---@field empty_object table Is encoded as `{}`, where any other empty table is `[]`.
local json = { null = core.null, empty_object = {} }

local MAX_DEPTH = 200

---@param number number
---@return string
local function encode_number(number)
  if math.type(number) == "integer" then
    return tostring(number)
  elseif number ~= number or math.abs(number) == math.huge then
    return "null"
  end
  local short = ("%.15g"):format(number)
  return ((tonumber(short) == number and short or ("%.17g"):format(number)):gsub(",", "."))
end

---@param rows sqtt.Table
---@return string # a template for one row as an object
local function row_template(rows)
  local members = {}
  for i, name in ipairs(rows:columns()) do
    members[i] = core.escape.json(name):gsub("%$", "$$") .. ":${#" .. i .. ":json}"
  end
  return "{" .. table.concat(members, ",") .. "}"
end

local add_value

---@param pieces string[]
---@param value table
---@param depth integer
local function add_table(pieces, value, depth)
  local keys, spelled = {}, {}
  for key in pairs(value) do
    keys[#keys + 1], spelled[tostring(key)] = tostring(key), key
  end
  local is_list = #keys == #value and value ~= json.empty_object
  for i = 1, is_list and #keys or 0 do
    is_list = is_list and value[i] ~= nil
  end
  table.sort(keys)
  pieces[#pieces + 1] = is_list and "[" or "{"
  for i, key in ipairs(keys) do
    pieces[#pieces + 1] = (i > 1 and "," or "") .. (is_list and "" or core.escape.json(key) .. ":")
    add_value(pieces, value[is_list and i or spelled[key]], depth + 1)
  end
  pieces[#pieces + 1] = is_list and "]" or "}"
end

---@param pieces string[]
---@param value any
---@param depth integer
function add_value(pieces, value, depth)
  local kind = runtime.type(value)
  if depth > MAX_DEPTH then
    core.misuse "cannot encode a table that holds itself, or that is nested so deep"
  elseif kind == "table" or kind == "Wave" then
    add_table(pieces, value, depth)
  elseif kind == "Table" then
    pieces[#pieces + 1] = "["
    value:write({
      write = function(_, text)
        pieces[#pieces + 1] = text
      end,
    }, row_template(value), ",")
    pieces[#pieces + 1] = "]"
  elseif kind == "string" or kind == "number" then
    pieces[#pieces + 1] = kind == "string" and core.escape.json(value) or encode_number(value)
  elseif kind == "boolean" or value == nil or value == core.null then
    pieces[#pieces + 1] = kind == "boolean" and tostring(value) or "null"
  else
    core.misuse("cannot encode a " .. kind .. " as JSON")
  end
end

---Gives a value as JSON on one line, with keys sorted. An empty table is `[]`; a Table is a list of objects.
---@param value any
---@return string
function json.encode(value)
  local pieces = {}
  add_value(pieces, value, 0)
  return table.concat(pieces)
end

---Streams a Table to a file as a JSON list of objects, one on each line.
---@param out file*
---@param rows sqtt.Table
function json.write(out, rows)
  out:write "["
  out:write(rows:write(out, "\n" .. row_template(rows), ",") > 0 and "\n]" or "]")
end

---Streams a Table to a file as JSON Lines: one object on each line, and nothing else.
---@param out file*
---@param rows sqtt.Table
function json.write_lines(out, rows)
  rows:write(out, row_template(rows) .. "\n")
end

---Parses JSON. A fault raises an error that names the byte.
---@param text string
---@param name? string What to call the text in that error, such as its file's name.
---@return any
function json.decode(text, name)
  return core.decode_json(text, name)
end

return json

-- What a page holds: its JavaScript modules, and its data. All is in base 64, so no text of a capture is ever markup.
local gather = require "common.gather"
local sqtt = require "sqtt"

---@class html.Store
---@field out file*
---@field count integer
local Store = {}
Store.__index = Store

local LEVEL = 1

---Adds a module and those that it imports. A module in a data URL has no folder, so they go by names in an import map.
---@param urls table<string, string>
---@param name string
---@return string # its name in the map
local function add_module(urls, name)
  local key = "page/" .. name
  if not urls[key] then
    urls[key] = ""
    local source = sqtt.read_asset("html/" .. key):gsub('from "%./([%w_]+%.js)";', function(other)
      return ('from "%s";'):format(add_module(urls, other))
    end)
    urls[key] = "data:text/javascript;base64," .. sqtt.base64(source .. "//# sourceURL=" .. key)
  end
  return key
end

---@param out file*
---@return html.Store
function Store.new(out)
  local urls = {}
  add_module(urls, "main.js")
  out:write('<script type="importmap">', sqtt.json.encode { imports = urls }, "</script>\n")
  return setmetatable({ out = out, count = 0 }, Store)
end

---@param bytes string
---@param id? string
---@return string # the id of its element
function Store:put(bytes, id)
  self.count = self.count + 1
  id = id or ("blob-%d"):format(self.count)
  self.out:write('<script type="application/gzip" id="', id, '">', sqtt.base64(sqtt.gzip(bytes, LEVEL)), "</script>\n")
  return id
end

---A Table becomes its schema and lists of cells, which is half the size of a list of objects.
---@param value any
---@return string
local function encode(value)
  local pieces = {}
  if sqtt.type(value) == "Table" then
    for i = 1, #value:columns() do
      pieces[i] = ("${#%d:json}"):format(i)
    end
    local rows = gather(function(out)
      value:write(out, "[" .. table.concat(pieces, ",") .. "]", ",")
    end)
    return ('{"columns":%s,"rows":[%s]}'):format(sqtt.json.encode(value:schema()), rows)
  elseif type(value) ~= "table" or not next(value) then
    return sqtt.json.encode(value)
  end
  for key, item in (value[1] and ipairs or pairs)(value) do
    pieces[#pieces + 1] = (value[1] and "" or sqtt.escape.json(tostring(key)) .. ":") .. encode(item)
  end
  if not value[1] then
    table.sort(pieces)
  end
  return (value[1] and "[%s]" or "{%s}"):format(table.concat(pieces, ","))
end

---@param value table
---@param id? string
---@return string
function Store:put_json(value, id)
  return self:put(encode(value), id)
end

---A long table of whole numbers, as protobuf varints. Those that drift, such as times, pack far better as changes.
---@param rows sqtt.Table
---@param fields { column: string, delta?: boolean, map?: fun(cell: any): integer }[] The first is never missing.
---@return table # for `unpackColumns`
function Store:put_columns(rows, fields)
  local message, packed = {}, { columns = {} }
  for i, field in ipairs(fields) do
    message[i] = { i, column = field.column, delta = field.delta, map = field.map }
    packed.columns[i] = { name = field.column, delta = field.delta }
  end
  packed.blob = self:put(gather(function(out)
    packed.count = sqtt.protobuf.encode_rows(rows, message, function(chunk)
      out:write(chunk)
    end)
  end))
  return packed
end

return Store

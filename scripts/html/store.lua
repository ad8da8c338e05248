-- The page's data. Everything is gzipped and in base 64, so no text of a capture is ever markup.
local sqtt = require "sqtt"

---@class html.Store
---@field out file*
---@field count integer
local Store = {}
Store.__index = Store

local LEVEL = 1

---@param out file*
---@return html.Store
function Store.new(out)
  return setmetatable({ out = out, count = 0 }, Store)
end

---@param writer fun(out: any)
---@return string # all that it wrote
function Store.gather(writer)
  local pieces = {}
  writer {
    write = function(self, ...)
      table.move({ ... }, 1, select("#", ...), #pieces + 1, pieces)
      return self
    end,
  }
  return table.concat(pieces)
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
    local rows = Store.gather(function(out)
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

return Store

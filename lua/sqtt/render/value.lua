-- Any Lua value, as the REPL and one-liners show it.
local core = require "sqtt.core"
local format = require "sqtt.format"
local runtime = require "sqtt.runtime"

local value = {}

local MOST_ENTRIES, MOST_DEPTH, LINE_WIDTH = 50, 3, 80

---@param object any
---@return string
local function title(object)
  local kind = runtime.type(object)
  if kind == "Table" then
    return "Table: " .. table.concat(object:columns(), " ")
  elseif kind == "Profile" then
    return ("Profile: %s %s"):format(format.number(object:total()), object.unit)
  elseif kind == "Timeline" then
    return ("Timeline %s: %s, in %s"):format(object.name, format.count(#object:tracks(), "track"), object.unit)
  elseif kind == "Capture" then
    local is_open, names = pcall(function()
      return object:domains():values "domain"
    end)
    return is_open and ("Capture: %s"):format(#names == 1 and names[1] or format.count(#names, "domain"))
      or "Capture: " .. tostring(names)
  end
  return object == core.null and "null" or tostring(object)
end

---@param a any
---@param b any
---@return boolean
local function key_order(a, b)
  if type(a) ~= type(b) then
    return type(a) < type(b)
  end
  return type(a) == "number" and a < b or type(a) ~= "number" and tostring(a) < tostring(b)
end

---@param object any
---@param depth integer
---@return string
local function inspect(object, depth)
  if type(object) == "string" then
    return '"' .. core.escape.terminal((object:gsub('[\\"]', "\\%0"))) .. '"'
  elseif type(object) ~= "table" or (debug.getmetatable(object) or {}).__tostring then
    return core.escape.terminal(title(object))
  elseif depth == MOST_DEPTH then
    return "{…}"
  end
  local keys, entries = {}, {}
  for key in pairs(object) do
    keys[#keys + 1] = key
  end
  table.sort(keys, key_order)
  for i = 1, math.min(#keys, MOST_ENTRIES) do
    local key = keys[i]
    local label = key == i and ""
      or type(key) == "string" and key:match "^[%a_][%w_]*$" and key .. " = "
      or "[" .. inspect(key, MOST_DEPTH) .. "] = "
    entries[i] = label .. inspect(object[key], depth + 1)
  end
  entries[#entries + 1] = #keys > MOST_ENTRIES and ("… %d more"):format(#keys - MOST_ENTRIES) or nil
  local line, indent = "{ " .. table.concat(entries, ", ") .. " }", "\n" .. ("  "):rep(depth)
  if #line + 2 * depth <= LINE_WIDTH then
    return entries[1] and line or "{}"
  end
  return "{" .. indent .. "  " .. table.concat(entries, "," .. indent .. "  ") .. indent .. "}"
end

---@param object any
---@return string
function value.to_string(object)
  local kind = runtime.type(object)
  if kind == "string" then
    return (object:gsub("[^\n\t]+", core.escape.terminal))
  elseif kind ~= "Table" and kind ~= "Profile" then
    return inspect(object, 0)
  end
  local pieces = {}
  local collector = {
    write = function(_, ...)
      pieces[#pieces + 1] = table.concat { ... }
    end,
  }
  local write = kind == "Table" and require("sqtt.render.text").write_table or require("sqtt.render.tree").write
  write(collector, object)
  return table.concat(pieces):sub(1, -2)
end

---Writes the values of an expression, with tabs between them.
---@param out file*
---@param values { n: integer, [integer]: any }
function value.write(out, values)
  local shown = {}
  for i = 1, values.n do
    local is_partial = values[i] ~= nil and values[i] == runtime.run.partial_sum
    shown[i] = (is_partial and "≥" or "") .. value.to_string(values[i])
  end
  runtime.run.partial_sum = nil
  local joined = table.concat(shown, "\t")
  out:write(joined:find "\n" and table.concat(shown, "\n") or joined, values.n > 0 and "\n" or "")
end

return value

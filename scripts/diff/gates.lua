-- --fail-above.
local sqtt = require "sqtt"

local gates = {}

-- 105 against 100 must not fail 5% by the last bit of a division.
local TOLERANCE = 1e-12

---@param texts string[]?
---@return { name: string?, limit: number, text: string }[]
function gates.read(texts)
  local list = {}
  for i, text in ipairs(type(texts) == "string" and { texts } or texts or {}) do
    local name, percent = text:match "^(.+)=([^=]*)$"
    local limit = tonumber((percent or text):match "^([-+]?[%d.]+)%%$")
    if not limit then
      sqtt.fail(("--fail-above needs a percentage, as in 5%% or NAME=5%%, not '%s'"):format(text), 2)
    end
    list[i] = { name = name, limit = limit / 100, text = percent or text }
  end
  return list
end

---@param tables sqtt.Table[]
---@param name string A function also answers to its name alone, and a source line to its old number.
---@return sqtt.Row[]
local function rows_named(tables, name)
  local found = {}
  for _, rows in ipairs(tables) do
    for row in rows:where({ name = { contains = name } }):rows() do
      found[#found + 1] = (row.name == name or row.name:sub(1, #name + 1) == name .. "(") and row or nil
    end
    local columns = rows:columns()
    if not found[1] and columns[#columns] == "was" then
      for row in rows:where({ was = name }):rows() do
        found[#found + 1] = row
      end
    end
    if found[1] then
      return found
    end
  end
  sqtt.fail(("--fail-above: neither side has an item named '%s'; --format json lists them all"):format(name), 2)
  return found
end

---@param list { name: string?, limit: number, text: string }[]
---@param total table
---@param tables sqtt.Table[] In the order in which to look for a name.
---@return string? # why they fail
function gates.judge(list, total, tables)
  local faults = {}
  for _, gate in ipairs(list) do
    for _, row in ipairs(gate.name and rows_named(tables, gate.name) or { total }) do
      if row.change and row.change > gate.limit + TOLERANCE then
        faults[#faults + 1] = ("%s changed by %s, above %s"):format(row.name, sqtt.format.change(row.change), gate.text)
      elseif not row.change and row.delta > 0 then
        faults[#faults + 1] = row.name .. " cost nothing before"
      end
    end
  end
  return faults[1] and table.concat(faults, "; ")
end

return gates

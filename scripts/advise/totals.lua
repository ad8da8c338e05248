-- Charges made from the totals of instructions, where there are no waves. They are sums over waves, and a wait keeps
-- its own cycles, since nothing says which execution it waited for.
local sqtt = require "sqtt"

local COLUMNS = { "line", "text", "opcode", "class", "source", "own_source", "cause", "cycles", "through_barriers" }
local CAUSE_OF_CLASS = { barrier = "barrier", matrix = "matrix", nop = "other_stall" }
local PLACE_OF_UNIT = { scratch = 1, memory = 1, lds = 2, scalar_memory = 3 }

---@param wait sqtt.Row
---@param pending table<string, string[]> The units of the instructions above it, by counter.
---@return string # the unit of the newest that it retires; vector memory first
local function unit_awaited(wait, pending)
  local found = "other"
  for counter, limit in (wait.limits or ""):gmatch "(%w+)=(%d+)" do
    local units = pending[counter] or {}
    local retired = #units - tonumber(limit)
    local unit = units[retired]
    if unit and PLACE_OF_UNIT[unit] and PLACE_OF_UNIT[unit] < (PLACE_OF_UNIT[found] or math.huge) then
      found = unit
    end
    pending[counter] = table.move(units, math.max(retired, 0) + 1, #units, 1, {})
  end
  return found
end

---@param code sqtt.Table
---@return sqtt.Table # with the columns of `elapsed` that rules use
return function(code)
  local rows, pending = {}, {}
  local function add(row, cause, cycles)
    if cycles and cycles > 0 then
      table.insert(rows, { row.line, row.text, row.opcode, row.class, row.source, row.own_source, cause, cycles, 0 })
    end
  end
  for row in code:where({ hits = { min = 1 }, line = { missing = false } }):rows() do
    if row.class == "wait" then
      add(row, unit_awaited(row, pending) .. "_wait", row.latency)
    elseif CAUSE_OF_CLASS[row.class] or row.kind == "end" then
      add(row, CAUSE_OF_CLASS[row.class] or "ending", row.latency)
    elseif row.stall then
      add(row, row.unit .. "_stall", row.stall)
      add(row, row.unit .. "_issue", row.latency - row.stall)
    else
      add(row, "unknown", row.latency)
    end
    add(row, "idle", row.idle)
    for counter in (row.counters or ""):gmatch "%S+" do
      pending[counter] = pending[counter] or {}
      table.insert(pending[counter], row.unit)
    end
  end
  return sqtt.table(rows, COLUMNS)
end

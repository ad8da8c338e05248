-- --from and --to, for the reports that draw a stretch of a Timeline.
local sqtt = require "sqtt"

local window = {}

local NANOSECONDS = { ns = 1, us = 1e3, ["µs"] = 1e3, ms = 1e6, s = 1e9 }

window.FROM =
  { type = "string", value = "TIME", help = "start here, as in 1500, 20us or 1.5ms on the trace's own axis" }
window.TO = { type = "string", value = "TIME", help = "end here" }

---@param text string|number|nil
---@param flag string
---@param unit string Of the Timeline.
---@return integer?
local function read_time(text, flag, unit)
  if not text then
    return nil
  end
  local number, suffix = tostring(text):match "^([%d.]+)%s*(.*)$"
  local factor = (suffix == "" or suffix == unit) and 1 or unit == "ns" and NANOSECONDS[suffix]
  local time = factor
    and tonumber(number)
    and math.tointeger((tonumber(number) * factor + (factor == 1 and 0 or 0.5)) // 1)
  if not time then
    local wanted = unit == "ns" and "a time such as 1500, 20us or 1.5ms"
      or "a number of cycles, since no clock rate is known"
    sqtt.fail(("%s needs %s, not '%s'"):format(flag, wanted, text), 2)
  end
  return time --[[@as integer]]
end

---@param timeline sqtt.Timeline
---@param options table
---@return integer? from, integer? to
function window.bounds(timeline, options)
  local from, to = read_time(options.from, "--from", timeline.unit), read_time(options.to, "--to", timeline.unit)
  if from and to and to <= from then
    sqtt.fail("--to must come after --from", 2)
  end
  return from, to
end

return window

-- What may be said of a replay's gains. docs/reference/replay.md gives the reasons.
local gains = {}

local MOST_NOISE, FAR_APART = 0.02, 0.1

---@class common.Gain
---@field low? number
---@field high? number
---@field reason? string Why there is no range.
---@field is_sample? boolean
---@field depends_on_bandwidth? boolean

---@param edits table[] Of one change.
---@param code sqtt.Table
---@return boolean # whether it hides or speeds up loads from memory, and moves no fewer bytes
local function only_hides_loads(edits, code)
  local is_memory, is_wait, hides = {}, {}, false
  for _, line, unit, class in code:where({ line = { missing = false } }):each("line", "unit", "class") do
    is_memory[line], is_wait[line] = unit == "memory" or unit == "scratch", class == "wait"
  end
  for _, row in ipairs(edits) do
    if row.edit == "remove" and is_memory[row.line] then
      return false
    end
    hides = hides or row.edit == "resident" or is_memory[row.line] or row.edit == "remove" and is_wait[row.line]
  end
  return hides == true
end

---@param row sqtt.Row Of `capture:replay`.
---@param edits table[] Of its change.
---@param facts advise.Facts
---@return common.Gain
function gains.judge(row, edits, facts)
  if row.fault then
    return { reason = row.fault }
  end
  local low, high = math.min(row.cautious, row.hopeful), math.max(row.cautious, row.hopeful)
  local hides = only_hides_loads(edits, facts:code())
  if hides and (facts:standing() or {}).bound == "memory" then
    return { reason = "the kernel is bound by memory, so hiding its loads promises nothing" }
  elseif row.noise > MOST_NOISE or row.noise > math.max(math.abs(low), math.abs(high)) / 2 then
    return { reason = ("the replay's noise of %.1f%% is too large to tell"):format(100 * row.noise) }
  end
  return { low = low, high = high, is_sample = row.is_sample, depends_on_bandwidth = hides and high - low > FAR_APART }
end

---@param gain common.Gain
---@return string # such as "a replay suggests 7 to 20%"; a range, however close the two readings are
function gains.describe(gain)
  if not gain.low then
    return "no range: " .. gain.reason
  end
  local low, high = math.floor(100 * gain.low + 0.5), math.floor(100 * gain.high + 0.5)
  if low == high then
    low = math.floor(50 * (gain.low + gain.high))
    high = low + 1
  end
  local text = ("a replay%s suggests %d to %d%%"):format(gain.is_sample and " of a sample" or "", low, high)
  return text .. (gain.depends_on_bandwidth and "; where in that depends on memory's bandwidth" or "")
end

return gains

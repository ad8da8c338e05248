-- What may be said of a replay's gains. docs/reference/replay.md gives the reasons.
local gains = {}

local MOST_NOISE, FAR_APART = 0.02, 0.15
local ONLY_HIDES =
  { hide = true, defer = true, prefetch = true, hoist = true, earlier = true, latency = true, resident = true }

---@class common.Gain
---@field low? number
---@field high? number
---@field reason? string Why there is no range.
---@field is_sample? boolean

---@param edits table[] Of one change.
---@param code sqtt.Table
---@return boolean # whether it hides or speeds up loads from memory, and moves no fewer bytes
local function only_hides_loads(edits, code)
  local is_memory, hides = {}, false
  for _, line in code:where({ unit = { "memory", "scratch" } }):each "line" do
    is_memory[line] = true
  end
  local is_wait = {}
  for _, line in code:where({ class = "wait" }):each "line" do
    is_wait[line] = true
  end
  for _, row in ipairs(edits) do
    if row.edit == "remove" and is_memory[row.line] then
      return false
    end
    local is_of_memory = row.edit == "resident" or is_memory[row.line]
    hides = hides
      or (ONLY_HIDES[row.edit] or row.edit == "ideal") and is_of_memory
      or row.edit == "remove" and is_wait[row.line]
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
  if (facts:standing() or {}).bound == "memory" and only_hides_loads(edits, facts:code()) then
    return { reason = "the kernel is bound by memory, so hiding its loads promises nothing" }
  elseif row.noise > MOST_NOISE or row.noise > math.max(math.abs(low), math.abs(high)) / 2 then
    return { reason = ("the replay's noise of %.1f%% is too large to tell"):format(100 * row.noise) }
  end
  return { low = low, high = high, is_sample = row.is_sample }
end

---Rounded outwards, so that it is a range however close the two readings are.
---@param gain common.Gain
---@return string # such as "a replay suggests 6 to 20%"
function gains.describe(gain)
  if not gain.low then
    return "no range: " .. gain.reason
  end
  local low = math.floor(100 * gain.low + 0.05)
  local high = math.max(low + 1, math.ceil(100 * gain.high - 0.05))
  local text = ("a replay%s suggests %d to %d%%"):format(gain.is_sample and " of a sample" or "", low, high)
  return text .. (gain.high - gain.low > FAR_APART and "; where in that depends on the bandwidth" or "")
end

return gains

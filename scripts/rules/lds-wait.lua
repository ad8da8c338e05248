local room_for = require "advise.room"
local waiting = require "advise.waiting"

---@param facts advise.Facts
---@param found advise.Waiting
---@return string
local function advice_on_reads(facts, found)
  local line = found.instructions[1].line
  local before, earlier = facts:instruction(line - 1) or {}, facts:instruction(line - 2) or {}
  local follows_read = earlier.unit == "lds" and earlier.access == "load"
  if follows_read and found.wait and found.wait.line == line + 1 and before.limits == found.wait.limits then
    return "It stands alone between two waits, so it pays the whole latency. Issue it with the reads before it, and \z
      wait once. In inline assembly, give them one statement."
  end
  local room = room_for(facts, found.batch)
  if room.fits == false and found.waits_for_all and found.batch[2] then
    return ("There is no room to read a whole step ahead. %s Wait for a count above 0, and start on the first reads \z
      while the rest arrive."):format(room.words)
  elseif room.fits == false then
    return ("There is no room to read ahead. %s Use each value that is read for more work, or let another wave's work \z
      cover the wait."):format(room.words)
  end
  found.spends = room.spends
  return "Read ahead: issue the reads for the next step before working on this one"
    .. (found.waits_for_all and ", and wait for a count above 0. " or ". ")
    .. room.words
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for LDS (lds_wait), by the newest operation that \z
    each wait retired.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    local found = waiting(facts, "lds_wait", "LDS", threshold)
    if not found or facts.is_summed then
      return found
    elseif found.access == "lane" then
      found.advice =
        "It is a shuffle between lanes, through the LDS unit. Use DPP or permlane, or interleave several shuffles."
    elseif found.access == "store" then
      found.advice = "The wait is for a write. Write earlier, and do independent work before the wait or barrier."
    elseif found.access == "atomic" then
      found.advice = "The wait is for an atomic. Add up within the wave first, so that one lane issues it."
    else
      found.advice = advice_on_reads(facts, found)
    end
    return found
  end,
}

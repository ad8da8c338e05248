local room_for = require "advise.room"
local waiting = require "advise.waiting"

---@param facts advise.Facts
---@param line integer
---@return boolean # whether it is a read between two like waits, of which the first follows another read
local function stands_alone(facts, line)
  local rows = facts:code():where { line = { min = line - 2, max = line + 1 } }
  local reads = rows:where { unit = "lds", access = "load", line = { line - 2, line } }
  return #rows == 4 and #reads == 2 and rows[2].limits ~= nil and rows[2].limits == rows[4].limits
end

---@param facts advise.Facts
---@param found advise.Waiting
---@return string
local function advice_on_reads(facts, found)
  if found.wait and stands_alone(facts, found.instructions[1].line) then
    local waits = facts:code():where { limits = found.wait.limits, hits = { min = 1 } }
    found.edits = facts.edit(
      "remove",
      waits:where(function(wait)
        return stands_alone(facts, wait.line + 1)
      end)
    )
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
      local reads = facts:code():where { unit = "lds", access = "load", header = { missing = false } }
      found.edits = found.spends and found.is_in_loop and facts.edit("prefetch", reads) or found.edits
    end
    return found
  end,
}

local waiting = require "advise.waiting"

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for LDS (lds_wait), by the newest operation that \z
    each wait retired.",
  threshold = 0.05,
  check = function(facts, threshold)
    local found = waiting(facts, "lds_wait", "LDS", threshold)
    if not found then
      return nil
    elseif found.instructions[1].kind == "lane" then
      found.advice =
        "It is a shuffle between lanes, through the LDS unit. Use DPP or permlane, or interleave several shuffles."
    elseif found.is_write then
      found.advice = "The wait is for a write. Write earlier, and do independent work before the wait or barrier."
    else
      found.advice = "Read ahead: issue the reads for the next step before working on this one"
        .. (found.waits_for_all and ", and wait for a count above 0." or ".")
    end
    return found
  end,
}

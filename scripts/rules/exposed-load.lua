local waiting = require "advise.waiting"

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for vector memory (memory_wait), by the newest \z
    operation that each wait retired. Scratch is left to `spills`.",
  threshold = 0.05,
  check = function(facts, threshold)
    local found = waiting(facts, "memory_wait", "vector memory", threshold)
    if not found then
      return nil
    end
    local misses = (" See whether it misses the cache (%s)."):format(facts.is_rdna and "GL2C_MISS" or "TCC_MISS")
    if found.wait and facts:scratch_access(facts:instruction(found.wait.line + 1)) == "store" then
      found.advice =
        "That wait is followed by a spill, so there may be no registers to load ahead into. Mend the spills first."
    elseif found.is_write then
      found.advice =
        "The wait is for a store. Drop the fence or wait if nothing needs it, or issue later loads before the store."
    elseif facts:charged { cause = "memory_stall" } > found.share then
      found.advice =
        "The memory path is full for longer than this, so an earlier load would only queue: see memory-queue first."
    elseif found.is_in_loop and (found.is_ahead or found.is_covered) then
      found.advice = "It is issued ahead, but not far enough for its latency. Prefetch one more tile"
        .. (found.waits_for_all and ", and wait for a count above 0." or ".")
        .. misses
    elseif found.is_covered then
      found.advice = "It is issued early, and still returns late; only more waves or more work can hide that." .. misses
    elseif found.is_in_loop then
      found.advice = "Issue it earlier: load the next tile while this one is worked on"
        .. (found.waits_for_all and ", and wait for a count above 0." or ".")
    else
      found.advice =
        "It is outside any loop: issue it as early as its address is known, together with other loads, and do \z
          independent work before the wait."
    end
    return found
  end,
}

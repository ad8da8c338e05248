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
    elseif found.is_write then
      found.advice =
        "The wait is for a store. Drop the fence or wait if nothing needs it, or issue later loads before the store."
    elseif found.is_covered then
      found.advice = ("Most of its latency is covered already, so it is slow to return. Prefetch one more tile \z
        ahead, and see whether it misses the cache (%s)."):format(facts.is_rdna and "GL2C_MISS" or "TCC_MISS")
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

---@type advise.Rule
return {
  summary = "The time in which a SIMD only held waves that were ending (ending). A wave ends when its last accesses \z
    are done.",
  threshold = 0.1,
  check = function(facts, threshold)
    local share, worst = facts:charged { cause = "ending" }
    if share < threshold or not worst[1] then
      return nil
    end
    local open = facts:waits():where({ wait_line = { missing = true } }):values "line"
    local left = facts:code():where({ line = open, unit = { "memory", "scratch" } }):sort "-line"
    local change = facts.kernel and facts.kernel.typical.queued and "give each wave more to do for that one wait"
      or "fuse the kernel with the next"
    local advice = ("No access is open, so this is the fixed cost of a wave: %s."):format(change)
    if left[1] and left[1].access == "atomic" then
      advice = "Atomics on one address take turns: add up in the workgroup first, or spread them over more addresses."
    elseif left[1] and #left:where { access = left[1].access } > 1 then
      advice = ("Issue each %s as soon as it can be, and not all at the end; or %s."):format(left[1].access, change)
    elseif left[1] then
      advice = ("Nothing follows that %s to hide its latency: %s."):format(left[1].access, change)
    end
    return {
      share = share,
      finding = facts:of_time(share) .. " is charged to waves that have run their last instruction",
      evidence = {
        left[1] and ("%d of their accesses may still be open; the last is %s"):format(#left, facts.describe(left[1])),
      },
      figures = { open_accesses = #left },
      instructions = left:concat(worst),
      advice = advice,
    }
  end,
}

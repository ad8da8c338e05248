local format = require("sqtt").format
local words = require "common.bound_words"

-- Much of a kernel this short is the time to start, load once and end, which does not shrink with its tiles.
local SHORT_CYCLES = 20000

---@param facts advise.Facts
---@param standing common.Standing
---@return string
local function advice_for(facts, standing)
  local time, has_matrix = standing.time, assert(standing.work).matrix_flops > 0
  local times = standing.engine_cus and ("%.1f times as many"):format(standing.engine_cus / time.cus) or "more"
  local way = has_matrix and "split K among them, or use smaller tiles"
    or facts:main_loop() and "share out the iterations of its main loop"
    or time.launched > time.cus and "make each smaller"
  if not way then
    return "Each wave has a CU to itself and runs no loop, so there is little to split: batch launches, or fuse it."
  end
  local is_short = time.elapsed_cycles < SHORT_CYCLES
  return ("Split the work into %s workgroups: %s."):format(times, way)
    .. (is_short and " It is short, so only batching or fusing launches removes the rest." or "")
end

---@type advise.Rule
return {
  summary = "The share of the traced engines' CUs that got no wave, if that is over a quarter. Where their number is \z
    not known, the share of those engines.",
  kind = "bound",
  check = function(facts)
    local standing = facts.need(facts:standing(), "there are no waves")
    facts.need(standing.bound or standing.no_estimate ~= standing.no_bound, "the bound is not known")
    if standing.bound ~= "launch" then
      return nil
    end
    local time = standing.time
    local grid = time.workgroups and "; the grid has " .. format.count(time.workgroups, "workgroup") or ""
    return {
      share = standing.room or (1 - time.cus / time.traced_engines),
      finding = "the GPU is not filled: only " .. words.cus_used(standing),
      evidence = { ("they ran %s%s"):format(format.count(time.launched, "wave"), grid) },
      figures = { cus = time.cus, engine_cus = standing.engine_cus, workgroups = time.workgroups },
      advice = advice_for(facts, standing),
      supersedes = { "imbalance", "low-occupancy", "short-kernel" },
    }
  end,
}

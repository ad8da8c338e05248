-- What the rules about waits have in common: the worst operation, and how it was waited for.
local format = require("sqtt").format

---@class advise.Waiting: advise.Finding
---@field is_write boolean The worst operation gives the wave nothing.
---@field is_in_loop boolean
---@field is_covered boolean At least half of its latency passes before the wait begins.
---@field is_ahead boolean Its wait is in the next iteration.
---@field wait? sqtt.Row
---@field waits_for_all boolean Its wait is for a count of 0.

---@param wait sqtt.Row
---@param operation sqtt.Row
---@return boolean # whether the wait leaves nothing pending on a counter that the operation joins
local function drains(wait, operation)
  for counter in (operation.counters or ""):gmatch "%S+" do
    if (wait.limits or ""):find("%f[%w]" .. counter .. "=0%f[%D]") then
      return true
    end
  end
  return false
end

---@param facts advise.Facts
---@param cause string
---@param what string Such as "LDS".
---@param threshold number
---@return advise.Waiting? # without advice
return function(facts, cause, what, threshold)
  local share, worst = facts:charged { cause = cause }
  if share < threshold or not worst[1] then
    return nil
  end
  local first, in_loops =
    worst[1], worst:join(facts:code():select("line", "header"), "line"):where { header = { missing = false } }
  local waited, loop_share = facts:waited_for(first.line), in_loops:sum "share" or 0
  local has_loops = facts:main_loop() ~= nil
  return {
    share = share,
    finding = ("%s of the time is charged to waits for %s"):format(facts.percent(share), what)
      .. (has_loops and ("; %s in loops"):format(loop_share > 0 and facts.percent(loop_share) or "none") or ""),
    evidence = {
      ("worst, with %s: %s"):format(facts.percent(first.share), facts.describe(first)),
      waited and ("the wait at %s, %s, begins %s after its issue and ends %s after"):format(
        facts.refer(tostring(waited.wait.line), { line = waited.wait.line, is_wait = true }),
        waited.wait.text,
        format.count(waited.cover, "cycle"),
        format.number(waited.latency_bound)
      ),
    },
    figures = {
      loop_share = has_loops and loop_share or nil,
      wait_line = waited and waited.wait.line,
      cover = waited and waited.cover,
      latency_bound = waited and waited.latency_bound,
    },
    instructions = worst,
    advice = "",
    is_write = first.access == "store",
    is_in_loop = #in_loops:where { line = first.line } > 0,
    wait = waited and waited.wait,
    is_ahead = waited ~= nil and waited.wait.line < first.line and has_loops,
    is_covered = waited ~= nil and 2 * waited.cover >= waited.latency_bound,
    waits_for_all = waited ~= nil and drains(waited.wait, first),
  }
end

-- What a comparison of two thread traces says about their elapsed time.
local elapsed = require "common.elapsed"
local ratio = require "common.ratio"
local sqtt = require "sqtt"

local verdict = {}

local null = sqtt.json.null

---@param kernels elapsed.Kernel[]
---@return integer # the fewest of any kernel
local function dispatches_of(kernels)
  local fewest = kernels[1] and math.maxinteger or 0
  for _, kernel in ipairs(kernels) do
    fewest = math.min(fewest, kernel.timed)
  end
  return fewest
end

---Adds both sides' elapsed time, and its change.
---@param summary table
---@param partial string[]
---@param old elapsed.Kernel[]
---@param new elapsed.Kernel[]
function verdict.add_times(summary, partial, old, new)
  local totals = { before = elapsed.total(old), after = elapsed.total(new) }
  for _, name in ipairs { "before", "after" } do
    local total = totals[name]
    summary[name .. "_elapsed_cycles"], summary[name .. "_elapsed_ns"] = total.cycles or null, total.ns or null
    summary[name .. "_dispatches"] = dispatches_of(name == "before" and old or new)
    partial[#partial + 1] = total.cycles and total.is_partial and name .. "_elapsed_cycles" or nil
  end
  local before, after = totals.before.cycles, totals.after.cycles
  summary.elapsed_change = ratio(before and after and after - before, before) or null
end

---Where the sides differ in what makes their times comparable.
---@param before diff.Side
---@param after diff.Side
---@return sqtt.Table # `kernel what before after text`
function verdict.warnings(before, after)
  local rows = {}
  for kernel, conditions in pairs(before.conditions) do
    for _, row in ipairs(elapsed.differences(conditions, after.conditions[kernel] or {})) do
      rows[#rows + 1], row.kernel = row, kernel
    end
  end
  for side, other in pairs { [before] = after, [after] = before } do
    for kernel in pairs(side.conditions) do
      local text = ("a kernel is only in the %s input, so the totals are of other work: %s."):format(
        side == before and "first" or "second",
        sqtt.format.kernel(sqtt.escape.terminal(kernel), 60)
      )
      rows[#rows + 1] = not other.conditions[kernel] and { kernel = kernel, what = "kernels", text = text } or nil
    end
  end
  return sqtt.table(rows, { "kernel", "what", "before", "after", "text" }):sort("kernel", "what")
end

return verdict

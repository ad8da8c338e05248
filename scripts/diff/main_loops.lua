-- diff --by instruction: the main loops of two sides, instruction by instruction.
local alignment = require "diff.alignment"
local edits = require "diff.edits"
local lines_of_loop = require "common.loop_lines"
local places = require "diff.places"
local sqtt = require "sqtt"

local main_loops = {}

local SAME_WORK = 0.02
local COLUMNS = {
  "name",
  "before",
  "after",
  "change",
  "delta",
  "verdict",
  "before_line",
  "after_line",
  "before_cause",
  "after_cause",
  "before_text",
  "kernel",
}

---@param place { view: sqtt.Capture, header: integer, scale: number? }
---@param plan diff.Plan
---@return table[] # its instructions in order, with their cycles for each iteration
---@return { flops: number, iterations: number } # of one iteration; and how many a SIMD ran, on average
local function measure(place, plan)
  local view = place.view
  local iterations, costs = view:loops():where({ header = place.header })[1].iterations, view:code()
  if plan.per == "elapsed" then
    local charges = view:elapsed():group { by = { "line", "cause" }, cycles = { "sum", "cycles" } }
    costs = charges:group { by = "line", cost = { "sum", "cycles" }, cause = { "max_by", "cause", "cycles" } }
  else
    costs = costs:select("line", plan.metric):rename { [plan.metric] = "cost" }
  end
  local holds, rows, flops = lines_of_loop(view, place.header), {}, 0
  local code = view:code():select("line", "text", "opcode", "mnemonic", "class", "flops", "hits"):where(function(row)
    return holds[row.line]
  end)
  for row in code:join(costs, "line", { keep_unmatched = true }):sort("line"):rows() do
    rows[#rows + 1] = {
      line = row.line,
      text = row.text or "[unknown line]",
      shape = edits.shape_of(row),
      opcode = row.mnemonic or "",
      cause = rawget(row, "cause"),
      cycles = (row.cost or 0) / iterations,
    }
    flops = flops + (row.flops or 0) * (row.hits or 0)
  end
  local ran = view:code():where({ line = place.header })[1]
  return rows, { flops = flops / math.max(1, ran and ran.hits or 0), iterations = iterations * (place.scale or 0) }
end

---@param old table?
---@param new table?
---@param kernel string
---@return table
local function row_of(old, new, kernel)
  local before, after = old or {}, new or {}
  local row = { name = after.text or before.text, kernel = kernel, before = before.cycles, after = after.cycles }
  row.before_line, row.before_cause, row.before_text = before.line, before.cause, before.text
  row.after_line, row.after_cause, row.delta = after.line, after.cause, (row.after or 0) - (row.before or 0)
  row.delta = (row.before or not old) and (row.after or not new) and row.delta or nil
  row.change = old and new and row.delta and row.before > 0 and row.delta / row.before or nil
  row.verdict = not old and "only after"
    or not new and "only before"
    or not row.delta and "not known"
    or row.delta == 0 and "same"
    or row.delta > 0 and "more"
    or "less"
  return row
end

---@param old table[]
---@param new table[]
---@param kernel string
---@param rows table[]
local function add_aligned(old, new, kernel, rows)
  local partners, next_new = alignment.match(old, new, "shape", "opcode"), 1
  for i = 1, #old + 1 do
    local partner = i > #old and #new + 1 or partners[i]
    for j = next_new, (partner or 0) - 1 do
      rows[#rows + 1] = row_of(nil, new[j], kernel)
    end
    rows[#rows + 1] = old[i] and row_of(old[i], partner and new[partner], kernel)
    next_new = partner and partner + 1 or next_new
  end
end

---@param rows table[]
---@return number?
local function cycles_of(rows)
  local sum = 0.0
  for _, row in ipairs(rows) do
    sum = sum + (row.cycles or 0)
  end
  return (rows[1] or {}).cycles and sum
end

---A SIMD's time is shared among its waves, so with some of them absent the others would seem slower.
---@param rows table[]
---@param factor number? Without one, their cycles are not known.
local function scale(rows, factor)
  for _, row in ipairs(rows) do
    row.cycles = factor and row.cycles * factor
  end
end

---Without matrix work to go by, the two launches are taken to do the same in all.
---@param old { flops: number, iterations: number }
---@param new { flops: number, iterations: number }
---@return number # how many iterations afterwards do the work of one before
local function equal_work(old, new)
  local factor = old.flops > 0 and new.flops > 0 and old.flops / new.flops
    or old.iterations > 0 and new.iterations > 0 and new.iterations / old.iterations
    or 1
  return math.abs(factor - 1) < SAME_WORK and 1.0 or factor
end

---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@return sqtt.Table rows In the order of the code.
---@return sqtt.Table iterations A row for each kernel.
function main_loops.aligned(before, after, plan)
  local kernels, rows, iterations = {}, {}, {}
  for _, item in pairs(after.items.kernels or {}) do
    local key = item.kernel
    kernels[#kernels + 1] = before.main_loops[key] and after.main_loops[key] and { key, item.sum + 0.0 } or nil
  end
  if not kernels[1] then
    sqtt.fail(("no kernel has a %s on both sides, so there are no instructions to align"):format(places.MAIN_LOOP))
  end
  for i, kernel in sqtt.table(kernels, { "kernel", "cost" }):sort("-cost", "kernel"):each "kernel" do
    local old, old_work = measure(before.main_loops[kernel], plan)
    local new, new_work = measure(after.main_loops[kernel], plan)
    local factor = plan.per == "elapsed" and equal_work(old_work, new_work) or 1.0
    scale(old, not before.is_damaged and 1 or nil)
    scale(new, not after.is_damaged and factor or nil)
    add_aligned(old, new, kernel, rows)
    iterations[i] = { kernel, cycles_of(old), cycles_of(new), #old, #new, factor }
  end
  return sqtt.table(rows, COLUMNS),
    sqtt.table(
      iterations,
      { "kernel", "before", "after", "before_instructions", "after_instructions", "after_iterations" }
    )
end

return main_loops

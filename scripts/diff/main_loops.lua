-- diff --by instruction: the main loops of two sides, instruction by instruction.
local alignment = require "diff.alignment"
local places = require "diff.places"
local sqtt = require "sqtt"

local main_loops = {}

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

---An instruction without its registers, and without the addresses that it names.
---@param row sqtt.Row
---@return string
local function shape_of(row)
  if row.class == "branch" then
    return row.opcode
  end
  return (
    (row.text or "")
      :gsub("%f[%w_]([vsa])%[[%d:]+%]", "%1")
      :gsub("%f[%w_]([vsa])%d+%f[^%w_]", "%1")
      :gsub(" ?offset%d?:%-?%w+", "")
      :gsub("0x%x%x%x%x+", "0x")
  )
end

---@param capture sqtt.Capture Of one domain.
---@param header integer
---@return sqtt.Table # `line`, of that loop and those inside it
local function lines_in(capture, header)
  local is_inside, headers = { [header] = true }, {}
  for _, own, parent in capture:loops():sort("depth"):each("header", "parent") do
    is_inside[own] = is_inside[own] or is_inside[parent]
    headers[#headers + 1] = is_inside[own] and own or nil
  end
  return capture:loop_lines():where({ header = headers }):select "line"
end

---@param place { view: sqtt.Capture, header: integer }
---@param plan diff.Plan
---@return table[] # its instructions in order, with their cycles for each iteration
local function measure(place, plan)
  local view = place.view
  local iterations, costs = view:loops():where({ header = place.header })[1].iterations, view:code()
  if plan.per == "elapsed" then
    local charges = view:elapsed():group { by = { "line", "cause" }, cycles = { "sum", "cycles" } }
    costs = charges:group { by = "line", cost = { "sum", "cycles" }, cause = { "max_by", "cause", "cycles" } }
  else
    costs = costs:select("line", plan.metric):rename { [plan.metric] = "cost" }
  end
  local code =
    view:code():select("line", "text", "opcode", "mnemonic", "class"):join(lines_in(view, place.header), "line")
  local rows = {}
  for row in code:join(costs, "line", { keep_unmatched = true }):sort("line"):rows() do
    rows[#rows + 1] = {
      line = row.line,
      text = row.text or "[unknown line]",
      shape = shape_of(row),
      opcode = row.mnemonic or "",
      cause = rawget(row, "cause"),
      cycles = (row.cost or 0) / iterations,
    }
  end
  return rows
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
  row.change = old and new and row.before > 0 and row.delta / row.before or nil
  row.verdict = not old and "only after"
    or not new and "only before"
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
---@return number
local function cycles_of(rows)
  local sum = 0.0
  for _, row in ipairs(rows) do
    sum = sum + row.cycles
  end
  return sum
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
    local old, new = measure(before.main_loops[kernel], plan), measure(after.main_loops[kernel], plan)
    add_aligned(old, new, kernel, rows)
    iterations[i] = { kernel, cycles_of(old), cycles_of(new), #old, #new }
  end
  return sqtt.table(rows, COLUMNS),
    sqtt.table(iterations, { "kernel", "before", "after", "before_instructions", "after_instructions" })
end

return main_loops

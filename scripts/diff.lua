local builds = require "common.builds"
local changes = require "diff.changes"
local compare = require "diff.compare"
local gates = require "diff.gates"
local gpu = require "common.gpu"
local main_loops = require "diff.main_loops"
local measure = require "diff.measure"
local sqtt = require "sqtt"
local standing = require "diff.standing"
local times = require "diff.times"
local verdict = require "diff.verdict"
local wants_page = require "common.wants_page"
local writing = require "diff.writing"

local KINDS = { "causes", "kernels", "scopes", "loops", "classes", "lines", "commands", "frames", "leaves" }
local FORMAT_OF_ENDING = { folded = "folded", svg = "svg" }
local PLACEHOLDERS = { "[no source]", "[no loop]", "[not traced]", "imbalance" }
local ON_CHANGES = "A change's cycles are the elapsed time of its instructions, after less before; for a wait, the \z
  time that it held waves up. Some of that may have moved to instructions that did not change."
local null = sqtt.json.null

---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@return table<string, sqtt.Table> tables
---@return string[] kinds Of the tables of items, the main one first.
local function tables_of(before, after, plan)
  local tables, kinds = {}, { plan.main }
  if plan.main == "instructions" then
    tables.instructions, tables.iterations = main_loops.aligned(before, after, plan)
  else
    tables[plan.main] = compare.kind(before, after, plan.main, plan.per)
  end
  tables.main_loop = compare.kind(before, after, "main", plan.per)
  for _, kind in ipairs(KINDS) do
    -- Where loops are unknown on one side, they are not new on the other.
    local is_known = kind ~= "loops" or before.has_spread and after.has_spread
    if not is_known and kind == plan.main then
      sqtt.fail "wave files are absent, so the loops are not known"
    end
    local rows = is_known and not tables[kind] and compare.kind(before, after, kind, plan.per)
    if rows and #rows:where { name = { except = PLACEHOLDERS } } > 0 then
      tables[kind], kinds[#kinds + 1] = rows, kind
    end
  end
  return tables, kinds
end

---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@param change number?
---@param format string
---@param out file*
local function write_stacks(before, after, plan, change, format, out)
  local old = before.stacks:scale(1, before.unit, before:divisor(before.total, plan.per))
  local new = after.stacks:scale(1, after.unit, after:divisor(after.total, plan.per))
  if format == "folded" then
    return writing.folded(old, new, out)
  end
  local basis = plan.per == "total" and "in all" or plan.per == "elapsed" and "in elapsed time" or "per " .. plan.per
  local title = ("Before and after: %s %s"):format(sqtt.format.change(change), basis)
  sqtt.emit("svg", { before = old, after = new }, out, { title = title })
end

---@param limits diff.Limit[]
---@param comparison diff.Comparison
---@param tables table<string, sqtt.Table>
---@param kinds string[]
---@param options table
---@return diff.Gate|table
local function judge(limits, comparison, tables, kinds, options)
  if not limits[1] then
    return { warnings = {} }
  end
  local searched = {}
  for _, kind in ipairs(kinds) do
    searched[#searched + 1] = kind ~= "instructions" and kind or nil
  end
  table.insert(searched, "main_loop")
  return gates.judge(limits, comparison, tables, searched, options.allow_unpaired)
end

---@param comparison diff.Comparison
---@param tables table<string, sqtt.Table> It takes them.
---@param gate diff.Gate|table
---@param notes string[]
---@return sqtt.Result
local function result_of(comparison, tables, gate, notes)
  local plan, more_notes = comparison.plan, verdict.notes(comparison)
  local summary, partial = verdict.summary(comparison)
  summary.gate = gate.status or null
  if plan.main == "instructions" then
    -- The loops of different kernels have no sum.
    local only = #tables.iterations == 1 and tables.iterations[1] or {}
    for _, side in ipairs { "before", "after" } do
      summary[side .. "_iteration"] = only[side] or null
      summary[side .. "_instructions"] = only[side .. "_instructions"] or null
    end
  end
  local rows = tables[plan.main]
  tables[plan.main] = nil
  if plan.times and plan.times.pairs[1] then
    tables.builds = times.table(plan.times)
  end
  if plan.per ~= "elapsed" or #tables.main_loop == 0 then
    tables.main_loop = nil
  end
  if not plan.has_time and #tables.warnings == 0 then
    tables.warnings = nil
  end
  table.move(more_notes, 1, #more_notes, #notes + 1, notes)
  return { rows = rows, tables = tables, summary = summary, partial = partial, notes = notes, failed = gate.reason }
end

---@param runs diff.RunPair[]
---@param choice table Of the GPU.
---@param result sqtt.Result Gets the tables `changes` and `standing`.
---@param details string[] Gets what they say.
local function explain(runs, choice, result, details)
  local edited, differing
  result.tables.changes, edited = changes.of(runs)
  result.tables.standing, differing = standing.of(runs, choice)
  table.move(edited, 1, #edited, #details + 1, details)
  table.move(differing, 1, #differing, #details + 1, details)
  if #result.tables.changes > 0 then
    table.insert(result.notes, 1, ON_CHANGES)
  end
end

---@param capture sqtt.Capture
---@return boolean # whether a replay made it, or the trace that its stacks are from
local function is_prediction(capture)
  if #capture:files():where { kind = { "folded", "pprof" } } > 0 then
    return #capture:stacks():frames():where { name = { contains = builds.PREDICTION } } > 0
  end
  local has_domains, domains = pcall(function()
    return capture:domains():select("prediction"):collect()
  end)
  return has_domains and domains:max "prediction" ~= nil
end

---@param captures sqtt.Capture[]
---@param options table
---@param limits diff.Limit[]
---@param format string?
---@param out file*
---@return sqtt.Result
local function run(captures, options, limits, format, out)
  local plan = measure.plan(captures, options)
  local before, after = measure.side(captures[1], plan, "before"), measure.side(captures[2], plan, "after")
  if before.unit ~= after.unit then
    sqtt.fail(("the first input counts %s, and the second %s"):format(before.unit, after.unit))
  end
  local notes, aligned = plan.times and times.pairing_notes(plan.times) or {}, compare.align(before, after)
  table.move(aligned, 1, #aligned, #notes + 1, notes)
  local comparison, tables, kinds = verdict.of(plan, before, after), tables_of(before, after, plan)
  local gate = judge(limits, comparison, tables, kinds, options)
  tables.warnings = verdict.warnings(comparison, gate.warnings)

  local function draw(target, kind)
    write_stacks(before, after, plan, comparison.items_total.change, kind or "svg", target)
  end
  if FORMAT_OF_ENDING[format] or format == "csv" or format == "jsonl" then
    for _, text in ipairs(writing.warnings(tables.warnings)) do
      sqtt.note(text)
    end
  end
  if FORMAT_OF_ENDING[format] then
    draw(out, format)
    return { written = true, failed = gate.reason, notes = notes }
  end
  local result = result_of(comparison, tables, gate, notes)
  local details = verdict.details(comparison)
  if plan.has_time then
    explain(changes.runs(captures, plan.times), gpu.choice(options), result, details)
  end
  for i, side in ipairs { "before", "after" } do
    result.summary[side .. "_is_prediction"] = is_prediction(captures[i])
    if result.summary[side .. "_is_prediction"] then
      table.insert(details, 1, writing.prediction(side))
    end
  end
  local lead = writing.headlines(result, details)
  -- The causes say most, so people see them first.
  if kinds[2] == "causes" and not options.by then
    kinds[1], kinds[2] = kinds[2], kinds[1]
  end
  if wants_page(options) then
    local difference =
      { captures = captures, options = options, result = result, lead = lead, kinds = kinds, draw = draw }
    require("html.comparison").write_diff(out, difference)
    return { written = true, failed = gate.reason }
  end
  result.text = writing.report(result, lead, kinds, options, false)
  result.markdown = writing.report(result, lead, kinds, options, true)
  return result
end

---Inputs that cannot be compared at all are a gate's answer too.
---@param reason string
---@param has_tables boolean
---@return sqtt.Result
local function unjudged(reason, has_tables)
  reason = reason:gsub("[. ]+$", "")
  if not has_tables then
    sqtt.fail(reason, 3)
  end
  local result = { rows = sqtt.table({}, { "name" }), summary = { gate = "unjudged" }, failed = reason }
  function result.text(out)
    out:write(sqtt.escape.terminal(writing.gate_line(result)), "\n")
  end
  function result.markdown(out)
    out:write(sqtt.escape.markdown(writing.gate_line(result)), "\n")
  end
  return result
end

---@type sqtt.Report
return {
  summary = "Did my change help? Two captures, traces or folded files, item by item",
  description = "sqttlua diff BEFORE AFTER. Items are matched by build, scope, loop, source line and class, never \z
    by address.\n"
    .. "Thread traces are compared by elapsed time, and spread is the range of repeated dispatches.\n"
    .. "Otherwise it is the standard deviation between waves. It and change are fractions of the value before.\n"
    .. "-o X.html writes a page, X.svg a differential flame graph, and X.folded `stack before after` lines.",
  uses = { "table" },
  inputs = "separate",
  options = gpu.with_options {
    allow_unpaired = { default = false, help = "let a gate pass although a kernel or build is on one side only" },
    by = {
      choices = {
        "kernel",
        "markers",
        "regions",
        "loops",
        "source",
        "class",
        "cause",
        "instruction",
        "samples",
        "commands",
      },
      help = "the main table (default: markers, else source, else class); instruction aligns the main loops",
    },
    fail_above = {
      repeatable = true,
      value = "[NAME=]N%",
      help = "exit with 3 if the time, or the item of that name, grew by more or cannot be judged",
    },
    format = { shared = true, choices = { "text", "csv", "json", "jsonl", "markdown", "svg", "folded", "html" } },
    metric = { shared = true },
    per = {
      choices = { "elapsed", "total", "wave", "iteration", "call" },
      help = "what is compared (default: elapsed for thread traces, else total)",
    },
    sample_kind = { shared = true },
  },
  run = function(captures, options, out)
    if type(captures) ~= "table" or #captures ~= 2 then
      sqtt.fail("diff needs two inputs: the one before, and the one after", 2)
    end
    local limits = gates.read(options.fail_above)
    local format = options.format or FORMAT_OF_ENDING[(options.output or ""):lower():match "%.(%a+)$"]
    if not limits[1] then
      return run(captures, options, limits, format, out)
    end
    local has_tables = not FORMAT_OF_ENDING[format] and not wants_page(options)
    if is_prediction(captures[1]) or is_prediction(captures[2]) then
      return unjudged("an input is a prediction, which no GPU ran, so no gate can pass", has_tables)
    end
    local ok, outcome = pcall(run, captures, options, limits, format, out)
    if ok then
      return outcome
    end
    local kind, status = sqtt.error_kind(outcome)
    if status ~= 1 or kind ~= "failed" and kind ~= "no-data" then
      error(outcome, 0)
    end
    return unjudged(tostring(outcome), has_tables)
  end,
}

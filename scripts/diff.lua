local compare = require "diff.compare"
local elapsed = require "common.elapsed"
local gates = require "diff.gates"
local main_loops = require "diff.main_loops"
local measure = require "diff.measure"
local sqtt = require "sqtt"
local verdict = require "diff.verdict"
local wants_page = require "common.wants_page"
local writing = require "diff.writing"

local KINDS = { "causes", "kernels", "scopes", "loops", "classes", "lines", "commands", "frames", "leaves" }
local FORMAT_OF_ENDING = { folded = "folded", svg = "svg" }
local MOST_COVERAGE_CHANGE = 0.02
local null = sqtt.json.null

---@param captures sqtt.Capture[]
---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@return table<string, sqtt.Table> tables, string[] kinds The main one first.
local function tables_of(captures, before, after, plan)
  local main = plan.main == "instructions" and main_loops.aligned(captures, before, after, plan)
    or compare.kind(before, after, plan.main, plan.per)
  local tables, kinds = { [plan.main] = main }, { plan.main }
  for _, kind in ipairs(KINDS) do
    -- Where loops are unknown on one side, they are not new on the other.
    local is_known = kind ~= "loops" or before.has_spread and after.has_spread
    if not is_known and kind == plan.main then
      sqtt.fail "wave files are absent, so the loops are not known"
    end
    local rows = is_known and not tables[kind] and compare.kind(before, after, kind, plan.per)
    if rows and #rows:where { name = { except = { "[no source]", "[no loop]", "[not traced]" } } } > 0 then
      tables[kind], kinds[#kinds + 1] = rows, kind
    end
  end
  return tables, kinds
end

---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@return string[]
local function notes_on(before, after, plan)
  local notes = {}
  local function add(applies, note)
    notes[#notes + 1] = applies and note or nil
  end
  for i, side in ipairs { before, after } do
    for _, note in ipairs(elapsed.time_notes(side.kernels or {})) do
      add(true, (i == 1 and "Before, " or "After, ") .. note)
    end
  end
  add(
    plan.lacks_time,
    "An input has no launches, so its elapsed time is not known. These are cycles summed over waves, \z
    which can fall when a kernel gets slower."
  )
  add(
    before.lacks_charges or after.lacks_charges,
    "The instructions of some waves are absent, unmatched or without \z
    stalls, so the items are less sure than the total."
  )
  add(plan.per == "elapsed", "An item is its share of the traced SIMDs' time, times its kernel's elapsed cycles.")
  add(
    before.coverage and after.coverage and math.abs(before.coverage - after.coverage) > MOST_COVERAGE_CHANGE,
    ("The traced SIMDs held a wave for %s and %s of those, so one side's items are stretched more than the \z
      other's. --by instruction is free of that."):format(
      sqtt.format.percent(before.coverage, 1),
      sqtt.format.percent(after.coverage, 1)
    )
  )
  add(
    not (before.has_spread and after.has_spread),
    "Wave files are absent, so there are no loops, and no spread on that side."
  )
  add(plan.family == "commands", "spread is the standard deviation between a command's calls.")
  add(
    plan.per == "total" and before.waves[""] ~= after.waves[""],
    "The totals are of different numbers of waves; --per wave takes that out."
  )
  return notes
end

---@param captures sqtt.Capture[]
---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@param total table
---@return table summary, string[] partial
local function summary_of(captures, before, after, plan, total)
  ---@type table<string, any>, string[]
  local summary, partial = { per = plan.per, by = plan.by, unit = before.unit, metric = plan.metric }, {}
  for _, name in ipairs { "before", "after", "change", "delta", "spread", "verdict" } do
    summary[name] = total[name] or null
  end
  summary.before_waves, summary.after_waves = before.waves[""] or null, after.waves[""] or null
  partial[#partial + 1] = before.partial and "before" or nil
  partial[#partial + 1] = after.partial and "after" or nil
  if plan.per == "elapsed" or plan.family == "scopes" then
    local old, new = before.kernels or elapsed.kernels(captures[1]), after.kernels or elapsed.kernels(captures[2])
    verdict.add_times(summary, partial, old, new)
  end
  return summary, partial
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

---@type sqtt.Report
return {
  summary = "Did my change help? Two captures, traces or folded files, item by item",
  description = "sqttlua diff BEFORE AFTER. Items are matched by kernel, scope, loop, source line and class, never \z
    by address.\n"
    .. "Thread traces without markers are compared by elapsed time, and spread is the range of repeated dispatches.\n"
    .. "Otherwise it is the standard deviation between waves. It and change are fractions of the value before.\n"
    .. "-o X.html writes a page, X.svg a differential flame graph, and X.folded `stack before after` lines.",
  uses = { "table" },
  inputs = "separate",
  options = {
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
      help = "exit with status 3 if the total, or the item of that name, such as 'main loop', grew by more",
    },
    format = { shared = true, choices = { "text", "csv", "json", "jsonl", "markdown", "svg", "folded", "html" } },
    metric = { shared = true },
    per = {
      choices = { "elapsed", "total", "wave", "iteration", "call" },
      help = "what is compared (default: elapsed for thread traces, wave with markers, else total)",
    },
    sample_kind = { shared = true },
  },
  run = function(captures, options, out)
    if type(captures) ~= "table" or #captures ~= 2 then
      sqtt.fail("diff needs two inputs: the one before, and the one after", 2)
    end
    local limits, plan = gates.read(options.fail_above), measure.plan(captures, options)
    measure.prefer_elapsed(plan, captures, options)
    local before, after =
      measure.side(captures[1], plan, "the first input"), measure.side(captures[2], plan, "the second input")
    if before.unit ~= after.unit then
      sqtt.fail(("the first input counts %s, and the second %s"):format(before.unit, after.unit))
    end
    local notes = compare.align(before, after)
    local total, tables, kinds =
      compare.item(before, after, before.total, after.total, plan.per), tables_of(captures, before, after, plan)
    local searched, main_loop = {}, compare.kind(before, after, "main", plan.per)
    for _, kind in ipairs(kinds) do
      searched[#searched + 1] = kind ~= "instructions" and tables[kind] or nil
    end
    searched[#searched + 1] = main_loop
    local failed = gates.judge(limits, total, searched)
    if limits[1] and (plan.lacks_time or plan.per == "elapsed" and (before.partial or after.partial)) then
      failed = (failed and failed .. "; " or "") .. "the elapsed time is partial or not known, so no gate can pass"
    end
    local warnings = verdict.warnings(before, after)

    local format = options.format or FORMAT_OF_ENDING[(options.output or ""):lower():match "%.(%a+)$"]
    if FORMAT_OF_ENDING[format] or format == "csv" or format == "jsonl" then
      for _, text in warnings:group({ by = "text" }):each() do
        sqtt.note(text)
      end
    end
    if FORMAT_OF_ENDING[format] then
      write_stacks(before, after, plan, total.change, format, out)
      return { written = true, failed = failed, notes = notes }
    end

    local summary, partial = summary_of(captures, before, after, plan, total)
    local rows, more_notes = tables[plan.main], notes_on(before, after, plan)
    table.move(more_notes, 1, #more_notes, #notes + 1, notes)
    if plan.main == "instructions" then
      for _, side in ipairs { "before", "after" } do
        summary[side .. "_iteration"], summary[side .. "_instructions"] =
          rows:sum(side), #rows:where { [side] = { missing = false } }
      end
    end
    tables[plan.main] = nil
    if plan.per == "elapsed" then
      tables.warnings = warnings
      if #main_loop > 0 then
        tables.main_loop = main_loop
      end
      -- The causes say most, so people see them first.
      if kinds[2] == "causes" and not options.by then
        kinds[1], kinds[2] = kinds[2], kinds[1]
      end
    end
    local result =
      { rows = rows, tables = tables, summary = summary, partial = partial, notes = notes, failed = failed }
    if wants_page(options) then
      local function draw(target)
        write_stacks(before, after, plan, total.change, "svg", target)
      end
      local difference = { captures = captures, options = options, result = result, kinds = kinds, draw = draw }
      require("html.comparison").write_diff(out, difference)
      return { written = true, failed = failed }
    end
    result.text, result.markdown =
      writing.report(result, kinds, options, false), writing.report(result, kinds, options, true)
    return result
  end,
}

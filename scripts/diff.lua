local compare = require "diff.compare"
local gates = require "diff.gates"
local measure = require "diff.measure"
local sqtt = require "sqtt"
local writing = require "diff.writing"

local KINDS = { "kernels", "scopes", "loops", "classes", "lines", "commands", "frames", "leaves" }
local FORMAT_OF_ENDING = { folded = "folded", svg = "svg" }

---@param before diff.Side
---@param after diff.Side
---@param plan diff.Plan
---@return table<string, sqtt.Table> tables, string[] kinds The main one first.
local function tables_of(before, after, plan)
  local tables, kinds = { [plan.main] = compare.kind(before, after, plan.main, plan.per) }, { plan.main }
  for _, kind in ipairs(KINDS) do
    -- Where loops are unknown on one side, they are not new on the other.
    local is_known = kind ~= "loops" or before.has_spread and after.has_spread
    if not is_known and kind == plan.main then
      sqtt.fail "wave files are absent, so the loops are not known"
    end
    local rows = is_known and not tables[kind] and compare.kind(before, after, kind, plan.per)
    if rows and #rows:where { name = { except = "[no source]" } } > 0 then
      tables[kind], kinds[#kinds + 1] = rows, kind
    end
  end
  return tables, kinds
end

---@type sqtt.Report
return {
  summary = "Did my change help? Two captures, traces or folded files, item by item",
  description = "sqttlua diff BEFORE AFTER. Items are matched by kernel, scope, loop, source line and class, never \z
    by address.\n"
    .. "change and spread are fractions of the value before; spread is the standard deviation between waves.\n"
    .. "-o X.svg draws a differential flame graph, and -o X.folded writes `stack before after` lines.",
  uses = { "table" },
  inputs = "separate",
  options = {
    by = {
      choices = { "kernel", "markers", "regions", "loops", "source", "class", "samples", "commands" },
      help = "the items of the main table (default: markers, else source, else class)",
    },
    fail_above = {
      repeatable = true,
      value = "[NAME=]N%",
      help = "exit with status 3 if the total, or the item of that name, grew by more",
    },
    format = { shared = true, choices = { "text", "csv", "json", "markdown", "svg", "folded" } },
    metric = { shared = true },
    per = {
      choices = { "total", "wave", "iteration", "call" },
      help = "what costs are divided by (default: wave for thread traces, else total)",
    },
    sample_kind = { shared = true },
  },
  run = function(captures, options, out)
    if type(captures) ~= "table" or #captures ~= 2 then
      sqtt.fail("diff needs two inputs: the one before, and the one after", 2)
    end
    local limits, plan, null = gates.read(options.fail_above), measure.plan(captures, options), sqtt.json.null
    local before, after =
      measure.side(captures[1], plan, "the first input"), measure.side(captures[2], plan, "the second input")
    if before.unit ~= after.unit then
      sqtt.fail(("the first input counts %s, and the second %s"):format(before.unit, after.unit))
    end
    local notes = compare.align(before, after)
    local total, tables, kinds =
      compare.item(before, after, before.total, after.total, plan.per), tables_of(before, after, plan)
    local searched = {}
    for i, kind in ipairs(kinds) do
      searched[i] = tables[kind]
    end
    local failed = gates.judge(limits, total, searched)

    local format = options.format or FORMAT_OF_ENDING[(options.output or ""):lower():match "%.(%a+)$"]
    if FORMAT_OF_ENDING[format] then
      local old = before.stacks:scale(1, before.unit, before:divisor(before.total, plan.per))
      local new = after.stacks:scale(1, after.unit, after:divisor(after.total, plan.per))
      if format == "folded" then
        writing.folded(old, new, out)
      else
        local title = ("%s %s"):format(
          sqtt.format.change(total.change),
          plan.per == "total" and "in all" or "per " .. plan.per
        )
        sqtt.emit("svg", { before = old, after = new }, out, { title = "Before and after: " .. title })
      end
      return { written = true, failed = failed, notes = notes }
    end

    local summary = { per = plan.per, by = plan.by, unit = before.unit, metric = plan.metric }
    for _, name in ipairs { "before", "after", "change", "delta", "spread", "verdict" } do
      summary[name] = total[name] or null
    end
    summary.before_waves, summary.after_waves = before.waves[""] or null, after.waves[""] or null
    local partial, rows = {}, tables[plan.main]
    partial[#partial + 1] = before.partial and "before" or nil
    partial[#partial + 1] = after.partial and "after" or nil
    notes[#notes + 1] = not (before.has_spread and after.has_spread)
        and "Wave files are absent, so there are no loops, and no spread on that side."
      or nil
    notes[#notes + 1] = plan.family == "commands" and "spread is the standard deviation between a command's calls."
      or nil
    notes[#notes + 1] = plan.per == "total"
        and before.waves[""] ~= after.waves[""]
        and "The totals are of different numbers of waves; --per wave takes that out."
      or nil
    tables[plan.main] = nil
    local result =
      { rows = rows, tables = tables, summary = summary, partial = partial, notes = notes, failed = failed }
    result.text, result.markdown =
      writing.report(result, kinds, options, false), writing.report(result, kinds, options, true)
    return result
  end,
}

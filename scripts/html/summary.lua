-- The data of the first screen, for one dispatch.
local COLOURS = require "common.cause_colours"
local builds = require "common.builds"
local elapsed = require "common.elapsed"
local sqtt = require "sqtt"
local traced_waves = require "common.traced_waves"

local format = sqtt.format

-- The page shows these topics of `summary` in other ways.
local REPLACED = { "kernel", "elapsed", "waves", "bound", "rates", "causes", "advise" }

---@param capture sqtt.Capture
---@return string[]
local function warnings_of(capture)
  local warnings = {}
  for row in capture:diagnostics({ so_far = true }):where({ severity = "warning" }):rows() do
    local example = row.example and ". The first: " .. row.example or ""
    warnings[#warnings + 1] = ("%s (%s): %s%s"):format(row.name, format.number(row.count), row.message, example)
  end
  return warnings
end

---@param capture sqtt.Capture Of one dispatch.
---@param choice table Of the GPU.
---@return table
return function(capture, choice)
  local summary, advice = sqtt.run("summary", capture, choice), sqtt.run("advise", capture, choice)
  local verdict, charges = advice.tables.domains[1] or {}, capture:elapsed()
  local list = builds.of(capture)
  local kernel = list[1]
  local time = kernel and kernel.cycles and (kernel.is_partial and "≥" or "")
  return {
    kernel = summary.rows:where({ topic = "kernel" }):values("finding")[1],
    figures = {
      { "elapsed_cycles", time and time .. format.number(kernel.cycles) or "not known" },
      { "elapsed_time", time and kernel.ns and time .. format.time(kernel.ns) or "no clock rate" },
      { "waves", traced_waves(capture:domains()[1]) },
    },
    causes = elapsed.add_up(charges, "cause"),
    colours = COLOURS,
    sample = elapsed.coverage_note(verdict.coverage),
    bound = summary.rows:where { topic = { "bound", "rates" } },
    no_causes = #charges == 0 and table.concat(elapsed.charge_notes(capture, charges), " ") or nil,
    findings = advice.rows,
    references = advice.tables.references,
    fact_references = summary.tables.references,
    unjudged = advice.tables.unjudged,
    facts = summary.rows:where { topic = { except = REPLACED } },
    notes = builds.notes(list),
    warnings = warnings_of(capture),
  }
end

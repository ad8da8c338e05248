-- Decides what two inputs can be compared by, and measures each.
local Side = require "diff.side"
local builds = require "common.builds"
local host_builds = require "diff.host_builds"
local sqtt = require "sqtt"
local times = require "diff.times"

local measure = {}

local FAMILY_OF =
  { markers = "scopes", regions = "scopes", commands = "commands", samples = "frames", frames = "frames" }
local DESCRIPTIONS = { commands = "a host-side trace", samples = "PC samples", frames = "folded stacks" }
local PERS = {
  instructions = { "wave", "total", "iteration", "elapsed" },
  scopes = { "wave", "total", "call", "elapsed" },
  commands = { "total", "call" },
  frames = { "total" },
}
local MAIN_KIND = {
  kernel = "kernels",
  loops = "loops",
  source = "lines",
  class = "classes",
  cause = "causes",
  instruction = "instructions",
}

---@param capture sqtt.Capture
---@param options table
---@return sqtt.Profile # without the ids of code objects, or the names of devices
local function stacks_of(capture, options)
  local by = options.by ~= "frames" and options.by or nil
  local stacks = sqtt.profile_of(capture, { by = by, sample_kind = options.sample_kind })
  return by and stacks:hide({ match = by == "commands" and "" or "^code_object_%w+$" }, { at = "top" }) or stacks
end

local measurers = { instructions = require "diff.instructions", elapsed = require "diff.charges" }

function measurers.scopes(capture, options, list, key_of)
  return require "diff.scopes"(Side.new(stacks_of(capture, options)), capture, options.per, list, key_of)
end

function measurers.commands(capture, options)
  local side = Side.new(stacks_of(capture, options))
  for _, name, duration in capture:commands():where({ duration_ns = { min = 0 } }):each("name", "duration_ns") do
    local item, total = side:item("commands", name), side.total
    item.sum, item.count, total.sum, total.count =
      item.sum + duration, item.count + 1, total.sum + duration, total.count + 1
    Side.observe(item, duration)
  end
  side.has_outliers, side.busy = true, capture:commands():sum "busy_ns"
  return side
end

function measurers.frames(capture, options)
  local side = Side.new(stacks_of(capture, options))
  for _, name, self, total in side.stacks:frames():each("name", "self", "total") do
    side:item("frames", name).sum, side:item("leaves", name).sum = total, self
  end
  side.total.sum = side.stacks:total()
  return side
end

---@param captures sqtt.Capture[]
---@param options table
---@return string
local function default_by(captures, options)
  local kinds, has_source = {}, true
  for i, capture in ipairs(captures) do
    local wanted = { sample_kind = options.sample_kind }
    local ok, stacks = pcall(capture.stacks, capture, wanted)
    -- profile_of words the failure for the command line, but its notes are about stacks that are not shown.
    kinds[i] = (ok and stacks or sqtt.profile_of(capture, wanted)).by or "frames"
    has_source = has_source and (capture:domains():select("source_rows"):sum "source_rows" or 0) > 0
  end
  local first, second = DESCRIPTIONS[kinds[1]] or "a thread trace", DESCRIPTIONS[kinds[2]] or "a thread trace"
  if first ~= second then
    sqtt.fail(("the first input is %s and the second is %s; diff needs two of one kind"):format(first, second))
  elseif
    kinds[1] == kinds[2]
    and (DESCRIPTIONS[kinds[1]] or kinds[1] ~= "source" and options.metric == "cycles" and options.per ~= "iteration")
  then
    return kinds[1]
  elseif kinds[1] ~= kinds[2] then
    sqtt.note "only one input has markers, so their instructions are compared"
  end
  return has_source and "source" or "class"
end

---@class diff.Plan
---@field by string
---@field per string What the items are.
---@field metric string
---@field family "instructions"|"scopes"|"commands"|"frames"
---@field main string The kind of item in the main table.
---@field sample_kind? string
---@field times? diff.Times Unless the inputs are stacks or samples.
---@field wants_time boolean No option asks for anything but the time, so that is what a gate judges.
---@field has_time boolean Both inputs have an elapsed time, and it is the verdict.

---@param plan diff.Plan
local function insist_on_usage(plan)
  local pers = PERS[plan.family]
  if not (" " .. table.concat(pers, " ") .. " "):find(" " .. plan.per .. " ") then
    sqtt.fail(
      ("%s cannot be compared --per %s, only per %s"):format(plan.family, plan.per, table.concat(pers, " or ")),
      2
    )
  elseif plan.metric ~= "cycles" and plan.family ~= "instructions" then
    sqtt.fail("--metric weighs instructions, so it needs thread traces, by kernel, loops, source or class", 2)
  elseif plan.per == "elapsed" and plan.metric ~= "cycles" then
    sqtt.fail("--per elapsed counts cycles, and takes no other --metric", 2)
  elseif plan.by == "cause" and plan.per ~= "elapsed" then
    sqtt.fail("--by cause goes only with --per elapsed, and with no other --metric", 2)
  end
end

---Scopes get their share of the elapsed time from the instructions that ran in them.
---@param capture sqtt.Capture
---@param by string
---@return boolean
local function has_charged_scopes(capture, by)
  local traced = capture:waves():where { traced = true }
  return #capture:domains():select("layout"):where { layout = "V2" } == 0
    and (by == "regions" and #traced:select "traced" or traced:select("records"):sum "records" or 0) > 0
end

---@param captures sqtt.Capture[]
---@param options table
---@return diff.Plan
function measure.plan(captures, options)
  local plan = { metric = options.metric or "cycles", per = options.per, sample_kind = options.sample_kind }
  plan.by = options.by or default_by(captures, plan)
  plan.family = FAMILY_OF[plan.by] or "instructions"
  plan.main = MAIN_KIND[plan.by] or plan.family
  local needs_time = options.per == "elapsed" or plan.by == "cause" and not options.per and plan.metric == "cycles"
  plan.per = plan.per or needs_time and "elapsed" or PERS[plan.family][1]
  plan.wants_time, plan.has_time = needs_time or not (options.per or options.metric or plan.family == "frames"), false
  insist_on_usage(plan)
  if plan.family == "commands" then
    plan.times = times.pair(host_builds(captures[1]), host_builds(captures[2]), "ns")
  elseif plan.family ~= "frames" then
    plan.times = times.pair(builds.of(captures[1]), builds.of(captures[2]), "cycles")
    plan.has_time = plan.wants_time
      and (builds.total(plan.times.before).cycles and builds.total(plan.times.after).cycles) ~= nil
  end
  if
    plan.has_time
    and (
      plan.family == "instructions"
      or has_charged_scopes(captures[1], plan.by) and has_charged_scopes(captures[2], plan.by)
    )
  then
    plan.per = "elapsed"
  end
  return plan
end

---@param capture sqtt.Capture
---@param plan diff.Plan
---@param which "before"|"after"
---@return diff.Side
function measure.side(capture, plan, which)
  local label = which == "before" and "the first input" or "the second input"
  local list, key_of = plan.times and plan.times[which], plan.times and plan.times.key_of
  if plan.per == "elapsed" and not builds.total(list).cycles then
    sqtt.fail(("%s has no elapsed time. %s"):format(label, builds.notes(list)[1] or "No selected wave was launched."))
  end
  local side = measurers[plan.per == "elapsed" and "elapsed" or plan.family](capture, plan, list, key_of)
  if side.total.sum == 0 and (side.waves[""] or 0) == 0 or not next(side.items) then
    local gaps = plan.family == "instructions" and capture:instruction_gaps() or {}
    sqtt.fail(("%s has nothing to compare. %s"):format(label, table.concat(gaps, " ")))
  elseif side:divisor(side.total, plan.per) == 0 then
    sqtt.fail(("%s has no %s, so it cannot be compared --per %s"):format(label, plan.per, plan.per))
  end
  return side
end

return measure

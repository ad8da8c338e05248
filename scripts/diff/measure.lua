-- Decides what two inputs can be compared by, and measures each.
local Side = require "diff.side"
local elapsed = require "common.elapsed"
local sqtt = require "sqtt"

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
local MOST_MARKERS_AT_ONCE = 1000000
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

---@param side diff.Side
---@param scopes sqtt.Table Of whole waves.
---@param per string
local function add_scopes(side, scopes, per)
  local by_wave = scopes:group {
    by = { "kernel", "wave", "name" },
    calls = "count",
    cycles = { "sum", "cycles", where = { recursive = false } },
    outer_calls = { "count", "name", where = { depth = 0 } },
    self = { "sum", "self" },
  }
  local function charge(item, cycles, calls)
    item.sum, item.count = item.sum + cycles, item.count + calls
    Side.observe(item, per == "call" and cycles / math.max(calls, 1) or cycles)
  end
  for _, kernel, name, cycles, calls in by_wave:each("kernel", "name", "cycles", "calls") do
    charge(side:item("scopes", name, kernel or "[unknown kernel]"), cycles or 0, calls)
  end
  local whole = by_wave:group { by = { "kernel", "wave" }, calls = { "sum", "outer_calls" }, self = { "sum", "self" } }
  for _, kernel, cycles, calls in whole:each("kernel", "self", "calls") do
    kernel = kernel or "[unknown kernel]"
    charge(side:item("kernels", kernel, kernel), cycles, calls or 0)
    charge(side.total, cycles, calls or 0)
  end
end

---A sum for each scope of each wave takes much memory, so a large domain is taken an engine, or a SIMD, at a time.
---@param waves sqtt.Table `se simd markers`
---@return table[] # conditions
local function parts_of(waves)
  local by = (waves:sum "markers" or 0) <= MOST_MARKERS_AT_ONCE and {}
    or waves:group({ by = "se", markers = { "sum", "markers" } }):max "markers" <= MOST_MARKERS_AT_ONCE and { "se" }
    or { "se", "simd" }
  local parts = {}
  for i, part in ipairs(waves:group { by = by, waves = "count" }) do
    parts[i] = { se = by[1] and part.se, simd = by[2] and part.simd }
  end
  return parts
end

function measurers.scopes(capture, options)
  local side = Side.new(stacks_of(capture, options))
  for _, domain in capture:domains():select("domain"):collect():each() do
    local view = capture:view { domain = { domain } }
    local waves = view:markers():group { by = { "kernel", "se", "simd", "wave" }, markers = "count" }
    for _, kernel, count in waves:group({ by = "kernel", count = "count" }):each() do
      Side.count(side.waves, kernel or "[unknown kernel]", count)
    end
    for _, part in ipairs(parts_of(waves)) do
      add_scopes(side, view:scopes():where(part), options.per)
    end
  end
  return side
end

function measurers.commands(capture, options)
  local side = Side.new(stacks_of(capture, options))
  for _, name, duration in capture:commands():where({ duration_ns = { min = 0 } }):each("name", "duration_ns") do
    local item, total = side:item("commands", name), side.total
    item.sum, item.count, total.sum, total.count =
      item.sum + duration, item.count + 1, total.sum + duration, total.count + 1
    Side.observe(item, duration)
  end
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
---@field per string
---@field metric string
---@field family "instructions"|"scopes"|"commands"|"frames"
---@field main string The kind of item in the main table.
---@field sample_kind? string
---@field lacks_time? boolean The elapsed time would have been compared, but an input has none.

---@param captures sqtt.Capture[]
---@param options table
---@return diff.Plan
function measure.plan(captures, options)
  local plan = { metric = options.metric or "cycles", per = options.per, sample_kind = options.sample_kind }
  plan.by = options.by or default_by(captures, plan)
  plan.family = FAMILY_OF[plan.by] or "instructions"
  plan.main = MAIN_KIND[plan.by] or plan.family
  local pers = PERS[plan.family]
  plan.per = plan.per or pers[1]
  if not (" " .. table.concat(pers, " ") .. " "):find(" " .. plan.per .. " ") then
    sqtt.fail(
      ("%s cannot be compared --per %s, only per %s"):format(plan.family, plan.per, table.concat(pers, " or ")),
      2
    )
  elseif plan.metric ~= "cycles" and plan.family ~= "instructions" then
    sqtt.fail("--metric weighs instructions, so it needs thread traces, by kernel, loops, source or class", 2)
  elseif plan.per == "elapsed" and plan.metric ~= "cycles" then
    sqtt.fail("--per elapsed counts cycles, and takes no other --metric", 2)
  end
  return plan
end

---Thread traces without markers are compared by elapsed time, unless the options ask about waves.
---@param plan diff.Plan
---@param captures sqtt.Capture[]
---@param options table
function measure.prefer_elapsed(plan, captures, options)
  local own = captures[1].options
  local is_about_waves = options.per or options.metric or own.se or own.cu or own.simd or own.slot
  if plan.by == "cause" and ((options.per or "elapsed") ~= "elapsed" or plan.metric ~= "cycles") then
    sqtt.fail("--by cause goes only with --per elapsed, and with no other --metric", 2)
  elseif plan.by == "cause" then
    plan.per = "elapsed"
  elseif plan.family == "instructions" and not is_about_waves then
    plan.lacks_time = not (
      elapsed.total(elapsed.kernels(captures[1])).cycles and elapsed.total(elapsed.kernels(captures[2])).cycles
    )
    plan.per = plan.lacks_time and plan.per or "elapsed"
  end
end

---@param capture sqtt.Capture
---@param plan diff.Plan
---@param label string
---@return diff.Side
function measure.side(capture, plan, label)
  local side = measurers[plan.per == "elapsed" and "elapsed" or plan.family](capture, plan)
  if plan.per == "elapsed" and not elapsed.total(side.kernels).cycles then
    local reasons = elapsed.time_notes(side.kernels)
    sqtt.fail(("%s has no elapsed time. %s"):format(label, reasons[1] or "No selected wave was launched."))
  elseif side.total.sum == 0 and (side.waves[""] or 0) == 0 or not next(side.items) then
    local gaps = plan.family == "instructions" and capture:instruction_gaps() or {}
    sqtt.fail(("%s has nothing to compare. %s"):format(label, table.concat(gaps, " ")))
  elseif side:divisor(side.total, plan.per) == 0 then
    sqtt.fail(("%s has no %s, so it cannot be compared --per %s"):format(label, plan.per, plan.per))
  end
  return side
end

return measure

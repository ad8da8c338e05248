-- The first thing that a comparison says, and what qualifies it.
local builds = require "common.builds"
local compare = require "diff.compare"
local conditions = require "common.conditions"
local sqtt = require "sqtt"
local times = require "diff.times"

local verdict = {}

local format, null = sqtt.format, sqtt.json.null
local MOST_NAMES = 3

---@class diff.Comparison
---@field plan diff.Plan
---@field before diff.Side
---@field after diff.Side
---@field items_total table The row for the total of the items.
---@field total table The same, or that of the elapsed time if that is the verdict.
---@field unpaired { kernel: string, side: "first"|"second" }[]

---@param own diff.Times
---@return table
local function elapsed_total(own)
  local old, new = builds.total(own.before), builds.total(own.after)
  local row = times.change("total", old.cycles, new.cycles) --[[@as table]]
  local range = (old.range or new.range) and math.max(old.range or 0, new.range or 0)
  row.spread, row.verdict = range and row.change and range / row.before, compare.verdict(row, range)
  return row
end

---@param plan diff.Plan
---@param before diff.Side
---@param after diff.Side
---@return { kernel: string, side: "first"|"second" }[]
local function find_unpaired(plan, before, after)
  local found, own = {}, plan.times
  if own and (plan.family == "commands" or own.before[1] and own.after[1]) then
    for _, pair in ipairs(own.pairs) do
      found[#found + 1] = not pair.rule and { kernel = pair.key, side = pair.before and "first" or "second" } or nil
    end
    return found
  end
  for row in compare.kind(before, after, "kernels", "total"):sort("name"):rows() do
    found[#found + 1] = not (row.before and row.after)
        and { kernel = row.name, side = row.before and "first" or "second" }
      or nil
  end
  return found
end

---@param plan diff.Plan
---@param before diff.Side
---@param after diff.Side
---@return diff.Comparison
function verdict.of(plan, before, after)
  local items_total = compare.item(before, after, before.total, after.total, plan.per)
  return {
    plan = plan,
    before = before,
    after = after,
    items_total = items_total,
    total = plan.has_time and elapsed_total(plan.times) or items_total,
    unpaired = find_unpaired(plan, before, after),
  }
end

---@param comparison diff.Comparison
---@return table summary, string[] partial
function verdict.summary(comparison)
  local plan, before, after = comparison.plan, comparison.before, comparison.after
  ---@type table<string, any>, string[]
  local summary, partial = { items_per = plan.per, by = plan.by, unit = before.unit, metric = plan.metric }, {}
  summary.per = plan.has_time and "elapsed" or plan.per
  for _, name in ipairs { "before", "after", "change", "delta", "spread", "verdict" } do
    summary[name] = comparison.total[name] or null
  end
  summary.before_waves, summary.after_waves = before.waves[""] or null, after.waves[""] or null
  for _, side in ipairs { "before", "after" } do
    if
      plan.has_time and builds.total(plan.times[side]).is_partial or not plan.has_time and comparison[side].partial
    then
      table.insert(partial, side)
    end
  end
  if plan.family == "instructions" or plan.family == "scopes" then
    times.summarise(plan.times, summary, partial)
  end
  return summary, partial
end

---What the sum hides: the change of a name's fastest build, or of its slowest GPU.
---@param comparison diff.Comparison
---@return string[]
function verdict.details(comparison)
  local plan, lines = comparison.plan, {}
  for _, row in ipairs(plan.wants_time and plan.times and times.fastest(plan.times) or {}) do
    if row.change and row.change ~= 0 and (row.count > 1 or row.where) and #lines < MOST_NAMES then
      local name = row.count > 1 and row.name:gsub("^t", "T") or row.name
      table.insert(lines, ("%s: %s, %s."):format(name, format.change(row.change), times.describe(row, plan.times.unit)))
    end
  end
  return lines
end

---@param own diff.Times
---@param rows table[]
local function add_doubts(own, rows)
  for _, pair in ipairs(own.pairs) do
    if (pair.before or {}).is_uncertain or (pair.after or {}).is_uncertain then
      local text = "the time of %s is uncertain: it may be of several dispatches, and the gaps between them."
      table.insert(rows, { kernel = pair.key, what = "uncertain", text = text:format(times.short(pair.key)) })
    end
  end
end

---Where the sides differ in what makes them comparable.
---@param comparison diff.Comparison
---@param rows table[] Warnings so far.
---@return sqtt.Table # `kernel what before after text`
function verdict.warnings(comparison, rows)
  for kernel, own in pairs(comparison.before.conditions) do
    for _, row in ipairs(conditions.differences(own, comparison.after.conditions[kernel] or {})) do
      rows[#rows + 1], row.kernel = row, kernel
    end
  end
  for _, own in ipairs(comparison.unpaired) do
    local text = "a kernel is only in the %s input, so the totals are of other work: %s."
    table.insert(rows, { kernel = own.kernel, what = "kernels", text = text:format(own.side, times.short(own.kernel)) })
  end
  for _, side in ipairs { "before", "after" } do
    local text =
      "%s, the instructions of some waves are absent or unmatched, so the items are less sure than the total."
    rows[#rows + 1] = comparison[side].is_damaged and { what = "damage", text = text:format(side) } or nil
  end
  if comparison.plan.has_time then
    add_doubts(comparison.plan.times, rows)
  end
  return sqtt.table(rows, { "kernel", "what", "before", "after", "text" }):sort("kernel", "what", "text")
end

---@param comparison diff.Comparison
---@param notes string[]
local function add_elapsed_notes(comparison, notes)
  local before, after = comparison.before, comparison.after
  for i, side in ipairs { before, after } do
    local when = i == 1 and "Before" or "After"
    notes[#notes + 1] = side.lacks_charges
        and when .. ", a kernel has no instructions with stalls, so the items are less sure than the total."
      or nil
    notes[#notes + 1] = side.unknown_matrix and when .. ", " .. side.unknown_matrix:gsub("^T", "t")
  end
  table.insert(
    notes,
    "An item is its charge, scaled from the traced waves to all that were launched, for each SIMD. \z
    imbalance is the rest of the time: the average SIMD had no wave of the dispatch to run."
  )
  for i, side in ipairs { before, after } do
    local first = side.untypical[1]
    if first then
      local text = "%s, the traced waves of %s%s were not typical: its items add up to %s more than its time, so its \z
        imbalance is negative."
      local more = side.untypical[2] and (" and %d more"):format(#side.untypical - 1) or ""
      table.insert(
        notes,
        text:format(i == 1 and "Before" or "After", times.short(first.key), more, format.percent(first.excess, 1))
      )
    end
  end
end

---@param comparison diff.Comparison
---@return string[]
function verdict.notes(comparison)
  local plan, before, after, notes = comparison.plan, comparison.before, comparison.after, {}
  local function add(applies, note)
    notes[#notes + 1] = applies and note or nil
  end
  local is_traced = plan.family == "instructions" or plan.family == "scopes"
  for i, side in ipairs(is_traced and plan.wants_time and { "before", "after" } or {}) do
    for _, note in ipairs(builds.notes(plan.times[side])) do
      add(true, (i == 1 and "Before, " or "After, ") .. note)
    end
  end
  add(
    is_traced and plan.wants_time and not plan.has_time,
    "An input has no launches, so its elapsed time is not known. These are cycles summed over waves, \z
    which can fall when a kernel gets slower."
  )
  add(
    plan.has_time and plan.per ~= "elapsed",
    "No traced instruction ran in the scopes, so they have no share of the elapsed time. Their cycles are for each \z
    wave, and can fall when a kernel gets slower."
  )
  if plan.per == "elapsed" then
    add_elapsed_notes(comparison, notes)
  end
  add(
    not (before.has_spread and after.has_spread),
    "Wave files are absent, so there are no loops, and no spread on that side."
  )
  add(
    plan.family == "commands",
    "spread is the standard deviation between a command's calls. A change is within it only if it is so on both sides."
  )
  add(
    plan.per == "total" and before.waves[""] ~= after.waves[""],
    "The totals are of different numbers of waves; --per wave takes that out."
  )
  return notes
end

return verdict

-- The builds of two inputs, paired, and what their times say.
local builds = require "common.builds"
local pairing = require "common.pairing"
local sqtt = require "sqtt"

local times = {}

local format, null = sqtt.format, sqtt.json.null
local NAME_WIDTH = 70
local PAIR_COLUMNS = {
  "kernel",
  "before",
  "after",
  "change",
  "paired_by",
  "before_build",
  "after_build",
  "before_shape",
  "after_shape",
  "before_agent",
  "after_agent",
  "before_dispatches",
  "after_dispatches",
}

---@class diff.Pair: pairing.Pair
---@field name string Of its kernel, afterwards.
---@field key string The same, with whatever tells it from other pairs.

---@class diff.Times
---@field before builds.List
---@field after builds.List
---@field pairs diff.Pair[]
---@field key_of table<builds.Build, string>
---@field unit "cycles"|"ns"

---@class diff.Change
---@field name string
---@field before? number
---@field after? number
---@field change? number
---@field delta number
---@field count? integer Of builds and shapes, on the side that has more.
---@field where? string Which GPU it is of, if there are several.

---@param name string
---@return string
function times.short(name)
  local kernel, suffix = name:match "^(.*)( %[[^[]*%])$"
  return format.kernel(sqtt.escape.terminal(kernel or name), NAME_WIDTH) .. sqtt.escape.terminal(suffix or "")
end

---@param before builds.List
---@param after builds.List
---@param unit "cycles"|"ns"
---@return diff.Times
function times.pair(before, after, unit)
  local list, shown, key_of = pairing.match(before, after), {}, {}
  for i, pair in ipairs(list) do
    shown[i] = pair.after or pair.before
  end
  local suffixes = builds.suffixes(shown)
  for i, pair in ipairs(list) do
    ---@cast pair diff.Pair
    pair.name, pair.key = shown[i].name, shown[i].name .. suffixes[shown[i]]
    key_of[shown[i]], key_of[pair.before or shown[i]] = pair.key, pair.key
  end
  return { before = before, after = after, pairs = list, key_of = key_of, unit = unit }
end

---@param name string
---@param before number?
---@param after number?
---@return diff.Change
function times.change(name, before, after)
  local row = { name = name, before = before, after = after, delta = (after or 0) - (before or 0) }
  row.change = before and after and before > 0 and row.delta / before or nil
  return row
end

---@param row diff.Change
---@param unit string
---@return string # such as "2,000 → 6,000 cycles on agent 6, the slowest of 2 GPUs"
function times.describe(row, unit)
  local where = row.where and " on " .. row.where or ""
  return ("%s → %s %s%s"):format(format.number(row.before), format.number(row.after), unit, where)
end

---The fastest build of each name that both sides have: an autotuner uses only that one.
---@param own diff.Times
---@return diff.Change[]
function times.fastest(own)
  local names, by_name = {}, {}
  for _, pair in ipairs(own.pairs) do
    if not by_name[pair.name] then
      names[#names + 1], by_name[pair.name] = pair.name, { counts = { before = 0, after = 0 } }
    end
    local best = by_name[pair.name]
    for _, side in ipairs { "before", "after" } do
      local build = pair[side]
      if build and build.cycles then
        best.counts[side] = best.counts[side] + 1
        best[side] = best[side] and best[side].cycles <= build.cycles and best[side] or build
      end
    end
  end
  local rows = {}
  for _, name in ipairs(names) do
    local best = by_name[name]
    if best.before and best.after then
      local count = math.max(best.counts.before, best.counts.after)
      local subject = (count > 1 and "the fastest build or shape of " or "") .. times.short(name)
      local row = times.change(subject, best.before.cycles, best.after.cycles)
      row.where = best.after.gpus > 1
          and ("agent %s, the slowest of %d GPUs"):format(best.after.agent or "?", best.after.gpus)
        or nil
      rows[#rows + 1], row.count = row, count
    end
  end
  return rows
end

---@param own diff.Times
---@return sqtt.Table # a row for each pair
function times.table(own)
  local rows = {}
  for i, pair in ipairs(own.pairs) do
    ---@type table
    local row = times.change(pair.key, pair.before and pair.before.cycles, pair.after and pair.after.cycles)
    row.kernel, row.paired_by = pair.key, pair.rule
    for _, side in ipairs { "before", "after" } do
      local build = pair[side] or {}
      row[side .. "_build"], row[side .. "_shape"], row[side .. "_agent"] = build.build, build.shape, build.agent
      row[side .. "_dispatches"] = build.timed
    end
    rows[i] = row
  end
  return sqtt.table(rows, PAIR_COLUMNS)
end

---Says which pairs are a guess.
---@param own diff.Times
---@return string[]
function times.pairing_notes(own)
  local notes, ranked = {}, {}
  for _, pair in ipairs(own.pairs) do
    local before, after = pair.before or {}, pair.after or {}
    if pair.rule == "last" then
      local lead = own.pairs[2] and "Each side has one kernel left" or "Each side has one kernel"
      table.insert(
        notes,
        ("%s, so %s is taken for %s."):format(lead, times.short(before.name), times.short(after.name))
      )
    elseif pair.rule == "rank" then
      ranked[#ranked + 1] = pair
    end
  end
  if #ranked == 1 then
    local text = "%s was launched in another shape, %s and then %s, and is paired by its name and rank alone."
    table.insert(
      notes,
      text:format(times.short(ranked[1].name), ranked[1].before.shape or "?", ranked[1].after.shape or "?")
    )
  elseif ranked[1] then
    local text = "%d builds, such as those of %s, differ in their code or shape, and are paired by rank within their \z
      name: fastest with fastest."
    table.insert(notes, text:format(#ranked, times.short(ranked[1].name)))
  end
  return notes
end

---Adds both sides' elapsed and busy time, and their change.
---@param own diff.Times
---@param summary table
---@param partial string[]
function times.summarise(own, summary, partial)
  local totals = { before = builds.total(own.before), after = builds.total(own.after) }
  for _, side in ipairs { "before", "after" } do
    local total, fewest = totals[side], own[side][1] and math.maxinteger or 0
    for _, build in ipairs(own[side]) do
      fewest = math.min(fewest, build.timed)
    end
    summary[side .. "_elapsed_cycles"], summary[side .. "_elapsed_ns"] = total.cycles or null, total.ns or null
    summary[side .. "_busy_cycles"], summary[side .. "_dispatches"] = total.busy or null, fewest
    if total.cycles and total.is_partial then
      table.insert(partial, side .. "_elapsed_cycles")
      table.insert(partial, side .. "_busy_cycles")
    end
  end
  summary.elapsed_change = times.change("", totals.before.cycles, totals.after.cycles).change or null
  summary.busy_change = times.change("", totals.before.busy, totals.after.busy).change or null
end

return times

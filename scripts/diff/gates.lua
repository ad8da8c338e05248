-- --fail-above. A gate passes only if it judged everything that it was asked about.
local builds = require "common.builds"
local sqtt = require "sqtt"
local times = require "diff.times"

local gates = {}

-- 105 against 100 must not fail 5% by the last bit of a division.
local TOLERANCE = 1e-12
local MOST_REASONS = 6

---@alias diff.Limit { name: string?, limit: number, text: string }

---@class diff.Gate
---@field status "passed"|"exceeded"|"unjudged"
---@field reason? string Unless it passed.
---@field warnings table[]

---@param texts string[]?
---@return diff.Limit[]
function gates.read(texts)
  local list = {}
  for i, text in ipairs(type(texts) == "string" and { texts } or texts or {}) do
    local name, percent = text:match "^(.+)=([^=]*)$"
    local limit = tonumber((percent or text):match "^([-+]?[%d.]+)%%$")
    if not limit then
      sqtt.fail(("--fail-above needs a percentage, as in 5%% or NAME=5%%, not '%s'"):format(text), 2)
    end
    list[i] = { name = name, limit = limit / 100, text = percent or text }
  end
  return list
end

---@param row sqtt.Row
---@param name string
---@return boolean
local function answers_to(row, name)
  local rest = row.name:sub(1, #name) == name and row.name:sub(#name + 1)
  return rest == "" or rest and (rest:find "^%(" or row.name == row.kernel and rest:find "^ %[") ~= nil
end

---@param tables table<string, sqtt.Table>
---@param kinds string[] In the order in which to look.
---@param name string A function also answers to its name alone, and a source line to its old number.
---@return sqtt.Row[] rows, string? kind
local function rows_named(tables, kinds, name)
  for _, kind in ipairs(kinds) do
    local rows, found = tables[kind], {}
    for row in rows:where({ name = { contains = name } }):rows() do
      found[#found + 1] = answers_to(row, name) and row or nil
    end
    if not found[1] then
      for row in rows:rows() do
        if rawget(row, "was") == name then
          table.insert(found, row)
        end
      end
    end
    if found[1] then
      return found, kind
    end
  end
  return {}
end

---What a limit with no name judges.
---@param comparison diff.Comparison
---@return diff.Change[]
local function whole_figures(comparison)
  local plan, rows = comparison.plan, { comparison.total }
  local own = plan.wants_time and (plan.has_time or plan.family == "commands") and plan.times
  if not own then
    return rows
  end
  local old, new = builds.total(own.before), builds.total(own.after)
  if plan.family == "commands" then
    old.busy, new.busy = comparison.before.busy, comparison.after.busy
    table.insert(rows, times.change("the sum of the kernels' medians", old.cycles, old.cycles and new.cycles))
  end
  local others = times.fastest(own)
  table.insert(others, 1, times.change("the busy time", old.busy, new.busy))
  for _, row in ipairs(others) do
    if row.where or row.before ~= comparison.total.before or row.after ~= comparison.total.after then
      table.insert(rows, row)
    end
  end
  return rows
end

---@param comparison diff.Comparison
---@param side "before"|"after"
---@param rests_on { time: boolean?, items: boolean?, causes: boolean? }
---@return string?
local function doubt_about(comparison, side, rests_on)
  local list, own = comparison.plan.times and comparison.plan.times[side], comparison[side]
  local total, empty_domain = list and builds.total(list) or {}, list and list.empty_domain
  if total.is_damaged then
    return "the trace " .. side .. " lost data, or a file of it is empty, unreadable or cut short"
  elseif rests_on.time and (total.is_partial or not total.cycles) then
    return "the elapsed time " .. side .. " is partial or not known"
  elseif rests_on.time and empty_domain then
    return ("%s, %s, has no wave to time (--kernel or --domain can leave it out)"):format(empty_domain, side)
  elseif rests_on.time and total.is_uncertain then
    return "the elapsed time " .. side .. " is uncertain"
  elseif rests_on.items and (own.partial or own.lacks_charges) then
    return "the figures " .. side .. " are partial"
  elseif rests_on.causes and own.unknown_matrix then
    return "the cycles of a matrix instruction " .. side .. " are not known (--cycles gives them)"
  end
  return nil
end

---A time is that of the slowest engine, and a file that is gone leaves no other sign.
---@param own diff.Times
---@return string?
local function doubt_about_engines(own)
  for _, pair in ipairs(own.pairs) do
    local old, new = (pair.before or {}).typical or {}, (pair.after or {}).typical or {}
    if old.launched and new.launched and new.launched < old.launched and new.traced_engines < old.traced_engines then
      local text = "%d engines were traced before and %d after, so the slowest may be missing; --se chooses the same"
      return text:format(old.traced_engines, new.traced_engines)
    end
  end
  return nil
end

---@param comparison diff.Comparison
---@param rests_on { time: boolean?, items: boolean?, causes: boolean? }
---@param allows_unpaired boolean
---@return string[]
local function find_doubts(comparison, rests_on, allows_unpaired)
  local doubts, unpaired = {}, comparison.unpaired
  for _, side in ipairs { "before", "after" } do
    local doubt = doubt_about(comparison, side, rests_on)
    doubts[#doubts + 1] = doubt and doubt .. ", so no gate can pass"
  end
  doubts[#doubts + 1] = rests_on.time and not doubts[1] and doubt_about_engines(comparison.plan.times) or nil
  if unpaired[1] and not allows_unpaired then
    local more = unpaired[2] and (", and %d more are unpaired"):format(#unpaired - 1) or ""
    local text = "%s is only in the %s input%s; --allow-unpaired accepts that"
    table.insert(doubts, text:format(times.short(unpaired[1].kernel), unpaired[1].side, more))
  end
  return doubts
end

---@param row diff.Change|sqtt.Row
---@param limit diff.Limit
---@param unit string
---@param is_one_of_several boolean
---@return string?
local function excess_of(row, limit, unit, is_one_of_several)
  local kernel = is_one_of_several and row.kernel ~= row.name and row.kernel
  local name = row.name .. (kernel and " of " .. times.short(kernel) or "")
  if row.change and row.change > limit.limit + TOLERANCE then
    local figures = times.describe({ before = row.before, after = row.after, where = rawget(row, "where") }, unit)
    return ("%s changed by %s, above %s (%s)"):format(name, sqtt.format.change(row.change), limit.text, figures)
  end
  return not row.change and row.delta > 0 and name .. " cost nothing before" or nil
end

---@param comparison diff.Comparison
---@param limit diff.Limit
---@param rows sqtt.Row[] Those that a limit with a name judges.
---@return table? # a warning
local function noise_warning(comparison, limit, rows)
  local own, noise, kernel = comparison.plan.wants_time and comparison.plan.times, 0, nil
  for _, pair in ipairs(not limit.name and own and own.pairs or {}) do
    for _, build in ipairs { pair.before or pair.after, pair.after } do
      local range = build.least and build.cycles > 0 and (build.most - build.least) / build.cycles or 0
      if range > noise then
        noise, kernel = range, pair.key
      end
    end
  end
  for _, row in ipairs(comparison.plan.per == "elapsed" and limit.name and rows or {}) do
    if (row.spread or 0) > noise then
      noise, kernel = row.spread, row.kernel
    end
  end
  if noise == 0 or noise <= 2 * math.abs(limit.limit) then
    return nil
  end
  local text = "the noise of %s is %s, over twice the limit of %s, so the gate may pass or fail by chance."
  text = text:format(limit.name or times.short(kernel or ""), sqtt.format.percent(noise, 1), limit.text)
  return { kernel = kernel, what = "noise", text = text }
end

---@param limits diff.Limit[]
---@param comparison diff.Comparison
---@param tables table<string, sqtt.Table>
---@param kinds string[] Of those, in the order in which to look for a name.
---@param allows_unpaired boolean
---@return diff.Gate
function gates.judge(limits, comparison, tables, kinds, allows_unpaired)
  local plan, excesses, warnings, rests_on, unknown = comparison.plan, {}, {}, {}, nil
  local is_timed = plan.wants_time and plan.family ~= "commands"
  local unit = plan.metric == "hits" and "hits" or comparison.before.unit
  for _, limit in ipairs(limits) do
    local rows, kind = whole_figures(comparison), "kernels" ---@type table[], string?
    if limit.name then
      rows, kind = rows_named(tables, kinds, limit.name)
      unknown = unknown or not rows[1] and limit.name
    end
    -- Scopes that have no charges are judged for each wave, whatever is known of the time.
    local is_of_time = is_timed and not (limit.name and plan.family == "scopes" and plan.per ~= "elapsed")
    rests_on.time, rests_on.items = rests_on.time or is_of_time, rests_on.items or not is_of_time or kind ~= "kernels"
    rests_on.causes = rests_on.causes or kind == "causes"
    for _, row in ipairs(rows) do
      excesses[#excesses + 1] = excess_of(row, limit, unit, limit.name ~= nil and rows[2] ~= nil)
    end
    warnings[#warnings + 1] = noise_warning(comparison, limit, rows)
  end
  local reasons = find_doubts(comparison, rests_on, allows_unpaired)
  if unknown and not reasons[1] then
    sqtt.fail(("--fail-above: neither side has an item named '%s'; --format json lists them all"):format(unknown), 2)
  end
  local status = reasons[1] and "unjudged" or excesses[1] and "exceeded" or "passed"
  table.move(excesses, 1, #excesses, #reasons + 1, reasons)
  local more = #reasons > MOST_REASONS and ("; and %d more"):format(#reasons - MOST_REASONS) or ""
  local reason = reasons[1] and table.concat(reasons, "; ", 1, math.min(#reasons, MOST_REASONS)) .. more
  return { status = status, reason = reason, warnings = warnings }
end

return gates

-- What the rules about waits have in common: the worst operation of the largest group, and how it was waited for.
local format = require("sqtt").format
local largest_group = require "advise.largest_group"

local NOUNS = { load = "loads", store = "stores", atomic = "atomics", lane = "shuffles" }

---@class advise.Waiting: advise.Finding
---@field access? "load"|"store"|"atomic"|"lane" What the operations of the largest group are.
---@field batch integer[] The lines of its unit that the same wait retires.
---@field is_in_loop boolean
---@field is_covered boolean At least half of its latency passes before the wait begins.
---@field is_ahead boolean Its wait is in the next iteration.
---@field wait? sqtt.Row
---@field waits_for_all boolean Its wait is for a count of 0.

---@param wait sqtt.Row
---@param operation sqtt.Row
---@return boolean # whether the wait leaves nothing pending on a counter that the operation joins
local function drains(wait, operation)
  for counter in (operation.counters or ""):gmatch "%S+" do
    if (wait.limits or ""):find("%f[%w]" .. counter .. "=0%f[%D]") then
      return true
    end
  end
  return false
end

---@param facts advise.Facts
---@param share number
---@param worst sqtt.Table Waits.
---@param what string
---@return table
local function from_totals(facts, share, worst, what)
  return {
    share = share,
    finding = ("%s are in waits for %s"):format(facts:of_time(share), what),
    evidence = { facts:worst(worst[1]) },
    instructions = worst,
    advice = "Other waves may hide these waits. If they do not, issue earlier what they wait for; the wave files, or \z
      the .att files, tell which.",
  }
end

---@param facts advise.Facts
---@param cause string
---@param what string Such as "LDS".
---@param threshold number
---@param group_of? fun(row: sqtt.Row): string What else tells its operations apart.
---@return advise.Waiting? # without advice, unless there are only totals
return function(facts, cause, what, threshold, group_of)
  local share, all = facts:charged { cause = cause }
  if share < threshold or not all[1] then
    return nil
  elseif facts.is_summed then
    return from_totals(facts, share, all, what)
  end
  local _, own_share, worst = largest_group(all, function(row)
    local access = row.kind == "lane" and "lane" or row.access or ""
    return access .. (row.header and " in loops" or "") .. (group_of and group_of(row) or "")
  end)
  local first, loop_share = worst[1], all:where({ header = { missing = false } }):sum "share" or 0
  local waited, has_loops = facts:waited_for(first.line), facts:main_loop() ~= nil
  local access = first.kind == "lane" and "lane" or first.access
  local batch = waited and facts:waits():where({ wait_line = waited.wait.line }):values "line" or { first.line }
  local like = { line = batch, unit = first.unit, access = first.access, header = first.header or { missing = true } }
  local is_outdone = all[1].line ~= first.line and NOUNS[access]
  return {
    share = share,
    finding = ("%s is charged to waits for %s"):format(facts:of_time(share), what)
      .. (has_loops and ("; %s in loops"):format(loop_share > 0 and facts.percent(loop_share) or "none") or ""),
    evidence = {
      (is_outdone and ("most, %s, to %s; of those the "):format(facts.percent(own_share), is_outdone) or "")
        .. facts:worst(first),
      waited and ("the wait at %s, %s, begins %s after its issue and ends %s after"):format(
        facts:name_wait(waited.wait.line),
        waited.wait.text,
        format.count(waited.cover, "cycle"),
        format.number(waited.latency_bound)
      ),
    },
    figures = {
      loop_share = has_loops and loop_share or nil,
      wait_line = waited and waited.wait.line,
      cover = waited and waited.cover,
      latency_bound = waited and waited.latency_bound,
    },
    instructions = worst,
    advice = "",
    access = access,
    batch = facts:code():where(like):values "line",
    is_in_loop = first.header ~= nil,
    wait = waited and waited.wait,
    is_ahead = waited ~= nil and waited.wait.line < first.line and has_loops,
    is_covered = waited ~= nil and 2 * waited.cover >= waited.latency_bound,
    waits_for_all = waited ~= nil and drains(waited.wait, first),
  }
end

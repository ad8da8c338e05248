local largest_group = require "advise.largest_group"

local WIDEST = 16

---@param by_access table<string, number>
---@param share number
---@return string
local function name_of(by_access, share)
  if 2 * by_access.atomic > share then
    return "atomics"
  elseif by_access.load > 0.9 * share then
    return "loads"
  end
  return by_access.load < 0.1 * share and "stores" or "loads and stores"
end

---@param what string
---@param narrow number The part of the finding that is on narrow accesses.
---@param counters string
---@return string
local function advice_for(what, narrow, counters)
  if what == "atomics" then
    return "Atomics on one address take turns. Add up within the wave or in LDS first, so that one lane or one \z
      workgroup issues each, or spread them over more addresses."
  end
  local change = narrow > 0.5 and "Use fewer and wider %s, with neighbouring lanes on neighbouring addresses."
    or "Most of these %s are as wide as can be: spread them between other work, or move less data."
  return (change .. " The counters %s tell scattered addresses from a lack of bandwidth."):format(what, counters)
end

---@type advise.Rule
return {
  summary = "The time in which a vector memory instruction was ready but the memory path took no more \z
    (memory_stall). A trace cannot tell scattered addresses from a lack of bandwidth.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    local share, all = facts:charged { cause = "memory_stall" }
    if share < threshold or not all[1] then
      return nil
    end
    local _, _, worst = largest_group(all, function(row)
      return (row.access or "") .. ((facts.width(row.opcode) or WIDEST) < WIDEST and " narrow" or "")
    end)
    local by_access, narrow = { load = 0, store = 0, atomic = 0, other = 0 }, 0
    for _, opcode, access, own in worst:group({ by = { "opcode", "access" }, share = { "sum", "share" } }):each() do
      if access ~= "atomic" and (facts.width(opcode) or WIDEST) < WIDEST then
        narrow = narrow + own
      end
      by_access[access or "other"] = by_access[access or "other"] + own
    end
    local width = facts.width(worst[1].opcode)
    local what = name_of(by_access, share)
    local counters = facts.is_rdna and "GL2C_HIT and GL2C_MISS" or "TCP_TOTAL_CACHE_ACCESSES and TCC_MISS"
    return {
      share = share,
      finding = ("%s is charged to %s that the memory path could not take yet"):format(facts:of_time(share), what),
      evidence = {
        facts:worst(worst[1]) .. (width and (", of %d bytes a lane"):format(width) or ""),
        narrow > 0 and ("%s is on accesses of less than %d bytes a lane"):format(facts.percent(narrow), WIDEST),
      },
      figures = {
        width = width,
        narrow_share = narrow,
        store_share = share - by_access.load,
        atomic_share = by_access.atomic,
      },
      instructions = worst,
      advice = advice_for(what, narrow / share, counters),
    }
  end,
}

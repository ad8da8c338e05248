local largest_group = require "advise.largest_group"

local CACHE_LINE = 64
-- By where the gap is: its words, and its advice.
local PLACES = {
  start = {
    "before a wave's first instruction",
    "That is the launch of the wave and the first fetch of its code. Only more work for each wave or launch makes it \z
      count less.",
  },
  fetch = {
    "at new lines of the instruction cache, in code that a wave runs once",
    "The code is being fetched. Make it shorter: unroll less, and move rare cases out of the way.",
  },
  branch = { "after branches", "Take fewer branches: unroll short loops, and use selects for short conditions." },
  other = {
    "between other instructions",
    "Each probably waits for the result of the one before, or for a unit. Interleave two chains of work there.",
  },
}

---@param facts advise.Facts
---@return table<integer, string> # a key of PLACES for each line that ran
local function place_lines(facts)
  local places, before = {}, nil
  for row in facts:code():where({ hits = { min = 1 } }):select("line", "class", "address", "header"):rows() do
    local is_new_line = before
      and row.address
      and before.address
      and row.address // CACHE_LINE ~= before.address // CACHE_LINE
    local place = before and (before.class == "branch" and "branch" or "other") or "start"
    places[row.line or 0], before = is_new_line and not row.header and "fetch" or place, row
  end
  return places
end

---@type advise.Rule
return {
  summary = "The time in which the wave that issued next was between two instructions, or before its first (idle), by \z
    where those gaps are. A trace does not record their cause.",
  threshold = 0.15,
  check = function(facts, threshold)
    local share, all = facts:charged { cause = "idle", line = { missing = false } }
    if share < threshold or not all[1] then
      return nil
    end
    local places = place_lines(facts)
    local place, own_share, worst = largest_group(all, function(row)
      return places[row.line] or "other"
    end)
    return {
      share = share,
      finding = facts:of_time(share) .. " passes between instructions",
      evidence = { ("%s is %s"):format(facts.percent(own_share), PLACES[place][1]), facts:worst(worst[1]) },
      figures = { [place .. "_share"] = own_share },
      instructions = worst,
      advice = PLACES[place][2],
    }
  end,
}

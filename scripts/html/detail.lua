-- Which waves the timeline has instruction by instruction.
local sqtt = require "sqtt"

local MOST_WANTED_INSTRUCTIONS, MOST_WANTED_CAUSES = 6, 4

---The waves that the first links of the summary lead to.
---@param longest sqtt.Table `line cause total cycles wave_id`
---@return sqtt.Table # `wave_id rank`
local function wanted_waves(longest)
  local causes = longest:group { by = "cause", total = { "sum", "total" }, wave_id = { "max_by", "wave_id", "cycles" } }
  local wanted =
    longest:sort("-total"):head(MOST_WANTED_INSTRUCTIONS):concat(causes:sort("-total"):head(MOST_WANTED_CAUSES))
  local rows = {}
  for rank, id in wanted:each "wave_id" do
    rows[rank] = { id, rank }
  end
  return sqtt.table(rows, { "wave_id", "rank" }):group { by = "wave_id", rank = { "min", "rank" } }
end

---After the wanted waves the engines take turns, each with those that ran nearest to its first, so that what is kept
---ran together.
---@param waves sqtt.Table
---@param longest sqtt.Table
---@return sqtt.Table # with `cost`
local function in_order(waves, longest)
  waves = waves
    :derive("cost", function(instructions, records)
      return (instructions or 0) + (records or 0)
    end, "instructions", "records")
    :where({ cost = { min = 1 } })
    :join(wanted_waves(longest), "wave_id", { keep_unmatched = true })
    :sort("rank", "-traced", "start")
  local spent = {}
  return waves
    :join(waves:group { by = "se", anchor = { "first", "start" } }, "se")
    :derive("distance", function(start, anchor)
      return start and math.abs(start - anchor)
    end, "start", "anchor")
    :sort("rank", "-traced", "distance")
    :derive("turn", function(se, cost)
      spent[se] = (spent[se] or 0) + cost
      return spent[se] - cost
    end, "se", "cost")
    :sort("rank", "-traced", "turn")
end

---@param waves sqtt.Table
---@param longest sqtt.Table
---@param budget integer Of instructions and marker records.
---@return integer[] ids, integer left_out, integer spent
return function(waves, longest, budget)
  local ids, left_out, spent = {}, 0, 0
  for _, id, cost in in_order(waves, longest):each("wave_id", "cost") do
    if spent + cost <= budget then
      ids[#ids + 1], spent = id, spent + cost
    else
      left_out = left_out + 1
    end
  end
  return ids, left_out, spent
end

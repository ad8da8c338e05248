-- What the rules about wasted instructions have in common.
local live = require "common.live"

---@param facts advise.Facts
---@param kinds string|string[] Of the column `waste`.
---@param threshold number
---@return number? share Of all that is charged to them; nothing if that is under the threshold.
---@return sqtt.Table instructions As `charged` gives them, with the columns of `waste`.
return function(facts, kinds, threshold)
  facts:charges()
  local wasted = facts:waste():where({ waste = kinds }):select("line", "waste", "idiom", "core_line", "held_registers")
  local share, worst = facts:charged { line = wasted:values "line" }
  if share >= threshold and worst[1] then
    return share, worst:join(wasted, "line")
  end
  local doubt = wasted:is_partial "line" and live.doubt(facts:registers())
  facts.need(not doubt, doubt or "")
  return nil, worst
end

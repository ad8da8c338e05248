local count = require("sqtt").format.count
local wasted = require "advise.waste"

---@type advise.Rule
return {
  summary = "The time charged to vector instructions in a loop that never changes their operands or the EXEC mask.",
  threshold = 0.02,
  check = function(facts, threshold)
    local share, worst = wasted(facts, "invariant", threshold)
    if not share then
      return nil
    end
    local needed, free = worst:sum "held_registers", (facts:limits() or {}).free_vgprs
    local room = "They keep their registers, so that takes no more."
    if needed > 0 then
      room = ("That takes %s"):format(count(needed, "more register"))
        .. (free and (", and %d are free without losing a wave."):format(free) or "; how many are free is not known.")
    end
    local loop = facts.refer("loop at instruction " .. worst[1].header, { header = worst[1].header })
    return {
      share = share,
      finding = ("%s is charged to %s with the same result in each iteration"):format(
        facts:of_time(share),
        count(#worst, "instruction")
      ),
      evidence = { facts:worst(worst[1]) .. ", in the " .. loop },
      figures = { instructions = #worst, registers = needed },
      instructions = worst,
      edits = facts.edit("remove", worst),
      advice = (
        free and needed > free and "Work out before the loop as many as there are registers for. "
        or "Work them out once, before the loop. "
      ) .. room,
      spends = needed > 0 and "registers" or nil,
    }
  end,
}

local count = require("sqtt").format.count
local largest_group = require "advise.largest_group"
local wasted = require "advise.waste"

---@type advise.Rule
return {
  summary = "The time charged to vector instructions that change nothing, or whose result nothing reads in any lane.",
  threshold = 0.01,
  takes_totals = true,
  check = function(facts, threshold)
    local share, all = wasted(facts, { "identity", "unread" }, threshold)
    if not share then
      return nil
    end
    local _, own_share, worst = largest_group(all, function(row)
      return row.waste .. row.opcode
    end)
    local first = worst[1]
    local advice =
      "Nothing reads their results. They are in inline or hand-written assembly, or kept by `volatile`: take \z
      them out."
    if first.waste == "identity" and first.kind == "bit" then
      advice =
        "The compiler leaves these where 16-bit values are copied or repacked one by one. Pass them on as whole \z
        32-bit words, with a bit cast of the vector."
    elseif first.waste == "identity" then
      advice = "Each writes a register with the value that it has. Take them out of the assembly, or make the operand \z
        that turned out to be neutral a constant in the source."
    end
    return {
      share = share,
      finding = ("%s is charged to %s that the kernel would run the same without"):format(
        facts:of_time(share),
        count(#all, "instruction")
      ),
      evidence = {
        ("%s is in %d like %s, %s"):format(
          facts.percent(own_share),
          #worst:where { group = first.group },
          first.text,
          first.waste == "identity" and "which changes nothing" or "whose result is never read"
        ),
        facts:worst(first),
      },
      figures = { instructions = #all },
      instructions = worst,
      edits = facts.edit("remove", worst),
      advice = advice,
    }
  end,
}

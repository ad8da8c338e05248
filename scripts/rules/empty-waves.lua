local count = require("sqtt").format.count

---@type advise.Rule
return {
  summary = "The time that falls to waves which leave within 64 instructions, while others run four times as many. \z
    The other rules leave those waves out.",
  threshold = 0.02,
  check = function(facts)
    local working, empty = facts:charges():sum "cycles", facts:empty_waves()
    if #empty == 0 then
      return nil
    end
    local share, most = 1 - working / facts:whole(), empty:max "instructions"
    local ran = facts.capture:code { where = { wave_id = empty:values "wave_id" } }
    local branches = ran:where({ class = "branch", hits = { min = 1 } }):sort "-line"
    return {
      share = share,
      finding = ("%s goes to waves that have nothing to do"):format(facts:of_time(share)),
      evidence = {
        ("%d of the %d traced leave within %s"):format(#empty, facts.domain.traced, count(most, "instruction"))
          .. (branches[1] and ", by " .. facts.describe(branches[1]) or ""),
      },
      figures = { empty_waves = #empty, most_instructions = most },
      instructions = branches,
      advice = "Launch only the waves that have work: size the grid and the workgroup to the data, not to its limit.",
    }
  end,
}

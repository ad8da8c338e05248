local number = require("sqtt").format.number

-- From this share on, the other rules would judge too little of the kernel.
local DECISIVE = 0.5

---@type advise.Rule
return {
  summary = "The share of the traced rows that the decoder matched to no instruction. From 50% on, only the rules \z
    about the capture are run.",
  threshold = 0.1,
  kind = "capture",
  check = function(facts)
    facts.need(facts.domain.traced > 0, "there are no instructions of traced waves")
    local charges = facts.capture:elapsed()
    if #charges > 0 and (facts.domain.code_rows or 0) > 0 and not charges:is_partial "cycles" then
      return nil
    end
    local counts =
      facts.capture:instructions({ unmatched = true }):group({ all = "count", matched = { "count", "text" } })[1]
    local unmatched = counts.all - counts.matched
    return {
      share = unmatched / math.max(1, counts.all),
      finding = ("%s of the traced rows have no instruction, so shares would mislead"):format(
        facts.percent(unmatched / math.max(1, counts.all))
      ),
      evidence = { ("%s of %s rows"):format(number(unmatched), number(counts.all)) },
      figures = { unmatched = unmatched, rows = counts.all },
      advice = "Decode the trace again with the code objects that ran, and with a decoder that knows their \z
        instructions.",
      is_decisive = unmatched >= DECISIVE * counts.all,
    }
  end,
}

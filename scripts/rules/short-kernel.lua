---@type advise.Rule
return {
  summary = "The time charged to the kernel's instructions before and after its main work. That reaches from the \z
    first to the last of its loops and matrix instructions. If it has none, it reaches over its vector memory \z
    accesses, and scalar loads count as starting wherever they are.",
  threshold = 0.5,
  kind = "shape",
  check = function(facts)
    facts:charges()
    local ran = facts:code():where { hits = { min = 1 }, line = { missing = false } }
    local heavy = ran:where({ header = { missing = false } }):concat(ran:where { class = "matrix" })
    local body = (#heavy > 0 and heavy or ran:where { class = { "vmem", "flat" } }):sort "line"
    if #body == 0 then
      return nil
    end
    -- Other functions lie before or after it in the listing only.
    local own = ran:where({ ["function"] = body[1]["function"] }):sort "line"
    local start, first, last, stop = own[1].line, body[1].line, body[#body].line, own[#own].line
    local after = facts:charged { line = { min = last + 1, max = stop } }
    local ends =
      ran:where({ line = { min = start, max = first - 1 } }):concat(ran:where { line = { min = last + 1, max = stop } })
    local lines = (#heavy == 0 and ends:concat(ran:where { class = "smem" }) or ends):values "line"
    local share, worst = facts:charged { line = lines[1] and lines or -1 }
    return {
      share = share,
      finding = ("%s of the time is charged to starting, and %s to what follows the main work"):format(
        facts.percent(share - after),
        facts.percent(after)
      ),
      evidence = {
        ("the main work is instructions %d to %d: %s"):format(
          first,
          last,
          #heavy > 0 and "its loops and matrix instructions"
            or "its vector memory accesses; scalar loads count as starting"
        ),
      },
      figures = { before_share = share - after, after_share = after, first_line = first, last_line = last },
      instructions = worst,
      advice = "Starting and ending cost more than the work. "
        .. (
          facts.kernel.typical.queued and "Its waves run in several rounds, so give each more to do."
          or "Its waves all fit at once, so fewer and longer ones would not help: fuse the kernel with a neighbour."
        ),
    }
  end,
}

local WIDEST = 16

---@type advise.Rule
return {
  summary = "The time in which a vector memory instruction was ready but the memory path took no more \z
    (memory_stall). A trace cannot tell scattered addresses from a lack of bandwidth.",
  threshold = 0.05,
  check = function(facts, threshold)
    local share, worst = facts:charged { cause = "memory_stall" }
    if share < threshold or not worst[1] then
      return nil
    end
    local narrow, stores = 0, 0
    for _, opcode, own in worst:each("opcode", "share") do
      narrow = narrow + ((facts.width(opcode) or WIDEST) < WIDEST and own or 0)
      stores = stores + (opcode:find "_load" and 0 or own)
    end
    local width = facts.width(worst[1].opcode)
    local what = stores < 0.1 * share and "loads" or stores > 0.9 * share and "stores" or "loads and stores"
    local counters = facts.is_rdna and "GL2C_HIT and GL2C_MISS" or "TCP_TOTAL_CACHE_ACCESSES and TCC_MISS"
    return {
      share = share,
      finding = ("%s of the time is charged to %s that the memory path could not take yet"):format(
        facts.percent(share),
        what
      ),
      evidence = {
        ("worst, with %s: %s%s"):format(
          facts.percent(worst[1].share),
          facts.describe(worst[1]),
          width and (", of %d bytes a lane"):format(width) or ""
        ),
        narrow > 0 and ("%s is on accesses of less than %d bytes a lane"):format(facts.percent(narrow), WIDEST),
      },
      figures = { width = width, narrow_share = narrow, store_share = stores },
      instructions = worst,
      advice = (
        2 * narrow > share and "Use fewer and wider %s, with neighbouring lanes on neighbouring addresses."
        or "Most of these %s are as wide as can be: spread them between other work, or move less data."
      ):format(what)
        .. (" The counters %s tell scattered addresses from a lack of bandwidth."):format(counters),
    }
  end,
}

local sqtt = require "sqtt"

-- One slow load is well located by its line; this is about a line that stands for much of the code.
local LEAST_CODE, LEAST_INSTRUCTIONS = 0.25, 20

---@type advise.Rule
return {
  summary = "The share of the cycles, summed over waves, on the costliest source line, if that line also stands for \z
    a quarter of the instructions that ran, and for at least 20.",
  threshold = 0.5,
  kind = "remark",
  check = function(facts)
    local ran = facts:code():where { hits = { min = 1 } }
    facts.need(#ran > 0, "there are no instructions of traced waves")
    local placed = ran:where({ own_source = { missing = false } }):rename { own_source = "place" }
    facts.need(#placed > 0, "there are no source lines; compile with -g or -gline-tables-only")
    local top = placed:group({ by = "place", cycles = { "sum", "cycles" }, size = "count" }):sort("-cycles")[1]
    local share = top.cycles / math.max(1, ran:sum "cycles")
    return top.size >= math.max(LEAST_CODE * #ran, LEAST_INSTRUCTIONS)
        and {
          share = share,
          finding = ("%s of the waves' cycles are on one source line, which therefore locates nothing"):format(
            facts.percent(share)
          ),
          evidence = {
            ("%s stands for %s of the %s instructions that ran"):format(
              sqtt.format.source(top.place),
              sqtt.format.number(top.size),
              sqtt.format.number(#ran)
            ),
          },
          figures = { instructions = top.size, instructions_run = #ran },
          instructions = placed:where({ place = top.place }):sort "-cycles",
          advice = "Go by instruction numbers and loops (`sqttlua annotate --loop main`), or have the code generator \z
            record a location for each operation.",
        }
      or nil
  end,
}

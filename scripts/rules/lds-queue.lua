local largest_group = require "advise.largest_group"
local number = require("sqtt").format.number

-- An LDS instruction that issues freely takes 4 cycles, and as many again for each 4 bytes that it writes.
local ISSUE_CYCLES = 4

---@type advise.Rule
return {
  summary = "The time in which an LDS instruction was ready but the LDS took no more (lds_stall), and the issue of \z
    those that took over twice as long as their data needs. A trace cannot tell a bank conflict from a full queue.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    local is_long, stall_share = {}, facts:charged { cause = "lds_stall" }
    if stall_share + facts:charged { cause = "lds_issue" } < threshold then
      return nil
    end
    local accesses = facts:code():where { class = "lds", hits = { min = 1 } }
    for row in accesses:select("line", "access", "opcode", "stall", "latency", "hits"):rows() do
      local written = row.access == "load" and 0 or facts.width(row.opcode) or 4
      is_long[row.line] = row.stall and (row.latency - row.stall) / row.hits > 2 * (ISSUE_CYCLES + written)
    end
    local share, all = facts:charged(function(row)
      return row.cause == "lds_stall" or row.cause == "lds_issue" and is_long[row.line]
    end)
    if share < threshold or not all[1] then
      return nil
    end
    local _, _, worst = largest_group(all, function(row)
      return row.opcode
    end)
    local code, width = assert(facts:instruction(worst[1].line)), facts.width(worst[1].opcode)
    return {
      share = share,
      finding = facts:of_time(share) .. " is charged to accesses that the LDS could not take yet",
      evidence = {
        share > stall_share and ("%s in stalls, and %s in long issues"):format(
          facts.percent(stall_share),
          facts.percent(share - stall_share)
        ),
        ("%s, which takes %s cycles each time"):format(facts:worst(worst[1]), number(code.latency // code.hits)),
      },
      figures = {
        stall_share = stall_share,
        long_issue_share = share - stall_share,
        cycles_each = code.latency // code.hits,
        width = width,
      },
      instructions = worst,
      edits = facts.edit("ideal", facts:code():where { unit = "lds", hits = { min = 1 } }),
      advice = ("A trace cannot tell a bank conflict from a full queue; the counter %s can. If there are conflicts, \z
        swizzle or pad the layout. If not, %s."):format(
        facts.is_rdna and "SQC_LDS_BANK_CONFLICT" or "SQ_LDS_BANK_CONFLICT",
        (width or 16) < 16 and "use fewer and wider accesses" or "spread the accesses between other work"
      ),
    }
  end,
}

local count = require("sqtt").format.count

---Waits that count down to 0 while each result is used are no fault. A drain is one if the counted wait is left with
---nothing to retire, or if the rest of the iteration reads none of the drained results.
---@param facts advise.Facts
---@param drain sqtt.Row
---@param loads sqtt.Table Their rows of `code`.
---@return boolean
local function is_needless(facts, drain, loads)
  if 2 * drain.needless >= drain.hits then
    return true
  elseif #loads:where { kind = "to_lds" } > 0 or facts:registers():max "doubt" then
    return false
  end
  local readers = facts:dataflow():where { producer = loads:values "line", consumer = { min = drain.wait_line } }
  return #facts:code():where { line = readers:values "consumer", header = loads[1].header } == 0
end

---@param facts advise.Facts
---@param wait sqtt.Row
---@param loads sqtt.Table
---@return string
local function origin_of(facts, wait, loads)
  if (facts:instruction(wait.line + 1) or {}).class == "barrier" then
    return " It is the fence of the barrier after it: use a bare barrier (__builtin_amdgcn_s_barrier)."
  elseif #loads:where { kind = "to_lds" } > 0 then
    return " The compiler adds one before an LDS read that may alias a load into LDS: give each stage an array of its \z
      own, or issue those loads in inline assembly."
  end
  return ""
end

---@type advise.Rule
return {
  summary = "The part of memory_wait that is in a wait for all loads, in a loop, which follows a wait for a count \z
    above 0 with no load between. It takes the loads that the first one left in flight, before they are needed.",
  threshold = 0.03,
  check = function(facts, threshold)
    local all, charged = facts:charged { cause = "memory_wait", line = { missing = false } }
    if all < threshold or all == 0 then
      return nil
    end
    local sums = { by = { "counted_line", "wait_line" }, hits = { "sum", "hits" }, needless = { "sum", "needless" } }
    local share, worst = 0, { share = 0 }
    for drain in facts:waits():where({ counted_line = { missing = false } }):group(sums):rows() do
      local waits = facts:waits():where { counted_line = drain.counted_line, wait_line = drain.wait_line }
      local wait = assert(facts:instruction(drain.wait_line))
      local loads = wait.header and facts:code():where { line = waits:values "line", header = { missing = false } }
      if loads and loads[1] and is_needless(facts, drain, loads) then
        local own = facts:charged_in(charged, waits)
        share = share + own
        worst = own > worst.share and { share = own, wait = wait, counted = drain.counted_line, loads = loads } or worst
      end
    end
    local wait, counted = worst.wait, facts:instruction(worst.counted)
    return wait
      and counted
      and {
        share = share,
        finding = ("%s is charged to a wait that drains the loads which the loop keeps in flight"):format(
          facts:of_time(share)
        ),
        evidence = {
          ("%s, %s, leaves %s in flight"):format(
            facts:name_wait(counted.line),
            counted.text,
            count(#worst.loads, "load")
          ),
          ("then %s, %s, waits for them all"):format(facts:name_wait(wait.line), wait.text),
        },
        figures = { counted_line = counted.line, wait_line = wait.line, loads = #worst.loads },
        instructions = facts
          :code()
          :where({ line = wait.line })
          :concat(facts:code():where { line = counted.line })
          :concat(worst.loads),
        advice = ("Take out the wait at %d, or give it the count of %d."):format(wait.line, counted.line)
          .. origin_of(facts, wait, worst.loads),
        edits = facts.edit("remove", { wait.line }),
        supersedes = 2 * share >= all and { "exposed-load", "late-loads", "low-occupancy" } or nil,
      }
  end,
}

local format = require("sqtt").format

local MOST_INSTRUCTIONS = 100

---@type advise.Rule
return {
  summary = "The share of the kernel's instructions that no traced wave reached, if each left within 100 \z
    instructions and none reached a store or a matrix instruction, though the kernel has some.",
  threshold = 0.5,
  kind = "capture",
  check = function(facts)
    local is_partial = facts:charges():is_partial "cycles"
    local ran = facts:code():where { hits = { min = 1 } }
    local code = facts:code():where { ["function"] = ran:values "function" }
    local work =
      code:where({ class = "matrix" }):concat(code:where { class = { "vmem", "flat" }, access = { "store", "atomic" } })
    if work:sum "hits" ~= 0 or is_partial then
      return nil
    end
    local waves = facts.capture:waves():select("traced", "instructions", "duration"):group({
      most = { "max", "instructions" },
      own = { "max", "duration", where = { traced = true } },
      other = { "max", "duration", where = { traced = false } },
    })[1]
    local share, is_elsewhere = 1 - #ran / #code, not (waves.own and waves.other) or waves.other > 2 * waves.own
    return waves.most <= MOST_INSTRUCTIONS
        and {
          share = share,
          finding = ("the traced waves left after at most %s, and never reached %s of the kernel's code"):format(
            format.count(waves.most, "instruction"),
            facts.percent(share)
          ),
          evidence = {
            waves.own and waves.other and ("the longest took %s cycles, and the longest elsewhere %s"):format(
              format.number(waves.own),
              format.number(waves.other)
            ),
          },
          figures = { most_instructions = waves.most, longest_traced = waves.own, longest_elsewhere = waves.other },
          instructions = ran:where({ class = "branch" }):sort "-line",
          advice = is_elsewhere
              and "Trace another CU (--att-target-cu); `sqttlua fabric` shows where the long waves ran."
            or "The other waves were as short: trace another dispatch, or other engines (--att-shader-engine-mask).",
          is_decisive = true,
        }
      or nil
  end,
}

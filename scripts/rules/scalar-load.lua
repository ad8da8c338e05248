local waiting = require "advise.waiting"

local PRELOADED_BYTES = 16 * 4

---The first scalar load of a kernel is from its arguments, as is any with the same base while that is unchanged.
---@param facts advise.Facts
---@return table<integer, true> # by line
local function find_argument_loads(facts)
  local loads = facts:code():where { unit = "scalar_memory", base = { missing = false }, hits = { min = 1 } }
  local found, made = {}, { role = "address", producer = { missing = false } }
  for _, line in loads:where({ base = loads[1] and loads[1].base }):each "line" do
    found[line] = true
  end
  made.consumer, made.register = loads:values "line", loads[1] and "s" .. loads[1].base
  for _, line in facts:dataflow():where(made):each "consumer" do
    found[line] = nil
  end
  return found
end

---@param facts advise.Facts
---@param load sqtt.Row The worst of those from the arguments.
---@param rounds integer
---@return string
local function advice_on_arguments(facts, load, rounds)
  local is_queued = facts.kernel.typical.queued
  local advice = rounds > 1 and "Load all arguments in one round, at the start."
    or "It reads the kernel's arguments: "
      .. (is_queued and "give each wave more work for that one wait." or "only fusing launches would share that wait.")
  local is_within = load.offset and load.bytes and load.offset + load.bytes <= PRELOADED_BYTES
  local preload = " From CDNA 3 on they can be preloaded (-mllvm -amdgpu-kernarg-preload-count=16)."
  return advice .. (is_within and not facts.is_rdna and preload or "")
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for scalar loads (scalar_memory_wait), which mostly \z
    fetch kernel arguments. A round is a wait that retires some; each pays the latency again.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    if facts:charged { cause = "scalar_memory_wait" } < threshold then
      return nil
    end
    local is_argument = find_argument_loads(facts)
    local found = waiting(facts, "scalar_memory_wait", "scalar loads", threshold, function(row)
      return is_argument[row.line] and "argument" or ""
    end)
    if not found or facts.is_summed then
      return found
    end
    local loads = facts:code():where({ unit = "scalar_memory" }):values "line"
    local held = facts:waits():where({ line = loads }):sum "held" or 0
    local rounds, load = math.floor(held / facts.domain.traced + 0.5), found.instructions[1]
    found.figures.rounds = rounds
    found.evidence[3] = rounds > 1 and ("a wave waits for scalar loads in %d rounds, one after another"):format(rounds)
    if found.is_in_loop then
      found.advice = "Load it before the loop, or an iteration ahead."
      found.edits = facts.edit("prefetch", found.instructions:where { header = { missing = false } })
    elseif is_argument[load.line] then
      found.advice = advice_on_arguments(facts, load, rounds)
      local first = facts:waits():where({ line = loads, held = { min = 1 } }):min "wait_line"
      local later = facts:code():where({ line = loads }):where(function(row)
        return is_argument[row.line] and row.line > (first or math.huge)
      end)
      found.edits = facts.edit("hide", later)
    else
      found.advice = "Its address is not that of the arguments: pass the value itself as an argument."
    end
    return found
  end,
}

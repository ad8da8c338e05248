local count = require("sqtt").format.count
local largest_group = require "advise.largest_group"
local live = require "common.live"

local MOST_USES = 3
-- With fewer of its registers ever live, the kernel lacks them only because of how they were laid out.
local TIGHT = 0.85

---@param facts advise.Facts
---@param reloads integer[]
---@return boolean # whether most of them load addresses
local function are_addresses(facts, reloads)
  local used = facts:dataflow():where { producer = reloads, role = "address" }
  return 2 * #used:group { by = "producer" } > #reloads
end

---@param facts advise.Facts
---@param worst sqtt.Table
---@param allocated integer?
---@return string? evidence, string advice
local function on_pressure(facts, worst, allocated)
  local peak = live.peak(facts:registers())
  local advice = "Keep fewer values live: smaller tiles or less unrolling, or check that the launch bounds allow all \z
    registers."
  if not peak or facts.is_brief or facts.is_summed then
    return nil, advice
  end
  local groups = live.groups(facts.capture, peak.line)
  local evidence = ("%d are live at the peak, before %s"):format(
    peak.live,
    facts.refer("instruction " .. peak.line, { line = peak.line })
  )
  local reloads = worst:where({ access = "load" }):values "line"
  if allocated and peak.live < TIGHT * allocated then
    advice = ("%d registers are never needed at once, and are lost to how wide values are laid out: fix the order of \z
      the loads and matrix instructions (__builtin_amdgcn_sched_barrier), or make the largest group smaller."):format(
      allocated - peak.live
    )
  end
  if reloads[1] and are_addresses(facts, reloads) then
    advice = "Most reloads are addresses: keep one base, and reach the rest by constant offsets. " .. advice
  end
  return evidence .. (#groups > 0 and ": " .. live.largest_uses(groups, MOST_USES) or ""), advice
end

---@type advise.Rule
return {
  summary = "The time charged to scratch accesses: scratch_* instructions or, on older GPUs, buffer_* on the scratch \z
    descriptor. Those at fixed places are spilled registers; those at computed addresses are a private array.",
  threshold = 0.01,
  takes_totals = true,
  check = function(facts, threshold)
    local share, all = facts:charged { cause = { match = "^scratch_" } }
    if share < threshold or not all[1] then
      return nil
    end
    local kind, _, worst = largest_group(all, function(row)
      return row.is_indexed and "array" or "spill"
    end)
    local loop, runs = facts:main_loop(), { load = 0, store = 0 }
    for row in facts:code():where({ class = { "vmem", "flat" }, hits = { min = 1 } }):rows() do
      local verb = facts:scratch_access(row)
      if verb and loop and loop.holds[row.line] and runs[verb] then
        runs[verb] = runs[verb] + row.hits / loop.iterations
      end
    end
    local limits, waited = facts:limits(), facts:waited_for(worst[1].line)
    local registers = limits and limits.vgprs and limits.vgprs + (limits.agprs or 0)
    local in_loop = runs.load + runs.store > 0
      and ("%s and %s in each iteration of the main loop"):format(count(runs.load, "load"), count(runs.store, "store"))
    local wait = waited
      and (", waited for %sby %s"):format(waited.is_at_once and "at once " or "", facts:name_wait(waited.wait.line))
    local pressure, advice =
      nil, "Its address is computed, so this is a private array rather than a spill: index it with \z
      constants (unroll), or move it to LDS."
    if kind == "spill" then
      pressure, advice = on_pressure(facts, worst, registers)
    end
    local where = in_loop or loop and "none in the main loop" or "the kernel has no loop"
    return {
      share = share,
      finding = facts:of_time(share) .. " is charged to scratch accesses",
      evidence = {
        not facts.is_summed and where .. (registers and ("; %d vector registers in use"):format(registers) or ""),
        pressure,
        "worst: " .. facts.describe(worst[1]) .. (wait or ""),
      },
      figures = {
        loads_per_iteration = loop and runs.load,
        stores_per_iteration = loop and runs.store,
        registers = registers,
        wait_line = waited and waited.wait.line,
      },
      instructions = worst,
      edits = facts.edit("remove", facts:code():where { is_scratch = true, hits = { min = 1 } }),
      advice = advice,
      saves = kind == "spill" and "registers" or nil,
    }
  end,
}

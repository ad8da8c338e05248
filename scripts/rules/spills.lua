local count = require("sqtt").format.count

---@type advise.Rule
return {
  summary = "The time charged to scratch accesses: scratch_* instructions or, on older GPUs, buffer_* on the scratch \z
    descriptor. Those at fixed places are spilled registers; those at computed addresses are a private array.",
  threshold = 0.01,
  check = function(facts, threshold)
    local share, worst = facts:charged { cause = { match = "^scratch_" } }
    if share < threshold or not worst[1] then
      return nil
    end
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
      and (", waited for %sby %s"):format(
        waited.is_at_once and "at once " or "",
        facts.refer(tostring(waited.wait.line), { line = waited.wait.line, is_wait = true })
      )
    return {
      share = share,
      finding = facts.percent(share) .. " of the time is charged to scratch accesses",
      evidence = {
        (in_loop or loop and "none in the main loop" or "the kernel has no loop")
          .. (registers and ("; %d vector registers in use"):format(registers) or ""),
        "worst: " .. facts.describe(worst[1]) .. (wait or ""),
      },
      figures = {
        loads_per_iteration = loop and runs.load,
        stores_per_iteration = loop and runs.store,
        registers = registers,
        wait_line = waited and waited.wait.line,
      },
      instructions = worst,
      advice = worst[1].is_indexed
          and "Its address is computed, so this is a private array rather than a spill: index it with constants \z
            (unroll), or move it to LDS."
        or "Keep fewer values live: smaller tiles or less unrolling, or check that the launch bounds allow all \z
          registers.",
    }
  end,
}

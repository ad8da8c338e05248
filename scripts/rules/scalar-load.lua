local waiting = require "advise.waiting"

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for scalar loads (scalar_memory_wait), which mostly \z
    fetch kernel arguments. A round is a wait that retires some; each pays the latency again.",
  threshold = 0.05,
  check = function(facts, threshold)
    local found = waiting(facts, "scalar_memory_wait", "scalar loads", threshold)
    if not found or facts.is_brief then
      return found
    end
    local waves = facts.capture
      :dependencies()
      :where({ class = "smem", waited = { min = 1 } })
      :group { by = "wave_id", rounds = "count" }
    local rounds = waves:median "rounds" or 0
    -- The first scalar load of a kernel is from its arguments.
    local first = facts:code():where({ unit = "scalar_memory", base = { missing = false }, hits = { min = 1 } })[1]
    local is_argument = first and found.instructions[1].base == first.base
    found.figures.rounds = rounds
    found.evidence[3] = rounds > 1 and ("a wave waits for scalar loads in %d rounds, one after another"):format(rounds)
    found.advice = found.is_in_loop and "Load it before the loop, or an iteration ahead."
      or not is_argument and "Its address is not that of the arguments: pass the value itself as an argument, or \z
        load it in the first round."
      or (rounds > 1 and "Load all arguments in one round, at the start" or "It reads the kernel's arguments: give \z
        each wave more work for that one wait")
        .. (
          facts.is_rdna and "." or "; from CDNA 3 on they can be preloaded (-mllvm -amdgpu-kernarg-preload-count=16)."
        )
    return found
  end,
}

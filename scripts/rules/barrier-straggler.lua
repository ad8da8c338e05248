local MOST_CAUSES = 3
local ISSUING =
  { vector_issue = "vector", lds_issue = "LDS", memory_issue = "memory", other_issue = "scalar", matrix = "matrix" }

---@param cause string The late wave's largest.
---@return string
local function advice_for(cause)
  local unit = ISSUING[cause]
  if unit then
    return ("The others wait while that wave issues %s instructions. Make those fewer, or move some to where it has \z
      time to spare, across the barrier."):format(unit)
  end
  return ("Every wave of the workgroup pays for the last one's %s: shorten that, or move it past the barrier."):format(
    cause
  )
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD waited at a barrier for a wave that came late (through_barriers), by what that \z
    wave was doing. These cycles are in the other findings too. On RDNA, where one SIMD is traced, it adds the \z
    barriers whose last wave was not seen.",
  threshold = 0.1,
  check = function(facts, threshold)
    local late = { cause = facts.is_rdna and { except = "barrier" } or nil }
    local seen, worst = facts:charged(late, "through_barriers")
    local unseen, barriers = facts:charged { cause = "barrier" }
    unseen = facts.is_rdna and unseen or 0
    if seen + unseen < threshold or seen + unseen == 0 then
      return nil
    end
    local causes = facts:charges():where(late):group { by = "cause", cycles = { "sum", "through_barriers" } }
    local parts, figures = {}, { seen_share = seen, unseen_share = unseen }
    for i, cause, cycles in causes:where({ cycles = { min = 1 } }):sort("-cycles"):head(MOST_CAUSES):each() do
      figures[cause .. "_share"] = cycles / facts:whole()
      parts[i] = facts.refer(cause, { cause = cause }) .. " " .. facts.percent(figures[cause .. "_share"])
    end
    return {
      share = seen + unseen,
      finding = facts.percent(seen + unseen) .. " of the time is spent at barriers, waiting for a late wave",
      evidence = {
        parts[1] and "that wave was in " .. table.concat(parts, ", ") .. "; other findings count these cycles too",
        worst[1] and facts:worst(worst[1]),
        unseen > 0 and ("for %s no late wave was seen, since one SIMD is traced; most at %s"):format(
          facts.percent(unseen),
          facts.describe(barriers[1])
        ),
      },
      figures = figures,
      instructions = seen >= unseen and worst or barriers,
      advice = seen >= unseen and advice_for(causes:sort("-cycles")[1].cause)
        or "Trace the other SIMDs (--att-simd-select) to see what the late waves do. If they do the same, use fewer \z
          barriers.",
    }
  end,
}

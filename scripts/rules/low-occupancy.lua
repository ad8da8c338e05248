local count = require("sqtt").format.count
local live = require "common.live"

local ADVICE = {
  {
    "launch size",
    "All waves fitted at once, so the launch is too small to hide these waits: batch or fuse launches into a larger \z
      grid.",
  },
  { "vgpr", "Fewer vector registers would let more waves in; take care that they do not spill." },
  { "sgpr", "Fewer scalar registers would let more waves in." },
  { "^lds$", "Less LDS for each workgroup would let more waves in." },
  {
    "lds",
    "Less LDS for each workgroup, or another workgroup size, may let more waves in; rocprofv3 --kernel-trace in the \z
      same run tells which.",
  },
  { "workgroup", "Another workgroup size, or longer waves, may keep more of them resident." },
  { "", "What limits the waves is not known: it takes the code objects, or rocprofv3 --kernel-trace in the same run." },
}

---@param facts advise.Facts
---@param limits sqtt.Row|table
---@return string? # how far the registers are from one more wave
local function distance(facts, limits)
  local peak = limits.vgprs_for_more and live.peak(facts:registers())
  return peak
    and ("one more wave needs at most %d, and %d are live at the peak"):format(limits.vgprs_for_more, peak.live)
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD only waited for memory, LDS or scalar loads, if no SIMD held more than a \z
    quarter of the waves that it can: 2 on CDNA, and 4 on RDNA.",
  threshold = 0.3,
  kind = "shape",
  check = function(facts, threshold)
    local share, worst = facts:charged { cause = { match = "_wait$" } }
    if share < threshold then
      return nil
    end
    local limits = facts:limits() or {}
    local waves = facts.need(limits.observed, "there is no occupancy")
    if waves > (facts.is_rdna and 4 or 2) then
      return nil
    end
    local registers, advice = limits.vgprs and limits.vgprs + (limits.agprs or 0), nil
    local has_room = limits.limit and limits.limit >= waves + 1
    for _, choice in ipairs(ADVICE) do
      advice = advice or (limits.limited_by or ""):find(choice[1]) and choice[2]
    end
    local by_registers = not has_room and (limits.limited_by or ""):find "vgpr"
    local saves = by_registers and "registers" or not has_room and (limits.limited_by or ""):find "lds" and "lds" or nil
    if has_room and not facts.kernel.typical.queued then
      advice = ADVICE[1][2]
    elseif has_room then
      advice = "More would fit, so the launch is too small, or its waves end as fast as they start: give it more work."
    elseif by_registers and facts:charged { cause = { match = "^scratch_" } } > 0 then
      advice = "It uses scratch already, so a lower cap on registers would only spill more: mend the waits themselves."
    end
    return {
      share = share,
      finding = ("%s of the time is charged to waits, with at most %s on a SIMD to hide them"):format(
        facts.percent(share),
        count(waves, "wave")
      ),
      evidence = {
        has_room and ("its registers and LDS allow %s"):format(
          count(math.tointeger(limits.limit) or limits.limit, "wave")
        ) or limits.limited_by and ("limited by %s%s"):format(
          limits.limited_by,
          (limits.inferred or ""):find "limited_by" and " (inferred)" or ""
        ) .. (registers and ("; %d vector registers in use"):format(registers) or ""),
        by_registers and distance(facts, limits),
      },
      figures = { waves_per_simd = waves, registers = registers, lds_bytes = limits.lds_bytes },
      instructions = worst,
      advice = advice,
      saves = saves,
    }
  end,
}

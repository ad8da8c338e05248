local format = require("sqtt").format
local words = require "common.bound_words"

-- Faster instructions, or earlier loads, would only wait longer for the same bytes.
local OF_NO_USE = "barrier-straggler drained-pipeline empty-waves ending exposed-load guarded-math idle late-loads \z
  lds-queue lds-wait loop-invariant low-occupancy memory-queue no-ops nops scalar-load short-kernel vector-work"

---@param standing common.Standing
---@return string
local function advice_for(standing)
  local work = assert(standing.work)
  if work.matrix_flops > 0 then
    local text =
      "Move fewer bytes. It does %s operations for each, and the matrix unit is busy for only %s: reuse each \z
      byte more with larger tiles or a larger batch, or keep the larger operand in a narrower type."
    return text:format(
      format.number(work.matrix_flops // standing.bytes),
      format.percent(standing.units.matrix.share, 1)
    )
  end
  local is_reading = work.load_bytes >= work.store_bytes
  return ("Move fewer bytes. %s are %s, so keep its %s in a narrower type, or fuse it with the kernel that %s."):format(
    format.percent(is_reading and work.load_bytes or work.store_bytes, standing.bytes),
    is_reading and "loaded" or "stored",
    is_reading and "input" or "output",
    is_reading and "writes that" or "reads that"
  )
end

---@type advise.Rule
return {
  summary = "The share of memory's bandwidth that the kernel requests, if its bound is memory.",
  kind = "bound",
  check = function(facts)
    local standing = facts.need(facts:standing(), "there are no waves")
    facts.need(standing.bound, "the bound is not known")
    if standing.bound ~= "memory" then
      return nil
    end
    local work, share, supersedes = assert(standing.work), assert(standing.units.memory.share), {}
    for name in OF_NO_USE:gmatch "%S+" do
      table.insert(supersedes, name)
    end
    local moving = facts:code():where { unit = "memory", hits = { min = 1 }, bytes = { min = 1 } }
    return {
      share = math.min(share, 1),
      finding = ("memory is the limit: requests are at %s of its %s"):format(
        facts.percent(share),
        words.size(standing.gpu.bandwidth_tbs * 1e12, "B/s")
      ),
      evidence = {
        ("a wave loads %s bytes and stores %s; loads are in flight for %s of the time"):format(
          format.number(work.load_bytes // work.waves),
          format.number(work.store_bytes // work.waves),
          facts.percent(standing.loading_share)
        ),
      },
      figures = { memory_share = share, loading_share = standing.loading_share, latency = work.median_latency },
      instructions = moving
        :derive("moved", function(hits, bytes)
          return 1.0 * hits * bytes
        end, "hits", "bytes")
        :sort "-moved",
      advice = advice_for(standing),
      supersedes = supersedes,
    }
  end,
}

-- A kernel's bound and rates, in words.
local format = require("sqtt").format

local words = {}

words.UNITS = { matrix = "the matrix unit", vector = "the vector unit", lds = "the LDS", memory = "memory" }

local COUNTERS = {
  launch = "SQ_BUSY_CU_CYCLES",
  matrix = "SQ_VALU_MFMA_BUSY_CYCLES",
  vector = "SQ_ACTIVE_INST_VALU",
  lds = "SQ_LDS_IDX_ACTIVE",
  memory = "FETCH_SIZE and WRITE_SIZE",
  latency = "SQ_WAIT_INST_ANY",
}
local RDNA_COUNTERS = { launch = "SQ_WAVES", matrix = "SQ_INST_CYCLES_VALU", vector = "SQ_INST_CYCLES_VALU" }
local SIZES = { { 1e12, "T" }, { 1e9, "G" }, { 1e6, "M" }, { 1e3, "k" }, { 1, "" } }

---@param share number?
---@return string
local function percent(share)
  return format.percent(share, 1)
end

---With three digits, as in "5.86 TB/s".
---@param number number?
---@param unit string
---@return string
function words.size(number, unit)
  for _, size in ipairs(number and SIZES or {}) do
    if number >= 0.9995 * size[1] or size[1] == 1 then
      local own = number / size[1]
      local digits = (own >= 99.95 or own == 0) and 0 or own >= 9.995 and 1 or 2
      return ("%." .. digits .. "f %s%s"):format(own, size[2], unit)
    end
  end
  return format.number(nil)
end

---@param standing common.Standing
---@return string? # the hardware counter that would confirm its bound
function words.counter(standing)
  return standing.bound and (standing.gpu.target.has_wgps and RDNA_COUNTERS or COUNTERS)[standing.bound]
end

---@param standing common.Standing
---@return string # such as "11 of the traced engines' 32 CUs got a wave"
function words.cus_used(standing)
  local time, noun = standing.time, standing.gpu.target and standing.gpu.target.has_wgps and "WGP" or "CU"
  if standing.engine_cus then
    return ("%d of the traced engines' %.0f %ss got a wave"):format(time.cus, standing.engine_cus, noun)
  end
  return ("%s got a wave, on %s"):format(
    format.count(time.cus, noun),
    format.count(time.traced_engines, "traced engine")
  )
end

---@param standing common.Standing With a bound.
---@return string
local function why(standing)
  local bound, units, work = standing.bound, standing.units, assert(standing.work)
  if bound == "launch" then
    return "only " .. words.cus_used(standing)
  elseif bound == "memory" then
    return ("requests are at %s of the bandwidth"):format(percent(units.memory.share))
      .. (work.median_latency and (", and a load takes %s"):format(format.count(work.median_latency, "cycle")) or "")
  elseif bound == "latency" then
    local name, share = words.UNITS[standing.fullest], units[standing.fullest].share
    if standing.path_share > share then
      name, share = "the CU's path to its cache", standing.path_share
    end
    local requests, memory = units.memory.share or 0, ""
    if requests > 1 then
      memory = (", and caches let it request %s of memory's bandwidth"):format(percent(requests))
    elseif requests > share then
      memory = (", and requests are at %s of memory's bandwidth"):format(percent(requests))
    end
    return ("the busiest unit is %s, at %s%s"):format(name, percent(share), memory)
  end
  return ("%s is at %s of its peak"):format(words.UNITS[bound], percent(units[bound].share))
end

---@param standing common.Standing
---@return string # such as "matrix: the matrix unit is at 74.4% of its peak"
function words.bound(standing)
  return standing.bound and standing.bound .. ": " .. why(standing) or "not known: " .. standing.no_bound
end

---@param standing common.Standing
---@return string?
function words.room(standing)
  local room = standing.room and percent(standing.room)
  if not room then
    return nil
  elseif standing.bound == "launch" then
    return ("Spread over all of them, the same work would take at most %s less time."):format(room)
  elseif standing.room == 0 then
    return "Only less work would be faster."
  elseif standing.bound ~= "latency" then
    return ("It is near its limit: with the same work, at most %s of the time can go."):format(room)
  end
  local memory = standing.units.memory.share or 1
  local is_less = memory < 1 and 1 - memory < standing.room
  local uncached = is_less and (", or %s if no request hits a cache"):format(percent(1 - memory)) or ""
  return ("With the same work, at most %s of the time can go%s."):format(room, uncached)
end

---@param standing common.Standing
---@return string # whole sentences
function words.verdict(standing)
  local room = words.room(standing)
  return (standing.bound and "Bound by " or "The bound is ")
    .. words.bound(standing)
    .. "."
    .. (room and " " .. room or "")
end

---@param tflops number?
---@param tbs number?
---@return string?
local function rates(tflops, tbs)
  local matrix = tflops and tflops > 0 and words.size(tflops * 1e12, "FLOP/s")
  local memory = tbs and words.size(tbs * 1e12, "B/s") .. " requested"
  return matrix and memory and matrix .. " and " .. memory or matrix or memory
end

---@param standing common.Standing
---@return string? # for the GPU if there is an estimate, or else for a traced CU
function words.rates(standing)
  local all, own = rates(standing.gpu_tflops, standing.gpu_tbs), rates(standing.cu_tflops, standing.cu_tbs)
  if all then
    return all .. ", estimated for the GPU"
  elseif own and not standing.is_partial then
    return own .. " on a traced " .. (standing.gpu.target and standing.gpu.target.traces_one_simd and "SIMD" or "CU")
  end
  return nil
end

---What some figures rest on, said once.
---@param standings common.Standing[]
---@return string?
function words.assumptions(standings)
  local assumed, is_said = {}, {}
  for _, standing in ipairs(standings) do
    for _, text in ipairs(standing.work and standing.gpu.assumed or {}) do
      if not is_said[text] then
        table.insert(assumed, text)
      end
      is_said[text] = true
    end
    is_said.work = is_said.work or standing.work
  end
  table.insert(assumed, "that all lanes are active. Bytes are those requested, so cache hits count too.")
  return is_said.work and "Assumed: " .. table.concat(assumed, "; ")
end

return words

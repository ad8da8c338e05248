-- One kernel of `roofline`, for people.
local bounds = require "common.bounds"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local words = require "common.bound_words"
local write_wrapped = require "common.wrapped"

local format = sqtt.format

local BAR_WIDTH, MOST_PARTS = 30, 12

---@param tera number?
---@param unit string
---@return string
local function rate(tera, unit)
  return words.size(tera and tera * 1e12, unit .. "/s")
end

---@param standing common.Standing
---@return sqtt.Table
local function work_for_people(standing)
  local work, mark = assert(standing.work), standing.is_partial and "≥" or ""
  local function row(name, unit, amount, own, all, all_rate)
    local each = ratio(amount, work.waves)
    local traced = own and mark .. rate(own, unit)
    return { name, format.number(each and math.floor(each + 0.5)), traced, words.size(all, unit), rate(all_rate, unit) }
  end
  local place = standing.gpu.target and standing.gpu.target.traces_one_simd and "SIMD" or "CU"
  return sqtt.table({
    row("matrix operations", "FLOP", work.matrix_flops, standing.cu_tflops, standing.gpu_flops, standing.gpu_tflops),
    row("bytes of memory", "B", standing.bytes, standing.cu_tbs, standing.gpu_bytes, standing.gpu_tbs),
  }, { "work", "of a wave", "on a traced " .. place, "estimate for the GPU", "its rate" })
end

---@param standing common.Standing
---@return sqtt.Table
local function units_for_people(standing)
  local rows = {}
  for i, name in ipairs(bounds.UNITS) do
    local unit = standing.units[name]
    local bar = ("█"):rep(math.floor(BAR_WIDTH * math.min(unit.share or 0, 1) + 0.5))
    rows[i] = { name, unit.demand, unit.peak, unit.share, bar }
  end
  return sqtt.table(rows, { "unit", "demand", "peak", "share", " " })
end

---@param kernel roofline.Kernel
---@return sqtt.Table
local function parts_for_people(kernel)
  local rows = {}
  for i, part in ipairs(kernel.parts) do
    local standing = part.standing
    local row = { part = part.name, bound = standing.bound, room = standing.room }
    row.time = ratio(standing.work.cu_cycles, kernel.standing.work.cu_cycles)
    row["FLOP/s of a CU"], row["B/s of a CU"] = rate(standing.cu_tflops, "FLOP"), rate(standing.cu_tbs, "B")
    for name, unit in pairs(standing.units) do
      row[name] = unit.share
    end
    rows[i] = row
  end
  return sqtt
    .table(
      rows,
      { "part", "time", "bound", "room", "matrix", "vector", "lds", "memory", "FLOP/s of a CU", "B/s of a \z
      CU" }
    )
    :styled { time = "share", room = "share", matrix = "share", vector = "share", lds = "share", memory = "share" }
end

---@param standing common.Standing
---@return string
local function basis_of(standing)
  local own, parts = standing.gpu, {}
  if standing.time.cus and standing.bound ~= "launch" then
    table.insert(parts, words.cus_used(standing) .. ".")
  end
  if standing.all_waves then
    table.insert(parts, ("The estimate is for %s."):format(format.count(standing.all_waves, "wave")))
  elseif standing.no_estimate ~= standing.no_bound then
    table.insert(parts, ("There is no estimate for the GPU: %s."):format(standing.no_estimate))
  end
  if own.memory_peak then
    local peak = "The peak of memory is %g TB/s%s, at %.2f GHz."
    table.insert(parts, peak:format(own.bandwidth_tbs, own.name and " on the " .. own.name or "", own.clock_ghz))
  else
    table.insert(parts, "The peak of memory is not known: it takes --gpu, or --bandwidth with the GPU's agent file.")
  end
  if not own.clock_ghz then
    table.insert(parts, "The trace has no clock, so there are no rates.")
  end
  return table.concat(parts, " ")
end

---@param out file*
---@param kernel roofline.Kernel
---@param top integer?
return function(out, kernel, top)
  local standing = kernel.standing
  if not standing then
    return write_wrapped(out, "The bound is not known: there are no waves, and so there is no time.")
  end
  local counter = words.counter(standing)
  write_wrapped(out, words.verdict(standing) .. (counter and (" To confirm it, count %s."):format(counter) or ""))
  if not standing.work then
    return
  end
  for _, rows in ipairs { units_for_people(standing), work_for_people(standing) } do
    out:write "\n"
    sqtt.emit("text", rows, out)
  end
  write_wrapped(out, basis_of(standing))
  if kernel.parts[1] then
    out:write "\n"
    sqtt.emit("text", parts_for_people(kernel), out, { top = top or MOST_PARTS })
  end
end

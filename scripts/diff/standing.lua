-- How each side stands against the GPU: its bound, its rates and what it takes of a compute unit.
local bounds = require "common.bounds"
local limits = require "common.limits"
local sqtt = require "sqtt"
local times = require "diff.times"

local standing = {}

local format = sqtt.format

-- A column, its words, and the part by which two must differ to be told.
local FIGURES = {
  { "bound", "bound by %s" },
  { "tflops", "%s TFLOP/s", 0.02 },
  { "tbs", "%s TB/s requested", 0.02 },
  { "bytes_in_flight", "%s bytes in flight on a CU", 0.05 },
  { "vgprs", "%s vector registers" },
  { "agprs", "%s accumulator registers" },
  { "lds_bytes", "%s bytes of LDS" },
  { "scratch_bytes", "%s bytes of scratch" },
  { "waves_per_simd", "%s waves on a SIMD" },
}

---@param run diff.Run
---@param choice table Of the GPU.
---@return table
local function figures_of(run, choice)
  local own, needs = bounds.of(run.view, choice)[run.dispatch], limits.of_kernels(run.view)[1] or {}
  local row = { bound = own.bound, tflops = own.gpu_tflops, tbs = own.gpu_tbs, waves_per_simd = needs.observed }
  row.bytes_in_flight = own.bytes_in_flight and math.floor(own.bytes_in_flight + 0.5)
  row.vgprs, row.agprs, row.lds_bytes, row.scratch_bytes =
    needs.vgprs, needs.agprs, needs.lds_bytes, needs.scratch_bytes
  return row
end

---@param before table
---@param after table
---@return string[]
local function differences(before, after)
  local words = {}
  for _, figure in ipairs(FIGURES) do
    local old, new, least = before[figure[1]], after[figure[1]], figure[3]
    if old and new and old ~= new and not (least and math.abs(new - old) < least * math.max(old, new)) then
      local show = type(old) == "string" and tostring or format.number
      table.insert(words, figure[2]:format(show(old) .. " → " .. show(new)))
    end
  end
  return words
end

---@param runs diff.RunPair[]
---@param choice table Of the GPU.
---@return sqtt.Table # a row for each build and side
---@return string[] # where they differ
function standing.of(runs, choice)
  local rows, lines, columns = {}, {}, { "kernel", "side" }
  for i, figure in ipairs(FIGURES) do
    columns[i + 2] = figure[1]
  end
  for _, pair in ipairs(runs) do
    local before, after = figures_of(pair.before, choice), figures_of(pair.after, choice)
    before.kernel, before.side, after.kernel, after.side = pair.key, "before", pair.key, "after"
    table.move({ before, after }, 1, 2, #rows + 1, rows)
    local words, where = differences(before, after), runs[2] and " in " .. times.short(pair.key) or ""
    lines[#lines + 1] = words[1] and ("What else differs%s: %s."):format(where, table.concat(words, "; "))
  end
  return sqtt.table(rows, columns), lines
end

return standing

-- The tables of `roofline`. A row with a `part` is about a loop or a scope, and one without about the whole kernel.
local bounds = require "common.bounds"
local sqtt = require "sqtt"
local words = require "common.bound_words"

local SUMS = "waves instructions matrix_flops matrix_cycles vector_cycles load_bytes store_bytes scratch_bytes \z
  lds_bytes cu_cycles loading_cycles byte_cycles timed_loads"
local RATES = "cu_tflops cu_tbs all_waves gpu_flops gpu_bytes gpu_tflops gpu_tbs no_estimate"
local NO_DISPATCH = "there are no waves, and so there is no time"

---@param text string
---@return string[]
local function names_in(text)
  local names = {}
  for name in text:gmatch "%S+" do
    table.insert(names, name)
  end
  return names
end

---@param names string
---@return string[] # those columns, among the ones that say what a row is about
local function columns(names)
  return names_in("domain kernel " .. names .. " part dispatch build shape")
end

---@param rows table[]
---@param subject common.Subject
---@param part string?
---@return table # a new last row
local function add_row(rows, subject, part)
  local build = subject.build or {}
  local row = { domain = subject.domain, kernel = build.name, dispatch = subject.dispatch, part = part }
  row.build, row.shape = build.build, build.shape
  table.insert(rows, row)
  return row
end

---@param all table<string, table[]>
---@param subject common.Subject
---@param standing common.Standing
---@param part string?
local function add_standing(all, subject, standing, part)
  for _, name in ipairs(bounds.UNITS) do
    local row, unit = add_row(all.units, subject, part), standing.units[name]
    row.unit, row.demand, row.peak, row.share = name, unit.demand, unit.peak, unit.share
  end
  local work = add_row(all.work, subject, part)
  for _, name in ipairs(names_in(SUMS .. " median_latency")) do
    work[name] = standing.work and standing.work[name]
  end
  for _, name in ipairs(names_in(RATES)) do
    work[name] = standing[name]
  end
  local row, own = add_row(all.bounds, subject, part), standing.gpu
  row.bound, row.room, row.counter = standing.bound, standing.room, words.counter(standing)
  row.reason = standing.no_bound or words.bound(standing)
  row.cus, row.engine_cus = standing.time.cus, standing.engine_cus and standing.engine_cus + 0.0
  row.gpu, row.clock_ghz, row.bandwidth_tbs = own.name, own.clock_ghz, own.bandwidth_tbs and own.bandwidth_tbs + 0.0
  row.assumed = own.assumed[1] and table.concat(own.assumed, "; ")
end

---@param kernels roofline.Kernel[]
---@return sqtt.Table units, table<string, sqtt.Table> others
return function(kernels)
  local all, is_partial = { units = {}, work = {}, bounds = {} }, false
  for _, kernel in ipairs(kernels) do
    if kernel.standing then
      add_standing(all, kernel.subject, kernel.standing)
      is_partial = is_partial or kernel.standing.is_partial and kernel.standing.work ~= nil
    else
      add_row(all.bounds, kernel.subject).reason = NO_DISPATCH
    end
    for _, part in ipairs(kernel.parts) do
      add_standing(all, kernel.subject, part.standing, part.name)
    end
  end
  local work = sqtt.table(all.work, columns(SUMS .. " median_latency " .. RATES))
  local found = columns "bound room reason counter cus engine_cus gpu clock_ghz bandwidth_tbs assumed"
  return sqtt.table(all.units, columns "unit demand peak share"),
    {
      work = is_partial and work:as_partial(names_in(SUMS)) or work,
      bounds = sqtt.table(all.bounds, found):styled { room = "share" },
    }
end

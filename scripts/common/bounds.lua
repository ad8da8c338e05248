-- How far a dispatch is from what the GPU can do, and what bounds it. docs/reference/limits.md has the definitions.
local gpu = require "common.gpu"
local limits = require "common.limits"
local ratio = require "common.ratio"

local bounds = { UNITS = { "matrix", "vector", "lds", "memory" }, FULL = 0.7 }

local FULL, LEAST_CUS, LEAST_LOADING, FULL_PATH_LATENCY = bounds.FULL, 0.75, 0.9, 1800
-- In so many cycles at full speed, a GPU writes more than its caches hold.
local CYCLES_TO_FILL_CACHES = 100000
-- A mean of the traced waves with a larger standard error does not stand for the others.
local MOST_ERROR = 0.05
local LEAST_COVERAGE, SIMDS_PER_CU = 0.25, 4
-- What a CU's memory path carries in a cycle, even from its nearest cache.
local PATH_BYTES = 64

---In each cycle of a CU. Where one SIMD is traced, that stands alone.
---@class common.Unit
---@field demand? number
---@field peak? number
---@field share? number

---Some work, held against the GPU. What is not known is missing.
---@class common.Standing
---@field work? sqtt.Row Of `capture:work()`.
---@field time sqtt.Row Of `capture:kernel_times()`.
---@field gpu common.Gpu
---@field units table<string, common.Unit>
---@field fullest? string Of the units on the CU.
---@field bound? "launch"|"matrix"|"vector"|"lds"|"memory"|"latency"
---@field room? number The part of the time that could go while the work stays the same.
---@field path_share? number Of the CU's memory path, if the bound is latency.
---@field no_bound? string Why there is none.
---@field engine_cus? number How many the traced engines have.
---@field bytes? integer Of loads, stores and atomics.
---@field loading_share? number
---@field bytes_in_flight? number
---@field cu_tflops? number On a traced CU, while it holds a wave.
---@field cu_tbs? number
---@field all_waves? integer Estimated for the GPU, as are the next four.
---@field gpu_flops? number
---@field gpu_bytes? number
---@field gpu_tflops? number
---@field gpu_tbs? number
---@field no_estimate? string Why there is none.
---@field is_partial boolean

---@param a number?
---@param b number?
---@return number?
local function product(a, b)
  return a and b and a * b
end

---@param standing common.Standing Gets what follows from its work alone.
local function measure(standing)
  local work, own = standing.work or {}, standing.gpu
  local simds = ratio(work.simd_cycles, work.cu_cycles)
  local part_of_cu = simds and simds / SIMDS_PER_CU
  standing.bytes = work.load_bytes and work.store_bytes and work.load_bytes + work.store_bytes
  local asked = { work.matrix_cycles, work.vector_cycles, work.lds_bytes, standing.bytes }
  local peaks = { simds, simds, product(own.lds_peak, part_of_cu), product(own.memory_peak, part_of_cu) }
  standing.units = {}
  for i, name in ipairs(bounds.UNITS) do
    local demand, peak = ratio(asked[i], work.cu_cycles), own.target and peaks[i]
    local share = ratio(demand, peak)
    standing.units[name] = { demand = demand, peak = peak, share = share }
    if name ~= "memory" and share and share > (standing.fullest and standing.units[standing.fullest].share or -1) then
      standing.fullest = name
    end
  end
  standing.loading_share = ratio(work.loading_cycles, work.cu_cycles)
  standing.bytes_in_flight = ratio(work.byte_cycles, work.cu_cycles)
  local tera_cycles = own.clock_ghz and own.clock_ghz / 1000
  standing.cu_tflops = product(ratio(work.matrix_flops, work.cu_cycles), tera_cycles)
  standing.cu_tbs = product(standing.units.memory.demand, tera_cycles)
end

---@param standing common.Standing
---@return number? # the CUs, or WGPs, of the traced engines
local function count_engine_cus(standing)
  local own, time = standing.gpu, standing.time
  local each = ratio(own.cus, own.engines)
  if not each or not time.cus then
    return nil
  end
  -- Engines can differ by one CU. Those that were all in use are counted as they are.
  return time.cus >= time.traced_engines * math.floor(each) and time.cus or time.traced_engines * each
end

---@param standing common.Standing
---@return boolean? # nothing if it cannot be told
local function fills_memory(standing)
  local work, memory = assert(standing.work), standing.units.memory
  local is_queueing = standing.loading_share >= LEAST_LOADING and (work.median_latency or 0) >= FULL_PATH_LATENCY
  local is_writing = work.store_bytes > work.load_bytes and work.cu_cycles >= CYCLES_TO_FILL_CACHES * work.cus
  if not (is_queueing or is_writing) then
    return false
  elseif not memory.share then
    return nil
  end
  return memory.share * (is_queueing and 1 or work.store_bytes / standing.bytes) >= FULL
end

---The bound among the units. It holds for a loop or a scope too.
---@param standing common.Standing
local function find_full_unit(standing)
  local share = standing.units[standing.fullest].share
  if share >= FULL then
    standing.bound, standing.room = standing.fullest, math.max(0, 1 - share)
  elseif standing.gpu.target.traces_one_simd then
    standing.no_bound = "the traced SIMD is not full, and the others, which share its LDS and memory path, are not seen"
  elseif fills_memory(standing) then
    standing.bound, standing.room = "memory", math.max(0, 1 - standing.units.memory.share)
  elseif fills_memory(standing) == nil then
    standing.no_bound = "memory may be full, but its peak is not known; give --gpu"
  elseif standing.time.overlapped then
    standing.no_bound = "another dispatch ran at the same time, and shared the units"
  elseif not standing.units.lds.share and standing.units.lds.demand >= FULL * gpu.USUAL_LDS_PEAK then
    standing.no_bound = "the LDS may be full, but its peak is not known; give --gpu or --architecture"
  else
    standing.path_share = standing.units.memory.demand / PATH_BYTES
    standing.bound, standing.room = "latency", math.max(0, 1 - math.max(share, standing.path_share))
  end
end

---@param standing common.Standing
---@param is_filtered boolean
---@return string? # why its work says nothing of the kernel
local function find_doubt(standing, is_filtered)
  local work = standing.work
  if not work then
    return "there are no instructions of traced waves, or they have no stalls or no code"
  elseif standing.is_partial or standing.time.listed > standing.time.traced then
    return "some waves or instructions are lacking"
  elseif not standing.gpu.target then
    return "there is no record of this GPU"
  elseif not (work.matrix_cycles and work.matrix_flops) then
    return "a matrix opcode is not known; `sqttlua matrix` names it"
  elseif not (standing.bytes and work.lds_bytes) then
    return "an opcode does not say how many bytes it moves"
  elseif is_filtered then
    return "only some slots of each SIMD were chosen"
  elseif work.cu_cycles == 0 then
    return "the traced waves took no time"
  end
  return nil
end

---@param standing common.Standing
---@return string? # why the traced waves do not stand for the launch
local function estimate(standing)
  local work, time, own = assert(standing.work), standing.time, standing.gpu
  local scale = time.traced_engines == own.engines and 1 or ratio(own.cus, standing.engine_cus)
  local waves = product(time.launched, scale)
  if time.workgroups and not own.target.has_two_wave_sizes then
    waves = time.workgroups * math.ceil(time.workgroup_size / own.target.wave_size)
  end
  if time.fault or not time.elapsed_cycles then
    return "the kernel's time is partial or missing"
  elseif not waves then
    return "the size of the GPU is not known; give --gpu, or trace with --kernel-trace"
  elseif math.max(work.flops_spread, work.bytes_spread) > MOST_ERROR * work.waves ^ 0.5 and work.waves < waves then
    return "the traced waves differ widely in their work"
  end
  local picoseconds = product(time.elapsed_ns or ratio(time.elapsed_cycles, own.clock_ghz), 1000)
  standing.all_waves = math.floor(waves + 0.5)
  standing.gpu_flops = work.matrix_flops / work.waves * standing.all_waves
  standing.gpu_bytes = standing.bytes / work.waves * standing.all_waves
  standing.gpu_tflops, standing.gpu_tbs = ratio(standing.gpu_flops, picoseconds), ratio(standing.gpu_bytes, picoseconds)
  return nil
end

---Workgroups go round all the CUs that they may use before any waits for a slot.
---@param capture sqtt.Capture
---@return table<integer, true> # the dispatches in which a slot held several waves in turn
local function find_reused_slots(capture)
  local slots, is_reused =
    capture:waves():group { by = { "dispatch", "se", "cu", "simd", "slot" }, count = "count" }, {}
  for _, dispatch in slots:where({ dispatch = { missing = false }, count = { min = 2 } }):each "dispatch" do
    is_reused[dispatch] = true
  end
  return is_reused
end

---@param standing common.Standing Of a whole dispatch, whose work is not in doubt.
---@param reuses_slots fun(dispatch: integer): boolean?
local function judge(standing, reuses_slots)
  local work, time = assert(standing.work), standing.time
  -- Each engine has one CU at least.
  local cus = standing.engine_cus or time.traced_engines
  local has_few = time.cus and not time.fault and time.cus < LEAST_CUS * cus
  if has_few and standing.gpu.is_size_assumed and time.queued and reuses_slots(time.dispatch) then
    standing.engine_cus = nil
    find_full_unit(standing)
    standing.no_estimate = "its waves queued for a few CUs, so the GPU is smaller than the one assumed"
  elseif has_few then
    standing.bound, standing.room = "launch", standing.engine_cus and 1 - time.cus / cus
    standing.no_estimate = estimate(standing)
  elseif work.cu_cycles < LEAST_COVERAGE * work.cus * (time.elapsed_cycles or 0) then
    standing.no_bound = "the traced CUs held a wave for under a quarter of the time; trace another --att-target-cu"
    standing.no_estimate = standing.no_bound
  else
    find_full_unit(standing)
    standing.no_estimate = estimate(standing)
  end
end

---@param capture sqtt.Capture Of one domain.
---@param choice? { gpu: string?, bandwidth: number? }
---@return table<integer, common.Standing> # by dispatch
function bounds.of(capture, choice)
  local domain = capture:domains():select("domain", "architecture", "architectures", "clock_ghz")[1]
  local agent, work, work_of, standings = limits.agents(capture)[domain.domain], capture:work(), {}, {}
  local targets = gpu.targets(capture, domain, agent)
  for row in work:where({ dispatch = { missing = false } }):rows() do
    work_of[row.dispatch] = row
  end
  local is_reused = nil
  local function reuses_slots(dispatch)
    is_reused = is_reused or find_reused_slots(capture)
    return is_reused[dispatch]
  end
  for time in capture:kernel_times():rows() do
    local clock = ratio(time.elapsed_cycles, time.elapsed_ns) or domain.clock_ghz
    local standing = { work = work_of[time.dispatch], time = time, is_partial = work:is_partial "instructions" }
    standing.gpu = gpu.identify(targets, agent, time, clock ~= 0 and clock or nil, choice or {})
    standing.engine_cus = count_engine_cus(standing)
    measure(standing)
    standing.no_bound = find_doubt(standing, capture.options.slot ~= nil or capture.options.wave ~= nil)
    standing.no_estimate = standing.no_bound
    if not standing.no_bound then
      judge(standing, reuses_slots)
    end
    standings[time.dispatch] = standing
  end
  return standings
end

-- Parts whose cycles add up to more than this run at the same time, in different waves.
local MOST_OVERLAP = 1.25

---@param whole common.Standing
---@param parts sqtt.Table Its rows of `capture:work()` for each loop or scope.
---@return common.Standing[] # the longest first
function bounds.of_parts(whole, parts)
  local standings = {}
  local do_overlap = whole.work and (parts:sum "cu_cycles" or 0) > MOST_OVERLAP * whole.work.cu_cycles
  local is_on_cu = whole.bound and whole.bound ~= "launch" and whole.bound ~= "latency"
  for work in parts:sort("-cu_cycles"):rows() do
    local standing = { work = work, time = whole.time, gpu = whole.gpu, is_partial = whole.is_partial }
    measure(standing)
    standing.no_bound = not whole.bound and whole.no_bound or find_doubt(standing, false)
    if not standing.no_bound then
      find_full_unit(standing)
    end
    if standing.bound == "latency" and do_overlap and is_on_cu then
      standing.bound, standing.room = whole.bound, whole.room -- the other parts fill the unit meanwhile
    end
    table.insert(standings, standing)
  end
  return standings
end

return bounds

-- How many waves of a kernel fit on a SIMD, given what it needs and what the GPU has.
local filters_places = require "common.filters_places"
local sqtt = require "sqtt"

local limits = {}

local SGPR_STEP, AGPR_ALIGNMENT, SIMDS_PER_CU, MOST_RDNA_VGPRS = 16, 4, 4, 256
local COLUMNS = {
  "domain",
  "kernel",
  "limit",
  "limited_by",
  "observed",
  "vgpr_limit",
  "sgpr_limit",
  "lds_limit",
  "workgroup_limit",
  "vgprs",
  "agprs",
  "sgprs",
  "lds_bytes",
  "workgroup_size",
  "architecture",
  "sources",
  "inferred",
  "scratch_bytes",
  "build",
  "vgprs_for_more",
  "free_vgprs",
  "free_lds_bytes",
}

---@param number integer
---@param step integer
---@return integer
local function rounded_up(number, step)
  return math.max(step, (number + step - 1) // step * step)
end

---@param path string
---@return string
local function folder_of(path)
  return path:match "^(.*)/[^/]+/*$" or "."
end

---The GPU of each domain, where the agents of its run say: by its handle, or because they are all alike. A domain that
---is linked to no dispatch takes the agent files beside it.
---@param capture sqtt.Capture
---@return table<string, sqtt.Row>
function limits.agents(capture)
  local agents, by_domain, runs_in = capture:agents(), {}, {}
  if #agents == 0 then
    return by_domain
  end
  for _, path, run in capture:files():where({ kind = "agent-info" }):each("path", "run") do
    runs_in[folder_of(path)] = runs_in[folder_of(path)] or {}
    table.insert(runs_in[folder_of(path)], run)
  end
  for link in capture:dispatch_links():join(capture:domains():select("domain", "path"), "domain"):rows() do
    local own, runs = agents:where { agent = link.agent or -1 }, link.run or runs_in[folder_of(link.path)]
    own = #own == 0 and runs and agents:where { run = runs } or own
    by_domain[link.domain] = #own:group { by = { "architecture", "cus", "product" } } == 1 and own[1] or nil
  end
  return by_domain
end

---What the waves of a kernel share on one kind of GPU.
---@class limits.Room
---@field waves_per_simd? integer
---@field simds? integer That a workgroup can spread over.
---@field wave_size? integer
---@field vgprs? integer
---@field vgpr_step? integer
---@field sgprs? integer
---@field has_own_sgprs? boolean Each wave has.
---@field lds_kb? integer
---@field lds_step? integer

---@param target sqtt.Target|table
---@param wave_size integer?
---@param row table
---@param agent sqtt.Row?
---@return limits.Room
local function room_on(target, wave_size, row, agent)
  -- An agent describes a CU, and not a WGP.
  local stated = agent and not target.has_wgps and agent or {}
  local halves = target.has_cu_mode and row.cu_mode and 2 or 1
  local width = target.has_two_wave_sizes and wave_size // target.wave_size or 1
  local lds_kb = stated.lds_kb or target.lds_kb
  return {
    waves_per_simd = stated.waves_per_simd or target.waves_per_simd,
    simds = (stated.simds_per_cu or SIMDS_PER_CU) // halves,
    wave_size = row.wave_size or stated.wave_size or wave_size,
    vgprs = target.vgprs and target.vgprs // width,
    vgpr_step = target.vgpr_step and target.vgpr_step // width,
    sgprs = target.sgprs,
    has_own_sgprs = target.has_wgps,
    lds_kb = lds_kb and lds_kb // halves,
    lds_step = target.lds_step,
  }
end

---Every kind of room that the kernel may have.
---@param targets sqtt.Target[]
---@param row table
---@param agent sqtt.Row?
---@return limits.Room[]
local function rooms_of(targets, row, agent)
  local rooms = {}
  local possible = (row.wave_size == 32 or row.wave_size == 64) and { row.wave_size } or { 32, 64 }
  for _, target in ipairs(targets) do
    for _, wave_size in ipairs(target.has_two_wave_sizes and possible or { target.wave_size }) do
      table.insert(rooms, room_on(target, wave_size, row, agent))
    end
  end
  return rooms[1] and rooms or {
    room_on({} --[[@as any]], nil, row, agent),
  }
end

---What a kernel could take without losing a wave, and what it may have for one more.
---@param own table Its limits, to which those are added.
---@param row table
---@param known limits.Room
---@param vgprs integer? With its accumulators.
---@param group integer? The waves of a workgroup.
local function add_room(own, row, known, vgprs, group)
  local function vgprs_for(waves)
    local each = known.vgprs // waves // known.vgpr_step * known.vgpr_step
    return known.has_own_sgprs and math.min(each, MOST_RDNA_VGPRS) or each
  end
  local waves = math.max(1, row.observed or own.vgpr_limit or 1)
  if own.vgpr_limit then
    own.vgprs_for_more = own.vgpr_limit < known.waves_per_simd and vgprs_for(own.vgpr_limit + 1) or nil
    own.free_vgprs = math.max(0, vgprs_for(waves) - vgprs)
  end
  if own.lds_limit then
    local step, groups = known.lds_step or 1, math.max(1, waves * known.simds // group)
    own.free_lds_bytes = math.max(0, known.lds_kb * 1024 // groups // step * step - row.lds_bytes)
  end
end

---@param row table
---@param known limits.Room
---@return table # the columns that are limits
local function work_out(row, known)
  local most, simds, lds_kb, wave_size = known.waves_per_simd, known.simds, known.lds_kb, known.wave_size
  if not most or not simds or simds < 1 then
    return {}
  end
  local own = {}
  local vgprs = row.vgprs and ((row.agprs or 0) > 0 and rounded_up(row.vgprs, AGPR_ALIGNMENT) + row.agprs or row.vgprs)
  own.vgpr_limit = known.vgprs and vgprs and math.min(most, known.vgprs // rounded_up(vgprs, known.vgpr_step))
  own.sgpr_limit = known.has_own_sgprs and most
    or known.sgprs and row.sgprs and math.min(most, known.sgprs // rounded_up(row.sgprs, SGPR_STEP))
  local group = row.workgroup_size
      and wave_size
      and wave_size > 0
      and rounded_up(row.workgroup_size, wave_size) // wave_size
    or nil
  ---Only whole workgroups run.
  local function whole(waves)
    return group and waves * simds // group * group / simds or waves
  end
  own.workgroup_limit = group and whole(most)
  own.lds_limit = group
    and lds_kb
    and row.lds_bytes
    and (
      row.lds_bytes == 0 and most
      or math.min(most, lds_kb * 1024 // rounded_up(row.lds_bytes, known.lds_step or 1) * group / simds)
    )
  add_room(own, row, known, vgprs, group)
  local least, causes = most, {}
  for _, cause in ipairs { "vgpr", "sgpr", "lds", "workgroup" } do
    least = math.min(least, own[cause .. "_limit"] or most)
  end
  for _, cause in ipairs { "vgpr", "sgpr", "lds", "workgroup" } do
    causes[#causes + 1] = least < most and own[cause .. "_limit"] == least and cause or nil
  end
  local is_complete = own.vgpr_limit and own.sgpr_limit and own.lds_limit
  -- No limit that is not known can be lower than what was seen.
  own.is_confirmed = not is_complete and own.vgpr_limit and row.observed == least
  if is_complete or own.is_confirmed then
    own.limit, own.limited_by = whole(least), causes[1] and table.concat(causes, ", ") or "wave slots"
  elseif own.vgpr_limit and row.observed and row.observed < least then
    own.limited_by = row.held_back_by
  end
  return own
end

---Takes what holds for every kind of hardware that the GPU may have.
---@param row table
---@param kinds limits.Room[]
---@return boolean # whether `limited_by` rests on what was observed
local function take_limits(row, kinds)
  local agreed = work_out(row, kinds[1])
  for i = 2, #kinds do
    local other = work_out(row, kinds[i])
    for name, value in pairs(agreed) do
      agreed[name] = other[name] == value and value or nil
    end
  end
  for name, value in pairs(agreed) do
    row[name] = value
  end
  return row.limited_by ~= nil and (row.is_confirmed or row.limited_by == row.held_back_by)
end

---What was seen of the dispatches of each build in each domain: the most waves on a SIMD (`observed`), whether any
---`queued`, and whether any ran `alone`.
---@param capture sqtt.Capture
---@return sqtt.Table # by `domain` and the `dispatch` that is the build's first
local function observations(capture)
  local steps = capture:occupancy { per = "simd", per_dispatch = true }
  local peaks = steps:group { by = { "domain", "dispatch" }, observed = { "max", "waves" } }
  return capture
    :kernel_times()
    :join(peaks, { "domain", "dispatch" })
    :group({
      by = { "domain", "kernel", "build" },
      dispatch = { "min", "dispatch" },
      observed = { "max", "observed" },
      queued = { "max", "queued" },
      alone = { "count", "dispatch", where = { overlapped = false } },
    })
    :select("domain", "dispatch", "observed", "queued", "alone")
end

---@param kernels sqtt.Table
---@return string[]
local function notes_on(kernels)
  local notes = {}
  local function add(conditions, note)
    notes[#notes + 1] = #kernels:where(conditions) > 0 and note or nil
  end
  add(
    { vgpr_limit = { missing = true } },
    "Register limits are known for CDNA 2 to 4, RDNA 3 and 4, and gfx1250; if the capture does not say which GPU it \z
      is, give --architecture."
  )
  add(
    { workgroup_size = { missing = true } },
    "LDS and workgroup sizes need rocprofv3 --kernel-trace in the same run, or layout 3.1."
  )
  add({ inferred = { contains = "architecture" } }, "The architecture is inferred from opcodes that only it has.")
  add(
    { inferred = { contains = "registers" } },
    "The registers are inferred from the highest that the code names, so they are a lower bound."
  )
  add(
    { inferred = { contains = "limited_by" } },
    "limited_by is inferred from the most waves that a SIMD was seen to hold. `launch size` means that they all \z
      fitted at once."
  )
  return notes
end

---@param name string
---@param architectures string? Those that have the code's opcodes.
---@return sqtt.Target[] targets, boolean is_narrowed
local function targets_of(name, architectures)
  local all, targets = sqtt.targets(name), {}
  local may_narrow = #sqtt.architectures(name) > 1 and architectures
  for _, target in ipairs(all) do
    if not may_narrow or (" " .. architectures .. " "):find(" " .. target.architecture .. " ", 1, true) then
      table.insert(targets, target)
    end
  end
  return targets, #targets < #all
end

---A row for each build of each domain. Limits are in waves per SIMD. `limit` is missing unless all are known, or the
---waves that were observed reach the least that is.
---@param capture sqtt.Capture
---@return sqtt.Table rows, string[] notes
function limits.of_kernels(capture)
  local rows, agents = {}, limits.agents(capture)
  local known = {}
  local kernels = capture:kernels():join(observations(capture), { "domain", "dispatch" })
  for kernel in kernels:join(capture:domains():select("domain", "architectures"), "domain"):rows() do
    local row, agent, inferred = {}, agents[kernel.domain], {}
    for name, value in pairs(kernel) do
      row[name] = value
    end
    row.architecture = not capture.options.architecture and agent and agent.architecture or kernel.architecture
    local name = row.architecture or "gfx9"
    local key = name .. " " .. (kernel.architectures or "")
    known[key] = known[key] or { targets_of(name, kernel.architectures) }
    local targets, is_narrowed = table.unpack(known[key])
    if is_narrowed then
      row.architecture, inferred[1] = kernel.architectures:gsub(" ", " or "), "architecture"
    end
    inferred[#inferred + 1] = (row.sources or ""):find "code" and "registers" or nil
    -- The peak says nothing of a limit if another dispatch held the other slots, or only some slots were chosen.
    local observed = row.observed
    row.observed = kernel.alone > 0 and not filters_places(capture.options) and observed or nil
    row.held_back_by = not kernel.queued and "launch size"
      or kernel.uses_lds and "lds or workgroup"
      or "launch rate or workgroup"
    inferred[#inferred + 1] = take_limits(row, rooms_of(targets, row, agent)) and "limited_by" or nil
    row.observed, row.inferred = observed, inferred[1] and table.concat(inferred, ", ")
    rows[#rows + 1] = row
  end
  kernels = sqtt.table(rows, COLUMNS)
  return kernels, notes_on(kernels)
end

return limits

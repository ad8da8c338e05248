-- How many waves of a kernel fit on a SIMD, given what it needs and what the GPU has.
local check_architecture = require "common.architecture"
local sqtt = require "sqtt"

local limits = {}

local HARDWARE = {
  gfx942 = { lds_kb = 64, waves_per_simd = 8, simds_per_cu = 4, wave_size = 64, vgprs = 512, sgprs = 800 },
  gfx950 = { lds_kb = 160, waves_per_simd = 8, simds_per_cu = 4, wave_size = 64, vgprs = 512, sgprs = 800 },
}
HARDWARE.cdna3, HARDWARE.cdna4 = HARDWARE.gfx942, HARDWARE.gfx950
local VGPR_STEP, SGPR_STEP, AGPR_ALIGNMENT = 8, 16, 4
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
}

limits.ARCHITECTURE = { type = "string", value = "NAME", help = "such as gfx942 or cdna3, if the capture does not say" }

---@param number integer
---@param step integer
---@return integer
local function rounded_up(number, step)
  return math.max(step, (number + step - 1) // step * step)
end

---The GPU of each domain, where the agents of its run say: by its handle, or because they are all alike.
---@param capture sqtt.Capture
---@return table<string, sqtt.Row>
function limits.agents(capture)
  local agents, by_domain = capture:agents(), {}
  for link in (#agents > 0 and capture:dispatch_links() or agents):rows() do
    local own = agents:where { agent = link.agent or -1 }
    own = #own == 0 and link.run and agents:where { run = link.run } or own
    by_domain[link.domain] = #own:group { by = { "architecture", "cus" } } == 1 and own[1] or nil
  end
  return by_domain
end

---How many registers of each kind a function's code names. The kernel trace can say fewer: on gfx950, half.
---@param code sqtt.Table
---@return table<string, table<string, integer>> # by domain and function
local function named_registers(code)
  local by_function = {}
  for _, domain, name, text in code:group({ by = { "domain", "function", "text" } }):each() do
    local key = domain .. "\0" .. (name or "")
    local counts = by_function[key] or {}
    by_function[key] = counts
    for kind, last in (text or ""):gsub("%[%d+:", ""):gmatch "[%s,|%-]([vas])(%d+)%f[^%w_]" do
      counts[kind] = math.max(counts[kind] or 0, (math.tointeger(last) or 0) + 1)
    end
  end
  return by_function
end

---@param row table
---@param named table<string, integer>
local function take_named_registers(row, named)
  local total = rounded_up(named.v or 0, AGPR_ALIGNMENT) + (named.a or 0)
  if
    named.v and (not row.vgprs or rounded_up(row.vgprs + (row.agprs or 0), VGPR_STEP) < rounded_up(total, VGPR_STEP))
  then
    row.vgprs, row.agprs, row.sgprs = named.v, named.a or 0, row.sgprs or named.s
    row.sources = (row.sources and row.sources .. ", " or "") .. "code"
  end
end

---@param row table
---@param agent sqtt.Row?
local function work_out(row, agent)
  local known = HARDWARE[row.architecture] or {}
  local most, simds =
    agent and agent.waves_per_simd or known.waves_per_simd, agent and agent.simds_per_cu or known.simds_per_cu
  local lds_kb, wave_size =
    agent and agent.lds_kb or known.lds_kb, row.wave_size or agent and agent.wave_size or known.wave_size
  if not most or (simds or 0) < 1 then
    return
  end
  local vgprs = row.vgprs and ((row.agprs or 0) > 0 and rounded_up(row.vgprs, AGPR_ALIGNMENT) + row.agprs or row.vgprs)
  row.vgpr_limit = known.vgprs and vgprs and math.min(most, known.vgprs // rounded_up(vgprs, VGPR_STEP))
  row.sgpr_limit = known.sgprs and row.sgprs and math.min(most, known.sgprs // rounded_up(row.sgprs, SGPR_STEP))
  local group = row.workgroup_size and (wave_size or 0) > 0 and rounded_up(row.workgroup_size, wave_size) // wave_size
    or nil
  ---Only whole workgroups run.
  local function whole(waves)
    return group and waves * simds // group * group / simds or waves
  end
  row.workgroup_limit = group and whole(most)
  row.lds_limit = group
    and lds_kb
    and row.lds_bytes
    and (row.lds_bytes == 0 and most or math.min(most, lds_kb * 1024 // row.lds_bytes * group / simds))
  local least, causes = most, {}
  for _, cause in ipairs { "vgpr", "sgpr", "lds", "workgroup" } do
    least = math.min(least, row[cause .. "_limit"] or most)
  end
  for _, cause in ipairs { "vgpr", "sgpr", "lds", "workgroup" } do
    causes[#causes + 1] = least < most and row[cause .. "_limit"] == least and cause or nil
  end
  local is_complete = row.vgpr_limit and row.sgpr_limit and row.lds_limit
  row.limit, row.limited_by =
    is_complete and whole(least), is_complete and (causes[1] and table.concat(causes, ", ") or "wave slots")
end

---A row for each kernel of each domain. Limits are in waves per SIMD; `limit` is missing unless all are known.
---@param capture sqtt.Capture
---@param architecture string?
---@return sqtt.Table rows, string[] notes
function limits.of_kernels(capture, architecture)
  check_architecture(architecture)
  local rows, agents, named = {}, limits.agents(capture), named_registers(capture:recorded_totals())
  local peaks = capture:occupancy({ per = "simd" }):group { by = "domain", observed = { "max", "waves" } }
  for kernel in capture:kernels():join(peaks, "domain"):rows() do
    local row, agent = {}, agents[kernel.domain]
    for name, value in pairs(kernel) do
      row[name] = value
    end
    row.architecture = architecture or agent and agent.architecture or kernel.architecture
    take_named_registers(row, named[kernel.domain .. "\0" .. kernel.kernel] or {})
    work_out(row, agent)
    rows[#rows + 1] = row
  end
  local kernels, notes = sqtt.table(rows, COLUMNS), {}
  if #kernels:where { vgpr_limit = { missing = true } } > 0 then
    notes[#notes + 1] =
      "Register limits are known for gfx942 and gfx950; if the capture does not say which it is, give --architecture."
  end
  if #kernels:where { workgroup_size = { missing = true } } > 0 then
    notes[#notes + 1] = "LDS and workgroup sizes need rocprofv3 --kernel-trace in the same run, or layout 3.1."
  end
  return kernels, notes
end

return limits

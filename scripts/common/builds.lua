-- How long each build and shape took, from its dispatches. docs/reference/figures.md has the definitions.
local filters_waves = require "common.filters_waves"
local sqtt = require "sqtt"

local builds = { UNKNOWN_KERNEL = "[unknown kernel]", PREDICTION = "[prediction] " }

local format = sqtt.format

local FAULTS = {
  ["no-launches"] = "occupancy.json is absent or lacks waves, so the elapsed time is not known; rocprofv3 --att \z
    writes it",
  ["lost-data"] = "the trace lost data, so the kernel may have taken longer; try a larger --att-buffer-size",
  ["never-retired"] = "the trace ends before the kernel does, so it took longer; try a larger --att-buffer-size",
  ["cut-short"] = "the file of an engine is empty, unreadable or cut short, so the kernel may have taken longer",
  ["began-earlier"] = "the kernel began before the trace, so it took longer",
  ["no-waves"] = "a dispatch launched no wave on the traced engines, so its time is not known; try a wider \z
    --att-shader-engine-mask",
}
local DAMAGE = { ["lost-data"] = true, ["never-retired"] = true, ["cut-short"] = true }
local UNCERTAIN = "a kernel's time is uncertain: its engines held none of its waves for over a tenth of it, so it may \z
  be several dispatches and the gaps between them; the .att files would tell"
local LACKS_SOME = "Some inputs or dispatches could not be read, and are left out."

---One build of a kernel, launched in one shape.
---@class builds.Build
---@field name string Of its kernel.
---@field build? string Its label, if its code is known.
---@field shape? string
---@field grid? string The shape, if a host trace gives it.
---@field waves? number For each traced engine.
---@field dispatches sqtt.Row[] Its rows of `kernel_times`.
---@field gpus integer How many ran it.
---@field agent? integer|string The slowest of them. All that follows is of that one.
---@field repeats sqtt.Row[] The dispatches that have a time, from the shortest.
---@field timed integer How many those are.
---@field typical? sqtt.Row Their lower median; or, if there are none, any dispatch.
---@field cycles? integer
---@field ns? number
---@field busy? integer The cycles, less its part in those that it shared with other dispatches.
---@field least? integer With `most`, the range of the repeats, if there are several.
---@field most? integer
---@field is_partial boolean
---@field is_uncertain boolean
---@field is_damaged? boolean Waves may be missing, so that no figure of it is whole.

---@class builds.List
---@field [integer] builds.Build The longest first.
---@field dispatches sqtt.Table As `builds.dispatches` gives them.
---@field lacks_some boolean Dispatches are missing altogether.
---@field empty_domain? string The first that was traced, and has no wave and no record of its dispatch.
---@field dispatch_counts table<string, integer> By domain.

---@generic T
---@param sorted T[]
---@return T?
local function lower_median(sorted)
  return sorted[(#sorted + 1) // 2]
end

---@param build builds.Build
---@return sqtt.Row[][] # the dispatches that have a time, for each GPU, from the shortest
local function repeats_by_gpu(build)
  local gpus, by_agent, order = {}, {}, {}
  for i, row in ipairs(build.dispatches) do
    local agent = row.agent or ""
    if row.elapsed_cycles and not by_agent[agent] then
      by_agent[agent] = {}
      table.insert(gpus, by_agent[agent])
    end
    if row.elapsed_cycles then
      table.insert(by_agent[agent], row)
      order[row] = i
    end
  end
  for _, repeats in ipairs(gpus) do
    table.sort(repeats, function(a, b)
      return a.elapsed_cycles < b.elapsed_cycles or a.elapsed_cycles == b.elapsed_cycles and order[a] < order[b]
    end)
  end
  return gpus
end

---The job waits for its slowest GPU.
---@param build builds.Build
local function settle(build)
  local gpus = repeats_by_gpu(build)
  build.gpus, build.repeats, build.typical = #gpus, {}, build.dispatches[1]
  for _, repeats in ipairs(gpus) do
    local typical, shares = assert(lower_median(repeats)), {}
    for i, row in ipairs(repeats) do
      shares[i] = row.busy_cycles
    end
    table.sort(shares)
    build.busy = math.max(build.busy or 0, lower_median(shares))
    if typical.elapsed_cycles > (build.cycles or -1) then
      build.repeats, build.typical, build.cycles = repeats, typical, typical.elapsed_cycles
    end
  end
  local repeats, typical = build.repeats, build.typical --[[@as sqtt.Row]]
  build.timed, build.ns, build.agent, build.waves =
    #repeats, typical.elapsed_ns, typical.agent, typical.waves_per_engine
  if repeats[2] then
    build.least, build.most = repeats[1].elapsed_cycles, repeats[#repeats].elapsed_cycles
  end
  for _, row in ipairs(build.dispatches) do
    -- A small launch can miss the traced engines, and its repeats then stand for it.
    build.is_partial = build.is_partial or row.fault ~= nil and not (row.fault == "no-waves" and repeats[1])
    build.is_uncertain, build.is_damaged = build.is_uncertain or row.uncertain, build.is_damaged or DAMAGE[row.fault]
  end
end

---Untraced waves of an unknown kernel are left over from earlier work, unless a domain has nothing else.
---@param capture sqtt.Capture
---@return sqtt.Table # the other rows of `kernel_times`
function builds.dispatches(capture)
  local times, has_named = capture:kernel_times(), {}
  for _, domain in times:where({ kernel = { missing = false } }):each "domain" do
    has_named[domain] = true
  end
  return times:where(function(row)
    return row.kernel or row.listed > 0 or not has_named[row.domain]
  end)
end

---@param capture sqtt.Capture
---@param list builds.List
---@return string?
local function find_empty_domain(capture, list)
  local empty = {}
  for _, domain in capture:domains():each "domain" do
    empty[#empty + 1] = not list.dispatch_counts[domain] and domain or nil
  end
  return empty[1] and capture:domains():where({ domain = empty, thread_trace = true }):values("domain")[1]
end

---@param capture sqtt.Capture
---@return builds.List
function builds.of(capture)
  local dispatches, by_key, order = builds.dispatches(capture), {}, {}
  local list = { lacks_some = dispatches:group({ count = "count" }):is_partial "count", dispatch_counts = {} }
  list.dispatches = dispatches
  for row in dispatches:rows() do
    local name = row.kernel or builds.UNKNOWN_KERNEL
    local key = table.concat({ name, row.build or "", row.shape or "" }, "\0")
    if not by_key[key] then
      by_key[key] = { name = name, build = row.build, shape = row.shape, grid = row.grid, dispatches = {} }
      by_key[key].is_partial, by_key[key].is_uncertain = false, false
      table.insert(list, by_key[key])
      order[by_key[key]] = #list
    end
    table.insert(by_key[key].dispatches, row)
    list.dispatch_counts[row.domain] = (list.dispatch_counts[row.domain] or 0) + 1
  end
  for _, build in
    ipairs(list --[=[@as builds.Build[]]=])
  do
    settle(build)
  end
  list.empty_domain = list[1] and not filters_waves(capture.options) and find_empty_domain(capture, list) or nil
  table.sort(list --[=[@as builds.Build[]]=], function(a, b)
    return (a.cycles or -1) > (b.cycles or -1) or a.cycles == b.cycles and order[a] < order[b]
  end)
  return list
end

---The dispatch whose instructions stand for a build: the typical one, or else the nearest that has traced waves.
---@param build builds.Build
---@return sqtt.Row
function builds.model(build)
  local typical = build.typical --[[@as sqtt.Row]]
  local function distance(row)
    return math.abs((row.elapsed_cycles or 0) - (build.cycles or 0))
  end
  local model = typical
  for _, row in ipairs(typical.traced == 0 and build.dispatches or {}) do
    if row.traced > 0 and (model.traced == 0 or distance(row) < distance(model)) then
      model = row
    elseif model.listed == 0 and row.listed > 0 then
      model = row
    end
  end
  return model
end

---@param capture sqtt.Capture
---@param list builds.List Of that capture.
---@param domain string
---@param numbers integer[] Of some of its dispatches.
---@param own_code? boolean As the option of a capture.
---@return sqtt.Capture
function builds.view(capture, list, domain, numbers, own_code)
  -- Only a whole domain has the profiler's own totals, which include the waves whose files are absent.
  local is_whole = #numbers == (list.dispatch_counts[domain] or 0)
  return capture:view { domain = { domain }, dispatch = not is_whole and numbers or nil, own_code = own_code }
end

---@param list builds.List
---@param domain string
---@param dispatch integer?
---@return string # the domain, with the dispatch if it has several
function builds.title(list, domain, dispatch)
  return (list.dispatch_counts[domain] or 0) > 1 and ("%s #%d"):format(domain, dispatch) or domain
end

---@class builds.Time
---@field cycles? integer
---@field ns? number
---@field busy? integer
---@field range? integer The ranges of the repeats, added up; unless a build has none.
---@field is_partial boolean
---@field is_uncertain boolean
---@field is_damaged boolean

---The builds one after another.
---@param list builds.List|builds.Build[]
---@return builds.Time
function builds.total(list)
  local lacks_some, lacks_clock = rawget(list, "lacks_some") == true, false
  local total = { is_partial = lacks_some, is_damaged = lacks_some, is_uncertain = false, range = 0 }
  for _, build in ipairs(list) do
    total.is_damaged = total.is_damaged or build.is_damaged == true
    total.is_partial, total.is_uncertain =
      total.is_partial or build.is_partial, total.is_uncertain or build.is_uncertain
    total.range = total.range and build.least and total.range + build.most - build.least
    if build.cycles then
      total.cycles, total.busy = (total.cycles or 0) + build.cycles, (total.busy or 0) + build.busy
      total.ns, lacks_clock = (total.ns or 0) + (build.ns or 0), lacks_clock or not build.ns
    end
  end
  total.ns = not lacks_clock and total.ns or nil
  return total
end

---@param time builds.Time|builds.Build
---@return string # such as "12,380 cycles (5.65 µs)"
function builds.describe(time)
  local mark = time.is_partial and "≥" or ""
  local clocked = time.ns and (" (%s%s)"):format(mark, format.time(time.ns)) or ""
  local doubt = time.is_uncertain and ", uncertain" or ""
  return time.cycles and mark .. format.count(time.cycles, "cycle") .. clocked .. doubt or "not known"
end

---@param build builds.Build
---@return string # its time, and what that is the median of
function builds.describe_repeats(build)
  local text = builds.describe(build)
  if build.least then
    local least, most = format.number(build.least), format.number(build.most)
    text = ("%s, the median of %d dispatches from %s to %s"):format(text, build.timed, least, most)
  end
  if build.gpus > 1 then
    text = ("%s, on agent %s, the slowest of %d GPUs"):format(text, build.agent or "?", build.gpus)
  end
  return text
end

---What tells each from the others of its name, if there are any.
---@param list builds.Build[]
---@return table<builds.Build, string> # such as " [b1f3a9c20]", " [b1f3a9c20, 64 waves/SE]" or ""
function builds.suffixes(list)
  local counts, suffixes = {}, {}
  local function count(key)
    counts[key] = (counts[key] or 0) + 1
    return counts[key]
  end
  for _, build in ipairs(list) do
    count(build.name)
    count(build.name .. "\0" .. (build.build or ""))
  end
  for _, build in ipairs(list) do
    local of_name, of_build, parts = counts[build.name], counts[build.name .. "\0" .. (build.build or "")], {}
    if of_name > of_build then
      table.insert(parts, build.build or "code not known")
    end
    if of_build > 1 then
      table.insert(parts, build.shape or "shape not known")
    end
    local text = table.concat(parts, ", ")
    local turn = count(build.name .. "\0\0" .. text)
    suffixes[build] = parts[1] and (" [%s%s]"):format(text, turn > 1 and ", " .. turn or "") or ""
  end
  return suffixes
end

---Why times are partial, uncertain or missing.
---@param list builds.List
---@return string[]
function builds.notes(list)
  local notes, is_said = { list.lacks_some and LACKS_SOME or nil }, {}
  for _, build in ipairs(list) do
    for _, row in ipairs(build.dispatches) do
      local text = build.is_partial and FAULTS[row.fault] or row.uncertain and UNCERTAIN
      if text and not is_said[text] then
        table.insert(notes, ("%s: %s."):format(row.domain, text))
        is_said[text] = true
      end
    end
  end
  return notes
end

---@param timed sqtt.Row A dispatch.
---@param traced integer Waves.
---@return number # what turns a charge of so many waves into elapsed cycles
function builds.scale(timed, traced)
  return timed.launched and timed.launched / traced / timed.launched_simds or 0
end

return builds

local host = require "common.host"
local sqtt = require "sqtt"

local PLACEMENT =
  { track = true, group = true, name = true, category = true, start = true, duration = true, depth = true, time = true }
local METADATA = '"ph":"M","cat":"__metadata","ts":0'
local FLOW = '"name":${name:json},"cat":"flow","id":${id},'

---@param events sqtt.Table
---@param redundant? string|false A column to leave out.
---@return string # a template for the columns that are details
local function details_of(events, redundant)
  local columns = {}
  for i, name in ipairs(events:columns()) do
    columns[#columns + 1] = not PLACEMENT[name] and name ~= redundant and "#" .. i or nil
  end
  return '"args":{${' .. table.concat(columns, ",") .. ":members}}"
end

---Perfetto reads times as microseconds whatever the file says, so cycles are written as if they were nanoseconds.
---@param timeline sqtt.Timeline
---@param out file*
local function write_trace(timeline, out)
  local tracks, slices, instants = timeline:tracks(), timeline:slices(), timeline:instants()
  local on_track = '"name":${name:json},"cat":${category:json},"pid":${group},"tid":${track},'
  local threads = tracks
    :join(timeline:counters():group { by = "track", values = "count" }, "track", { keep_unmatched = true })
    :where { values = { missing = true } }
  local wrote = false
  out:write '{"traceEvents":['
  for _, part in ipairs {
    {
      tracks:group { by = { "group", "group_name" } },
      METADATA .. ',"name":"process_name","pid":${group},"tid":0,"args":{"name":${group_name:json}}',
    },
    { threads, METADATA .. ',"name":"thread_name","pid":${group},"tid":${track},"args":{"name":${name:json}}' },
    {
      slices,
      '"ph":"X",' .. on_track .. '"ts":${start:us},"dur":${duration:us},' .. details_of(
        slices,
        timeline.unit == "cycles" and "cycles"
      ),
    },
    { instants, '"ph":"i","s":"t",' .. on_track .. '"ts":${time:us},' .. details_of(instants) },
    {
      timeline:counters(),
      '"ph":"C","name":${name:json},"cat":"counter","pid":${group},"tid":${track},'
        .. '"ts":${time:us},"args":{"value":${value:json}}',
    },
    { timeline:flows(), '"ph":"s",' .. FLOW .. '"pid":${group},"tid":${track},"ts":${time:us},"args":{}' },
    {
      timeline:flows(),
      '"ph":"f","bp":"e",' .. FLOW .. '"pid":${to_group},"tid":${to_track},"ts":${to_time:us},"args":{}',
    },
  } do
    wrote = part[1]:write(out, (wrote and ",\n{" or "\n{") .. part[2] .. "}", wrote and "" or ",") > 0 or wrote
  end
  local about = {
    domain = timeline.name,
    exporter = "sqttlua " .. sqtt.version,
    origin = timeline.origin,
    time = timeline.unit == "cycles" and "one cycle is shown as 1 ns" or "nanoseconds",
  }
  out:write('\n],"displayTimeUnit":"ns","otherData":', sqtt.json.encode(about), "}\n")
  if timeline.unit == "cycles" then
    sqtt.note "no clock rate is known, so one cycle is shown as 1 ns; give it with --clock-rate-ghz"
  end
end

---@param count integer
local function insist_on_one(count)
  if count ~= 1 then
    local reason = ("one file holds one domain, since each has its own clock, and there are %d"):format(count)
    sqtt.fail(reason .. "; choose one with --domain, or give -o a folder", 2)
  end
end

---@param domain sqtt.Row
---@param output string?
---@param is_host boolean
---@return string
local function path_for(domain, output, is_host)
  local name = domain.domain:gsub("/", "_") .. ".perfetto.json"
  if output then
    sqtt.make_folder(output)
    return output:gsub("/*$", "/", 1) .. name
  elseif not sqtt.path_kind(domain.path) then
    -- It lies in an archive.
    return name
  elseif is_host then
    return domain.path:gsub("[^/]*$", "", 1) .. name
  end
  local is_named = domain.path:find "[^./][^/]*$"
  return is_named and domain.path .. ".perfetto.json" or domain.path .. "/../" .. name
end

---@type sqtt.Report
return {
  summary = "A trace for ui.perfetto.dev: scopes, points and waves, or host calls and commands",
  description = "Writes FOLDER.perfetto.json for each trace folder, beside it or in the folder that -o names.\n"
    .. "For one trace folder, -o can also be a file ending in .json, or - for stdout.\n"
    .. "Without a thread trace, or with --host, it does the same for each run of the host-side traces.\n"
    .. "It takes the options of AMD's sqtt_perfetto.py.",
  uses = {},
  writes_files = true,
  options = {
    clock_rate_ghz = {
      type = "number",
      least = 1e-6,
      value = "GHZ",
      help = "the shader clock; by default from realtime.json",
    },
    code_objects = { shared = true, short = "c", greedy = true },
    counters = { default = true, help = "leave out the tracks of occupancy and counters" },
    demangle = { default = false, short = "d", help = "accepted for compatibility: names are demangled anyway" },
    host = { default = false, help = "write the host-side traces, also where there is a thread trace" },
    instructions = { default = false, help = "add the instructions of each traced wave" },
    output = { shared = true, alias = "output-dir", value = "PATH", help = "a folder, or one .json file" },
    show = { default = false, short = "s", help = "open ui.perfetto.dev, to load the file into" },
    whole_wave = { shared = true, help = "run scopes that were never left to the wave's end" },
  },
  run = function(input, options, out)
    local wanted =
      { instructions = options.instructions, clock_rate_ghz = options.clock_rate_ghz, whole_wave = options.whole_wave }
    wanted.counters = options.counters and sqtt.type(input) == "Capture"
    if sqtt.type(input) ~= "Capture" then
      local timeline = sqtt.type(input) == "Wave" and input:timeline(wanted) or input
      local timelines = sqtt.type(timeline) == "table" and timeline or { timeline }
      insist_on_one(#timelines)
      if sqtt.type(timelines[1]) ~= "Timeline" then
        sqtt.fail("perfetto needs a Capture or a Timeline, not a " .. sqtt.type(timelines[1]))
      end
      return write_trace(timelines[1], out)
    end

    local output = options.output
    if output and (output:find "%.pftrace$" or output:find "%.gz$") then
      sqtt.fail(output .. ": perfetto writes JSON; give a folder, or a name that ends in .json", 2)
    end
    local domains = input:domains():where({ thread_trace = true }):select("domain", "path"):collect()
    local runs = input
      :files()
      :where({ run = { missing = false }, kind = { except = "agent-info" } })
      :group { by = "run", path = { "first", "path" } }
    local is_host = options.host or (#domains == 0 and #runs > 0)
    if is_host then
      host.runs(input)
      domains = runs:rename { run = "domain" }
    elseif #runs > 0 then
      sqtt.note "the host-side trace has another clock, and is left out; --host writes it"
    end
    local is_one_file = output == "-" or (output or ""):lower():find "%.json$"
    if #domains == 0 then
      sqtt.fail "there is no thread trace among the inputs; rocprofv3 --att collects one"
    elseif is_one_file then
      insist_on_one(#domains)
    end
    for domain in domains:rows() do
      wanted.where = { domain = domain.domain }
      local timeline <close> = (is_host and input:host_timeline(domain.domain) or input:timeline(wanted))[1]
      if #timeline:tracks() == 0 then
        sqtt.note(
          ("%s: no %s is selected, so its trace is empty"):format(
            domain.domain,
            is_host and "call or command" or "wave"
          )
        )
      elseif not is_host and options.instructions and #timeline:tracks():where { kind = "instructions" } == 0 then
        sqtt.note(domain.domain .. ": no selected wave has a wave file, so there are no instructions; see sqttlua info")
      end
      if output == "-" then
        write_trace(timeline, out)
      else
        local path = is_one_file and output or path_for(domain, output, is_host)
        sqtt.write_file(path, function(file)
          write_trace(timeline, file)
        end)
        sqtt.note("wrote " .. path)
      end
    end
    if options.show then
      sqtt.view "https://ui.perfetto.dev"
    end
  end,
}

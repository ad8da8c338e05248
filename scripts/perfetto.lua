local host = require "common.host"
local sqtt = require "sqtt"
local window = require "common.window"

local ENDINGS = { json = ".perfetto.json", pftrace = ".pftrace" }

---@param timeline sqtt.Timeline
---@param out file*
---@param format "json"|"pftrace"
---@param options table
local function write_trace(timeline, out, format, options)
  local from, to = window.bounds(timeline, options)
  require(format == "json" and "perfetto.json" or "perfetto.protobuf")(
    (from or to) and timeline:window(from, to) or timeline,
    out
  )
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

---Distinct domains get distinct names, such as a/b_c and a_b/c. One that needs no change keeps its own.
---@param domains string[]
---@return table<string, string>
local function file_names(domains)
  local names, is_taken = {}, {}
  for _, domain in ipairs(domains) do
    is_taken[domain] = true
  end
  for _, domain in ipairs(domains) do
    local plain, count = sqtt.escape.terminal(domain):gsub("[/\\]", "_"), 1
    names[domain] = plain
    while names[domain] ~= domain and is_taken[names[domain]] do
      count = count + 1
      names[domain] = plain .. "-" .. count
    end
    is_taken[names[domain]] = true
  end
  return names
end

---@param domain sqtt.Row
---@param stem string
---@param ending string
---@param output string?
---@param is_host boolean
---@return string
local function path_for(domain, stem, ending, output, is_host)
  local name = stem .. ending
  if output then
    sqtt.make_folder(output)
    return output:gsub("/*$", "/", 1) .. name
  elseif not sqtt.path_kind(domain.path) then
    -- It lies in an archive.
    return name
  elseif is_host then
    return domain.path:gsub("[^/]*$", "", 1) .. name
  end
  local folder, own = domain.path:match "^(.-)([^./][^/]*)$"
  return own and folder .. file_names({ own })[own] .. ending or domain.path .. "/../" .. name
end

---@type sqtt.Report
return {
  summary = "A trace for ui.perfetto.dev: scopes, points and waves, or host calls and commands",
  description = "Writes FOLDER.perfetto.json for each trace folder, beside it or in the folder that -o names.\n"
    .. "For one trace folder, -o can also be a file ending in .json or .pftrace, or - for stdout.\n"
    .. "pftrace is Perfetto's own format: far smaller, and with a tree of kernel, SE, CU, SIMD and wave.\n"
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
    output = { shared = true, alias = "output-dir", value = "PATH", help = "a folder, or one .json or .pftrace file" },
    format = { choices = { "json", "pftrace" }, help = "by default the ending of -o, else json" },
    from = window.FROM,
    to = window.TO,
    show = { default = false, short = "s", help = "open ui.perfetto.dev, to load the file into" },
    whole_wave = { shared = true, help = "run scopes that were never left to the wave's end" },
  },
  one_pass = true,
  run = function(input, options, out)
    local wanted =
      { instructions = options.instructions, clock_rate_ghz = options.clock_rate_ghz, whole_wave = options.whole_wave }
    wanted.counters = options.counters and sqtt.type(input) == "Capture"
    local output = options.output
    local ending = (output or ""):lower():match "%.(%a+)$"
    local format = ENDINGS[options.format] and options.format or ENDINGS[ending] and ending or "json"
    if sqtt.type(input) ~= "Capture" then
      local timeline = sqtt.type(input) == "Wave" and input:timeline(wanted) or input
      local timelines = sqtt.type(timeline) == "table" and timeline or { timeline }
      insist_on_one(#timelines)
      if sqtt.type(timelines[1]) ~= "Timeline" then
        sqtt.fail("perfetto needs a Capture or a Timeline, not a " .. sqtt.type(timelines[1]))
      end
      return write_trace(timelines[1], out, format, options)
    end

    if ending == "gz" then
      sqtt.fail(output .. ": for a compressed trace, give a name that ends in .pftrace", 2)
    end
    local domains = input:domains():where({ thread_trace = true }):select("domain", "path"):collect()
    local runs = host.traced_runs(input)
    local is_host = options.host or (#domains == 0 and #runs > 0)
    if is_host then
      host.runs(input)
      domains = runs:rename { run = "domain" }
    elseif #runs > 0 then
      sqtt.note "the host-side trace has another clock, and is left out; --host writes it"
    end
    local is_one_file = output == "-" or ENDINGS[ending]
    if #domains == 0 and options.shard then
      return sqtt.note "this shard has no thread trace"
    elseif #domains == 0 then
      sqtt.fail "there is no thread trace among the inputs; rocprofv3 --att collects one"
    elseif is_one_file then
      insist_on_one(#domains)
    end
    local names = file_names(domains:values "domain")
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
        write_trace(timeline, out, format, options)
      else
        local path = is_one_file and output or path_for(domain, names[domain.domain], ENDINGS[format], output, is_host)
        sqtt.write_file(path, function(file)
          write_trace(timeline, file, format, options)
        end)
        sqtt.note("wrote " .. path)
      end
    end
    if options.show then
      sqtt.view "https://ui.perfetto.dev"
    end
  end,
}

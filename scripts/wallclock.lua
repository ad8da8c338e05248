local sqtt = require "sqtt"

local FORMAT_OF_ENDING =
  { folded = "folded", svg = "svg", txt = "text", csv = "csv", json = "json", jsonl = "jsonl", md = "markdown" }

---What is reported on: a thread trace, a process, or one of its threads.
---@class wallclock.Subject
---@field stacks fun(): sqtt.Profile, string With a title for the graph.
---@field analysis fun(): sqtt.Result
---@field parts wallclock.Subject[]
---@field name? string Of a part, fit for a file's name.
---@field is_empty? boolean

---@param words string[]
---@param options table
---@return integer?
local function pid_of(words, options)
  local is_bare = #words == 1 and words[1]:find "^%d+$" and not sqtt.path_kind(words[1])
  return options.pid or is_bare and math.tointeger(words[1]) or nil
end

---@param input sqtt.Capture|string[]
---@param options table
---@param prefix string? What the names of output files begin with.
---@return wallclock.Subject
local function subject_of(input, options, prefix)
  if sqtt.type(input) ~= "table" then
    ---@cast input sqtt.Capture
    if sqtt.type(input) == "Capture" and #input:files():where { kind = "folded" } > 0 then
      sqtt.fail("say which folded file is which, with --on and --off; svg draws one that is combined already", 2)
    end
    return require "wallclock.waves"(input, options)
  end
  ---@cast input string[]
  local pid, has_files = pid_of(input, options), options.on or options.off
  if (pid and has_files) or #input > (pid and not options.pid and 1 or 0) then
    sqtt.fail("give one of a capture, a PID, or files with --on and --off", 2)
  end
  local recording = pid and require "wallclock.live"(pid, options, prefix) or require "wallclock.files"(options)
  return require "wallclock.combine"(recording, options)
end

---@param subject wallclock.Subject
---@param format string
---@param target file*|string
---@param options table
local function write(subject, format, target, options)
  if format ~= "folded" and format ~= "svg" then
    return sqtt.emit(format, subject.analysis(), target, { top = options.top, sort = options.sort })
  end
  local profile, title = subject.stacks()
  sqtt.emit(format, profile, target, format == "svg" and { title = title } or nil)
end

---@param subject wallclock.Subject
---@param prefix string
---@param options table
local function write_all(subject, prefix, options)
  for _, ending in ipairs { "folded", "svg", "txt" } do
    write(subject, FORMAT_OF_ENDING[ending], prefix .. "." .. ending, options)
    sqtt.note(("wrote %s.%s"):format(prefix, ending))
  end
  for _, part in ipairs(subject.parts) do
    write_all(part, prefix .. "_" .. part.name, options)
  end
end

---@type sqtt.Report
return {
  summary = "Running and waiting in one flame graph: of waves by cause, or of a process on and off the CPU",
  description = "With a capture, stacks end in running_[c] or a cause such as memory_wait_[o], under marker scopes,\n"
    .. "else source lines, else loops. With --on and --off, or live with --pid or a bare PID, they are those of\n"
    .. "a CPU process, in microseconds. Table formats give a row for each wave or thread.\n"
    .. "An -o with no known ending is a prefix: PREFIX.folded, .svg and .txt are written, also for each thread.",
  uses = {},
  writes_files = true,
  inputs = function(words, options)
    return (options.on or options.off or pid_of(words, options)) and "none" or "merged"
  end,
  options = {
    by = { shared = true },
    collectors = { choices = { "bcc", "eunomia" }, help = "whose they are (default: by their names)" },
    duration = {
      type = "number",
      least = 0.001,
      short = "d",
      value = "SECONDS",
      help = "of the collection (live default: 30)",
    },
    format = {
      choices = { "folded", "svg", "text", "csv", "json", "jsonl", "markdown" },
      help = "by default the ending of -o, else folded",
    },
    frequency = { default = 49, type = "integer", least = 1, short = "f", value = "HZ", help = "of on-CPU samples" },
    isa = { shared = true, help = "add instructions above the states" },
    keep_process = { default = false, help = "keep the first frame, which is otherwise taken for the process's name" },
    max_threads = { default = 8, type = "integer", least = 1, help = "collect each thread alone, up to this many" },
    min_block_us = { default = 1000, type = "integer", least = 1, short = "m", help = "collect no shorter wait" },
    off = { repeatable = true, greedy = true, value = "FILE", help = "folded off-CPU microseconds" },
    off_collector = { value = "PROGRAM", help = "in place of the offcputime on PATH" },
    on = { repeatable = true, greedy = true, value = "FILE", help = "folded on-CPU samples" },
    on_collector = { value = "PROGRAM", help = "in place of the profile or oncputime on PATH" },
    pid = { type = "integer", least = 1, help = "collect from this process" },
    sort = { shared = true },
    top = { shared = true },
    unit = { default = "us", choices = { "us", "samples" }, help = "of a process's stacks" },
    whole_wave = { shared = true, help = "run scopes that were never left to the wave's end" },
  },
  one_pass = true,
  run = function(input, options, out)
    local path = options.output ~= "-" and options.output or nil
    local format = options.format or FORMAT_OF_ENDING[(path or ".folded"):lower():match "%.(%a+)$"]
    local subject = subject_of(input, options, path and (format and path:gsub("%.%a+$", "") or path))
    if format then
      return write(subject, format, path or out, options)
    end
    write_all(subject, path --[[@as string]], options)
  end,
}

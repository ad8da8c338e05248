local core = require "sqtt.core"
local inputs = require "sqtt.inputs"
local runtime = require "sqtt.runtime"

require "sqtt.capture"
require "sqtt.profile"
local tables = require "sqtt.table"
local timeline = require "sqtt.timeline"

---The module that `require "sqtt"` gives. Scripts that the command runs also have it as a global.
---@class sqtt
---@field version string The release, such as "0.2.0".
local sqtt = {
  version = core.version,
  escape = core.escape,
  format = require "sqtt.format",
  json = require "sqtt.json",
  plot = require "sqtt.plot",
  pprof = require "sqtt.pprof",
  protobuf = require "sqtt.protobuf",
}

---Lua raises this by itself.
local OUT_OF_MEMORY = "not enough memory"

---What the command line says of a failure that the engine gives a reason for.
local ADVICE = {
  ["elapsed-metric"] = "--by elapsed counts cycles, and takes no other --metric",
  ["no-regions"] = "--by regions needs at least one --region",
  ["mixed-samples"] = "there are host-trap and stochastic samples, which cannot be added up; choose with --sample-kind",
}

---Opens the trace folders and other inputs under a path. No trace file is read until a question needs it.
---@param path string|string[] A folder, a file, "-" for the standard input, or a list of them.
---@param options? sqtt.OpenOptions
---@return sqtt.Capture
function sqtt.open(path, options)
  return runtime.watch(core.open(path, options), path)
end

---Picks those of a report's options that `sqtt.open` takes, for a report that opens a capture by itself.
---@param options table As given to `run`.
---@return sqtt.OpenOptions
function sqtt.open_options(options)
  local chosen = {}
  for _, option in ipairs(core.open_options()) do
    chosen[option[1]] = options[option[1]]
  end
  return chosen
end

---Makes a Table from Lua rows. Each column takes the type of its values, and `nil` is a missing cell.
---@param rows table[] Keyed by column name or, when `columns` is given, by position.
---@param columns? string[] The columns and their order; by default every key, sorted.
---@return sqtt.Table
function sqtt.table(rows, columns)
  return tables.from_rows(rows, columns)
end

---Runs a query of SQLite over Tables, as `Capture:sql` does, but with no capture.
---@param query string
---@param values? sqtt.SqlValues
---@return sqtt.Table
function sqtt.sql(query, values)
  return core.sql(nil, query, values or {})
end

---The locations in a `source`, from the innermost function that was inlined out to the kernel; none for `nil`.
---@param source? string
---@return string[]
function sqtt.inline_chain(source)
  return core.inline_chain(source)
end

---Compiles an extended regular expression of POSIX, in which `\d` is a digit. The function says whether a text has it.
---@param pattern string
---@return fun(text: string): boolean
function sqtt.regex(pattern)
  return core.regex(pattern)
end

---The names of the Lua files in one folder of the search path, sorted: those bundled, and the user's.
---@param folder string Such as "rules". `require(folder .. "." .. name)` loads one.
---@return string[]
function sqtt.list_modules(folder)
  return require("sqtt.search").names(folder)
end

---Makes an empty Profile, to fill with `add`.
---@param options? { unit?: string, partial?: boolean } What the weights count, "cycles" by default; and whether some
---are lacking.
---@return sqtt.Profile
function sqtt.profile(options)
  return core.profile(options)
end

---Makes a Timeline from events. Slices of one track that overlap without nesting go to further tracks.
---@param events sqtt.TimelineEvents
---@return sqtt.Timeline
function sqtt.timeline(events)
  return timeline.build(events)
end

---Like Lua's `type`, but gives "Capture", "Wave", "Table", "Profile" or "Timeline" for those.
---@param value any
---@return string
function sqtt.type(value)
  return runtime.type(value)
end

---Demangles a C++ symbol. One that is not mangled, or that libiberty refuses, comes back as it is.
---@param symbol string
---@return string
function sqtt.demangle(symbol)
  return core.demangle(symbol)
end

---The instruction reference: a row for each encoding of an instruction on each architecture, with `name architecture
---encoding opcode operands`. A matrix instruction also has `m n k blocks input output cycles`, and one that accesses
---memory has the `lane_bytes` that it moves for each lane.
---@param instruction? string A mnemonic, or a whole instruction; by default all.
---@return sqtt.Table
function sqtt.isa(instruction)
  return require "sqtt.isa"(instruction)
end

---What a GPU does. A size that is not known is missing. `targets/NAME.lua` on the search path returns fields to add to
---that GPU's record, or makes a new one; `like = "gfx942"` then starts it from another's.
---@class sqtt.Target
---@field name string
---@field architecture string As `sqtt.isa` spells it.
---@field wave_size integer Unless a kernel says otherwise.
---@field has_two_wave_sizes boolean
---@field waves_per_simd? integer
---@field vgprs? integer Of a SIMD, at that wave size.
---@field vgpr_step? integer A wave gets a multiple of this.
---@field sgprs? integer Of a SIMD, where its waves share them.
---@field lds_kb? integer Of a CU, or of a WGP.
---@field lds_step? integer A workgroup gets a multiple of so many bytes.
---@field lds_banks? integer
---@field has_wgps boolean
---@field has_cu_mode boolean A kernel may keep each workgroup to half a WGP.
---@field traces_one_simd boolean
---@field durations_overlap boolean
---@field matrix_queues boolean
---@field products sqtt.Product[] Those that a file gives are added to the bundled ones.

---A GPU as it is sold.
---@class sqtt.Product
---@field name string A word of the name that its agent has, such as "MI300X".
---@field cus integer
---@field engines? integer Shader engines.
---@field bandwidth_tbs? number Of its memory, in 10¹² bytes a second.
---@field clock_ghz? number The highest.

---The GPUs that a name can stand for; none for one that has no record.
---@param name? string Such as "gfx942", "cdna3" or "gfx9"; by default all.
---@return sqtt.Target[]
function sqtt.targets(name)
  return require "sqtt.targets"(name)
end

---The architectures of those, as `sqtt.isa` spells them.
---@param name? string
---@return string[]
function sqtt.architectures(name)
  local names = {}
  for _, target in ipairs(core.targets(name)) do
    if target.architecture ~= names[#names] then
      table.insert(names, target.architecture)
    end
  end
  return names
end

---Hands a value to an emitter, a report or a table format, found on the search path like any report.
---@param name string Such as "svg", "folded", "perfetto", "speedscope", "csv" or "text".
---@param value any A Capture, or the Profile, Timeline or Table to write. "svg" also compares
---`{ before = PROFILE, after = PROFILE }`.
---@param out? file*|string A file or a path; by default the script's output.
---@param options? table The emitter's options, with `_` for `-`.
function sqtt.emit(name, value, out, options)
  require("sqtt.report").emit(name, value, out, options)
end

---Runs a declared report, and gives its result with every table as a Table, instead of writing it.
---@param name string A name on the search path, or a path ending in .lua.
---@param value any Usually a Capture.
---@param options? table As for `emit`. `sort` and `top` apply to the main table.
---@return sqtt.Result
function sqtt.run(name, value, options)
  return require("sqtt.report").run(name, value, options)
end

---An option of a report: one of its own, or one that it shares.
---@class sqtt.ListedOption: sqtt.Option
---@field key string
---@field group "own"|"table"|"profile"|"filter"|"decoding"|"run"

---A declared report, as `sqtt.reports` lists it.
---@class sqtt.ListedReport
---@field name string
---@field summary? string
---@field description? string
---@field inputs string|function As it declares them, or "merged".
---@field gives_tables boolean It takes the options of tables, and writes no files of its own.
---@field options sqtt.ListedOption[]

---The declared reports on the search path, by name. Those that cannot be loaded are left out.
---@return sqtt.ListedReport[]
function sqtt.reports()
  return require("sqtt.report").list()
end

---The contents of a file that goes with a script, such as a style sheet. It is looked for as modules are.
---@param name string Such as "html/page/style.css".
---@return string
function sqtt.read_asset(name)
  return require("sqtt.search").asset(name)
end

---Bytes in base 64, with padding and without line breaks.
---@param bytes string
---@return string
function sqtt.base64(bytes)
  return core.base64(bytes)
end

---For emitters: the Profile that `input` is, or that `--by`, `--metric`, `--isa` and the like choose from it.
---The options `states` and `numbered` are passed on too.
---Passes on the Profile's notes, and stops the script with them if there is nothing in it.
---@param input sqtt.Capture|sqtt.Wave|sqtt.Profile|sqtt.Timeline
---@param options table As given to `run`.
---@param may_be_empty? boolean Do not stop, as when a shard's share has no stacks.
---@return sqtt.Profile
function sqtt.profile_of(input, options, may_be_empty)
  local kind, profile = runtime.type(input), input --[[@as sqtt.Profile]]
  if kind == "Capture" or kind == "Wave" then
    ---@cast input sqtt.Capture
    local wanted = { by = options.by, metric = options.metric, isa = options.isa, whole_wave = options.whole_wave }
    wanted.states, wanted.numbered, wanted.sample_kind = options.states, options.numbered, options.sample_kind
    local ok, outcome = pcall(input.stacks, input, wanted)
    local advice = core.is_error(outcome) and ADVICE[
      (outcome --[[@as table]]).reason
    ]
    profile = ok and outcome or advice and core.fail(advice, 2) or error(outcome, 0)
  elseif kind == "Timeline" then
    profile = (input --[[@as sqtt.Timeline]]):stacks()
  elseif kind ~= "Profile" then
    core.misuse("expected a Capture, a Profile or a Timeline, got a " .. kind)
  end
  if profile:total() == 0 and not may_be_empty then
    core.fail(
      "there are no stacks to show: "
        .. (profile.notes[1] and table.concat(profile.notes, "; also, ") or "the Profile is empty"),
      1,
      "no-data"
    )
  end
  runtime.note_all(profile.notes)
  return profile
end

---Writes a file that appears whole or not at all: if `writer` fails, an older file of that name stays.
---@param path string
---@param writer fun(out: file*)
function sqtt.write_file(path, writer)
  runtime.write_file(path, writer)
end

---The bytes of a file, which may lie in the archive of an open capture.
---@param path string
---@param offset? integer
---@param length? integer By default, up to the end.
---@return string
function sqtt.read_file(path, offset, length)
  inputs.add(path, "read")
  return core.read_file(path, offset, length)
end

---Writes a .tar.gz, .tar.xz, .tar.zst, .tar or .zip, as `write_file` would.
---@param path string
---@param entries { name: string, path?: string, text?: string }[] Each has the contents of a file, or a text.
function sqtt.write_archive(path, entries)
  runtime.write_file(path, function(file)
    core.write_archive(file, path, entries)
  end)
end

---Compresses bytes into the gzip format. The result depends on nothing but them and the level.
---@param bytes string
---@param level? integer From 1, the fastest, to 9; 6 by default.
---@return string
function sqtt.gzip(bytes, level)
  return core.gzip(bytes, level)
end

---The bytes that `sqtt.gzip` was given; or `nil` and the reason.
---@param bytes string
---@param most_bytes? integer The most that they may expand to; 1 GB by default.
---@return string?, string?
function sqtt.gunzip(bytes, most_bytes)
  return core.gunzip(bytes, most_bytes)
end

---Makes a folder, and those above it, unless it is there.
---@param path string
function sqtt.make_folder(path)
  runtime.make_folder(path)
end

---The names in a folder, in natural order; none if it cannot be listed.
---@param path string
---@return string[]
function sqtt.list_folder(path)
  return core.list_folder(path)
end

---What a path leads to, or `nil` if nothing.
---@param path string
---@return "file"|"folder"|"other"|nil
function sqtt.path_kind(path)
  return (core.inspect_path(path))
end

---What a path leads to.
---@class sqtt.PathStatus
---@field kind "file"|"folder"|"other"
---@field real_path string Absolute, and with no link in it.
---@field bytes integer
---@field changed_ns integer When it, or anything about it, last changed.

---More of what a path leads to, or `nil` if nothing.
---@param path string
---@return sqtt.PathStatus?
function sqtt.path_status(path)
  return core.path_status(path)
end

---Makes an empty set of child processes.
---@return sqtt.Processes
function sqtt.processes()
  return core.processes()
end

---Shows a line on stderr that the next output erases, if that is a terminal and `--quiet` is not given.
---@param line string
function sqtt.progress(line)
  if runtime.run.progress and not runtime.run.quiet then
    runtime.run.progress(line)
  end
end

---Opens a file or a web address in the desktop's viewer. Gives false, with a note, if there is none.
---@param target string
---@return boolean
function sqtt.view(target)
  return runtime.view(target)
end

---Tells the user something on stderr, once, unless `--quiet` is given.
---@param message string
function sqtt.note(message)
  runtime.note(message)
end

---Stops the script with a message for its user: there is no file and line in it, and the exit status is 1.
---@param message string
---@param status? integer Another exit status, such as 2 for wrong usage.
function sqtt.fail(message, status)
  core.fail(message, status)
end

---"io", "format" and "no-data" are faults of an input. "argument" is a misuse of this library, "failed" comes from
---`sqtt.fail`, and "script" is any error that the library did not raise.
---@alias sqtt.ErrorKind "io"|"format"|"no-data"|"memory"|"argument"|"interrupted"|"failed"|"script"

---What kind of error `pcall` caught, and the exit status that it gives if it ends the script. An error of this
---library is a value that holds both. It prints and concatenates as its message, and has the methods of a string.
---@param raised any
---@return sqtt.ErrorKind kind, integer status
function sqtt.error_kind(raised)
  if core.is_error(raised) then
    return raised.kind, raised.status
  end
  return raised == OUT_OF_MEMORY and "memory" or "script", 1
end

for _, name in ipairs { "sqtt.Capture", "sqtt.Profile", "sqtt.Table", "sqtt.Timeline" } do
  debug.getregistry()[name].__tostring = function(self)
    return require("sqtt.render.value").to_string(self)
  end
end

return sqtt

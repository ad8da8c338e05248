-- The Lua side of include/sqtt/session.h. A function is given an object, two texts and two lists: see `Call`.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local options = require "sqtt.options"
local report = require "sqtt.report"
local run = require "sqtt.run"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"
local sqtt = require "sqtt"

local client = {}

---@class sqtt.internal.Outcome
---@field script sqtt.internal.Script
---@field result? sqtt.Result
---@field tables table<string, sqtt.Table>
---@field layout sqtt.internal.Layout
---@field has_own_formats boolean Besides those of tables.
---@field run_again fun(more: table) With these options too, and writing as the command does.

client.messages = Session.take_standard_library()
search.install()

local session = Session.new()
local own_modules = runtime.merged(package.loaded)

---Each capture that is in use, by how many of each of its diagnostics were told. A weak value goes before it is freed.
---@type table<table<string, integer>, sqtt.Capture>
local watched = setmetatable({}, { __mode = "v" })

---@param capture sqtt.Capture
local function watch(capture)
  local counts = {}
  watched[counts] = capture
end

function runtime.run.on_open(capture)
  watch(capture)
  session.captures[#session.captures + 1] = capture
end

function client.warn()
  for counts, capture in pairs(watched) do
    session.captures, session.reported = { capture }, counts
    session:warn()
  end
  session.captures = {}
end

---@param given string[] Each "name=value" or "name".
---@param list sqtt.internal.Option[]
---@return table
local function parse(given, list)
  local flags, words = {}, {}
  for _, option in ipairs(list) do
    flags[option.key] = option.default ~= true and option.flag or nil
  end
  for i, word in ipairs(given) do
    local name, rest = word:match "^([^=]*)(.*)$"
    words[i] = "--" .. (flags[name] or name:gsub("_", "-")) .. rest
  end
  return arguments.parse(words, list).values
end

---@param given string[]
---@return sqtt.OpenOptions
function client.open_options(given)
  local list = options.of()
  return options.for_opening(list, parse(given, list))
end

---@param capture sqtt.Capture
---@return sqtt.Capture
function client.adopt(capture)
  watch(capture)
  require("sqtt.inputs").add_capture(capture)
  return capture
end

---@param text string?
---@param name string
---@return table
local function decode(text, name)
  local ok, value = pcall(sqtt.json.decode, text or "{}", name)
  if not ok and sqtt.error_kind(value) ~= "format" then
    error(value, 0)
  end
  return ok and type(value) == "table" and value
    or core.misuse(ok and name .. " must be an object or a list" or tostring(value))
end

---@param capture sqtt.Capture
---@param name string
---@param text string?
---@return sqtt.Table
function client.query(capture, name, text)
  local request, names = decode(text, "the request"), core.table_names()
  runtime.check_keys(request, { "options", "where", "columns" }, "part of a request")
  names[#names + 1] = "derived_counters"
  runtime.check_keys({ [name] = true }, names, "table")
  local rows = capture[name](capture, request.options)
  -- Another library may read the rows with no call of ours after it, so absent files are looked for now.
  if table.concat(rows:columns(), " "):find "%f[%w]wave_id" then
    capture:domains():where({ domain = (request.where or {}).domain }):sum "absent"
  end
  rows = request.where and rows:where(request.where) or rows
  return request.columns and rows:select(request.columns) or rows
end

---@param capture sqtt.Capture
---@param query string
---@param values string?
---@return sqtt.Table
function client.sql(capture, query, values)
  return capture:sql(query, decode(values, "the values"))
end

---@param result sqtt.Result
---@return sqtt.Table # of one row
local function summary_table(result)
  local names, row = runtime.sorted_keys(result.summary), {}
  for _, name in ipairs(names) do
    local value = result.summary[name]
    if value ~= sqtt.json.null then
      row[name] = type(value) == "table" and sqtt.json.encode(value) or value
    end
  end
  local rows = sqtt.table({ row }, names)
  return result.partial and result.partial[1] and rows:as_partial(result.partial) or rows
end

---@param result sqtt.Result
---@return table<string, sqtt.Table>
local function tables_of(result)
  local tables, notes = runtime.merged(result.tables, { rows = result.rows }), {}
  for i, note in ipairs(result.notes) do
    notes[i] = { note }
  end
  tables.summary = next(result.summary or {}) and summary_table(result) or nil
  tables.notes = notes[1] and sqtt.table(notes, { "note" })
  return tables
end

---A script or a module that was edited since the last run is to be read again.
---@param given string[]
local function prepare_search(given)
  for name in pairs(package.loaded) do
    package.loaded[name] = (own_modules[name] or name:find "^sqtt%.") and package.loaded[name] or nil
  end
  search.script_dirs = {}
  for _, word in ipairs(given) do
    search.script_dirs[#search.script_dirs + 1] = word:match "^script[_-]dir=(.*)$"
  end
end

---@param capture sqtt.Capture?
---@param given string[]
---@param words string[]
---@param more table Options that the caller cannot give.
---@return sqtt.internal.Request
local function request_of(capture, given, words, more)
  local request = { capture = capture }
  function request.parse(list)
    local values = parse(given, list)
    local common = options.shared_values(list, values, "run")
    if common.output or common.per_input then
      arguments.refuse "only the command takes --output and --per-input"
    end
    local all = parse({ more.format and "format=" .. more.format }, list)
    return { values = runtime.merged(values, all, { output = more.output }), inputs = words, rest = {} }
  end
  return request
end

---@param name string
---@param given string[]
---@param request sqtt.internal.Request
---@return sqtt.internal.Script
local function execute(name, given, request)
  prepare_search(given)
  local script = search.report(name) or core.unknown("report", name, search.names())
  search.neighbours = script.path and (script.path:match "^(.*)/" or ".")
  session.captures = { request.capture }
  local _ <close> = session
  session:direct_output(nil)
  run.script(session, script, request)
  session:commit()
  -- The captures that it opened may be collected before the messages are asked for.
  client.warn()
  return script
end

---@param capture sqtt.Capture?
---@param name string
---@param given string[] Its options.
---@param words string[] Its inputs, if there is no capture.
---@return sqtt.internal.Outcome
function client.run(capture, name, _, given, words)
  local _ <close> = core.plain_locale()
  local request, outcome, value = request_of(capture, given, words, {}), {}, nil
  function request.keep(returned, layout, declaration)
    value, outcome.layout = returned, layout
    outcome.has_own_formats = ((declaration or {}).options or {}).format ~= nil
  end
  runtime.run.said = {}
  outcome.script = execute(name, given, request)
  outcome.result = value ~= nil and report.arranged_result(outcome.script, value, outcome.layout) or nil
  outcome.tables = outcome.result and tables_of(outcome.result) or {}
  function outcome.run_again(more)
    execute(name, given, request_of(capture, given, words, more))
  end
  return outcome
end

---@param outcome sqtt.internal.Outcome
---@return sqtt.Table
function client.table_names(outcome)
  local rows = {}
  for i, name in ipairs(runtime.sorted_keys(outcome.tables)) do
    rows[i] = { name }
  end
  return sqtt.table(rows, { "name" })
end

---@param outcome sqtt.internal.Outcome
---@return sqtt.Table
function client.failure(outcome)
  local failed = outcome.result and outcome.result.failed
  return sqtt.table({ failed and { failed == true and "its check failed" or tostring(failed) } or nil }, { "reason" })
end

---@param outcome sqtt.internal.Outcome
---@param name string
---@return sqtt.Table
function client.table(outcome, name)
  return outcome.tables[name] or core.unknown("table", name, runtime.sorted_keys(outcome.tables), true)
end

---@param outcome sqtt.internal.Outcome
---@param format string
function client.write(outcome, format)
  if not outcome.result or outcome.result.written then
    return
  elseif outcome.has_own_formats and not report.is_table_format(format) then
    return outcome.run_again { format = format }
  end
  local _ <close> = session
  session:direct_output(nil)
  local layout = { format = parse({ "format=" .. format }, options.of()).format, top = outcome.layout.top }
  report.write(outcome.script, outcome.result, session.out, layout)
  session.output:commit()
end

---@param outcome sqtt.internal.Outcome
---@param path string
---@param format string?
function client.save(outcome, path, format)
  outcome.run_again { output = path == "-" and "./-" or path, format = format }
end

return client

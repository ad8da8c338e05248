-- The Lua side of include/sqtt/session.h. A function is given an object, two texts and two lists: see `Call`.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local options = require "sqtt.options"
local report = require "sqtt.report"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"
local sqtt = require "sqtt"

local client = {}

---@class sqtt.internal.Outcome
---@field script sqtt.internal.Script
---@field result? sqtt.Result
---@field tables table<string, sqtt.Table>
---@field layout sqtt.internal.Layout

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
  return Session.open_options(list, parse(given, list))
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
  return ok and type(value) == "table" and value or core.misuse(ok and name .. " must be an object or a list" or value)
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

---@param script sqtt.internal.Script
---@param input_of fun(declaration: sqtt.Report?, list: sqtt.internal.Option[], values: table): any
---@param given string[]
---@return any returned, sqtt.internal.Layout
local function run_script(script, input_of, given)
  local list = options.of()
  local globals = Session.environment {
    capture = function()
      return input_of(nil, list, parse(given, list))
    end,
  }
  globals.arg = { [0] = script.path or script.name }
  local returned = search.compile(script, globals)()
  local declaration = report.is_declaration(returned) and returned or nil
  list = declaration and report.options_of(script, declaration) or list
  local chosen = parse(given, list)
  local common = options.shared_values(list, chosen, "run")
  if common.output or common.per_input then
    arguments.refuse "only the command takes --output and --per-input"
  end
  session.strict = common.strict
  if declaration then
    local values = options.with_defaults(list, chosen)
    values.format = values.format or not (declaration.options or {}).format and "json" or nil
    values.output, globals.capture = declaration.writes_files and "-" or nil, input_of(declaration, list, chosen)
    returned = declaration.run(globals.capture, values, session.out)
  end
  return returned, options.shared_values(list, chosen, "table")
end

---@param capture sqtt.Capture?
---@param name string
---@param given string[] Its options.
---@param words string[] Its inputs, if there is no capture.
---@return sqtt.internal.Outcome
function client.run(capture, name, _, given, words)
  local _ <close> = core.plain_locale()
  prepare_search(given)
  local script = search.report(name) or core.unknown("report", name, search.names())
  search.neighbours = script.path and (script.path:match "^(.*)/" or ".")
  session.captures, runtime.run.said = { capture }, {}
  session:direct_output(nil, true)
  local returned, layout = run_script(script, function(declaration, list, values)
    if not capture then
      return Session.open_for(declaration or {}, list, { inputs = words, rest = words, values = values })
    end
    local narrower = Session.open_options(list, values)
    local view = next(narrower) and capture:view(narrower) or capture
    return declaration and declaration.inputs == "separate" and { view } or view
  end, given)
  session:commit()
  -- The captures that it opened may be collected before the messages are asked for.
  client.warn()
  local result = returned ~= nil and not io.type(returned) and report.arranged_result(script, returned, layout) or nil
  return { script = script, result = result, layout = layout, tables = result and tables_of(result) or {} }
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
  if outcome.result and not outcome.result.written then
    session:direct_output(nil, true)
    local layout = { format = parse({ "format=" .. format }, options.of()).format, top = outcome.layout.top }
    report.write(outcome.script, outcome.result, session.out, layout)
    session.output:commit()
  end
end

return client

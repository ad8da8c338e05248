-- Runs a script or a one-liner, for the command and for C and Python. Only running a script shows whether it is plain
-- or declared, so it starts as a plain one, with the options that all scripts share; a declaration then has them
-- parsed again.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local options = require "sqtt.options"
local report = require "sqtt.report"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

local run = {}

local CHECK_FAILED = 3

---How a script is to be run.
---@class sqtt.internal.Request
---@field parse fun(list: sqtt.internal.Option[], lenient?: boolean): sqtt.internal.Parsed
---@field capture? sqtt.Capture In place of the inputs.
---@field keep? fun(returned: any, layout: sqtt.internal.Layout, declaration: sqtt.Report?) Takes the result, which is
---then not written.

---@param words string[]
---@return sqtt.internal.Request
function run.request_of(words)
  return {
    parse = function(list, lenient)
      return arguments.parse(words, list, lenient)
    end,
  }
end

---@param session sqtt.internal.Session
---@param request sqtt.internal.Request
---@param declaration sqtt.Report
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@return any # the first argument of `run`
local function input_of(session, request, declaration, list, parsed)
  if not request.capture then
    return Session.open_for(declaration, list, parsed)
  end
  local view = options.narrowed(request.capture, list, parsed.values)
  session:protect_sources(view)
  return declaration.inputs == "separate" and { view } or view
end

---@param session sqtt.internal.Session
---@param script sqtt.internal.Script
---@param value any
---@param layout sqtt.internal.Layout
---@return integer # the exit status
local function write_result(session, script, value, layout)
  layout.path = not layout.format and session.path or nil
  report.insist_on_own_ending(not (type(value) == "table" and value.written) and layout.path or nil, true)
  layout.format = layout.format or report.format_of_path(session.path)
  local failed = report.write(script, value, session.out, layout).failed
  if type(failed) == "string" then
    runtime.say("failed", failed)
  end
  return failed and CHECK_FAILED or 0
end

---@param session sqtt.internal.Session
---@param script sqtt.internal.Script
---@param declaration sqtt.Report
---@param request sqtt.internal.Request
---@param globals table
---@return integer
local function run_declared(session, script, declaration, request, globals)
  local list = report.options_of(script, declaration)
  local parsed = request.parse(list)
  local common = session:configure(list, parsed)
  if declaration.one_pass and not request.capture and not (declaration.options or {}).one_pass then
    parsed.values.one_pass = true
  end
  -- A user's own report may write any format.
  report.insist_on_own_ending(not script.path and not parsed.values.format and common.output or nil, false)
  runtime.run.writes_files = declaration.writes_files
  session:direct_output(not declaration.writes_files and common.output or nil, declaration.streams)
  local call =
    report.call_of(declaration, list, parsed.values, request.keep and "json" or report.format_of_path(session.path))
  local values, layout = call.values, call.layout
  if request.keep and declaration.writes_files then
    values.output = "-"
  end
  local function run_on(input)
    globals.arg, globals.capture = runtime.merged(parsed.inputs, { [0] = script.path or script.name }), input
    return call.run(input, session.out)
  end
  local uses = table.concat(declaration.uses or { "table" })
  local returned ---@type any
  if not common.per_input then
    local input = input_of(session, request, declaration, list, parsed)
    session:insist_on_safe_output()
    returned = run_on(input)
  elseif (declaration.inputs or "merged") ~= "merged" or uses == "" then
    arguments.refuse(script.name .. " does not take --per-input")
  elseif uses == "profile" then
    returned = run_on(require("sqtt.cli.per_input").profile(session, list, parsed, values))
  else
    returned = require("sqtt.cli.per_input").result(session, list, parsed, run_on)
  end
  if request.keep then
    request.keep(returned, layout, declaration)
    return 0
  end
  return returned and write_result(session, script, returned, layout) or 0
end

---A word after the first that names nothing is the script's own, if the script looks at `arg`.
---@param parsed sqtt.internal.Parsed
---@return string[] inputs, string? stray
local function split_inputs(parsed)
  local inputs, stray = {}, nil
  for i, word in ipairs(parsed.inputs) do
    if i == 1 or word == "-" or word:find "/" or core.inspect_path(word) then
      inputs[#inputs + 1] = word
    else
      stray = stray or word
    end
  end
  return inputs, stray
end

---Asks the compiler: code that uses `...` cannot be the body of a function without it, and a body that uses `arg` has
---that as an upvalue. Nothing of the code runs, since it is known to compile by itself.
---@param code string
---@return boolean
local function reads_arguments(code)
  local enclosed = load("local arg return function() " .. code .. "\nend", "=script", "t")
  local body = enclosed and enclosed()
  if not body then
    return true
  end
  for i = 1, debug.getinfo(body, "u").nups do
    if debug.getupvalue(body, i) == "arg" then
      return true
    end
  end
  return false
end

---@param session sqtt.internal.Session
---@param script sqtt.internal.Script
---@param request sqtt.internal.Request
---@param compile fun(globals: table): function
---@return integer
local function run_chunk(session, script, request, compile)
  local _ <close> = core.plain_locale()
  local list = options.of()
  -- These faults matter only to a plain script: a declaration may give the same words another meaning.
  local parsed = { values = {}, inputs = {}, rest = {} } ---@type sqtt.internal.Parsed
  local is_prepared, fault = pcall(function()
    parsed = request.parse(list, true)
    session:direct_output(session:configure(list, parsed).output)
  end)
  local inputs, stray = split_inputs(parsed)
  local function insist_on_usage()
    if not is_prepared then
      error(fault, 0)
    elseif not (parsed.unknown or parsed.values.per_input or stray) or reads_arguments(search.code_of(script)) then
      return
    elseif parsed.unknown then
      arguments.refuse_unknown(parsed.unknown, list)
    elseif parsed.values.per_input then
      arguments.refuse "--per-input needs a declared report; in a script, open each of the inputs with sqtt.open"
    elseif stray then
      core.open(stray)
    end
  end

  local globals = Session.environment {
    capture = function()
      insist_on_usage()
      return input_of(session, request, { run = compile }, list, { inputs = inputs, rest = {}, values = parsed.values })
    end,
  }
  globals.arg = runtime.merged(parsed.rest, { [0] = script.path or script.name })
  local returned = table.pack(compile(globals)(table.unpack(parsed.rest)))
  if report.is_declaration(returned[1]) then
    return run_declared(session, script, returned[1], request, globals)
  end
  insist_on_usage()
  local layout = options.shared_values(list, parsed.values, "table")
  if request.keep then
    request.keep(not io.type(returned[1]) and returned[1] or nil, layout)
  elseif returned.n == 1 and report.is_result(returned[1]) then
    return write_result(session, script, returned[1], layout)
  elseif returned.n == 1 and (layout.format or report.format_of_path(session.path)) == "json" then
    session.out:write(require("sqtt.json").encode(returned[1]), "\n")
  elseif not script.path and not io.type(returned[1]) then
    require("sqtt.render.value").write(session.out, returned)
  end
  return 0
end

---@param session sqtt.internal.Session
---@param script sqtt.internal.Script
---@param request sqtt.internal.Request
---@return integer
function run.script(session, script, request)
  return run_chunk(session, script, request, function(globals)
    return search.compile(script, globals)
  end)
end

---@param session sqtt.internal.Session
---@param code string
---@param words string[]
---@return integer
function run.one_liner(session, code, words)
  local text = load("return " .. code) and "return " .. code or code
  return run_chunk(session, { name = "-e", text = text }, run.request_of(words), function(globals)
    local chunk, message = load(text, "=-e", "t", globals)
    return chunk or core.fail(tostring(message), 1, "script")
  end)
end

return run

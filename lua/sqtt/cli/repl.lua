-- `sqttlua -i`: reads lines, runs them, and shows their values.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local completion = require "sqtt.cli.completion"
local core = require "sqtt.core"
local explorer = require "sqtt.cli.explorer"
local host = require "sqtt.host"
local options = require "sqtt.options"
local report = require "sqtt.report"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"
local show = require "sqtt.render.value"

local repl = {}

local NO_CAPTURE = "no capture is open: capture = sqtt.open(PATH)"

---`cd load` is short for `cd "load"`, and `ls` for `ls()`, unless the user has taken the name for a variable.
---@param line string
---@param globals table
---@param commands table<string, function>
---@return string
local function expand_command(line, globals, commands)
  local name, rest = line:match "^%s*(%a+)%f[%s%z]%s*(.-)%s*$"
  if not commands[name] or globals[name] ~= commands[name] or rest:find "^[=,({\"']" then
    return line
  elseif
    rest == ""
    or name == "explore"
    or (name ~= "find" and rest:find "^%d+$")
    or (name == "disasm" and rest:find "^%d+%s+%d+$")
    or (name == "help" and rawget(globals, rest) ~= nil)
  then
    return ("%s(%s)"):format(name, name == "disasm" and rest:gsub("%s+", ", ") or rest)
  end
  return ("%s(%q)"):format(name, name == "help" and rest == "capture" and "Capture" or rest)
end

---Splits as a shell would, at blanks outside quotes.
---@param text string
---@return string[]
local function words_of(text)
  local words, word, quote = {}, nil, nil
  for letter in (text .. " "):gmatch "." do
    if letter == quote or not quote and letter:find "[\"']" then
      word, quote = word or "", not quote and letter or nil
    elseif quote or letter:find "%S" then
      word = (word or "") .. letter
    else
      words[#words + 1], word = word, nil
    end
  end
  return quote and core.fail "a quote is not closed" or words
end

---Inputs take the place of `capture`; but a report that compares is given `capture` first, if it would have only one.
---@param declaration sqtt.Report
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@param globals table
---@return any # the first argument of `run`
local function input_of(declaration, list, parsed, globals)
  local opened = parsed.inputs[1] and Session.open_for(declaration, list, parsed)
  if opened and (declaration.inputs ~= "separate" or opened[2]) then
    return opened
  end
  local own = options.narrowed(globals.capture or core.fail(NO_CAPTURE), list, parsed.values)
  return declaration.inputs == "separate" and { own, opened and opened[1] } or own
end

---A line that starts with a report's name runs it, on `capture` unless it names inputs. After `sql` comes a query.
---@param line string
---@param globals table
---@return boolean # whether it did
local function run_report(line, globals)
  local name, rest = line:match "^%s*([%a_][%w_-]*)%f[%s%z]%s*(.-)%s*$"
  local script = name and globals[name] == nil and not rest:find "^[=,(]" and search.report(name)
  if not script then
    return false
  elseif name == "sql" and rest:find "^%a" then
    globals._ = (globals.capture or core.fail(NO_CAPTURE)):sql(rest)
    show.write(io.stdout, table.pack(globals._))
    return true
  end
  local declaration = search.compile(script, setmetatable({}, { __index = globals }))()
  if report.is_declaration(declaration) then
    local list = report.options_of(script, declaration)
    local parsed = arguments.parse(words_of(rest), list)
    local input = input_of(declaration, list, parsed, globals)
    local opens_itself = declaration.inputs == "none" and parsed.inputs[1]
    local given = opens_itself and parsed.values
      or options.shared_values(list, parsed.values, "own", "table", "profile", "run")
    report.emit(name, input, not declaration.writes_files and parsed.values.output or nil, given)
  end
  return true
end

---Each input is a chunk of its own, so a `local` would be gone by the next prompt.
---@param source string
---@return string
local function keep_locals(source)
  return source:match "^%s*local%s+(function%s.*)$" or source:match "^%s*local%s+([%w_,%s]+=.*)$" or source
end

---@param source string
---@param globals table
---@return function? chunk, string? message, boolean? is_unfinished
local function compile(source, globals)
  local expression, as_expression = load("return " .. source, "=input", "t", globals)
  if expression then
    return expression
  end
  local statement, message = load(keep_locals(source), "=input", "t", globals)
  local is_unfinished = not statement
    and (tostring(message):find "<eof>$" or tostring(as_expression):find "<eof>$") ~= nil
  return statement, message, is_unfinished
end

---@param chunk function
---@param globals table
local function evaluate(chunk, globals)
  local values = table.pack(chunk())
  if values.n > 0 and not io.type(values[1]) then
    globals._ = values[1]
    show.write(io.stdout, values)
  end
end

---@param session sqtt.internal.Session
---@param words string[]
---@return integer? status
function repl.run(session, words)
  local list = options.of { run = print, uses = {} }
  local parsed = arguments.parse(words, list)
  session:direct_output(session:configure(list, parsed).output, true)
  local globals = Session.environment {}
  globals.capture = parsed.inputs[1] and Session.open(parsed.inputs, list, parsed.values)
  local commands, frame_names = explorer.new(function()
    return globals.capture or core.fail(NO_CAPTURE)
  end)
  commands.help, commands.exit = require "sqtt.cli.repl_help", host.exit
  for name, command in pairs(commands) do
    globals[name] = command
  end
  if host.terminal_columns() and not runtime.run.quiet then
    io.stderr:write("sqttlua ", core.version, ". help() explains; ls shows the stacks; exit leaves.\n")
  end

  local pending ---@type string?
  local function complete(line)
    return completion.complete((pending and pending:gsub("\n", " ") .. " " or "") .. line, globals, frame_names)
  end
  ---@return boolean is_over
  local function step()
    local line = host.read_line(pending and ">> " or "> ", complete)
    local source = line and (pending and pending .. "\n" .. line or expand_command(line, globals, commands))
    local was_pending = pending
    pending = nil
    if not source then
      if line == nil and was_pending then
        runtime.say(nil, tostring(select(2, compile(was_pending, globals))))
      end
      return line == nil
    end
    runtime.run.width = not session.path and host.terminal_columns() or nil
    if not was_pending and run_report(source, globals) then
      return false
    end
    local chunk, message, is_unfinished = compile(source, globals)
    if is_unfinished then
      pending = source
    else
      evaluate(chunk or core.fail(tostring(message)), globals)
    end
    return false
  end

  while true do
    -- Ctrl-C can also come while a failure is being reported, so that is protected too.
    local outcome, result = host.protect(step)
    host.protect(function()
      session:warn()
      if outcome == "failed" then
        runtime.say(nil, tostring(result))
      end
    end)
    if outcome == "exited" or (outcome == "done" and result) then
      return outcome == "exited" and result or 0
    end
  end
end

return repl

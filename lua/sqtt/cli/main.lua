-- The command line: chooses what to do, and turns the outcome into messages and an exit status.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local host = require "sqtt.host"
local options = require "sqtt.options"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

local MODES = { ["-e"] = true, ["-i"] = true, ["--list"] = true, ["--version"] = true, ["--complete"] = true }
local COMMANDS = { new = true, eject = true }

---Finds the word that says what to do: the first that is neither a shared option nor its value.
---@param words string[]
---@return string? subject, integer position
local function find_subject(words)
  local shared, at, first = arguments.spellings(options.of()), 1, nil
  while words[at] and words[at] ~= "--" do
    local word = words[at]
    if MODES[word] and not (first and (words[first]:find "%.lua$" or search.report(words[first]))) then
      return word, at
    end
    first = first or not word:find "^%-" and at or nil
    at = at + (shared[word] and shared[word].type ~= "flag" and 2 or 1)
  end
  return first and words[first], first or 0
end

---@param words string[]
---@return boolean wants_help
local function read_early_options(words)
  local wants_help = false
  for at, word in ipairs(words) do
    if word == "--" then
      break
    end
    local folder = word == "--script-dir" and words[at + 1] or word:match "^%-%-script%-dir=(.*)$"
    if folder and core.inspect_path(folder) ~= "folder" then
      core.fail(folder .. ": --script-dir needs a folder")
    end
    search.script_dirs[#search.script_dirs + 1] = folder
    wants_help = wants_help or word == "--help" or (word == "-h" and at == #words and at <= 2)
  end
  return wants_help
end

---@param session sqtt.internal.Session
---@param words string[]
---@return integer? status
local function dispatch(session, words)
  local wants_help = read_early_options(words[1] == "--complete" and {} or words)
  search.install()
  session:direct_output()
  local subject, position = find_subject(words)
  local script = subject and not MODES[subject] and not COMMANDS[subject] and search.report(subject)
  if subject and (script or MODES[subject] or COMMANDS[subject]) then
    table.remove(words, position)
  end
  search.neighbours = script and script.path and (script.path:match "^(.*)/" or ".") or nil

  if subject == "--complete" then
    return require("sqtt.cli.help").complete(session, words)
  elseif wants_help then
    require("sqtt.cli.help").show(session, script or nil)
  elseif not subject and not words[1] then
    require("sqtt.cli.help").show_usage()
    return 2
  elseif subject == "--version" then
    session.out:write("sqttlua ", core.version, "\n")
  elseif subject == "--list" then
    require("sqtt.cli.help").list(session)
  elseif subject == "-i" then
    return require("sqtt.cli.repl").run(session, words)
  elseif subject == "-e" then
    local code = table.remove(words, position) or arguments.refuse "-e needs some Lua code"
    return require("sqtt.run").one_liner(session, code, words)
  elseif subject and COMMANDS[subject] then
    require("sqtt.cli.starters")[subject](session, words)
  else
    if subject and not script and not subject:find "/" and not core.inspect_path(subject) then
      local hint = arguments.suggest(subject, search.names())
      -- With inputs after it, or a report's name near it, the word was meant as a report.
      local is_report = hint ~= "" or (words[position + 1] or "-"):find "^[^-]"
      core.fail(
        subject .. ": there is no such report or folder" .. (hint ~= "" and hint or "; --list shows the reports"),
        is_report and 2 or 1
      )
    end
    local run = require "sqtt.run"
    return run.script(session, script or assert(search.report "info"), run.request_of(words))
  end
end

---@param words string[]
---@return integer
return function(words)
  local _ <close> = Session.take_standard_library()
  local session = Session.new()
  local outcome, result, failure_status = host.protect(dispatch, session, words)
  local status = outcome ~= "failed" and result or 0
  if outcome ~= "failed" then
    outcome, result, failure_status = host.protect(session.commit, session)
  end
  session:warn()
  session:close()
  if outcome ~= "failed" then
    return status
  end
  local message, traceback = tostring(result):match "^(.-)(\nstack traceback:.*)$"
  runtime.say(nil, message or tostring(result))
  io.stderr:write(traceback and traceback:sub(2) .. "\n" or "")
  return failure_status
end

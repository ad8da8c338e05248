-- --help, --list and shell completion, all drawn from declarations.
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local host = require "sqtt.host"
local options = require "sqtt.options"
local report = require "sqtt.report"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

local help = {}

local USAGE = [[
Usage: sqttlua REPORT INPUT... [options]   run a report: a name from --list, or a path ending in .lua
       sqttlua INPUT...                    say what a capture holds
       sqttlua -e CODE INPUT...            print the value of a Lua expression
       sqttlua -i [INPUT...]               explore in a REPL
       sqttlua new NAME                    write a starter report to NAME.lua, or a rule to rules/NAME.lua
       sqttlua eject NAME                  copy a bundled report, or rules/NAME, for editing
       sqttlua --list | --help | --version | REPORT --help

Reads AMD GPU thread traces, as rocprofv3 --att writes them. An INPUT is a folder, which is searched,
or one file: a code object, a host-side trace (.atp, CSV, rocpd) or folded stacks (- for stdin).
]]

local HEADINGS =
  { own = "Options", table = "Tables", profile = "Stacks", filter = "Filters", decoding = "Reading", run = "Running" }
local FLAG_WIDTH = 26
local QUESTIONS = {
  { "Start here", "summary advise whatif diff html" },
  { "What is in the capture, and can it be trusted?", "info check funcmap" },
  { "How far from the limit?", "roofline loads registers occupancy matrix" },
  { "Where did the time go?", "elapsed hotspots annotate loops waits scopes samples" },
  { "What did the hardware do?", "waves fabric activity counters memory" },
  { "Which variant, and what ran around it?", "compare dispatches timeline" },
  { "Pictures, and files for other tools", "svg wallclock perfetto speedscope pprof folded flamegraph merge" },
  { "Questions of your own", "sql mcp isa" },
}

---@param session sqtt.internal.Session
---@param script sqtt.internal.Script
---@return sqtt.Report? declaration, string summary
local function describe(session, script)
  local comment = script.text:gsub("^#[^\n]*\n", ""):match "^%s*%-%-+%s*([^\n]*)" or "(a plain script)"
  local declaration, fault = report.declaration_of(script, function(load)
    local outcome, value = host.protect(load)
    session:direct_output()
    return outcome ~= "failed", value
  end)
  return declaration,
    fault and "cannot be loaded: " .. fault or tostring(declaration and declaration.summary or comment)
end

---@param option sqtt.internal.Option
---@return string
local function option_line(option)
  local value = option.choices and table.concat(option.choices, "|")
    or option.value
    or (option.type == "string" and "TEXT" or "N")
  local flag = (option.short and "-" .. option.short .. ", " or "")
    .. (option.default == true and "--no-" or "--")
    .. option.flag
    .. (option.alias and ", --" .. option.alias or "")
    .. (option.type == "flag" and "" or " " .. value .. (option.greedy and "..." or ""))
  local has_default = type(option.default) == "string" or type(option.default) == "number"
  return "  "
    .. flag
    .. (#flag < FLAG_WIDTH and (" "):rep(FLAG_WIDTH - #flag) or "\n  " .. (" "):rep(FLAG_WIDTH))
    .. (option.help or "")
    .. (has_default and (" (default: %s)"):format(option.default) or "")
    .. "\n"
end

---@param list sqtt.internal.Option[]
---@return string
local function option_lines(list)
  local lines, group = {}, nil
  for _, option in ipairs(list) do
    lines[#lines + 1] = (option.group ~= group and "\n" .. HEADINGS[option.group] .. ":\n" or "") .. option_line(option)
    group = option.group
  end
  return table.concat(lines)
end

---@param session sqtt.internal.Session
---@return table<string|integer, string> # a line for each, by position and by name
local function report_lines(session)
  local lines, width, names = {}, 0, search.names()
  for _, name in ipairs(names) do
    width = math.max(width, #name)
  end
  for i, name in ipairs(names) do
    local script = search.report(name) or { name = name, text = "" }
    local origin = script.path
        and (" (%s%s)"):format(script.path, search.builtin(name) and ", in place of the built-in" or "")
      or ""
    lines[i] = name
      .. (" "):rep(width - #name + 2)
      .. core.escape.terminal(select(2, describe(session, script)) .. origin)
      .. "\n"
    lines[name] = lines[i]
  end
  return lines
end

---@param session sqtt.internal.Session
---@return string
local function reports_by_question(session)
  local lines, parts, is_shown = report_lines(session), {}, {}
  for _, question in ipairs(QUESTIONS) do
    parts[#parts + 1] = "\n" .. question[1]:gsub("[^?]$", "%0:") .. "\n"
    for name in question[2]:gmatch "%S+" do
      parts[#parts + 1], is_shown[lines[name]] = "  " .. lines[name], true
    end
  end
  for _, line in ipairs(lines) do
    parts[#parts + 1] = not is_shown[line] and "  " .. line or nil
  end
  return table.concat(parts)
end

---@param session sqtt.internal.Session
function help.list(session)
  local lines = table.concat(report_lines(session))
  session.out:write(lines)
end

---@param session sqtt.internal.Session
---@param script? sqtt.internal.Script
function help.show(session, script)
  local text
  if script then
    local declaration, summary = describe(session, script)
    local list = declaration and report.options_of(script, declaration) or options.of()
    local description = declaration and declaration.description
    text = ("Usage: sqttlua %s %s [options]\n\n%s\n%s%s"):format(
      script.path or script.name,
      declaration and declaration.inputs == "none" and "[ARGUMENT...]" or "INPUT...",
      summary,
      description and "\n" .. description:gsub("%s*$", "\n", 1) or "",
      option_lines(list)
    )
  else
    text = USAGE .. reports_by_question(session) .. option_lines(options.of())
  end
  session.out:write(text)
end

function help.show_usage()
  io.stderr:write(USAGE)
end

---`sqttlua --complete WORD...` lists what the last word could be. With nothing listed, a shell offers files.
---@param session sqtt.internal.Session
---@param words string[]
function help.complete(session, words)
  local last, before = words[#words] or "", words[#words - 1]
  local script = before and (not words[1]:find "%.lua$" or core.inspect_path(words[1])) and search.report(words[1])
  local declaration = script and describe(session, script)
  local spellings = arguments.spellings(options.of(declaration or nil))
  local candidates = {}
  if spellings[before] and spellings[before].type ~= "flag" then
    candidates = spellings[before].choices or {}
  elseif last:find "^%-" then
    candidates =
      runtime.sorted_keys(runtime.merged(spellings, not before and { ["--list"] = true, ["--version"] = true } or nil))
  elseif not before or before == "eject" then
    candidates = search.names()
    table.move({ "eject", "new" }, 1, before and 0 or 2, #candidates + 1, candidates)
  end
  for _, candidate in ipairs(candidates) do
    session.out:write(tostring(candidate):sub(1, #last) == last and candidate .. "\n" or "")
  end
end

return help

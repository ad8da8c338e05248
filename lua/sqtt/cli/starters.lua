-- `sqttlua new` and `sqttlua eject`.
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local options = require "sqtt.options"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

local starters = {}

local STARTER = [[
-- Run it with: sqttlua NAME CAPTURE. In `sqttlua -i CAPTURE`, help() lists what a script can use.
---@type sqtt.Report
return {
  summary = "The lifetimes of waves, by kernel",
  options = {
    least = { default = 0, help = "leave out waves that lived fewer cycles" },
  },
  run = function(capture, options)
    local waves = capture:waves():where { duration = { min = options.least } }
    return waves
      :group({ by = "kernel", waves = "count", median = { "median", "duration" }, max = { "max", "duration" } })
      :select("kernel", "waves", "median", "max")
      :sort "-waves"
  end,
}
]]

local RULE_STARTER = [[
-- A rule of `sqttlua advise`. docs/reference/rules.md says what `facts` holds, and what a finding can have.
return {
  summary = "Cycles that are charged to exponentials.",
  threshold = 0.05,
  check = function(facts)
    local share, worst = facts:charged { opcode = { match = "^v_exp" } }
    return worst[1]
      and {
        share = share,
        finding = facts.percent(share) .. " of the time is charged to exponentials",
        evidence = { "worst: " .. facts.describe(worst[1]) },
        instructions = worst,
        advice = "Work them out once, outside the loop.",
      }
  end,
}
]]

---@param words string[]
---@param command string
---@return string name, string path, boolean quiet
local function read_words(words, command)
  local parsed = arguments.parse(words, options.of { run = print, uses = {} })
  local name = parsed.inputs[1]
  if not name or parsed.inputs[2] then
    arguments.refuse(
      "%s needs one name, as in: sqttlua %s %s",
      command,
      command,
      command == "new" and "my-report" or "svg"
    )
  end
  name = name:gsub("%.lua$", "")
  return name, parsed.values.output or name .. ".lua", parsed.values.quiet
end

---@param session sqtt.internal.Session
---@param path string
---@param text string
local function write_new(session, path, text)
  if core.inspect_path(path) == "file" then
    core.fail(path .. ": it exists already, and is left as it is")
  end
  session:direct_output(path)
  session.out:write(text)
end

---@param session sqtt.internal.Session
---@param words string[]
function starters.new(session, words)
  local name, path, quiet = read_words(words, "new")
  runtime.run.quiet = quiet or path == "-"
  if ("/" .. name):find "/rules/[^/]+$" then
    runtime.make_folder(path:match "^(.*)/" or ".")
    write_new(session, path, RULE_STARTER)
    return runtime.note(
      ("run it with: sqttlua advise CAPTURE --script-dir %s"):format(name:match "^(.+)/rules/" or ".")
    )
  end
  write_new(session, path, (STARTER:gsub("NAME", { NAME = core.escape.terminal(path) })))
  runtime.note(("run it with: sqttlua %s CAPTURE"):format(path))
end

---@param session sqtt.internal.Session
---@param words string[]
function starters.eject(session, words)
  local name, path, quiet = read_words(words, "eject")
  runtime.run.quiet = quiet or path == "-"
  if not search.builtin(name) and search.builtin("rules/" .. name) then
    name, path = "rules/" .. name, path == name .. ".lua" and "rules/" .. path or path
  end
  local script = search.builtin(name)
    or arguments.refuse("there is no bundled report '%s'%s", name, arguments.suggest(name, search.names()))
  runtime.make_folder(path:match "^(.*)/" or ".")
  write_new(session, path, script.text)
  runtime.note(
    ("%s replaces the built-in once it is in %s, or in a folder of --script-dir or $SQTTLUA_PATH"):format(
      path,
      search.config_folder() or "~/.config/sqttlua"
    )
  )
end

return starters

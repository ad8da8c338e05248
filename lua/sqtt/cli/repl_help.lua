-- The REPL's help().
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local docs = require "sqtt.docs"
local format = require "sqtt.format"
local runtime = require "sqtt.runtime"

local OVERVIEW = [[
Type Lua: the value of an expression is shown, and kept in _. Tab completes names and columns.
Ctrl-C stops a long call, and exit or Ctrl-D leaves.

  capture            the capture that was named; try capture:waves() or capture:stacks()
  help(x)            about a value, a function or a name: help(capture), help(sqtt), help "group"
  REPORT [OPTIONS]   run a report on it, as in: advise, or elapsed --group loop
  sql QUERY          query its tables; capture:tables() lists them
  disasm N [COUNT]   the disassembly around instruction N

Exploring stacks:
  ls                 the frames under the current one, numbered
  cd N | NAME        step into one; cd .. steps out, and cd / goes to the top
  pwd                the current stack
  tree [N]           the N heaviest frames from here on
  top [N]            the frames with the most weight of their own
  find TEXT          the frames from here on with that text in their name; cd N then goes to one
  svg [FILE]         draw the current view, and open it unless FILE is given
  explore(x)         explore a Profile, or other stacks: explore { by = "source", isa = true }
  here()             the current view, as a Profile
]]

---@param entry sqtt.internal.Entry
---@return string
local function describe(entry)
  local lines = {
    entry.kind == "function" and docs.signature(entry) or entry.name .. (entry.type and " = " .. entry.type or ""),
    "",
    entry.text,
  }
  lines[#lines + 1] = (entry.fields[1] or entry.members[1]) and "" or nil
  for _, field in ipairs(entry.fields) do
    lines[#lines + 1] = ("  %s: %s%s"):format(field.name, field.type, field.text ~= "" and "  " .. field.text or "")
  end
  for _, member in ipairs(entry.members) do
    local sentence = member.text:gsub("\n", " "):gsub("[.:;] .*$", "."):gsub("`", "")
    lines[#lines + 1] = format.shorten(("  %-13s %s"):format(member.member, sentence), runtime.run.width or 120)
  end
  return table.concat(lines, "\n") .. "\n"
end

---@param subject any
---@return sqtt.internal.Entry[]
local function entries_about(subject)
  local entries, found, names = docs.entries(), {}, {}
  local kind = runtime.type(subject)
  if kind ~= type(subject) or (kind == "string" and entries[subject]) then
    return { entries[kind ~= "string" and kind or subject] }
  end
  for _, class in ipairs(entries) do
    local live = docs.table_of(class.name)
    found[#found + 1], names[#names + 1] = live == subject and class or nil, class.name
    for _, member in ipairs(class.members) do
      found[#found + 1] = (member.member == subject or (live and live[member.member] == subject)) and member or nil
      names[#names + 1] = member.member
    end
  end
  if not found[1] then
    local hint = kind == "string" and arguments.suggest(subject, names) or ""
    core.fail(
      ("there is no help on %s%s"):format(
        kind == "string" and "'" .. subject .. "'" or "that " .. kind,
        hint ~= "" and hint or "; help() gives an overview"
      )
    )
  end
  return found
end

---@param subject? any
return function(subject)
  if subject == nil then
    io.write(OVERVIEW)
    return
  end
  for i, entry in ipairs(entries_about(subject)) do
    io.write(i > 1 and "\n" or "", describe(entry))
  end
  if runtime.type(subject) == "Table" then
    io.write("\nIts columns: ", core.escape.terminal(table.concat(subject:columns(), " ")), "\n")
  end
end

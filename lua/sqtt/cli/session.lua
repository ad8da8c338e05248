-- One run of the command line: its output, the captures that it opens, and their diagnostics.
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local format = require "sqtt.format"
local host = require "sqtt.host"
local inputs = require "sqtt.inputs"
local options = require "sqtt.options"
local runtime = require "sqtt.runtime"
local sqtt = require "sqtt"

---@class sqtt.internal.Session
---@field captures sqtt.Capture[]
---@field reported table<string, integer> How many of each diagnostic the user was told of.
---@field closed table<string|integer, table> The diagnostics of captures that are gone.
---@field strict? boolean
---@field output? sqtt.internal.Output
---@field out file*
---@field path? string Where `out` goes, if to a file.
local Session = {}
Session.__index = Session

---@param ... string
local function warn_to_messages(...)
  local message = table.concat { ... }
  if not message:find "^@" and not runtime.run.quiet then
    runtime.say("warning", message)
  end
end

---Makes Lua's own functions write to the host's sinks, and never end the process.
---@return sqtt.internal.Output # of the messages
function Session.take_standard_library()
  local output, messages = host.open_messages()
  rawset(io, "stderr", messages)
  rawset(os, "exit", host.exit)
  rawset(_G, "print", host.print)
  rawset(_G, "warn", warn_to_messages)
  inputs.watch_standard_library()
  return output
end

---@return sqtt.internal.Session
function Session.new()
  local self = setmetatable({ captures = {}, reported = {}, closed = {} }, Session)
  runtime.run = {
    said = {},
    progress = host.progress,
    on_open = function(capture)
      self.captures[#self.captures + 1] = capture
      self:protect_sources(capture)
      if not runtime.run.quiet then
        host.watch_progress()
      end
    end,
    diagnostics = function()
      return self:diagnostics()
    end,
    before_commit = function()
      self:insist_on_no_warnings()
    end,
  }
  return self
end

---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@return table # the values of the options for every run
function Session:configure(list, parsed)
  local values = options.shared_values(list, parsed.values, "run")
  runtime.run.quiet, self.strict = values.quiet, values.strict
  inputs.add_all(parsed.inputs)
  return values
end

---@param paths string|string[]
---@param list sqtt.internal.Option[]
---@param values table
---@return sqtt.Capture
function Session.open(paths, list, values)
  if #paths == 0 then
    arguments.refuse "no input was given: name a capture folder"
  end
  return sqtt.open(paths, options.for_opening(list, values))
end

---@param declaration sqtt.Report
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@return any # the first argument of `run`
function Session.open_for(declaration, list, parsed)
  local kind = declaration.inputs
  kind = type(kind) == "function" and kind(parsed.inputs, parsed.values) or kind
  if kind == "none" then
    return parsed.inputs
  elseif kind ~= "separate" or not parsed.inputs[1] then
    return Session.open(parsed.inputs, list, parsed.values)
  end
  local captures = {}
  for i, input in ipairs(parsed.inputs) do
    captures[i] = Session.open(input, list, parsed.values)
  end
  return captures
end

---Sends results, including those of `print` and `io.write`, to a file or to stdout. Earlier ones that were not
---committed are dropped.
---@param path? string
---@param at_once? boolean Otherwise stdout waits for the commit, unless it is a terminal.
function Session:direct_output(path, at_once)
  path = path ~= "-" and path or nil
  if path and path == self.path then
    return
  end
  local columns = host.terminal_columns()
  local output, out
  if path then
    output, out = core.create_file(path)
  else
    output, out = host.open_results(not at_once and not columns)
  end
  local _ <close> = self.output
  self.output, self.out, self.path = output, out, path
  runtime.run.width = not path and columns or nil
  rawset(io, "stdout", out)
  io.output(out)
  host.print_to(out)
end

---@param rows table<string|integer, table> By position and by name.
---@param row table
local function add_diagnostic(rows, row)
  if rows[row.name] then
    rows[row.name].count = rows[row.name].count + row.count
  else
    rows[#rows + 1] = runtime.merged(row)
    rows[row.name] = rows[#rows]
  end
end

---@return sqtt.Table # what has been found so far, in all captures
function Session:diagnostics()
  local rows = {}
  for _, row in ipairs(self.closed) do
    add_diagnostic(rows, row)
  end
  for _, capture in ipairs(self.captures) do
    for row in capture:diagnostics({ so_far = true }):rows() do
      add_diagnostic(rows, row)
    end
  end
  return sqtt.table(rows, { "name", "count", "severity", "message", "example" })
end

---Keeps only their diagnostics.
function Session:close_captures()
  for i, capture in ipairs(self.captures) do
    for row in capture:diagnostics({ so_far = true }):rows() do
      add_diagnostic(self.closed, row)
    end
    capture:close()
    self.captures[i] = nil
  end
end

---@param reason string Why an input could not be used.
function Session:leave_out(reason)
  local message = "an input could not be used, and is left out"
  add_diagnostic(
    self.closed,
    { name = "unusable-input", count = 1, severity = "warning", message = message, example = reason }
  )
end

-- These ask something of the user, or rest on a guess.
local SPOKEN_NOTES = {
  ["duplicate-input"] = true,
  ["unopened-archive"] = true,
  ["unused-totals"] = true,
  ["no-disassembler"] = true,
  ["inferred-load-address"] = true,
  ["unnamed-counters"] = true,
}

---Tells the user of warnings that are new.
function Session:warn()
  for row in
    ((self.captures[1] or self.closed[1]) and not runtime.run.quiet and self:diagnostics() or sqtt.table {}):rows()
  do
    if (row.severity == "warning" or SPOKEN_NOTES[row.name]) and row.count > (self.reported[row.name] or 0) then
      self.reported[row.name] = row.count
      local example = row.example and (row.count > 1 and ". The first: " or ": ") .. row.example or ""
      runtime.say(row.severity, ("%s (%s): %s%s"):format(row.name, format.number(row.count), row.message, example))
    end
  end
end

---A report need not read a source file for it to be an input.
---@param capture sqtt.Capture
function Session:protect_sources(capture)
  if self.path and capture.options.source_dir and core.inspect_path(self.path) == "file" then
    inputs.add_sources(capture)
  end
end

---The commit checks again. This saves the user a long wait for a refusal.
function Session:insist_on_safe_output()
  if self.path then
    inputs.protect_from(self.path, false)
  end
end

function Session:insist_on_no_warnings()
  local warnings = self.strict and self:diagnostics():where({ severity = "warning" }):values "name" or {}
  if warnings[1] then
    core.fail("--strict: there are warnings: " .. table.concat(warnings, ", "))
  end
end

function Session:commit()
  local output = self.output --[[@as sqtt.internal.Output]]
  if self.path then
    runtime.commit_file(output, self.path, false)
  else
    output:commit()
    self:insist_on_no_warnings()
  end
end

---Drops whatever was not committed.
function Session:close()
  local _ <close> = self.output
  self.output, self.path = nil, nil
end
Session.__close = Session.close

---The globals of a script. `capture` is opened when it is first used.
---@param providers table<string, fun(): any>
---@return table
function Session.environment(providers)
  return setmetatable({}, {
    __index = function(globals, name)
      if not providers[name] then
        return _G[name]
      end
      globals[name] = providers[name]()
      return globals[name]
    end,
  })
end

return Session

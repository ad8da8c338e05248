-- What the library does on behalf of whoever runs it. The command line fills in `run` for each run.
local core = require "sqtt.core"
local inputs = require "sqtt.inputs"

local runtime = {}

---@class sqtt.internal.Run
---@field quiet? boolean
---@field said table<string, true> Notes that were given already.
---@field width? integer Of the results, if they go to a terminal.
---@field on_open? fun(capture: sqtt.Capture)
---@field writes_files? boolean The report's files are named by `-o`, and not by a script.
---@field diagnostics? fun(): sqtt.Table Those of every capture that the run has opened.
---@field before_commit? fun()
---@field progress? fun(line: string)
---@field partial_sum? number What `Table:sum` gave last, if that was partial.
runtime.run = { said = {} }

---@param value any
---@return string
function runtime.type(value)
  local metatable = debug.getmetatable(value)
  local name = metatable and rawget(metatable, "__name")
  return type(name) == "string" and name:match "^sqtt%.(%u%a+)$" or type(value)
end

---@param capture sqtt.Capture
---@param paths string|string[]
---@return sqtt.Capture
function runtime.watch(capture, paths)
  inputs.add_all(type(paths) == "table" and paths or { paths })
  inputs.add_capture(capture)
  if runtime.run.on_open then
    runtime.run.on_open(capture)
  end
  return capture
end

---@param label string? Such as "warning".
---@param message string
function runtime.say(label, message)
  io.stderr:write("sqttlua: " .. (label and label .. ": " or "") .. core.escape.terminal(message) .. "\n")
end

---@param label string
---@param message string
local function say_once(label, message)
  if not runtime.run.quiet and not runtime.run.said[message] then
    runtime.run.said[message] = true
    runtime.say(label, message)
  end
end

---@param message string
function runtime.note(message)
  say_once("note", message)
end

---@param message string
function runtime.warn(message)
  say_once("warning", message)
end

---@param notes string[]
function runtime.note_all(notes)
  for _, note in ipairs(notes) do
    runtime.note(note)
  end
end

---Inputs are found as a run goes on, so only now is it sure that the file is none.
---@param output sqtt.internal.Output
---@param path string
---@param is_scripts_own boolean
function runtime.commit_file(output, path, is_scripts_own)
  inputs.protect_from(path, is_scripts_own)
  if runtime.run.before_commit then
    runtime.run.before_commit()
  end
  output:commit()
end

---@param path string
---@param writer fun(out: file*)
function runtime.write_file(path, writer)
  local output <close>, file = core.create_file(path)
  local _ <close> = file
  writer(file)
  runtime.commit_file(output, path, not runtime.run.writes_files)
end

---@param path string
function runtime.make_folder(path)
  for finish in path:gmatch "[^/]+()" do
    if not core.inspect_path(path:sub(1, finish - 1)) then
      core.make_folder(path:sub(1, finish - 1))
    end
  end
end

---@param target string
---@return boolean
function runtime.view(target)
  local function quoted(text)
    return "'" .. text:gsub("'", [['\'']]) .. "'"
  end
  -- An empty or relative element of PATH would lead into the current folder.
  local folders = (":" .. (os.getenv "PATH" or "")):gsub(":([^:]*)", function(folder)
    return folder:find "^/" and folder .. ":" or ""
  end)
  local viewer = os.getenv "BROWSER" and '"$BROWSER"' or "xdg-open"
  local command = "PATH=%s; command -v %s >/dev/null && { %s %s >/dev/null 2>&1 & }"
  local opened = os.execute(
    command:format(
      quoted(folders ~= "" and folders:sub(1, -2) or "/usr/bin:/bin"),
      viewer,
      viewer,
      quoted((target:gsub("^%-", "./-")))
    )
  )
  if not opened then
    runtime.note("found no viewer ($BROWSER or xdg-open); open " .. target .. " yourself")
  end
  return opened == true
end

---@param keyed table<string, any>
---@return string[]
function runtime.sorted_keys(keyed)
  local keys = {}
  for key in pairs(keyed) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---Raises an error for a key that is not listed.
---@param options table?
---@param keys string[]
---@param what? string
---@return table
function runtime.check_keys(options, keys, what)
  if options ~= nil and type(options) ~= "table" then
    core.misuse("expected a table, got a " .. runtime.type(options))
  end
  local known = {}
  for _, key in ipairs(keys) do
    known[key] = true
  end
  for key in pairs(options or {}) do
    if not known[key] then
      core.unknown(what or "option", tostring(key), keys, true)
    end
  end
  return options or {}
end

---@param ... table?
---@return table # the entries of all, the later winning
function runtime.merged(...)
  local all = {}
  for i = 1, select("#", ...) do
    for key, value in pairs(select(i, ...) or {}) do
      all[key] = value
    end
  end
  return all
end

return runtime

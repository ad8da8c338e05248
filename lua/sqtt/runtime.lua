-- What the library does on behalf of whoever runs it. The command line fills in `run` for each run.
local core = require "sqtt.core"

local runtime = {}

---@class sqtt.internal.Run
---@field quiet? boolean
---@field said table<string, true> Notes that were given already.
---@field width? integer Of the results, if they go to a terminal.
---@field inputs table<string, true> Real paths that no output may replace.
---@field on_open? fun(capture: sqtt.Capture, paths: string[])
---@field diagnostics? fun(): sqtt.Table Those of every capture that the run has opened.
---@field before_commit? fun()
---@field progress? fun(line: string)
---@field failure? { message: string, status: integer }
runtime.run = { said = {}, inputs = {} }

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
  if runtime.run.on_open then
    runtime.run.on_open(capture, type(paths) == "table" and paths or { paths })
  end
  return capture
end

---@param label string? Such as "warning".
---@param message string
function runtime.say(label, message)
  io.stderr:write("sqttlua: " .. (label and label .. ": " or "") .. core.escape.terminal(message) .. "\n")
end

---@param message string
function runtime.note(message)
  if not runtime.run.quiet and not runtime.run.said[message] then
    runtime.run.said[message] = true
    runtime.say("note", message)
  end
end

---@param notes string[]
function runtime.note_all(notes)
  for _, note in ipairs(notes) do
    runtime.note(note)
  end
end

---@param message string
---@param status? integer
---@return any # nothing: it raises
function runtime.fail(message, status)
  runtime.run.failure = { message = message, status = status or 1 }
  return core.fail(message)
end

local TRACE_FILES = {
  "^filenames%.json$",
  "^occupancy%.json$",
  "^code%.json$",
  "^realtime%.json$",
  "^snapshots%.json$",
  "^se%d+_.*%.json$",
  "^wstates%d+%.json$",
  "^other_simd_.*%.json$",
}

---@param real_path string
---@return boolean
local function is_input(real_path)
  local folder, name = real_path:match "^(.*)/(.*)$"
  for _, pattern in ipairs(TRACE_FILES) do
    if name:find(pattern) and core.inspect_path(folder .. "/filenames.json") then
      return true
    end
  end
  return runtime.run.inputs[real_path]
    or name:find "^shaderdata_%d+_%d+%.json$" ~= nil
    or name:find "code_object_id_%d+%.out$" ~= nil
    or name:find "%.att$" ~= nil
    or name:find "%.atp$" ~= nil
    or name:find "_results%.db$" ~= nil
    or (name:find "_kernel_trace%.csv$" or name:find "_memory_copy_trace%.csv$" or name:find "_api_trace%.csv$")
      ~= nil
end

---@param path string
---@return sqtt.internal.Output, file*
function runtime.create_file(path)
  local kind, real_path = core.inspect_path(path)
  if kind == "file" and is_input(real_path) then
    core.fail(path .. ": refused to write over an input")
  end
  return core.create_file(path)
end

---@param output sqtt.internal.Output
function runtime.commit_file(output)
  if runtime.run.before_commit then
    runtime.run.before_commit()
  end
  output:commit()
end

---@param path string
---@param writer fun(out: file*)
function runtime.write_file(path, writer)
  local output <close>, file = runtime.create_file(path)
  local _ <close> = file
  writer(file)
  runtime.commit_file(output)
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
  local quoted = "'" .. target:gsub("^%-", "./-"):gsub("'", [['\'']]) .. "'"
  local viewer = os.getenv "BROWSER" and '"$BROWSER"' or "xdg-open"
  local opened = os.execute(("command -v %s >/dev/null && { %s %s >/dev/null 2>&1 & }"):format(viewer, viewer, quoted))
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

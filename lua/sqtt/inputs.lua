-- The files that a run has found or read. An output may replace none of them, under any name.
local core = require "sqtt.core"

local inputs = {}

---@alias sqtt.internal.Use "input"|"read" The second is for a file that a script read by itself.

---@type table<string, sqtt.internal.Use>
local use_by_path = {}

---Their thousands of files are looked at only when an output exists already.
---@type table<string, true>
local trace_folders = {}

---These find more files as they are asked for source text.
---@type table<sqtt.Capture, true>
local source_readers = {}

---@param path any
---@param use? sqtt.internal.Use
function inputs.add(path, use)
  if type(path) == "string" and use_by_path[path] ~= "input" then
    use_by_path[path] = use or "input"
  end
end

---@param paths? string[]
function inputs.add_all(paths)
  for _, path in ipairs(paths or {}) do
    inputs.add(path)
  end
end

---@param capture sqtt.Capture
function inputs.add_capture(capture)
  local files, folders = core.found_paths(capture)
  inputs.add_all(files)
  source_readers[capture] = capture.options.source_dir and true or nil
  for _, folder in ipairs(folders) do
    trace_folders[folder] = true
  end
end

---Adds each file under the capture's `source_dir` that its code may name.
---@param capture sqtt.Capture
function inputs.add_sources(capture)
  local folders = capture.options.source_dir
  local has_code, paths = pcall(function()
    return capture:source_paths():group({ by = "path" }):values()
  end)
  if not has_code and not (core.is_error(paths) and paths.kind == "no-data") then
    error(paths, 0)
  end
  for _, path in ipairs(has_code and paths or {}) do
    for start in ("/" .. path):gmatch "()/" do
      for _, folder in ipairs(type(folders) == "table" and folders or { folders }) do
        inputs.add(folder .. "/" .. path:sub(start --[[@as integer]]))
      end
    end
  end
end

---Makes Lua's own ways to read a file count too.
function inputs.watch_standard_library()
  for _, place in ipairs { { io, "open" }, { io, "lines" }, { io, "input" }, { _G, "loadfile" }, { _G, "dofile" } } do
    local library, name = place[1], place[2]
    local original = library[name]
    library[name] = function(...)
      local path, mode = ...
      if name ~= "open" or tostring(mode or "r"):find "^r" then
        inputs.add(path, "read")
      end
      return original(...)
    end
  end
end

---@param path string
---@param is_scripts_own boolean A script may update a file that it read by itself.
function inputs.protect_from(path, is_scripts_own)
  local kind, identity = core.inspect_path(path)
  if kind ~= "file" then
    return
  end
  for capture in pairs(source_readers) do
    inputs.add_all((core.found_paths(capture)))
  end
  local is_input = false
  for input, use in pairs(use_by_path) do
    is_input = is_input or (use == "input" or not is_scripts_own) and select(2, core.inspect_path(input)) == identity
  end
  for folder in pairs(trace_folders) do
    is_input = is_input or core.folder_has_member(folder, path)
  end
  if is_input then
    core.fail(path .. ": refused to write over an input")
  end
end

return inputs

-- Finds reports and modules. The current folder and the capture are never searched: people run reports inside
-- captures that they were sent.
local core = require "sqtt.core"
local inputs = require "sqtt.inputs"
local runtime = require "sqtt.runtime"

local search = {}

---@type string[]
search.script_dirs = {}

---The folder of the running script, where `require` looks first.
---@type string?
search.neighbours = nil

---@class sqtt.internal.Script
---@field name string
---@field path? string Absent for a built-in.
---@field text string

---@return string? # the user's own folder of reports
function search.config_folder()
  local config, home = os.getenv "XDG_CONFIG_HOME" or "", os.getenv "HOME" or ""
  return config:find "^/" and config .. "/sqttlua" or home:find "^/" and home .. "/.config/sqttlua" or nil
end

---@return string[]
local function folders()
  local list = table.move(search.script_dirs, 1, #search.script_dirs, 1, {})
  for folder in (os.getenv "SQTTLUA_PATH" or ""):gmatch "[^:]+" do
    list[#list + 1] = folder
  end
  list[#list + 1] = search.config_folder()
  return list
end

---@param path string
---@return sqtt.internal.Script
function search.read(path)
  inputs.add(path)
  local file <close>, message = io.open(path, "rb")
  local text, cause = nil, nil
  if file then
    text, cause = file:read "a"
  end
  if not text then
    core.fail(("%s: cannot read the script: %s"):format(path, cause or tostring(message):match ": ([^:]*)$"))
  end
  return { name = (path:gsub("^.*/", ""):gsub("%.lua$", "")), path = path, text = text }
end

---@param name string
---@return sqtt.internal.Script?
function search.builtin(name)
  local text = core.read_builtin("scripts/" .. name .. ".lua")
  return text and { name = name, text = text }
end

---@param relative string A name, with `/` between folders.
---@param places string[]
---@return sqtt.internal.Script?
local function find_in(relative, places)
  for _, folder in ipairs(places) do
    for _, path in ipairs { ("%s/%s.lua"):format(folder, relative), ("%s/%s/init.lua"):format(folder, relative) } do
      if core.inspect_path(path) == "file" then
        return search.read(path)
      end
    end
  end
end

---@param name string
---@return sqtt.internal.Script?
function search.report(name)
  if name:find "%.lua$" then
    return search.read(name)
  end
  return name:find "^[%w_][%w_.-]*$" and (find_in(name, folders()) or search.builtin(name)) or nil
end

---@param name string
---@return sqtt.internal.Script? # a user's renderer of that format
function search.format(name)
  return name:find "^[%w_][%w_-]*$" and find_in("formats/" .. name, folders()) or nil
end

---@param relative string
---@return string
function search.asset(relative)
  for _, places in ipairs { { search.neighbours }, folders() } do
    for _, folder in ipairs(places) do
      if core.inspect_path(folder .. "/" .. relative) == "file" then
        inputs.add(folder .. "/" .. relative)
        return core.read_file(folder .. "/" .. relative)
      end
    end
  end
  return core.read_builtin("scripts/" .. relative)
    or core.misuse(("there is no file '%s' on the search path"):format(relative))
end

---@param part? string A folder within those of the search path.
---@return string[] # the names of all reports, or of the files in that folder; sorted
function search.names(part)
  local names, prefix = {}, "scripts/" .. (part and part .. "/" or "")
  for _, path in ipairs(core.list_builtins()) do
    names[path:sub(1, #prefix) == prefix and path:match("^([^/]*)%.lua$", #prefix + 1) or ""] = true
  end
  for _, folder in ipairs(folders()) do
    for _, file in ipairs(core.list_folder(part and folder .. "/" .. part or folder)) do
      names[file:match(part and "^([%w_][%w_-]*)%.lua$" or "^([%w_][%w_.-]*)%.lua$") or ""] = true
    end
  end
  names[""] = nil
  return runtime.sorted_keys(names)
end

---@param script sqtt.internal.Script
---@return string # without a byte order mark or a #! line
function search.code_of(script)
  return (script.text:gsub("^\239\187\191", ""):gsub("^#[^\n]*", ""))
end

---@param script sqtt.internal.Script
---@param environment? table
---@return function
function search.compile(script, environment)
  local chunk_name = "@" .. (script.path or ("<built-in>/%s.lua"):format(script.name))
  local chunk, message = load(search.code_of(script), chunk_name, "t", environment or _G)
  if message == "not enough memory" then
    core.fail(message, 1, "memory")
  end
  -- Lua shortens a long path in its messages, and leaves it out of some.
  return chunk
    or core.fail(chunk_name:sub(2) .. (tostring(message):match "^.-(:%d+: .*)$" or (": " .. message)), 1, "script")
end

---@param name string
---@return function?, string?
local function search_module(name)
  local relative = name:gsub("%.", "/")
  local is_library = name:find "^sqtt%." ~= nil
  local script = not is_library and find_in(relative, { search.neighbours })
    or find_in(relative, folders())
    or search.builtin(relative)
  if script then
    return search.compile(script), script.path
  end
end

---@param templates string
---@return string
local function absolute_only(templates)
  local kept = {}
  for template in templates:gmatch "[^;]+" do
    kept[#kept + 1] = template:find "^/" and template or nil
  end
  return table.concat(kept, ";")
end

local is_offered = false

---In another program's Lua state, reports find their modules only after all of that program's own.
function search.offer_modules()
  package.searchers[#package.searchers + 1], is_offered = not is_offered and search_module or nil, true
end

---Makes `require` use the search path first. Only a Lua state of our own is changed so.
function search.install()
  is_offered = true
  table.insert(package.searchers, 2, search_module)
  package.path, package.cpath = absolute_only(package.path), absolute_only(package.cpath)
end

return search

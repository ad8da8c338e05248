-- What the server may read, and the captures that it keeps open.
local sqtt = require "sqtt"

local MOST_OPEN = 8

---@class mcp.Folders
---@field roots string[] With no link in them.
---@field private options sqtt.OpenOptions
---@field private kept { key: string, state: string, files: string[], capture: sqtt.Capture }[] The last used is last.
local Folders = {}
Folders.__index = Folders

---@param paths string[]
---@param options sqtt.OpenOptions For every capture.
---@return mcp.Folders
function Folders.new(paths, options)
  local roots = {}
  for i, path in ipairs(paths) do
    local status = sqtt.path_status(path)
    roots[i] = status and status.kind == "folder" and status.real_path or sqtt.fail(path .. ": there is no such folder")
  end
  return setmetatable({ roots = roots, options = options, kept = {} }, Folders)
end

---@param status sqtt.PathStatus
---@return boolean
function Folders:holds(status)
  for _, root in ipairs(self.roots) do
    if (status.real_path .. "/"):sub(1, #root + 1) == root .. "/" or root == "/" then
      return true
    end
  end
  return false
end

---One message serves for what is absent and what is outside, so that it tells nothing of the outside.
---@param path string Absolute, or relative to one of the folders.
---@return string
function Folders:resolve(path)
  local found
  for _, root in ipairs(self.roots) do
    local status = not found and not path:find "\0" and sqtt.path_status(path:find "^/" and path or root .. "/" .. path)
    found = found or status and status.kind ~= "other" and self:holds(status) and status.real_path
  end
  if not found then
    sqtt.fail(("%s: there is no such file or folder under %s"):format(path, table.concat(self.roots, ", ")))
  end
  return found --[[@as string]]
end

---Fails if a link leads out of the folders.
---@param paths string[]
---@return string # that changes when any file under them does
function Folders:state_of(paths)
  local lines, is_seen = {}, {}
  local function visit(path)
    local status = sqtt.path_status(path)
    if not status or is_seen[status.real_path] then
      return
    elseif not self:holds(status) then
      sqtt.fail(("%s belongs to the input, and is or leads outside %s"):format(path, table.concat(self.roots, ", ")))
    end
    is_seen[status.real_path] = true
    table.insert(lines, ("%s\0%d %d"):format(status.real_path, status.bytes, status.changed_ns))
    for _, name in ipairs(status.kind == "folder" and sqtt.list_folder(path) or {}) do
      visit(path .. "/" .. name)
    end
  end
  for _, path in ipairs(paths) do
    visit(path)
  end
  return table.concat(lines, "\n")
end

---A trace folder also uses files beside it, such as its code objects.
---@param paths string[]
---@return string[]
local function with_neighbours(paths)
  local all = table.move(paths, 1, #paths, 1, {})
  for _, path in ipairs(paths) do
    local parent = sqtt.path_kind(path .. "/filenames.json") and path:match "^(.*)/"
    for _, name in ipairs(parent and sqtt.list_folder(parent) or {}) do
      all[#all + 1] = name:find "%.out$" and parent .. "/" .. name or nil
    end
  end
  return all
end

---@param paths string[] Resolved.
---@return sqtt.Capture
function Folders:open(paths)
  local key, state, found = table.concat(paths, "\0"), self:state_of(with_neighbours(paths)), nil
  for i, own in ipairs(self.kept) do
    found = own.key == key and i or found
  end
  local own = found and table.remove(self.kept, found)
  if own and own.state ~= state .. self:state_of(own.files) then
    own.capture:close()
    own = nil
  end
  if not own then
    local capture = sqtt.open(paths, self.options)
    local files = capture:files():values "path"
    own = { key = key, state = state .. self:state_of(files), files = files, capture = capture }
  end
  table.insert(self.kept, own)
  return own.capture
end

---Call it only between answers, when no capture is in use.
function Folders:close_oldest()
  while #self.kept > MOST_OPEN do
    table.remove(self.kept, 1).capture:close()
  end
end

return Folders

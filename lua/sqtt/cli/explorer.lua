-- The REPL's commands for walking through a Profile as through folders.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"
local sqtt = require "sqtt"

local explorer = {}

local LINES_AROUND = 8

---@param get_capture fun(): sqtt.Capture
---@return table<string, function> commands, fun(): string[] child_names
function explorer.new(get_capture)
  local commands = {}
  local profile ---@type sqtt.Profile?
  local path = {} ---@type string[]
  local numbered ---@type string[][]? The paths that the last listing numbered.

  ---@return sqtt.Profile
  function commands.here()
    profile = profile or sqtt.profile_of(get_capture(), { numbered = true })
    return profile:subtree(path)
  end

  ---@return sqtt.Table
  local function children()
    return commands.here():nodes():where { depth = path[1] and 1 or 0 }
  end

  ---@param rows sqtt.Table
  ---@param ... string Columns to show after the name.
  ---@return sqtt.Table
  local function listing(rows, ...)
    local whole, number = assert(profile):total(), 0
    return rows
      :derive({
        ["#"] = function()
          number = number + 1
          return number
        end,
        share = function(row)
          return sqtt.format.percent(row.total, whole)
        end,
      })
      :select("#", "total", "share", "self", "calls", "name", ...)
  end

  ---@param name string
  ---@return string[]
  local function below(name)
    return table.move({ name }, 1, 1, #path + 1, table.move(path, 1, #path, 1, {}))
  end

  ---@return sqtt.Table
  function commands.ls()
    numbered = nil
    return listing(children())
  end

  ---@return string
  function commands.pwd()
    return path[1] and table.concat(path, ";") or "/"
  end

  ---@param text string
  ---@return string
  local function child_named(text)
    local exact = children():where { name = text }
    local names = (#exact > 0 and exact or children():where { name = { contains = text } }):values "name"
    if #names > 1 then
      core.fail(("%d frames here have '%s' in their name; give one's number from ls"):format(#names, text))
    end
    return names[1] or core.unknown("frame here named", text, children():head(20):values "name")
  end

  ---@param where? string|integer
  ---@return sqtt.Table
  function commands.cd(where)
    if where == nil or where == "/" then
      path = {}
    elseif where == ".." then
      path[#path > 0 and #path or 1] = nil
    elseif type(where) == "number" then
      local child = not numbered and children()[where]
      path = numbered and numbered[where]
        or child and below(child.name)
        or core.fail(("there is no frame %s in the list"):format(where))
    else
      path = below(child_named(tostring(where)))
    end
    io.write(sqtt.escape.terminal(commands.pwd()), "\n")
    return commands.ls()
  end

  ---@param count? integer
  function commands.tree(count)
    sqtt.emit("text", commands.here(), nil, { top = count })
  end

  ---@param count? integer
  ---@return sqtt.Table
  function commands.top(count)
    return commands.here():top(count)
  end

  ---@param text string
  ---@return sqtt.Table
  function commands.find(text)
    text = tostring(text or core.fail "find needs some text")
    local found = {}
    for node, frames in commands.here():walk() do
      if node.name:find(text, 1, true) then
        local whole_path = table.move(frames, 1, #frames, math.max(#path, 1), table.move(path, 1, #path, 1, {}))
        found[#found + 1] = runtime.merged(node, { caller = frames[#frames - 1], path = whole_path })
      end
    end
    table.sort(found, function(a, b)
      return a.total > b.total or (a.total == b.total and a.id < b.id)
    end)
    numbered = {}
    for i, node in ipairs(found) do
      numbered[i] = node.path
    end
    return listing(sqtt.table(found, { "total", "self", "calls", "name", "caller" }), "caller")
  end

  ---@param file? string
  function commands.svg(file)
    local target = file
    if not target then
      local cache = os.getenv "XDG_CACHE_HOME" or ""
      local folder = (cache:find "^/" and cache or (os.getenv "HOME" or ".") .. "/.cache") .. "/sqttlua"
      sqtt.make_folder(folder)
      target = folder .. "/view.svg"
    end
    sqtt.emit("svg", commands.here(), tostring(target), { title = path[#path] })
    io.write("wrote ", sqtt.escape.terminal(tostring(target)), "\n")
    if not file then
      sqtt.view(target)
    end
  end

  ---@param line? integer By default, the instruction that the current frame is.
  ---@param around? integer
  function commands.disasm(line, around)
    line = math.tointeger(line or tonumber((path[#path] or ""):match "^(%d+): "))
      or core.fail "disasm needs the number of an instruction, unless the current frame is one"
    around = math.tointeger(around or LINES_AROUND) or core.fail "disasm needs a whole number of instructions to show"
    local lines = ("%d..%d"):format(math.max(0, line - around), line + around)
    sqtt.emit("annotate", get_capture(), nil, { lines = lines, mark = line })
  end

  ---@param subject? sqtt.Profile|sqtt.Capture|sqtt.Wave|sqtt.StackOptions
  ---@return sqtt.Table
  function commands.explore(subject)
    if subject == nil or runtime.type(subject) == "table" then
      subject = get_capture():stacks(runtime.merged({ numbered = true }, subject --[[@as table]]))
    end
    profile, path = sqtt.profile_of(subject --[[@as sqtt.Profile]], { numbered = true }), {}
    return commands.ls()
  end

  return commands, function()
    return profile and children():values "name" or {}
  end
end

return explorer

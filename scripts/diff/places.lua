-- Names for loops and source lines that hold from one build to the next.
local builds = require "common.builds"
local sqtt = require "sqtt"

local places = { NO_SOURCE = require("common.source_places").NO_SOURCE, MAIN_LOOP = "main loop" }

---Lines and addresses change with every build, so a loop is named by its place among the loops: 2.1 is the first in the
---second.
---@param side diff.Side
---@param loops sqtt.Row[] Those that the kernel ran, by depth and header.
---@param kernel string
---@return table<integer, table> loops By header: { item, header, parent, stack }
---@return table? main
function places.name_loops(side, loops, kernel)
  local by_header, top, main = {}, { path = "", children = 0, stack = "" }, nil
  for _, row in ipairs(loops) do
    local parent = by_header[row.parent] or top
    parent.children = parent.children + 1
    local path = parent.path .. parent.children
    local item = side:item("loops", "loop " .. path, kernel)
    item.count, item.source = item.count + row.iterations, item.source or row.source
    by_header[row.header] = {
      item = item,
      header = row.header,
      iterations = row.iterations,
      parent = by_header[row.parent],
      path = path .. ".",
      children = 0,
      stack = parent.stack .. item.name .. ";",
    }
    main = row.is_main and by_header[row.header] or main
  end
  return by_header, main
end

---@param source string
---@return string # its chain as frames, from the outermost
function places.frames_of(source)
  local frames = {}
  for _, place in ipairs(sqtt.inline_chain(source)) do
    table.insert(frames, 1, sqtt.escape.folded(place))
  end
  return table.concat(frames, ";")
end

---@param capture sqtt.Capture
---@return table<string, sqtt.Row[]> # by kernel
function places.loops_by_kernel(capture)
  local runs, loops = capture:iterations():group { by = { "kernel", "header" }, iterations = "count" }, {}
  for row in
    runs
      :join(capture:loops():select("header", "depth", "parent", "source", "is_main"), "header")
      :sort("depth", "header")
      :rows()
  do
    local kernel = row.kernel or builds.UNKNOWN_KERNEL
    loops[kernel] = loops[kernel] or {}
    table.insert(loops[kernel], row)
  end
  return loops
end

---@param path string
---@return string[] # from the shortest
local function endings_of(path)
  local found = {}
  for start in ("/" .. path):gmatch "()/" do
    table.insert(found, 1, path:sub(start --[[@as integer]]))
  end
  return found
end

---Builds are often in different folders, so each file is named by its shortest unique ending.
---@param side diff.Side
function places.shorten_paths(side)
  local endings, users, shortest = {}, {}, {}
  local function add(name)
    local path = name:match "^(.*):%d+$"
    if path and not endings[path] then
      endings[path] = endings_of(path)
      for _, ending in ipairs(endings[path]) do
        users[ending] = users[ending] == nil and path
      end
    end
  end
  for _, name in side.stacks:frames():each "name" do
    add(name)
  end
  for _, item in pairs(side.items.lines or {}) do
    add(item.name)
  end
  local function shorten(path)
    for _, ending in ipairs(endings[path]) do
      if users[ending] == path then
        return ending
      end
    end
    return path
  end
  local is_changed = false
  for path in pairs(endings) do
    shortest[path] = shorten(path)
    is_changed = is_changed or shortest[path] ~= path
  end
  local function short(name)
    local path, line = name:match "^(.*)(:%d+)$"
    return shortest[path] and shortest[path] .. line or name
  end
  for _, loop in pairs(side.items.loops or {}) do
    loop.source = loop.source and short(sqtt.inline_chain(loop.source)[1])
  end
  if is_changed then
    side:rename("lines", function(item)
      return short(item.name), item.kernel
    end)
    side.stacks = side.stacks:rename(short)
  end
end

return places

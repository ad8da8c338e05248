-- A Profile as an indented tree of its heaviest frames.
local cells = require "sqtt.render.cells"
local core = require "sqtt.core"
local format = require "sqtt.format"
local runtime = require "sqtt.runtime"

local tree = {}

local DEFAULT_ROWS = 30

---@param nodes sqtt.Table
---@return string[] # the lines that lead to each node
local function branches(nodes)
  local last_child, stems, drawn = {}, {}, {}
  for _, id, parent in nodes:each("id", "parent") do
    last_child[parent or 0] = id
  end
  for row, id, parent in nodes:each("id", "parent") do
    local is_last = last_child[parent or 0] == id
    drawn[row] = parent and stems[parent] .. (is_last and "└ " or "├ ") or ""
    stems[id] = parent and stems[parent] .. (is_last and "  " or "│ ") or ""
  end
  return drawn
end

---@param out file*
---@param profile sqtt.Profile
---@param most? integer
function tree.write(out, profile, most)
  local all, whole = profile:nodes(), profile:total()
  -- A parent is never lighter than its child, and comes first, so the heaviest nodes form a tree.
  local nodes = all:sort("-total"):head(most or DEFAULT_ROWS):sort "id"
  local lines, widths, drawn =
    { { "total", "share", "self", "calls", "frame (" .. core.escape.terminal(profile.unit) .. ")" } },
    {},
    branches(nodes)
  for row, name, self, total, calls in nodes:each("name", "self", "total", "calls") do
    lines[row + 1] = {
      cells.show(total, "plain", profile.partial),
      format.percent(total, whole),
      cells.show(self, "plain", profile.partial),
      format.number(calls),
      drawn[row] .. core.escape.terminal(name),
    }
  end
  for _, line in ipairs(lines) do
    for column = 1, 4 do
      widths[column] = math.max(widths[column] or 0, cells.width(line[column]))
    end
  end
  for row, line in ipairs(lines) do
    for column = 1, 4 do
      line[column] = cells.pad(line[column], widths[column], true)
    end
    local joined = format.shorten(table.concat(line, "  "), runtime.run.width or math.maxinteger)
    out:write(row == 1 and cells.emphasise(joined) or joined, "\n")
  end
  if #all > #nodes then
    out:write("… ", format.count(#all - #nodes, "lighter frame"), " left out\n")
  end
  for _, note in ipairs(profile.notes) do
    out:write(core.escape.terminal(note), "\n")
  end
end

return tree

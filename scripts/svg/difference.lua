-- A differential flame graph. A box is as wide as its weights before and after together, so that what has vanished is
-- drawn too; red has grown, and blue has shrunk.
local sqtt = require "sqtt"
local tree_of = require "svg.tree"

local difference = {}

local GROWN, SHRUNK, NEUTRAL = { 240, 90, 75 }, { 80, 145, 245 }, { 236, 234, 230 }

difference.NOTE = "Red has grown and blue has shrunk; the deeper the colour, the greater the change for the box's size."

---@param share number From -1 to 1.
---@return string
local function colour(share)
  local strength, channels = math.sqrt(math.min(1, 2 * math.abs(share))), {}
  for i, full in ipairs(share > 0 and GROWN or SHRUNK) do
    channels[i] = math.floor(NEUTRAL[i] + (full - NEUTRAL[i]) * strength + 0.5)
  end
  return ("#%02x%02x%02x"):format(table.unpack(channels))
end

---Gives each node its `fill` and its `figures`.
---@param nodes table[] Of both sides together; depth first, from a root that stands for everything.
---@param before sqtt.Profile
function difference.paint(nodes, before)
  local path, number = { [0] = tree_of(before) }, sqtt.format.number
  for _, node in ipairs(nodes) do
    path[node.depth] = node.depth == 0 and path[0] or path[node.depth - 1][node.name] or { 0 }
    local old = path[node.depth][1]
    local new = node.total - old
    node.fill = colour((new - old) / node.total)
    node.figures = ("%s → %s %s, %s"):format(
      number(old),
      number(new),
      before.unit,
      old == 0 and "only after" or new == 0 and "only before" or sqtt.format.change((new - old) / old)
    )
  end
end

return difference

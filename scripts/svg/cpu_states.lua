-- On-CPU and off-CPU time in one flame graph. Only the leaves of such stacks are tagged, with _[c] or _[o]; here a
-- function is one box all the same, red for the share of it that ran and blue for the share that waited.
local sqtt = require "sqtt"
local tree_of = require "svg.tree"

local cpu_states = { ON = "#f0705f", OFF = "#6aa5f5" }

local GRADIENT = '<linearGradient id="on%d"><stop offset="%d%%" stop-color="%s"/><stop offset="%d%%" stop-color="%s"/>\z
  </linearGradient>\n'

---@param name string
---@return string
local function untagged(name)
  return (name:gsub("_%[[co]%]$", ""))
end

---@param profile sqtt.Profile
---@return sqtt.Profile all, sqtt.Profile off, sqtt.Table states
function cpu_states.split(profile)
  local off = profile:focus({ match = "_%[o%]$" }):rename(untagged)
  local states = { { "on-CPU_[c]", profile:total() - off:total() }, { "off-CPU_[o]", off:total() } }
  return profile:rename(untagged), off, sqtt.table(states, { "name", "total" }):where { total = { min = 1 } }
end

---Gives each node its `off` and its `fill`.
---@param nodes table[] Depth first, from a root that stands for everything.
---@param off sqtt.Profile
---@return string # the gradients that the fills refer to
function cpu_states.paint(nodes, off)
  local path, gradients, is_defined = { [0] = tree_of(off) }, {}, {}
  for _, node in ipairs(nodes) do
    path[node.depth] = node.depth == 0 and path[0] or path[node.depth - 1][node.name] or { 0 }
    node.off = math.min(path[node.depth][1], node.total)
    local on = math.floor(100 - 100 * (node.off / node.total) + 0.5)
    node.fill = on == 100 and cpu_states.ON or on == 0 and cpu_states.OFF or ("url(#on%d)"):format(on)
    if on % 100 > 0 and not is_defined[on] then
      is_defined[on], gradients[#gradients + 1] = true, GRADIENT:format(on, on, cpu_states.ON, on, cpu_states.OFF)
    end
  end
  return "\n<defs>\n" .. table.concat(gradients) .. "</defs>"
end

return cpu_states

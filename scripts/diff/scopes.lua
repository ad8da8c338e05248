-- The side of a thread trace by the cost of its waves' marker scopes or regions.
local Side = require "diff.side"
local builds = require "common.builds"
local layers_of = require "common.layers"
local sqtt = require "sqtt"

local MOST_MARKERS_AT_ONCE = 1000000

---@param side diff.Side
---@param scopes sqtt.Table Of whole waves.
---@param per string
---@param key_for fun(kernel: string?): string
local function add_scopes(side, scopes, per, key_for)
  local by_wave = scopes:group {
    by = { "kernel", "wave", "name" },
    calls = "count",
    cycles = { "sum", "cycles", where = { recursive = false } },
    outer_calls = { "count", "name", where = { depth = 0 } },
    self = { "sum", "self" },
  }
  local function charge(item, cycles, calls)
    item.sum, item.count = item.sum + cycles, item.count + calls
    Side.observe(item, per == "call" and cycles / math.max(calls, 1) or cycles)
  end
  for _, kernel, name, cycles, calls in by_wave:each("kernel", "name", "cycles", "calls") do
    charge(side:item("scopes", name, key_for(kernel)), cycles or 0, calls)
  end
  local whole = by_wave:group { by = { "kernel", "wave" }, calls = { "sum", "outer_calls" }, self = { "sum", "self" } }
  for _, kernel, cycles, calls in whole:each("kernel", "self", "calls") do
    kernel = key_for(kernel)
    charge(side:item("kernels", kernel, kernel), cycles, calls or 0)
    charge(side.total, cycles, calls or 0)
  end
end

---A sum for each scope of each wave takes much memory, so a large domain is taken an engine, or a SIMD, at a time.
---@param waves sqtt.Table `se simd markers`
---@return table[] # conditions
local function parts_of(waves)
  local by = (waves:sum "markers" or 0) <= MOST_MARKERS_AT_ONCE and {}
    or waves:group({ by = "se", markers = { "sum", "markers" } }):max "markers" <= MOST_MARKERS_AT_ONCE and { "se" }
    or { "se", "simd" }
  local parts = {}
  for i, part in ipairs(waves:group { by = by, waves = "count" }) do
    parts[i] = { se = by[1] and part.se, simd = by[2] and part.simd }
  end
  return parts
end

---The stacks are by name, so a kernel that was renamed gets its new one if that is clear.
---@param stacks sqtt.Profile
---@param list builds.List
---@param key_of table<builds.Build, string>
---@return sqtt.Profile
local function with_new_names(stacks, list, key_of)
  local keys, renamed = {}, {}
  for _, build in ipairs(list) do
    keys[build.name] = keys[build.name] == nil and key_of[build]
  end
  for name, key in pairs(keys) do
    if key and key:sub(1, #name + 2) ~= name .. " [" and key ~= name then
      renamed[name], renamed[sqtt.escape.folded(name)] = key, key
    end
  end
  return next(renamed) and stacks:rename(renamed, { at = "top" }) or stacks
end

---@param side diff.Side With only its stacks.
---@param capture sqtt.Capture
---@param per string
---@param list builds.List
---@param key_of table<builds.Build, string>
---@return diff.Side
return function(side, capture, per, list, key_of)
  for _, layer in ipairs(layers_of(capture, list)) do
    local function key_for(kernel)
      local member = layer.members[kernel or builds.UNKNOWN_KERNEL]
      return member and key_of[member.build] or kernel or builds.UNKNOWN_KERNEL
    end
    local waves = layer.view:markers():group { by = { "kernel", "se", "simd", "wave" }, markers = "count" }
    for _, kernel, count in waves:group({ by = "kernel", count = "count" }):each() do
      Side.count(side.waves, key_for(kernel), count)
    end
    for _, part in ipairs(parts_of(waves)) do
      add_scopes(side, layer.view:scopes():where(part), per, key_for)
    end
  end
  side.stacks = with_new_names(side.stacks, list, key_of)
  return side
end

-- Which build and shape of one input is to be compared with which of another. docs/compare.md has the rules.
local builds = require "common.builds"

local pairing = {}

local MOST_SHAPE_CHANGE = 1.25

---@class pairing.Pair
---@field before? builds.Build
---@field after? builds.Build
---@field rule? "build"|"name"|"rank"|"last" Missing if it has only one side.

---@alias pairing.Matcher fun(old: builds.Build[], new: builds.Build[], join: fun(old: builds.Build, new: builds.Build))

---@param list builds.Build[]
---@param key_of fun(build: builds.Build): string?
---@return table<string, builds.Build[]>
local function bucket(list, key_of)
  local buckets = {}
  for _, build in ipairs(list) do
    local key = key_of(build)
    if key then
      buckets[key] = buckets[key] or {}
      table.insert(buckets[key], build)
    end
  end
  return buckets
end

---@param a builds.Build
---@param b builds.Build
---@return number # from 1; above MOST_SHAPE_CHANGE if they are of different shapes
local function shape_ratio(a, b)
  if a.grid and b.grid or not (a.waves and b.waves) then
    return a.shape == b.shape and 1 or math.huge
  end
  return math.max(a.waves / b.waves, b.waves / a.waves)
end

---A host trace can have thousands of grids, so only builds that lack one are held against all the others.
---@param others builds.Build[]
---@return fun(build: builds.Build): builds.Build[] # those of its shape
local function shape_finder(others)
  local by_grid = bucket(others, function(other)
    return other.grid or ""
  end)
  return function(build)
    local found = { table.unpack(by_grid[build.grid] or {}) }
    for _, other in ipairs(build.grid and (by_grid[""] or {}) or others) do
      if shape_ratio(build, other) <= MOST_SHAPE_CHANGE then
        table.insert(found, other)
      end
    end
    return found
  end
end

---@type pairing.Matcher
local function by_nearest_shape(old, new, join)
  local alike, candidates = shape_finder(new), {}
  for i, build in ipairs(old) do
    for k, other in ipairs(alike(build)) do
      table.insert(candidates, { build, other, ratio = shape_ratio(build, other), order = i * #new + k })
    end
  end
  table.sort(candidates, function(a, b)
    return a.ratio < b.ratio or a.ratio == b.ratio and a.order < b.order
  end)
  for _, candidate in ipairs(candidates) do
    join(candidate[1], candidate[2])
  end
end

---@type pairing.Matcher
local function by_only_shape(old, new, join)
  local alike_old, alike_new = shape_finder(old), shape_finder(new)
  for _, build in ipairs(old) do
    local others = alike_new(build)
    if #others == 1 and #alike_old(others[1]) == 1 then
      join(build, others[1])
    end
  end
end

---The lists are in the order of their times.
---@type pairing.Matcher
local function by_rank(old, new, join)
  for i = 1, #old == #new and #old or 0 do
    join(old[i], new[i])
  end
end

---@type pairing.Matcher
local function if_last(old, new, join)
  if #old == 1 and #new == 1 then
    join(old[1], new[1])
  end
end

---@param build builds.Build
---@return string
local function name_of(build)
  local mark = builds.PREDICTION
  return build.name:sub(1, #mark) == mark and build.name:sub(#mark + 1) or build.name
end

---@param old builds.Build[]
---@param new builds.Build[]
---@return { [1]: string, [2]: (fun(build: builds.Build): string?), [3]: pairing.Matcher }[]
local function rules_for(old, new)
  local old_names, new_names = bucket(old, name_of), bucket(new, name_of)
  local function name_and_build(build)
    return build.build and build.build .. build.name
  end
  local function renamed_build(build)
    return not (old_names[build.name] and new_names[build.name]) and build.build or nil
  end
  local function anything()
    return ""
  end
  return {
    { "build", name_and_build, by_nearest_shape },
    { "build", renamed_build, by_only_shape },
    { "name", name_of, by_only_shape },
    { "rank", name_of, by_rank },
    { "last", anything, if_last },
  }
end

---@param old builds.Build[] The longest first, as are the next.
---@param new builds.Build[]
---@return pairing.Pair[] # in the order of `new`, and then what is left of `old`
function pairing.match(old, new)
  local pair_of = {}
  for _, rule in ipairs(rules_for(old, new)) do
    local name, key_of, match = rule[1], rule[2], rule[3]
    local function key_if_unpaired(build)
      return not pair_of[build] and key_of(build) or nil
    end
    local function join(before, after)
      if not pair_of[before] and not pair_of[after] then
        pair_of[before] = { before = before, after = after, rule = name }
        pair_of[after] = pair_of[before]
      end
    end
    local new_buckets = bucket(new, key_if_unpaired)
    for key, own in pairs(bucket(old, key_if_unpaired)) do
      match(own, new_buckets[key] or {}, join)
    end
  end
  local list = {}
  for _, build in ipairs(new) do
    table.insert(list, pair_of[build] or { after = build })
  end
  for _, build in ipairs(old) do
    if not pair_of[build] then
      table.insert(list, { before = build })
    end
  end
  return list
end

return pairing

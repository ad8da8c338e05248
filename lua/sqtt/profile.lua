-- The methods of Profile that are built on the native ones.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

---@class sqtt.Profile
local Profile = core.Profile

---@param profile sqtt.Profile
---@param frames sqtt.Frames
---@return table<string, true>
local function choose(profile, frames)
  local names, chosen = core.frame_names(profile), {}
  local all = core.table_from_rows(names, #names, { "name" }, true)
  local test = frames
  if type(frames) == "string" then
    -- A demangled function also answers to its name alone.
    test = function(name)
      return name == frames or name:sub(1, #frames + 1) == frames .. "("
    end
  end
  for _, name in
    (type(test) == "function" and all or all:where {
      name = frames --[[@as sqtt.Condition]],
    }):each "name"
  do
    chosen[name] = (type(test) ~= "function" or test(name)) and true or nil
  end
  return chosen
end

---Visits the nodes depth first, heaviest sibling first. Each step gives a row of `nodes` and the names from the top
---frame down to it; that list is reused, so copy it to keep it.
---@return fun(): sqtt.Row, string[]
function Profile:walk()
  local next_node, path = self:nodes():rows(), {}
  return function()
    local node = next_node()
    for depth = #path, node and node.depth + 1 or 1, -1 do
      path[depth] = nil
    end
    path[#path + 1] = node and node.name
    return node, path
  end
end

---The heaviest frame names: `name self total calls`.
---@param count? integer 10 by default.
---@param by? "self"|"total" "self" by default.
---@return sqtt.Table
function Profile:top(count, by)
  return self:frames():sort("-" .. (by or "self"), "name"):head(count)
end

---@param profile sqtt.Profile
---@param frames sqtt.Frames
---@param side "caller"|"callee" The end of each call that is listed; the other must be among `frames`.
---@return sqtt.Table
local function neighbours(profile, frames, side)
  local chosen, rows, counted = choose(profile, frames), {}, {}
  for node, path in profile:walk() do
    local caller, callee = path[#path - 1], node.name
    local listed = caller and chosen[side == "caller" and callee or caller] and (side == "caller" and caller or callee)
    counted[#path] = listed or false
    if listed then
      -- Under recursion, an outer call has counted these cycles already.
      local is_inner = false
      for depth = 1, #path - 1 do
        is_inner = is_inner or counted[depth] == listed
      end
      rows[#rows + 1] = { listed, is_inner and 0 or node.total, node.calls }
    end
  end
  return core
    .table_from_rows(rows, #rows, { "name", "total", "calls" })
    :group({ by = "name", total = { "sum", "total" }, calls = { "sum", "calls" } })
    :select("name", "total", "calls")
    :sort("-total", "name")
end

---Who calls some frames, and how much of their weight comes through each caller: `name total calls`.
---@param frames sqtt.Frames
---@return sqtt.Table
function Profile:callers(frames)
  return neighbours(self, frames, "caller")
end

---What some frames call: `name total calls`.
---@param frames sqtt.Frames
---@return sqtt.Table
function Profile:callees(frames)
  return neighbours(self, frames, "callee")
end

---Keeps the stacks that pass through some frames.
---@param frames sqtt.Frames
---@param options? { trim?: boolean } With `trim`, each stack starts at the outermost such frame.
---@return sqtt.Profile
function Profile:focus(frames, options)
  return core.focus_frames(self, choose(self, frames), runtime.check_keys(options, { "trim" }).trim)
end

---Takes frames out of every stack. Their own weight and their children go to their callers, so the total stays.
---@param frames sqtt.Frames
---@param options? { at?: "all"|"top"|"leaves" } Only where they are the first frame of a stack, or the last.
---@return sqtt.Profile
function Profile:hide(frames, options)
  return core.rename_frames(self, choose(self, frames), options)
end

---Ends each stack just before the first of some frames. The weight of what is cut off goes to the caller.
---@param frames sqtt.Frames
---@return sqtt.Profile
function Profile:prune(frames)
  return core.prune_frames(self, choose(self, frames))
end

---Renames frames. Siblings that come to have one name are merged.
---@param names table<string, string>|fun(name: string): string? A new name, or nothing to keep the old.
---@param options? { at?: "all"|"top"|"leaves" } As for `hide`.
---@return sqtt.Profile
function Profile:rename(names, options)
  if type(names) ~= "function" and type(names) ~= "table" then
    core.misuse "rename needs a table or a function"
  end
  local renamed = {}
  for _, name in ipairs(core.frame_names(self)) do
    local new_name = type(names) == "table" and names[name] or type(names) == "function" and names(name)
    renamed[name] = new_name and tostring(new_name) or nil
  end
  return core.rename_frames(self, renamed, options)
end

---Each place in the tree where some frames are: `stack self total calls`, heaviest first.
---@param frames sqtt.Frames
---@return sqtt.Table
function Profile:search(frames)
  local chosen, rows = choose(self, frames), {}
  for node, path in self:walk() do
    rows[#rows + 1] = chosen[node.name] and { table.concat(path, ";"), node.self, node.total, node.calls } or nil
  end
  return core.table_from_rows(rows, #rows, { "stack", "self", "total", "calls" }):sort("-total", "stack")
end

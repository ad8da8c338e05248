-- The records of GPUs: the engine's, and what the files in a folder `targets` add to them.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

---@param name string
---@return table
local function additions_to(name)
  local added = require("targets." .. name)
  if type(added) ~= "table" then
    core.fail(("targets/%s.lua must return a table of fields"):format(name), 1, "script")
  end
  return added
end

---@param name? string
---@return sqtt.Target[]
return function(name)
  search.offer_modules()
  local records, position = core.targets(name), {}
  for i, record in ipairs(records) do
    position[record.name] = i
  end
  for _, own in ipairs(search.names "targets") do
    local is_new = not core.targets(own)[1]
    if position[own] or is_new and (name or own) == own then
      local added = additions_to(own)
      local base = records[position[own]] or added.like and core.targets(added.like)[1]
      records[position[own] or #records + 1] = runtime.merged(base, added, { name = own })
    end
  end
  return records
end

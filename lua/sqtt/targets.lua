-- The records of GPUs: the engine's, and what the files in a folder `targets` add to them.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

-- From AMD's data sheets. The first of a target is assumed where a capture does not say.
local PRODUCTS = {
  gfx942 = {
    { name = "MI300X", cus = 304, engines = 32, bandwidth_tbs = 5.3, clock_ghz = 2.1 },
    { name = "MI325X", cus = 304, engines = 32, bandwidth_tbs = 6.0, clock_ghz = 2.1 },
  },
  gfx950 = {
    { name = "MI350X", cus = 256, engines = 32, bandwidth_tbs = 8.0, clock_ghz = 2.2 },
    { name = "MI355X", cus = 256, engines = 32, bandwidth_tbs = 8.0, clock_ghz = 2.4 },
  },
}
local PRODUCT_FIGURES = { "cus", "engines", "bandwidth_tbs", "clock_ghz" }

---@param file string
---@param product any
local function check_product(file, product)
  if type(product) ~= "table" or type(product.name) ~= "string" then
    core.fail(file .. ": each of its products must be a table with a `name`", 1, "script")
  end
  for _, key in ipairs(PRODUCT_FIGURES) do
    local value = product[key]
    local is_valid = type(value) == "number" and value > 0 and value < math.huge
    if not is_valid and (value ~= nil or key == "cus") then
      core.fail(("%s: `%s` of %s must be a number above 0"):format(file, key, product.name), 1, "script")
    end
  end
end

---@param name string Of a target.
---@param added? sqtt.Product[] Each replaces the one of its name.
---@return sqtt.Product[]
local function products_of(name, added)
  local products, position = {}, {}
  for _, list in ipairs { PRODUCTS[name] or {}, added } do
    for _, product in ipairs(type(list) == "table" and not list.name and list or { list }) do
      check_product(("targets/%s.lua"):format(name), product)
      position[product.name] = position[product.name] or #products + 1
      products[position[product.name]] = runtime.merged(product)
    end
  end
  return products
end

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
    position[record.name], record.products = i, products_of(record.name)
  end
  for _, own in ipairs(search.names "targets") do
    local is_new = not core.targets(own)[1]
    if position[own] or is_new and (name or own) == own then
      local added = additions_to(own)
      local base = records[position[own]] or added.like and core.targets(added.like)[1]
      local named = { name = own, products = products_of(own, added.products) }
      records[position[own] or #records + 1] = runtime.merged(base, added, named)
    end
  end
  return records
end

-- Which GPU ran a dispatch, and its peaks. docs/reference/limits.md says what is assumed where a capture is silent.
local sqtt = require "sqtt"

local BYTES_PER_BANK, USUAL_BANKS, CUS_PER_WGP = 4, 32, 2

local gpu = { USUAL_LDS_PEAK = BYTES_PER_BANK * USUAL_BANKS }

-- A clock is measured between two samples, and can come out a little above the highest.
local CLOCK_SLACK = 1.02

---@type table<string, sqtt.Option>
local OPTIONS = {
  gpu = { value = "NAME", help = "the product, such as MI300X; by default the capture says, or it is assumed" },
  bandwidth = { type = "number", value = "TBS", help = "that of the GPU's memory, in TB/s" },
}

---A figure that is not known is missing.
---@class common.Gpu
---@field name? string Of the product.
---@field target? sqtt.Target The likeliest. Missing if there is no record of it.
---@field cus? number On RDNA, WGPs.
---@field engines? integer
---@field is_size_assumed boolean
---@field bandwidth_tbs? number
---@field clock_ghz? number
---@field lds_peak? integer Bytes in each cycle of a CU.
---@field memory_peak? number Likewise: its part of the bandwidth.
---@field assumed string[] Such as "an MI300X".

---@param own? table<string, sqtt.Option>
---@return table<string, sqtt.Option> # a report's own options, with --gpu and --bandwidth
function gpu.with_options(own)
  own = own or {}
  for name, option in pairs(OPTIONS) do
    own[name] = option
  end
  return own
end

---@param targets sqtt.Target[]
---@return { product: sqtt.Product, target: sqtt.Target }[]
local function products_of(targets)
  local all = {}
  for _, target in ipairs(targets) do
    for _, product in ipairs(target.products) do
      table.insert(all, { product = product, target = target })
    end
  end
  return all
end

---@param targets sqtt.Target[]
---@param words string Such as "AMD Instinct MI300X".
---@return { product: sqtt.Product, target: sqtt.Target }? # the one with the longest name that they hold
local function product_named(targets, words)
  local found
  for _, entry in ipairs(products_of(targets)) do
    local name = entry.product.name:upper()
    local is_named = (" " .. words:upper() .. " "):find("%W" .. name:gsub("%p", "%%%0") .. "%W")
    if is_named and #name > (found and #found.product.name or 0) then
      found = entry
    end
  end
  return found
end

---@return string
local function known_products()
  local names = {}
  for i, entry in ipairs(products_of(sqtt.targets())) do
    local bandwidth = entry.product.bandwidth_tbs
    names[i] = entry.product.name .. (bandwidth and (" (%g TB/s)"):format(bandwidth) or "")
  end
  return "the known GPUs are " .. table.concat(names, ", ")
end

---@param options table A report's.
---@return { gpu: string?, bandwidth: number? } # those two, checked
function gpu.choice(options)
  if options.gpu and not product_named(sqtt.targets(), options.gpu) then
    sqtt.fail(("--gpu: there is no '%s'; %s"):format(options.gpu, known_products()), 2)
  elseif options.bandwidth and not (options.bandwidth > 0 and options.bandwidth < math.huge) then
    sqtt.fail("--bandwidth must be a number of TB/s above 0; " .. known_products(), 2)
  end
  return { gpu = options.gpu, bandwidth = options.bandwidth }
end

---The records that fit what the capture says of its GPU, and its opcodes.
---@param capture sqtt.Capture
---@param domain sqtt.Row With `architecture` and `architectures`.
---@param agent sqtt.Row?
---@return sqtt.Target[]
function gpu.targets(capture, domain, agent)
  local name = not capture.options.architecture and agent and agent.architecture or domain.architecture or "gfx9"
  local all, fitting = sqtt.targets(name), {}
  for _, target in ipairs(all) do
    if (" " .. (domain.architectures or "") .. " "):find(" " .. target.architecture .. " ", 1, true) then
      table.insert(fitting, target)
    end
  end
  return fitting[1] and fitting or all
end

---The first product that fits the CUs and the clock; but none, if the GPU may be of a kind that has no products.
---@param targets sqtt.Target[]
---@param agent sqtt.Row?
---@param time sqtt.Row
---@param clock number?
---@return { product: sqtt.Product, target: sqtt.Target }?
local function likeliest_product(targets, agent, time, clock)
  local has_products, best, best_score = {}, nil, -1
  for _, entry in ipairs(products_of(targets)) do
    local product = entry.product
    has_products[entry.target.architecture] = true
    local fills_engines = product.engines and time.cus and time.cus * product.engines == product.cus * time.engines
    local reaches_clock = not clock or clock <= (product.clock_ghz or 0) * CLOCK_SLACK
    local score = (fills_engines and 2 or 0) + (reaches_clock and 1 or 0)
    if score > best_score and (not agent or (agent.cus or product.cus) == product.cus) then
      best, best_score = entry, score
    end
  end
  for _, target in ipairs(targets) do
    best = has_products[target.architecture] and best or nil
  end
  return best
end

---@param targets sqtt.Target[]
---@return integer? # unless they differ in it
local function lds_peak_of(targets)
  local banks = targets[1] and (targets[1].lds_banks or USUAL_BANKS)
  for _, target in ipairs(targets) do
    if target.has_wgps or (target.lds_banks or USUAL_BANKS) ~= banks then
      return nil
    end
  end
  return banks and banks * BYTES_PER_BANK
end

---@param targets sqtt.Target[] That the GPU may be.
---@param agent sqtt.Row?
---@param time sqtt.Row The dispatch's row of `kernel_times`.
---@param clock number? As measured, in GHz.
---@param choice { gpu: string?, bandwidth: number? }
---@return common.Gpu
function gpu.identify(targets, agent, time, clock, choice)
  local stated = agent and agent.product or ""
  local entry = choice.gpu and product_named(sqtt.targets(), choice.gpu) or product_named(targets, stated)
  local found = { assumed = {} }
  -- Many drivers give an Instinct GPU the name "AMD Radeon Graphics", which says nothing.
  if not entry and not stated:find "Instinct" then
    entry = likeliest_product(targets, agent, time, clock)
    found.assumed[1] = entry and ("that the GPU is the %s (--gpu)"):format(entry.product.name)
  end
  local product, own = entry and entry.product or {}, not choice.gpu and agent or {}
  found.name, found.target = product.name, entry and entry.target or targets[1]
  found.cus, found.engines = own.cus or product.cus, own.engines or product.engines
  found.is_size_assumed = found.assumed[1] ~= nil and not own.cus
  found.clock_ghz, found.bandwidth_tbs = clock or product.clock_ghz, choice.bandwidth or product.bandwidth_tbs
  if found.clock_ghz and not clock then
    table.insert(found.assumed, ("that it ran at its highest clock, %g GHz"):format(found.clock_ghz))
  end
  found.lds_peak = lds_peak_of(entry and { entry.target } or targets)
  -- A GPU that is split into partitions shares its memory among all of its CUs.
  local sharers, together = product.cus or found.cus, found.target and found.target.has_wgps and CUS_PER_WGP or 1
  if found.bandwidth_tbs and sharers and sharers > 0 and found.clock_ghz then
    found.memory_peak = 1000 * found.bandwidth_tbs * together / sharers / found.clock_ghz
  end
  found.cus = found.cus and found.cus / together
  return found
end

return gpu

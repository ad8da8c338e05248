-- Splits a capture into views in which a kernel's name stands for one build and shape. A domain with thousands of
-- kernels is then still asked each question only once.
local builds = require "common.builds"

---@class common.Layer
---@field view sqtt.Capture
---@field domain string
---@field members table<string, { build: builds.Build, row: sqtt.Row }> By the kernel's name; `row` is its first.
---@field numbers integer[]

---@param capture sqtt.Capture
---@param list builds.List
---@param dispatches_of? fun(build: builds.Build): sqtt.Row[] Some of them, to be measured one by one. By default all,
---and those of one domain together.
---@return common.Layer[] # in the order of the domains. One that has no dispatch is a layer without members.
return function(capture, list, dispatches_of)
  local by_domain, depths = {}, {}
  for _, build in ipairs(list) do
    for _, row in ipairs(dispatches_of and dispatches_of(build) or build.dispatches) do
      local layers, key = by_domain[row.domain] or {}, row.domain .. "\0" .. build.name
      local depth = depths[key] or 0
      if dispatches_of or depth == 0 or layers[depth].members[build.name].build ~= build then
        depth = depth + 1
        layers[depth] = layers[depth] or { domain = row.domain, members = {}, numbers = {} }
        layers[depth].members[build.name] = { build = build, row = row }
      end
      table.insert(layers[depth].numbers, row.dispatch)
      by_domain[row.domain], depths[key] = layers, depth
    end
  end
  local all = {}
  for _, domain in ipairs(capture:domains():values "domain") do
    local has_none = not list.dispatch_counts[domain] and not dispatches_of
    has_none = has_none and #capture:domains():where { domain = domain, thread_trace = true } > 0
    local layers = has_none and { { domain = domain, members = {}, numbers = {} } } or by_domain[domain]
    for _, layer in ipairs(layers or {}) do
      all[#all + 1], layer.view = layer, builds.view(capture, list, domain, layer.numbers)
    end
  end
  return all
end

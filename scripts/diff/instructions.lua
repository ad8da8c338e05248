-- The side of a thread trace: its instructions' cost by kernel, loop, source line and class.
local Side = require "diff.side"
local builds = require "common.builds"
local layers_of = require "common.layers"
local places = require "diff.places"
local source_places = require "common.source_places"
local sqtt = require "sqtt"

local AGGREGATES = { latency = { "sum", "duration" }, hits = "count" }
local NO_SOURCE, UNKNOWN_KERNEL = places.NO_SOURCE, builds.UNKNOWN_KERNEL

---@class diff.Kernel
---@field name string The key of its build.
---@field loops table<integer, table> By header.
---@field main? table Of those loops.
---@field groups table<string, integer>

---What the lines of one domain are charged to. Lines of one kernel, class, source line and loop form a group, so that
---each wave's cost is needed only by group.
---@class diff.Charges
---@field kernels table<string, diff.Kernel>
---@field lines table[] `{ kernel, line, group }`
---@field members table[] `{ group, share }`
---@field shares { item: diff.Item, kernel: diff.Kernel, header?: integer }[] Without a header, the main loop's counts.
---@field share_numbers table<diff.Kernel, table<diff.Item, integer>>
---@field headers table<integer, integer> By group, for the groups that are one loop's header.
---@field items table<integer, diff.Item[]> By group.

---@param charges diff.Charges
---@param kernel diff.Kernel
---@param item diff.Item
---@param header? integer
local function add_to_last_group(charges, kernel, item, header)
  local numbers, group = charges.share_numbers[kernel], #charges.items
  if not numbers[item] then
    table.insert(charges.shares, { item = item, kernel = kernel, header = header })
    numbers[item] = #charges.shares
  end
  table.insert(charges.members, { group, numbers[item] })
  table.insert(charges.items[group], item)
end

---@param side diff.Side
---@param charges diff.Charges
---@param kernel diff.Kernel
---@param row sqtt.Row Of a line.
---@return integer
local function group_of(side, charges, kernel, row)
  local loop, class = kernel.loops[row.header], row.class or "other"
  local place = row.own_source or NO_SOURCE
  local is_header = loop and loop.header == row.line
  local key = ("%s %s %s %s"):format(class, loop and loop.header, is_header, place)
  if not kernel.groups[key] then
    table.insert(charges.items, {})
    kernel.groups[key], charges.headers[#charges.items] = #charges.items, is_header and row.line or nil
    add_to_last_group(charges, kernel, side.total)
    add_to_last_group(charges, kernel, side:item("kernels", kernel.name, kernel.name))
    add_to_last_group(charges, kernel, side:item("classes", class, kernel.name))
    local line = side:item("lines", place, kernel.name)
    line.helper = line.helper or source_places.helper(row.source, row.own_source)
    add_to_last_group(charges, kernel, line)
    while loop do
      add_to_last_group(charges, kernel, loop.item, loop.header)
      loop = loop.parent
    end
  end
  return kernel.groups[key]
end

---@param kernel diff.Kernel
---@param row sqtt.Row
---@param by string
---@return string
local function stack_of(kernel, row, by)
  if by == "kernel" then
    return sqtt.escape.folded(kernel.name)
  end
  local loop = by ~= "class" and kernel.loops[row.header]
  local frames = by == "source" and (row.source and places.frames_of(row.source) or NO_SOURCE)
    or (loop and loop.stack or "") .. (row.class or "other")
  return sqtt.escape.folded(kernel.name) .. ";" .. frames
end

---@param side diff.Side
---@param charges diff.Charges
---@param lines sqtt.Table `kernel line class source header cost cycles`
---@param options table
local function charge_lines(side, charges, lines, options)
  for row in lines:rows() do
    local kernel = charges.kernels[row.kernel or UNKNOWN_KERNEL]
    local group = group_of(side, charges, kernel, row)
    for _, item in ipairs(charges.items[group]) do
      item.sum = item.sum + row.cost
    end
    table.insert(charges.lines, { row.kernel, row.line, group })
    side.stacks:add(stack_of(kernel, row, options.by), row.cost)
  end
end

---@param capture sqtt.Capture
---@param charges diff.Charges
---@param options table
local function observe_waves(capture, charges, options)
  local cost = AGGREGATES[options.metric] or { "sum", options.metric }
  local costs = capture
    :instructions()
    :select("kernel", "wave", "line", cost[2] or "time")
    :join(sqtt.table(charges.lines, { "kernel", "line", "group" }), { "kernel", "line" })
    :group { by = { "kernel", "wave", "group" }, cost = cost, hits = "count" }
  local hits = {}
  for _, wave, group, count in (options.per == "iteration" and costs or costs:head(0)):each("wave", "group", "hits") do
    if charges.headers[group] then
      hits[wave .. " " .. charges.headers[group]] = count
    end
  end
  local shares = costs
    :join(sqtt.table(charges.members, { "group", "share" }), "group")
    :group { by = { "kernel", "wave", "share" }, cost = { "sum", "cost" } }
  for _, wave, number, spent in shares:each("wave", "share", "cost") do
    local share = charges.shares[number]
    local header = share.header or share.kernel.main and share.kernel.main.header
    local divisor = options.per ~= "iteration" and 1 or header and hits[wave .. " " .. header]
    if divisor and spent then
      Side.observe(share.item, spent / divisor)
    end
  end
end

---@param code sqtt.Table
---@param metric string
---@return sqtt.Table # with a copy of that column as `cost`
local function with_cost(code, metric)
  return code:derive("cost", function(cost)
    return cost
  end, metric)
end

---The profiler's totals serve for a lone kernel, and include the waves whose files are absent.
---@param capture sqtt.Capture
---@param kernels sqtt.Table
---@param metric string
---@return sqtt.Table # `kernel line class source own_source cost cycles hits`
local function costs_by_line(capture, kernels, metric)
  local code = capture:code()
  if #kernels == 1 then
    local costs = with_cost(code, metric):select("line", "class", "source", "own_source", "cost", "cycles", "hits")
    return costs:join(kernels:select "kernel", {})
  end
  local costs = capture:instructions():group {
    by = { "kernel", "line" },
    cost = AGGREGATES[metric] or { "sum", metric },
    cycles = { "sum", "cycles" },
    hits = "count",
  }
  local known = code:select("line", "class", "source", "own_source")
  return costs:join(known, "line", { keep_unmatched = true })
end

---Without waves, each function that ran stands for a kernel, and its first executed instruction counts its waves.
---@param capture sqtt.Capture
---@param metric string
---@return sqtt.Table kernels, sqtt.Table costs As in `add_layer`.
local function from_totals(capture, metric)
  local ran = capture:code({ no_facts = true }):where({ hits = { min = 1 } }):rename { ["function"] = "kernel" }
  return ran:group { by = "kernel", traced = { "first", "hits" } },
    with_cost(ran, metric):select("kernel", "line", "class", "source", "own_source", "cost", "cycles", "hits")
end

---Each question is asked once for all the kernels, so that the work does not grow with kernels times waves.
---@param side diff.Side
---@param layer common.Layer
---@param key_of table<builds.Build, string>
---@param options table
local function add_layer(side, layer, key_of, options)
  local capture = layer.view
  local domain = capture:domains():select("domain", "absent", "only_totals")[1]
  local absent, kernels = domain.absent, capture:waves():group { by = "kernel", traced = { "sum", "traced" } }
  kernels = absent > 0 and #kernels == 1 and kernels or kernels:where { traced = { min = 1 } }
  side.partial = side.partial or absent > 0 and #kernels ~= 1
  local lacks_waves, costs = absent > 0 or domain.only_totals, nil
  if domain.only_totals then
    kernels, costs = from_totals(capture, options.metric)
  end
  if #kernels == 0 then
    return
  end
  costs = costs or costs_by_line(capture, kernels, options.metric)
  if options.metric == "stall" and #costs:where { cost = { missing = true } } > 0 then
    sqtt.fail(domain.domain .. " records no stall; rocprofv3 --att does")
  elseif lacks_waves and options.per == "iteration" then
    sqtt.fail(domain.domain .. " lacks wave files, so its iterations are not known; use --per wave")
  end
  local is_partial, loops = costs:is_partial "cost", places.loops_by_kernel(capture)
  side.partial, side.has_spread = side.partial or is_partial, side.has_spread and not lacks_waves

  ---@type diff.Charges
  local charges = { kernels = {}, lines = {}, members = {}, shares = {}, share_numbers = {}, headers = {}, items = {} }
  for _, known_name, traced in kernels:each() do
    local name = known_name or UNKNOWN_KERNEL
    local key = layer.members[name] and key_of[layer.members[name].build] or name
    local named, main = places.name_loops(side, loops[name] or {}, key)
    charges.kernels[name] = { name = key, loops = named, main = main, groups = {} }
    charges.share_numbers[charges.kernels[name]] = {}
    Side.count(side.waves, key, traced + (is_partial and 0 or absent))
  end
  local ran = costs:where { cost = { min = 0 }, hits = { min = 1 } }
  charge_lines(side, charges, ran:join(capture:loop_lines(), "line", { keep_unmatched = true }), options)
  for _, kernel in pairs(charges.kernels) do
    local main = kernel.main
    Side.count(side.iterations, kernel.name, main and main.iterations or 0)
    if main and not side.main_loops[kernel.name] then
      side.main_loops[kernel.name] = { view = capture, header = main.header, item = main.item }
    end
  end
  if side.has_spread and charges.lines[1] then
    observe_waves(capture, charges, options)
  end
end

---@param capture sqtt.Capture
---@param options table
---@param list builds.List
---@param key_of table<builds.Build, string>
---@return diff.Side
return function(capture, options, list, key_of)
  local side = Side.new(sqtt.profile { unit = options.metric == "hits" and "hits" or "cycles" })
  for _, layer in ipairs(layers_of(capture, list)) do
    add_layer(side, layer, key_of, options)
  end
  if not side.has_spread then
    -- Loops come from the wave files, and would be set against totals that include the absent ones.
    side.items.loops = nil
  end
  for name, main in pairs(side.has_spread and side.main_loops or {}) do
    local item = side:item("main", places.MAIN_LOOP, name)
    for field, value in pairs(main.item) do
      item[field] = field ~= "name" and value or item.name
    end
  end
  places.shorten_paths(side)
  return side
end

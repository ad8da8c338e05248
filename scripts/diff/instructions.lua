-- The side of a thread trace: its instructions' cost by kernel, loop, source line and class.
local Side = require "diff.side"
local sqtt = require "sqtt"

local AGGREGATES = { latency = { "sum", "duration" }, hits = "count" }
local NO_SOURCE, UNKNOWN_KERNEL = "[no source]", "[unknown kernel]"

---Lines and addresses change with every build, so a loop is named by its place among the loops: 2.1 is the first in the
---second.
---@param side diff.Side
---@param capture sqtt.Capture
---@param where table
---@param kernel string
---@return table<integer, table> # by line, the innermost loop: { item, header, parent, stack }
local function loops_by_line(side, capture, where, kernel)
  local by_header, by_line, top = {}, {}, { path = "", children = 0, stack = "" }
  for row in capture:loops({ where = where }):where({ entries = { min = 1 } }):sort("depth", "header"):rows() do
    local parent = by_header[row.parent] or top
    parent.children = parent.children + 1
    local path = parent.path .. parent.children
    local item = side:item("loops", "loop " .. path, kernel)
    item.count, item.source = item.count + row.iterations, item.source or row.source
    by_header[row.header] = {
      item = item,
      header = row.header,
      iterations = row.iterations,
      own = 0,
      parent = by_header[row.parent],
      path = path .. ".",
      children = 0,
      stack = parent.stack .. item.name .. ";",
    }
  end
  for _, line, header in capture:loop_lines():where({ domain = where.domain }):each("line", "header") do
    by_line[line] = by_header[header]
  end
  return by_line
end

---@param source string
---@return string # its chain as frames, from the outermost
local function frames_of(source)
  local frames = {}
  for place in (source .. " -> "):gmatch "(.-) %-> " do
    table.insert(frames, 1, sqtt.escape.folded(place))
  end
  return table.concat(frames, ";")
end

---@class diff.Charge
---@field items diff.Item[]
---@field headers integer[] For each, the line whose executions are its iterations; 0 for the main loop's.
---@field members table[] `{ line, position of an item }`
---@field main? table The loop with the most cost of its own.

---@param side diff.Side
---@param code sqtt.Table
---@param loops table<integer, table>
---@param kernel string
---@param options table
---@return diff.Charge
local function charge_lines(side, code, loops, kernel, options)
  local charge, positions, prefix = { items = {}, headers = {}, members = {} }, {}, sqtt.escape.folded(kernel) .. ";"
  for _, line, class, source, cost, cycles in code:each("line", "class", "source", options.metric, "cycles") do
    local function add(item, header)
      positions[item] = positions[item] or #charge.items + 1
      item.sum, charge.items[positions[item]], charge.headers[positions[item]] = item.sum + cost, item, header or 0
      charge.members[#charge.members + 1] = { line, positions[item] }
    end
    local loop = loops[line]
    add(side.total)
    add(side:item("kernels", kernel, kernel))
    add(side:item("classes", class, kernel))
    add(side:item("lines", source and source:gsub(" %-> .*", "") or NO_SOURCE, kernel))
    local stack = options.by == "source" and (source and frames_of(source) or NO_SOURCE)
      or (options.by ~= "class" and loop and loop.stack or "") .. class
    side.stacks:add(options.by == "kernel" and kernel:gsub(";", ":") or prefix .. stack, cost)
    if loop then
      loop.own = loop.own + (cycles or cost)
      charge.main = charge.main and charge.main.own >= loop.own and charge.main or loop
    end
    while loop do
      add(loop.item, loop.header)
      loop = loop.parent
    end
  end
  return charge
end

---@param executed sqtt.Table
---@param charge diff.Charge
---@param options table
local function observe_waves(executed, charge, options)
  local costs = executed:group {
    by = { "wave", "line" },
    cost = AGGREGATES[options.metric] or { "sum", options.metric },
    hits = "count",
  }
  local hits, headers = {}, { charge.main and charge.main.header }
  if options.per == "iteration" and charge.main then
    for _, wave, line, count in
      costs:where({ line = table.move(charge.headers, 1, #charge.headers, 2, headers) }):each("wave", "line", "hits")
    do
      hits[wave .. " " .. line] = count
    end
  end
  local members = sqtt.table(charge.members, { "line", "item" })
  for _, wave, position, cost in
    costs:join(members, "line"):group({ by = { "wave", "item" }, cost = { "sum", "cost" } }):each(
      "wave",
      "item",
      "cost"
    )
  do
    local header = charge.headers[position] > 0 and charge.headers[position] or headers[1]
    local divisor = options.per ~= "iteration" and 1 or header and hits[wave .. " " .. header]
    if divisor and cost then
      Side.observe(charge.items[position], cost / divisor)
    end
  end
end

---Builds are often in different folders, so each file is named by its shortest unique ending.
---@param side diff.Side
local function shorten_paths(side)
  local users, frames = {}, side.stacks:frames():values "name"
  local function endings(path)
    local found = {}
    for start in ("/" .. path):gmatch "()/" do
      table.insert(found, 1, path:sub(start))
    end
    return found
  end
  for _, item in pairs(side.items.lines or {}) do
    frames[#frames + 1] = item.name
  end
  for _, name in ipairs(frames) do
    local path = name:match "^(.*):%d+$"
    for _, ending in ipairs(path and endings(path) or {}) do
      users[ending] = (users[ending] == nil or users[ending] == path) and path
    end
  end
  local function short(name)
    local path, line = name:match "^(.*)(:%d+)$"
    for _, ending in ipairs(path and endings(path) or {}) do
      if users[ending] == path then
        return ending .. line
      end
    end
    return name
  end
  side:rename("lines", function(item)
    return short(item.name), item.kernel
  end)
  for _, loop in pairs(side.items.loops or {}) do
    loop.source = loop.source and short((loop.source:gsub(" %-> .*", "")))
  end
  side.stacks = side.stacks:rename(short)
end

---@param capture sqtt.Capture
---@param options table
---@return diff.Side
return function(capture, options)
  local side = Side.new(sqtt.profile { unit = options.metric == "hits" and "hits" or "cycles" })
  local domains = capture:domains():where({ thread_trace = true }):select("domain", "absent"):collect()
  for _, domain, absent in domains:each() do
    local kernels = capture:waves():where({ domain = domain }):group { by = "kernel", traced = { "sum", "traced" } }
    kernels = absent > 0 and #kernels == 1 and kernels or kernels:where { traced = { min = 1 } }
    side.partial = side.partial or absent > 0 and #kernels ~= 1
    for _, name, traced in kernels:each() do
      local where, kernel =
        { domain = domain, kernel = kernels[2] and (name or { missing = true }) }, name or UNKNOWN_KERNEL
      local code = capture:code { where = where }
      local is_partial = code:is_partial(options.metric)
      if #code:where { [options.metric] = { missing = true } } > 0 and options.metric == "stall" then
        sqtt.fail(domain .. " records no stall; rocprofv3 --att does")
      end
      code = code:where { [options.metric] = { min = 0 }, hits = { min = 1 } }
      local charge = charge_lines(side, code, loops_by_line(side, capture, where, kernel), kernel, options)
      -- code.json's totals include the waves whose files are absent.
      Side.count(side.waves, kernel, traced + (is_partial and 0 or absent))
      Side.count(side.iterations, kernel, charge.main and charge.main.iterations or 0)
      if absent > 0 and options.per == "iteration" then
        sqtt.fail(domain .. " lacks wave files, so its iterations are not known; use --per wave")
      end
      side.partial, side.has_spread = side.partial or is_partial, side.has_spread and absent == 0
      if side.has_spread and charge.items[1] then
        observe_waves(capture:instructions():where(where), charge, options)
      end
    end
  end
  if not side.has_spread then
    -- Loops come from the wave files, and would be set against totals that include the absent ones.
    side.items.loops = nil
  end
  shorten_paths(side)
  return side
end

-- The side of a thread trace by elapsed time: each kernel's time, shared out as its traced SIMDs' time is charged.
local Side = require "diff.side"
local elapsed = require "common.elapsed"
local places = require "diff.places"
local sqtt = require "sqtt"

local NOT_TRACED, NO_LOOP, NO_SCOPE = "[not traced]", "[no loop]", "[no scope]"
local MAIN_KINDS = { "causes", "classes", "lines" }

---What one kernel's charges go to.
---@class diff.Shares
---@field kernel elapsed.Kernel
---@field times table<string, integer> The elapsed cycles of each of its domains.
---@field whole integer Its charges in all.
---@field domains integer How many have charges.
---@field sums table<diff.Item, integer>
---@field stacks table<string, integer>
---@field order string[] Of the stacks.

---@param side diff.Side
---@param name string Of the kernel.
---@param row sqtt.Row Of charges.
---@param loop table? Its innermost, from `places.name_loops`.
---@param by string
---@return diff.Item[] items, string stack
local function items_of(side, name, row, loop, by)
  local line = side:item("lines", sqtt.inline_chain(row.source)[1] or places.NO_SOURCE, name)
  local items = { side:item("causes", row.cause, name), side:item("classes", row.class or "other", name), line }
  local frames = by == "source" and (row.source and places.frames_of(row.source) or places.NO_SOURCE) .. ";"
    or by == "loops" and loop and loop.stack
    or by == "class" and (row.class or "other") .. ";"
    or ""
  if not loop then
    items[#items + 1] = side:item("loops", NO_LOOP, name)
  end
  while loop do
    items[#items + 1], loop = loop.item, loop.parent
  end
  if by == "markers" or by == "regions" then
    local is_taken = {}
    for scope in (row.stack or NO_SCOPE):gmatch "[^;]+" do
      items[#items + 1], is_taken[scope] = not is_taken[scope] and side:item("scopes", scope, name) or nil, true
    end
    frames = row.stack and row.stack .. ";" or ""
  end
  return items, by == "kernel" and "" or ";" .. frames .. row.cause
end

---@param side diff.Side
---@param own diff.Shares
---@param rows sqtt.Row[] The kernel's charges in one domain.
---@param loop_rows sqtt.Row[]
---@param by string
local function add_charges(side, own, rows, loop_rows, by)
  local name, sums, whole, main = own.kernel.name, {}, 0, nil
  local loops = places.name_loops(side, loop_rows, name)
  for _, row in ipairs(rows) do
    local loop = loops[row.header]
    local items, stack = items_of(side, name, row, loop, by)
    for _, item in ipairs(items) do
      sums[item] = (sums[item] or 0) + row.cycles
    end
    own.order[#own.order + 1] = not own.stacks[stack] and stack or nil
    own.stacks[stack], whole = (own.stacks[stack] or 0) + row.cycles, whole + row.cycles
    if loop then
      loop.own = loop.own + row.cycles
      main = main and main.own >= loop.own and main or loop
    end
  end
  if main then
    sums[side:item("main", places.MAIN_LOOP, name)] = sums[main.item]
    side.main_loops[name] = side.main_loops[name] or { domain = rows[1].domain, header = main.header }
  end
  local time = own.times[rows[1].domain]
  for item, cycles in pairs(sums) do
    own.sums[item] = (own.sums[item] or 0) + cycles
    Side.observe_repeat(item, time and cycles / whole * time)
  end
  own.whole, own.domains = own.whole + whole, own.domains + (time and 1 or 0)
end

---What tells a source line again after an edit.
---@param side diff.Side
---@param capture sqtt.Capture Of one domain.
local function describe_lines(side, capture)
  local opcodes = {}
  for _, source, opcode in capture:code():where({ source = { missing = false } }):each("source", "opcode") do
    local place = sqtt.inline_chain(source)[1]
    opcodes[place] = opcodes[place] or {}
    table.insert(opcodes[place], opcode)
  end
  for place, list in pairs(opcodes) do
    side.opcodes[place] = side.opcodes[place] or list
  end
  for _, path, number, text in capture:sources():each("path", "number", "text") do
    local place = path .. ":" .. number
    side.texts[place] = side.texts[place] or opcodes[place] and text:match "^%s*(.-)%s*$"
  end
end

---@param side diff.Side
---@param capture sqtt.Capture Of one domain.
---@param shares table<string, diff.Shares>
---@param by string
local function add_domain(side, capture, shares, by)
  local charges, rows_of = capture:elapsed { scopes = by == "markers" or by == "regions" }, {}
  if #charges == 0 then
    return
  end
  side.lacks_charges = side.lacks_charges or charges:is_partial "cycles"
  for row in charges:join(capture:loop_lines():select("line", "header"), "line", { keep_unmatched = true }):rows() do
    local name = row.kernel or places.UNKNOWN_KERNEL
    rows_of[name] = rows_of[name] or {}
    table.insert(rows_of[name], row)
  end
  local loops = places.loops_by_kernel(capture)
  for name, rows in pairs(rows_of) do
    add_charges(side, shares[name], rows, loops[name] or {}, by)
  end
  describe_lines(side, capture)
end

---@param side diff.Side
---@param own diff.Shares
---@param main_kind string
local function scale(side, own, main_kind)
  local kernel, root = own.kernel, sqtt.escape.folded(own.kernel.name)
  local time = kernel.cycles or 0
  if own.whole == 0 then
    for _, kind in ipairs { main_kind ~= "kernels" and main_kind or "causes", table.unpack(MAIN_KINDS) } do
      side:item(kind, NOT_TRACED, kernel.name).sum = time
    end
    side.stacks:add(root, time)
    side.lacks_charges = true
  end
  for item, cycles in pairs(own.sums) do
    item.sum = cycles / own.whole * time
    Side.settle_repeats(item, own.domains)
  end
  -- Rounding the running sum keeps the whole exact.
  local charged, given = 0, 0
  for _, stack in ipairs(own.order) do
    charged = charged + own.stacks[stack]
    local reached = math.floor(charged / own.whole * time + 0.5)
    side.stacks:add(root .. stack, reached - given)
    given = reached
  end
end

---@param side diff.Side
---@param kernels elapsed.Kernel[]
local function add_times(side, kernels)
  local total = side.total
  total.range = 0
  for _, kernel in ipairs(kernels) do
    local item = side:item("kernels", kernel.name, kernel.name)
    item.sum, item.range = kernel.cycles or 0, kernel.least and kernel.most - kernel.least
    total.sum, total.range = total.sum + item.sum, total.range and item.range and total.range + item.range
    for _, row in ipairs(kernel.repeats) do
      Side.count(side.waves, kernel.name, row.traced)
    end
  end
end

---@param capture sqtt.Capture
---@param plan diff.Plan
---@return diff.Side
return function(capture, plan)
  local side, kernels, shares = Side.new(sqtt.profile()), elapsed.kernels(capture), {}
  side.kernels, side.opcodes, side.texts = kernels, {}, {}
  side.partial = elapsed.total(kernels).is_partial
  for _, kernel in ipairs(kernels) do
    shares[kernel.name] = { kernel = kernel, times = {}, whole = 0, domains = 0, sums = {}, stacks = {}, order = {} }
    for _, row in ipairs(kernel.repeats) do
      shares[kernel.name].times[row.domain] = row.elapsed_cycles
    end
  end
  add_times(side, kernels)
  for _, domain in capture:domains():where({ thread_trace = true }):select("domain"):collect():each() do
    add_domain(side, capture:view { domain = { domain } }, shares, plan.by)
  end
  local charged = 0
  for _, kernel in ipairs(kernels) do
    local own = shares[kernel.name]
    local matrix = (side.items.causes or {})[kernel.name .. "\0matrix"]
    side.conditions[kernel.name] = elapsed.conditions(kernel, own.whole > 0 and (own.sums[matrix] or 0) or nil)
    scale(side, own, plan.main)
    charged = charged + own.whole
  end

  for _, item in pairs(side.items.lines or {}) do
    item.opcodes, item.text = side.opcodes[item.name] or {}, side.texts[item.name]
  end
  side.coverage = not side.lacks_charges and elapsed.coverage(kernels, charged) or nil
  places.shorten_paths(side)
  return side
end

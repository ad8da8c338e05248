-- The side of a thread trace by elapsed time. The traced SIMDs are a sample, so a charge is scaled by the work: by the
-- waves that were launched for each one that was traced, and shared among all SIMDs. The rest is the imbalance.
local Side = require "diff.side"
local builds = require "common.builds"
local conditions = require "common.conditions"
local elapsed = require "common.elapsed"
local layers_of = require "common.layers"
local places = require "diff.places"
local source_places = require "common.source_places"
local sqtt = require "sqtt"

local NOT_TRACED, NO_LOOP, NO_SCOPE, IMBALANCE = "[not traced]", "[no loop]", "[no scope]", "imbalance"
local KINDS = { "causes", "classes", "lines" }
-- Of each build. They show only how far its items vary.
local MOST_REPEATS = 16
-- Less than this many cycles is rounding.
local LEAST_REST = 1e-6

---What one build's charges go to.
---@class diff.Shares
---@field build builds.Build
---@field key string
---@field model sqtt.Row The dispatch that the items are of. So are the last four.
---@field measured integer How many of its repeats have charges.
---@field items table<diff.Item, true> That any of them has.
---@field rests number[] The imbalance of each.
---@field whole integer Its charges in all.
---@field sums table<diff.Item, integer>
---@field stacks table<string, integer>
---@field order string[] Of the stacks.

---@param side diff.Side
---@param name string The key of the build.
---@param row sqtt.Row Of charges.
---@param loop table? Its innermost, from `places.name_loops`.
---@param by string
---@return diff.Item[] items, string stack
local function items_of(side, name, row, loop, by)
  local line = side:item("lines", row.own_source or places.NO_SOURCE, name)
  line.helper = line.helper or source_places.helper(row.source, row.own_source)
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
---@param layer common.Layer
---@param rows sqtt.Row[] The build's charges there.
---@param loop_rows sqtt.Row[]
---@param by string
local function add_charges(side, own, layer, rows, loop_rows, by)
  local dispatch, sums, whole = layer.members[own.build.name].row, {}, 0
  local is_model, loops, main = dispatch == own.model, places.name_loops(side, loop_rows, own.key)
  for _, row in ipairs(rows) do
    local loop = loops[row.header]
    local items, stack = items_of(side, own.key, row, loop, by)
    for _, item in ipairs(items) do
      sums[item] = (sums[item] or 0) + row.cycles
    end
    whole = whole + row.cycles
    if is_model then
      own.order[#own.order + 1] = not own.stacks[stack] and stack or nil
      own.stacks[stack] = (own.stacks[stack] or 0) + row.cycles
    end
  end
  if main then
    sums[side:item("main", places.MAIN_LOOP, own.key)] = sums[main.item]
  end
  if is_model then
    own.sums, own.whole = sums, whole
    side.main_loops[own.key] = main
      and { view = layer.view, header = main.header, scale = builds.scale(dispatch, dispatch.traced) }
  end
  local scale = builds.scale(dispatch, dispatch.traced)
  for item, cycles in pairs(sums) do
    own.items[item] = true
    Side.observe_repeat(item, cycles * scale)
  end
  own.measured = own.measured + 1
  own.rests[own.measured] = (dispatch.elapsed_cycles or 0) - whole * scale
end

---What tells a source line again after an edit.
---@param side diff.Side
---@param capture sqtt.Capture Of one domain.
local function describe_lines(side, capture)
  local opcodes = {}
  for _, place, opcode in capture:code():where({ own_source = { missing = false } }):each("own_source", "opcode") do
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
---@param layer common.Layer
---@param shares table<builds.Build, diff.Shares>
---@param by string
local function add_layer(side, layer, shares, by)
  local capture, rows_of = layer.view, {}
  local charges = capture:elapsed { scopes = by == "markers" or by == "regions" }
  if #charges == 0 then
    return
  end
  side.is_damaged = side.is_damaged or charges:is_partial "cycles"
  side.unknown_matrix = side.unknown_matrix or elapsed.unknown_matrix_note(elapsed.unknown_matrix(capture, charges))
  for row in charges:join(capture:loop_lines():select("line", "header"), "line", { keep_unmatched = true }):rows() do
    local name = row.kernel or builds.UNKNOWN_KERNEL
    rows_of[name] = rows_of[name] or {}
    table.insert(rows_of[name], row)
  end
  local loops = places.loops_by_kernel(capture)
  for name, member in pairs(layer.members) do
    if rows_of[name] then
      add_charges(side, shares[member.build], layer, rows_of[name], loops[name] or {}, by)
    end
  end
end

---@param build builds.Build
---@return sqtt.Row[] # its model, and repeats from the shortest to the longest
local function sample_of(build)
  local model, others = builds.model(build), {}
  for _, row in ipairs(build.repeats) do
    others[#others + 1] = row ~= model and row.traced > 0 and row or nil
  end
  local sample, count = { model }, math.min(#others, MOST_REPEATS - 1)
  for i = 0, count - 1 do
    sample[i + 2] = others[1 + i * (#others - 1) // math.max(count - 1, 1)]
  end
  return sample
end

---A flame graph cannot have a negative rest, so there the charges are shrunk to fit.
---@param side diff.Side
---@param own diff.Shares
---@param scale number
local function add_stacks(side, own, scale)
  local root, time, charged, given = sqtt.escape.folded(own.key), own.build.cycles or 0, 0, 0
  -- Rounding the running sum keeps the whole exact.
  for _, stack in ipairs(own.order) do
    charged = charged + own.stacks[stack]
    local reached = math.floor(charged * math.min(scale, time / own.whole) + 0.5)
    side.stacks:add(root .. stack, reached - given)
    given = reached
  end
  if given < time then
    side.stacks:add(own.order[1] and own.order[1] ~= "" and root .. ";" .. IMBALANCE or root, time - given)
  end
end

---@param side diff.Side
---@param own diff.Shares
---@param main_kind string
local function add_items(side, own, main_kind)
  local is_traced, time = own.whole > 0, own.build.cycles or 0
  local scale = is_traced and builds.scale(own.build.typical --[[@as sqtt.Row]], own.model.traced) or 0
  for item in pairs(own.items) do
    item.sum = (own.sums[item] or 0) * scale
    Side.settle_repeats(item, own.measured)
  end
  local rest, kinds = time - own.whole * scale, { loops = is_traced or nil }
  for _, kind in ipairs(KINDS) do
    kinds[kind] = true
  end
  kinds[main_kind] = main_kind ~= "kernels" or nil
  for kind in pairs(math.abs(rest) > LEAST_REST and kinds or {}) do
    local item = side:item(kind, is_traced and IMBALANCE or NOT_TRACED, own.key)
    item.sum = item.sum + rest
    item.range = own.rests[2] and math.max(table.unpack(own.rests)) - math.min(table.unpack(own.rests))
  end
  side.lacks_charges = side.lacks_charges or not is_traced
  if rest < -LEAST_REST then
    table.insert(side.untypical, { key = own.key, excess = -rest / time })
  end
  add_stacks(side, own, scale)
end

---@param capture sqtt.Capture
---@param plan diff.Plan
---@param list builds.List
---@param key_of table<builds.Build, string>
---@return diff.Side
return function(capture, plan, list, key_of)
  local side, shares, total = Side.new(sqtt.profile()), {}, builds.total(list)
  side.opcodes, side.texts, side.untypical, side.partial = {}, {}, {}, total.is_partial
  side.total.sum, side.total.range = total.cycles or 0, total.range
  for _, build in ipairs(list) do
    local key = key_of[build]
    shares[build] = { build = build, key = key, model = builds.model(build), measured = 0, items = {}, rests = {} }
    shares[build].whole, shares[build].sums, shares[build].stacks, shares[build].order = 0, {}, {}, {}
    local item = side:item("kernels", key, key)
    item.sum, item.range = build.cycles or 0, build.least and build.most - build.least
    for _, row in ipairs(build.dispatches) do
      Side.count(side.waves, key, row.traced)
    end
  end
  local last_domain
  for _, layer in ipairs(layers_of(capture, list, sample_of)) do
    add_layer(side, layer, shares, plan.by)
    if layer.domain ~= last_domain then
      describe_lines(side, capture:view { domain = { layer.domain } })
    end
    last_domain = layer.domain
  end
  for _, build in ipairs(list) do
    local own = shares[build]
    local matrix = (side.items.causes or {})[own.key .. "\0matrix"]
    local is_known = own.whole > 0 and not side.unknown_matrix
    side.conditions[own.key] = conditions.of(build, is_known and (own.sums[matrix] or 0) or nil)
    add_items(side, own, plan.main)
  end
  for _, item in pairs(side.items.lines or {}) do
    item.opcodes, item.text = side.opcodes[item.name] or {}, side.texts[item.name]
  end
  places.shorten_paths(side)
  return side
end

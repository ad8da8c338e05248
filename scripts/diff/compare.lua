-- Matches the items of two sides.
local match_shifted_lines = require "diff.shifted_lines"
local sqtt = require "sqtt"

local compare = {}

local ROUNDING = 1e-14
local COLUMNS =
  { "name", "before", "after", "change", "delta", "spread", "verdict", "before_spread", "after_spread", "kernel" }

---@param side diff.Side
---@return diff.Item?
local function sole_kernel(side)
  local key, item = next(side.items.kernels or {})
  return item and not next(side.items.kernels, key) and item or nil
end

---For totals alone, which have no builds to pair.
---@param before diff.Side
---@param after diff.Side
---@return string? # a note
local function pair_renamed_kernel(before, after)
  local old, new = sole_kernel(before), sole_kernel(after)
  if not old or not new or old.name == new.name then
    return nil
  end
  local old_name, name = old.name, new.name
  for kind in pairs(before.items) do
    before:rename(kind, function(item)
      return kind == "kernels" and name or item.name, name
    end)
  end
  for _, by_kernel in ipairs { before.waves, before.iterations, before.main_loops, before.conditions } do
    by_kernel[name], by_kernel[old_name] = by_kernel[old_name], nil
  end
  before.stacks = before.stacks:rename({ [old_name] = name, [sqtt.escape.folded(old_name)] = name }, { at = "top" })
  return ("Each side has one kernel, so %s is taken for %s."):format(
    sqtt.format.kernel(sqtt.escape.terminal(old_name), 80),
    sqtt.format.kernel(sqtt.escape.terminal(name), 80)
  )
end

---Where a kernel has other loops than it had, their places say nothing, and they are matched by source line.
---@param before diff.Side
---@param after diff.Side
---@return string? # a note
local function pair_changed_loops(before, after)
  local is_changed = {}
  for side, other in pairs { [before] = after, [after] = before } do
    for key, loop in pairs(side.items.loops or {}) do
      is_changed[loop.kernel] = is_changed[loop.kernel]
        or loop.count > 0 and other.items.loops and other.waves[loop.kernel] and not other.items.loops[key] and true
        or nil
    end
  end
  for _, side in ipairs { before, after } do
    local uses = {}
    for _, loop in pairs(side.items.loops or {}) do
      local key = loop.kernel .. "\0" .. (loop.source or "")
      uses[key] = (uses[key] or 0) + 1
    end
    side:rename("loops", function(loop)
      local is_named = is_changed[loop.kernel] and loop.source and uses[loop.kernel .. "\0" .. loop.source] == 1
      return is_named and "loop at " .. loop.source or loop.name, loop.kernel
    end)
  end
  return next(is_changed)
    and "A kernel's loops have changed. Those still named by number have no source line of their own, and may not \z
      be the same loops."
end

---@param before diff.Side
---@param after diff.Side
---@return string[] # notes
function compare.align(before, after)
  local notes = {}
  notes[#notes + 1] = pair_renamed_kernel(before, after)
  notes[#notes + 1] = pair_changed_loops(before, after)
  notes[#notes + 1] = before.opcodes and match_shifted_lines(before, after)
  return notes
end

---@param row { before: number?, after: number?, delta: number }
---@param noise number?
---@return string
function compare.verdict(row, noise)
  if not (row.before and row.after) then
    return row.before and "only before" or "only after"
  elseif row.delta == 0 then
    return "same"
  elseif noise and math.abs(row.delta) <= noise then
    return "within spread"
  end
  return row.delta > 0 and "more" or "less"
end

---@param before diff.Side
---@param after diff.Side
---@param old diff.Item?
---@param new diff.Item?
---@param per string
---@return table
function compare.item(before, after, old, new, per)
  local row = { name = (old or new or {}).name, kernel = (old or new or {}).kernel, was = old and old.was }
  row.helper = new and new.helper or old and old.helper
  row.before, row.before_spread = before:value(old, per)
  row.after, row.after_spread = after:value(new, per)
  row.delta = (row.after or 0) - (row.before or 0)
  -- Equal work, scaled from different samples, differs in its last bits.
  row.delta = math.abs(row.delta) < ROUNDING * math.abs(row.before or 0) and 0.0 or row.delta
  local spread = (row.before_spread or row.after_spread) and math.max(row.before_spread or 0, row.after_spread or 0)
  if row.before and row.after and row.before > 0 then
    row.change, row.spread = row.delta / row.before, spread and spread / row.before
  end
  -- One wild call would make a spread that excuses its own effect.
  local noise = spread and before.has_outliers and math.min(row.before_spread or spread, row.after_spread or spread)
  row.verdict = compare.verdict(row, noise or spread)
  return row
end

---@param before diff.Side
---@param after diff.Side
---@param kind string
---@param per string
---@return sqtt.Table # the largest differences first
function compare.kind(before, after, kind, per)
  local rows, old, new = {}, before.items[kind] or {}, after.items[kind] or {}
  for _, items in ipairs { old, new } do
    for key in pairs(items) do
      local row = (items == old or not old[key]) and compare.item(before, after, old[key], new[key], per)
      if row and ((row.before or 0) ~= 0 or (row.after or 0) ~= 0) then
        rows[#rows + 1], row.size = row, math.abs(row.delta)
      end
    end
  end
  local columns = { table.unpack(COLUMNS) }
  columns[#columns + 1] = kind == "lines" and per == "elapsed" and "was" or nil
  columns[#columns + 1] = kind == "lines" and "helper" or nil
  return sqtt.table(rows, { "size", table.unpack(columns) }):sort("-size", "name", "kernel"):select(columns)
end

return compare

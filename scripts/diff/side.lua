-- What one side of a comparison cost, item by item.

---@class diff.Item
---@field name string
---@field kernel? string The key of its pair of builds, as "kernel" is in all of this file.
---@field sum number
---@field count integer Its own calls or iterations.
---@field observed integer How many waves, or calls, the two sums below are of.
---@field observed_sum number
---@field observed_squares number
---@field source? string Of a loop.
---@field range? number Between its repeats, by elapsed time; the next three lead to it.
---@field repeats? integer
---@field least? number
---@field most? number
---@field opcodes? string[] Of a source line.
---@field text? string Of a source line.
---@field helper? string Of a source line: the first library function that was inlined at it.
---@field was? string The name of a source line before it moved.

---@class diff.Side
---@field unit string
---@field total diff.Item
---@field items table<string, table<string, diff.Item>> By kind and key.
---@field waves table<string, integer> By kernel, and under "" in all.
---@field iterations table<string, integer> Likewise, of the main loops.
---@field stacks sqtt.Profile
---@field main_loops table<string, { view: sqtt.Capture, header: integer, scale: number?, item: diff.Item? }> By kernel.
---@field conditions table<string, table> By kernel, for a side by elapsed time; so are the next four.
---@field opcodes? table<string, string[]> By source line.
---@field texts? table<string, string> Likewise.
---@field has_outliers? boolean One value can be so far off that the spread says nothing.
---@field busy? integer The union of a host trace's commands.
---@field lacks_charges? boolean A build has none.
---@field unknown_matrix? string The note on matrix instructions whose cycles are not known.
---@field is_damaged? boolean The charges of some waves are absent.
---@field untypical? { key: string, excess: number }[] The builds whose items add up to more than their time.
---@field partial? boolean
---@field has_spread boolean
local Side = {}
Side.__index = Side

---@param name string
---@param kernel string?
---@return diff.Item
local function new_item(name, kernel)
  return { name = name, kernel = kernel, sum = 0, count = 0, observed = 0, observed_sum = 0.0, observed_squares = 0.0 }
end

---@param stacks sqtt.Profile
---@return diff.Side
function Side.new(stacks)
  local side = { unit = stacks.unit, stacks = stacks, partial = stacks.partial, has_spread = true }
  side.total, side.items, side.waves, side.iterations = new_item "total", {}, {}, {}
  side.main_loops, side.conditions = {}, {}
  return setmetatable(side, Side)
end

---@param kind string
---@param name string
---@param kernel string?
---@return diff.Item
function Side:item(kind, name, kernel)
  local items, key = self.items[kind] or {}, (kernel or "") .. "\0" .. name
  self.items[kind], items[key] = items, items[key] or new_item(name, kernel)
  return items[key]
end

---@param counts table<string, integer>
---@param kernel string
---@param more integer
function Side.count(counts, kernel, more)
  counts[kernel], counts[""] = (counts[kernel] or 0) + more, (counts[""] or 0) + more
end

---@param item diff.Item
---@param value number Of one wave, or one call.
function Side.observe(item, value)
  item.observed, item.observed_sum = item.observed + 1, item.observed_sum + value
  item.observed_squares = item.observed_squares + value * 1.0 * value
end

---@param item diff.Item
---@param value number Of one dispatch.
function Side.observe_repeat(item, value)
  item.repeats = (item.repeats or 0) + 1
  item.least, item.most = math.min(item.least or value, value), math.max(item.most or value, value)
end

---A dispatch that never met the item spent nothing on it.
---@param item diff.Item
---@param dispatches integer
function Side.settle_repeats(item, dispatches)
  item.range = dispatches > 1 and item.repeats and item.most - (item.repeats < dispatches and 0 or item.least) or nil
end

---@param item diff.Item
---@param per string
---@return integer
function Side:divisor(item, per)
  return (per == "total" or per == "elapsed") and 1
    or per == "wave" and (self.waves[item.kernel or ""] or 0)
    or (per == "call" or item.count > 0) and item.count
    or self.iterations[item.kernel or ""]
    or 0
end

---@param item diff.Item?
---@param per string
---@return number? value, number? spread The standard deviation between waves, or calls, on the value's scale;
---by elapsed time, the range between dispatches.
function Side:value(item, per)
  local divisor = item and self:divisor(item, per)
  if not item or divisor == 0 then
    return nil
  elseif per == "elapsed" then
    return item.sum, item.range
  end
  local value = per == "total" and item.sum or item.sum / divisor
  -- A wave that never met the item spent nothing on it.
  local count = (per == "wave" or per == "total") and self.waves[item.kernel or ""] or item.observed
  if not self.has_spread or count < 2 or item.observed_sum == 0 then
    return value
  end
  local mean = item.observed_sum / count
  local variance = math.max(0, item.observed_squares - count * mean * mean) / (count - 1)
  return value, math.sqrt(variance) / mean * value
end

---Gives the items of one kind new names, and perhaps a new kernel. No two may come to be the same.
---@param kind string
---@param rename fun(item: diff.Item): string, string?
function Side:rename(kind, rename)
  local items = {}
  for _, item in pairs(self.items[kind] or {}) do
    item.name, item.kernel = rename(item)
    items[(item.kernel or "") .. "\0" .. item.name] = item
  end
  self.items[kind] = self.items[kind] and items
end

return Side

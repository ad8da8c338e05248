local count = require("sqtt").format.count
local room_for = require "advise.room"

-- Issuing a few loads and passing a barrier takes about this long.
local LEAST_DELAY = 128
-- A finding that holds this much of memory_wait says all that exposed-load would.
local MOST_OF_IT = 0.75

---The loads that follow a wait, in a loop, when the wave has none in flight.
---@class late_loads.Batch
---@field first sqtt.Row Of `facts:waits()`.
---@field awaited sqtt.Row The one that held up their wait longest.
---@field lines integer[]
---@field delay integer The cycles from the end of the wait before them to the issue of the awaited one.
---@field share number The part of their charges that an earlier issue would hide.
---@field advice? string
---@field spends? string

---@param facts advise.Facts
---@param first sqtt.Row
---@param charged sqtt.Table
---@return late_loads.Batch?
local function batch_from(facts, first, charged)
  local header = assert(facts:instruction(first.line)).header
  local loads = header and facts:code():where({ header = header, unit = "memory", access = "load" }):values "line"
  if not loads or (facts:instruction(first.gap_line) or {}).header ~= header or not first.wait_line then
    return nil
  end
  local own = facts:waits():where { line = loads, wait_line = first.wait_line }
  local awaited = own:sort("-waited")[1]
  local delay = first.idle_gaps / first.idle + first.flight / first.hits - awaited.flight / awaited.hits
  local hidden = awaited.waited > 0 and math.min(1, delay * awaited.hits / awaited.waited) or 0
  local share = hidden * facts:charged_in(charged, own:where { line = awaited.line })
  local lines = own:group({ by = "line" }):values()
  return { first = first, awaited = awaited, lines = lines, delay = math.floor(delay + 0.5), share = share }
end

---Gives it advice, if its loads can move.
---@param facts advise.Facts
---@param batch late_loads.Batch
local function advise_on(facts, batch)
  local wait, rows = batch.first.gap_line, facts:registers():where { line = batch.lines }
  local is_next_iteration = wait > batch.first.line
  for row in rows:rows() do
    local is_held = row.earliest_line and row.earliest_line > wait + 1 and not is_next_iteration
    local is_after_barrier = row.held_by == "barrier" and row.earliest_line <= wait + 3
    local source = facts:instruction(row.address_line)
    if is_held and not is_after_barrier or source and source.header then
      return
    end
  end
  local taken = is_next_iteration and rows or rows:where { last_use_line = { min = wait } }
  local room = #taken > 0 and room_for(facts, taken:values "line") or {}
  if room.fits ~= false then
    local which = is_next_iteration and "the next iteration's loads" or "these loads"
    batch.advice = ("Issue %s straight after the wait at %d, with their addresses worked out before it."):format(
      which,
      wait
    ) .. (room.words and " " .. room.words or "")
    batch.spends = room.spends
  end
end

---@type advise.Rule
return {
  summary = "The part of memory_wait that would be hidden if a loop issued its loads as soon as the wait before them \z
    ends, where it has none in flight until then. Their addresses must be ready, and they need a place to load into.",
  threshold = 0.05,
  check = function(facts, threshold)
    local all, charged = facts:charged { cause = "memory_wait" }
    if all < threshold or all == 0 then
      return nil
    end
    local share, batches = 0, {}
    for first in facts:waits():where({ idle = { min = 1 } }):sort("line"):rows() do
      local batch = batch_from(facts, first, charged)
      if batch and batch.delay >= LEAST_DELAY and batch.share > 0 then
        advise_on(facts, batch)
        batches[#batches + 1], share = batch.advice and batch, share + (batch.advice and batch.share or 0)
      end
    end
    table.sort(batches, function(a, b)
      return a.share > b.share or a.share == b.share and a.first.line < b.first.line
    end)
    local worst, says_all = batches[1], share >= MOST_OF_IT * all
    -- Loading in the iteration before is what exposed-load advises.
    if not worst or worst.first.gap_line > worst.first.line and not says_all then
      return nil
    end
    local gap = worst.first.idle_gaps // worst.first.idle
    return {
      share = share,
      finding = ("%s is charged to waits that an earlier issue of the same loads would hide"):format(
        facts:of_time(share)
      ),
      evidence = {
        ("after the wait at %s, nothing is in flight for %s"):format(
          facts:name_wait(worst.first.gap_line),
          count(gap, "cycle")
        ),
        ("the load that is waited for comes %s after it: %s"):format(
          count(worst.delay, "cycle"),
          facts.describe(assert(facts:instruction(worst.awaited.line)))
        ),
      },
      figures = { wait_line = worst.first.gap_line, gap = gap, delay = worst.delay },
      instructions = facts:code():where({ line = worst.lines }):sort "-line",
      advice = assert(worst.advice),
      edits = facts.edit(worst.first.gap_line > worst.first.line and "prefetch" or "hoist", worst.lines),
      spends = worst.spends,
      supersedes = says_all and { "exposed-load" } or nil,
    }
  end,
}

local bounds = require "common.bounds"
local room_for = require "advise.room"
local waiting = require "advise.waiting"

-- Moving a load up by fewer instructions hides nothing worth the work.
local LEAST_MOVE = 16
local BEHIND = { store = "a store", barrier = "a barrier", lds = "an LDS access", mask = "a change of the EXEC mask" }

---@param facts advise.Facts
---@param found advise.Waiting
---@return string
local function in_a_loop(facts, found)
  local room, is_early = room_for(facts, found.batch), found.is_ahead or found.is_covered
  local counted = found.waits_for_all and ", and wait for a count above 0." or "."
  local loads = facts:code():where { unit = "memory", access = "load", header = { missing = false } }
  -- Each change gives a load a whole iteration to arrive; only loads that have one already get a second.
  found.edits = facts.edit(is_early and room.fits ~= false and not found.waits_for_all and "prefetch" or "defer", loads)
  if room.fits == false then
    return ("There is no room to load %s ahead. %s Halve the tile's depth, so that one half loads while the other is \z
      worked on%s"):format(is_early and "further" or "a tile", room.words, counted)
  end
  found.spends = room.spends
  local change = is_early and "It is issued ahead, but not far enough for its latency. Prefetch one more tile"
    or "Issue it earlier: load the next tile while this one is worked on"
  return change .. counted .. " " .. room.words
end

---@param facts advise.Facts
---@param found advise.Waiting
---@param load sqtt.Row Of `registers`.
---@return string
local function outside_loops(facts, found, load)
  local loads = facts:code():where({ unit = "memory", access = "load", hits = { min = 1 } }):values "line"
  local earlier =
    facts:waits():where({ line = loads, wait_line = { max = load.line }, held = { min = 1 } }):max "wait_line"
  local start, with_earlier = "It is outside any loop", facts.edit("hide", found.batch)
  if not load.earliest_line then
    return start .. ", and without the operands it is not known whether it could be issued earlier."
  elseif earlier and load.earliest_line <= earlier then
    local room = load.last_use_line and room_for(facts, { load.line }) or {}
    if room.fits ~= false then
      found.edits = with_earlier
      return ("%s, and is issued only after the wait at %d for other loads. Issue it with those, so that the latency \z
        is paid once.%s"):format(start, earlier, room.words and " " .. room.words or "")
    end
  elseif earlier and load.held_by == "branch" then
    found.edits = with_earlier
    return ("%s, and a branch keeps it from the loads that %d waits for. Load before the branch, with a clamped \z
      address or a buffer's own bounds check, so that the latency is paid once."):format(start, earlier)
  elseif earlier and BEHIND[load.held_by] then
    found.edits = with_earlier
    return ("%s, and is issued only after the wait at %d for other loads, behind %s. If it does not depend on that, \z
      issue it with those, so that the latency is paid once."):format(start, earlier, BEHIND[load.held_by])
  elseif load.line - load.earliest_line >= LEAST_MOVE and not load.last_use_line then
    local between = facts:code():where { line = { min = load.earliest_line, max = load.line }, unit = "memory" }
    if #between == 1 then
      found.edits = facts.edit("hoist", { load.line })
      return ("%s. Its address can be ready by instruction %d: issue it there."):format(start, load.earliest_line)
    end
  end
  return start
    .. ", and is issued about as early as it can be. Only other work hides its latency: more waves, or more \z
    loads from each wave before its first wait."
end

---@param facts advise.Facts
---@param found advise.Waiting
---@return string
local function advice_for(facts, found)
  local load = facts:registers():where({ line = found.instructions[1].line })[1] or {}
  local source = facts:instruction(load.address_line)
  if found.wait and facts:scratch_access(facts:instruction(found.wait.line + 1)) == "store" then
    found.spends = "registers"
    return "That wait is followed by a spill, so there may be no registers to load ahead into. Mend the spills first."
  elseif found.access == "store" then
    return "The wait is for a store. Drop the fence or wait if nothing needs it, or issue later loads before the store."
  elseif found.access == "atomic" then
    return "The wait is for an atomic. If nothing needs the old value or the order, use one that is relaxed and \z
      returns none."
  elseif facts:charged { cause = "memory_stall" } > found.share then
    return "The memory path is full for longer than this, so an earlier load would only queue: see memory-queue first."
  elseif source and (source.header or not found.is_in_loop) then
    local change = found.is_in_loop and "Load that one an iteration further ahead, or walk several chains at once."
      or "The two latencies add up: pass that value as an argument, or give the wave other work between them."
    return ("Its address comes from %s, so it cannot be issued earlier. %s"):format(facts.describe(source), change)
  end
  return found.is_in_loop and in_a_loop(facts, found) or outside_loops(facts, found, load)
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD had nothing to do but wait for vector memory (memory_wait), by the newest \z
    operation that each wait retired. Scratch is left to `spills`.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    local found = waiting(facts, "memory_wait", "vector memory", threshold)
    if not found or facts.is_summed then
      return found
    end
    found.advice = advice_for(facts, found)
    local standing = facts:standing()
    local requested = standing and standing.units.memory.share or 0
    if
      requested >= bounds.FULL
      and requested <= 1
      and assert(standing).bound == "latency"
      and found.access == "load"
    then
      found.evidence[3] = ("requests are at %s of memory's bandwidth already, so unless caches serve many, little is \z
        to be gained"):format(facts.percent(requested))
    end
    return found
  end,
}

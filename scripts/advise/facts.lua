-- What a rule is told about one dispatch. Each answer is worked out when it is first asked for, and then kept.
local bounds = require "common.bounds"
local builds = require "common.builds"
local charges_of_totals = require "advise.totals"
local limits = require "common.limits"
local lines_of_loop = require "common.loop_lines"
local live = require "common.live"
local places = require "common.source_places"
local sqtt = require "sqtt"

local format = sqtt.format

local INSTRUCTION = { "line", "text", "opcode", "class", "source", "own_source" }
local FACTS =
  { "line", "unit", "access", "kind", "bytes", "base", "is_indexed", "counters", "offset", "purpose", "header" }
-- A wave is empty if it leaves within so many instructions, and the longest runs this many times as many.
local MOST_OF_EMPTY_WAVE, LEAST_TIMES_LONGER = 64, 4

---What some words of a finding stand for, so that a page can link them to the trace.
---@class advise.Reference
---@field line? integer An instruction.
---@field header? integer Or a loop.
---@field cause? string Or a cause.
---@field is_wait? boolean The instruction is shown where it lasted longest, since a wait is charged nothing.

---@class advise.Facts
---@field capture sqtt.Capture A view of the one dispatch.
---@field domain sqtt.Row Of `capture:domains()`.
---@field kernel? builds.Build Of that dispatch alone.
---@field is_rdna boolean
---@field is_brief boolean Only each finding's first sentence is shown, so a rule may leave out what is slow to find.
---@field is_summed boolean There are only totals, so shares are of cycles summed over waves.
---@field takes_totals? boolean The rule in hand can work with those.
---@field refer fun(words: string, target: advise.Reference): string Gives the words back.
---@field describe fun(row: sqtt.Row): string As in "instruction 1134, scratch_load_dwordx4 (gemm.hip:88)".
---@field private references table<string, advise.Reference>
---@field private choice table? Of the GPU.
---@field private kept table<string, any>
local Facts = {}
Facts.__index = Facts

---@param capture sqtt.Capture Of one dispatch, or of a domain that has none.
---@param is_brief? boolean
---@param choice? { gpu: string?, bandwidth: number? }
---@return advise.Facts
function Facts.of(capture, is_brief, choice)
  local domain, kernel = capture:domains()[1], builds.of(capture)[1]
  local facts = { capture = capture, domain = domain, kernel = kernel, is_rdna = domain.has_wgps }
  facts.kept, facts.references, facts.is_brief = {}, {}, is_brief or false
  facts.choice, facts.is_summed = choice, domain.traced == 0 and (capture:code():sum "hits" or 0) > 0
  function facts.refer(words, target)
    facts.references[words] = target
    return words
  end
  function facts.describe(row)
    local name = row.line and facts.refer("instruction " .. row.line, { line = row.line }) or "instruction ?"
    local place = places.describe(row.source, rawget(row, "own_source"))
    return ("%s, %s%s"):format(name, row.opcode or "of unknown code", place)
  end
  return setmetatable(facts, Facts)
end

---Ends the rule unless `value` is there, and tells the user what the capture lacks.
---@generic T
---@param value T?
---@param reason string
---@return T
function Facts.need(value, reason)
  return value or error { lacks = reason }
end

---@param share number?
---@return string
function Facts.percent(share)
  return format.percent(share, 1)
end

---@param share number
---@return string # such as "17.8% of the time"
function Facts:of_time(share)
  return self.percent(share) .. (self.is_summed and " of the cycles summed over waves" or " of the time")
end

---@param line integer
---@return string # its number, which a page links to where the wait lasted longest
function Facts:name_wait(line)
  return self.refer(tostring(line), { line = line, is_wait = true })
end

---@param row sqtt.Row Of the instructions that `charged` gives.
---@return string # a line of evidence
function Facts:worst(row)
  return ("worst, with %s: %s"):format(self.percent(row.share), self.describe(row))
end

---@param edit string Its kind.
---@param lines sqtt.Table|integer[] With a column `line`.
---@return table[] # for a finding's `edits`
function Facts.edit(edit, lines)
  local rows = {}
  for i, line in
    ipairs(sqtt.type(lines) == "Table" and (lines --[[@as sqtt.Table]]):values "line" or lines)
  do
    rows[i] = { edit = edit, line = line }
  end
  return rows
end

local widths = {}

---@param opcode string?
---@return integer? # the bytes that a memory instruction moves for each lane
function Facts.width(opcode)
  if opcode and not widths[opcode] then
    widths[opcode] = { sqtt.isa(opcode):max "lane_bytes" }
  end
  return opcode and widths[opcode][1]
end

---@param text string
---@return sqtt.Table # `text line header cause is_wait`, for the words of `refer` that it has
function Facts:references_in(text)
  local rows = {}
  for words, target in pairs(self.references) do
    if (text .. " "):find(words:gsub("%p", "%%%0") .. "[^%w_]") then
      table.insert(rows, { words, target.line, target.header, target.cause, target.is_wait })
    end
  end
  return sqtt.table(rows, { "text", "line", "header", "cause", "is_wait" }):sort "text"
end

---@private
---@generic T
---@param name string
---@param make fun(): T
---@return T
function Facts:keep(name, make)
  self.kept[name] = self.kept[name] or { make() }
  return self.kept[name][1]
end

---@return sqtt.Table # `capture:code()` for the functions that ran, with the `header` of each line's innermost loop
function Facts:code()
  return self:keep("code", function()
    local loops = self.capture:loop_lines():select("line", "header")
    return self.capture:code():join(loops, "line", { keep_unmatched = true }):collect()
  end)
end

---@param line integer?
---@return sqtt.Row? # of `code`
function Facts:instruction(line)
  return line and self:code():where({ line = line })[1]
end

---@param row sqtt.Row? Of `code`.
---@return string? # "load" or "store", if it accesses scratch
function Facts.scratch_access(_, row)
  return row and row.is_scratch and row.access or nil
end

---The traced waves that leave at once, if others do work.
---@return sqtt.Table # `wave_id instructions`
function Facts:empty_waves()
  return self:keep("empty waves", function()
    local ran = self:code():where { hits = { min = 1 } }
    local waves = self.capture:waves():where({ traced = true }):select("wave_id", "instructions")
    -- Counting each wave's instructions takes a pass, and waves can differ only at a branch.
    if #ran:where { class = "branch" } == 0 then
      return waves:head(0):collect()
    end
    waves = waves:collect()
    local most = math.min(MOST_OF_EMPTY_WAVE, (waves:max "instructions" or 0) // LEAST_TIMES_LONGER)
    return waves:where { instructions = { max = most } }
  end)
end

---@return sqtt.Table # `capture:elapsed()`, without the cycles of empty waves
function Facts:charges()
  if self.is_summed and self.takes_totals then
    return self:keep("totals", function()
      return charges_of_totals(self:code())
    end)
  end
  Facts.need(self.domain.traced > 0 or nil, "there are no instructions of traced waves")
  local charges = self:keep("charges", function()
    local empty = self:empty_waves():values "wave_id"
    return self.capture:elapsed { where = empty[1] and { wave_id = { except = empty } } }
  end)
  return Facts.need(#charges > 0 and charges or nil, "the waves' instructions have no stalls, or no code")
end

---@return integer # the cycles that shares are of
function Facts:whole()
  local charges = self:charges()
  return self:keep("whole", function()
    return ((self.is_summed or #self:empty_waves() == 0) and charges or self.capture:elapsed()):sum "cycles"
  end)
end

---The share of the traced SIMDs' time in some charges, and their instructions from the largest down.
---@param conditions sqtt.Conditions|fun(row: sqtt.Row): any On the columns of `charges`.
---@param column? "cycles"|"through_barriers" What is added up; by default `cycles`.
---@return number share
---@return sqtt.Table instructions `line text opcode class source own_source cycles share`, and the facts
---`unit access kind bytes base is_indexed counters offset purpose header`
function Facts:charged(conditions, column)
  local whole = self:whole()
  local rows = self:charges():where(conditions):group { by = INSTRUCTION, cycles = { "sum", column or "cycles" } }
  rows = rows:where({ cycles = { min = 1 } }):derive("share", function(cycles)
    return cycles / whole
  end, "cycles")
  local facts = self:keep("facts", function()
    return self:code():where({ hits = { min = 1 } }):select(FACTS):collect()
  end)
  return (rows:sum "cycles" or 0) / whole, rows:join(facts, "line", { keep_unmatched = true }):sort "-cycles"
end

---The main loop: a row of `capture:loops()`, and `holds[line]` for its lines and its inner loops'.
---@return table?
function Facts:main_loop()
  return self:keep("main loop", function()
    local main = self.capture:loops():where({ is_main = true })[1]
    return main
      and {
        header = main.header,
        iterations = main.iterations,
        size = main.size,
        holds = lines_of_loop(self.capture, main.header),
      }
  end)
end

---@return sqtt.Table # `capture:wait_sums()`
function Facts:waits()
  return self:keep("waits", function()
    return self.capture:wait_sums():sort("line", "wait_line", "counted_line", "gap_line")
  end)
end

---@param charged sqtt.Table Instructions, as `charged` gives them.
---@param waits sqtt.Table Some rows of `waits`.
---@return number # the part of those instructions' shares that these waits account for
function Facts:charged_in(charged, waits)
  local share = 0
  for _, line, waited in waits:where({ waited = { min = 1 } }):each("line", "waited") do
    local own = charged:where({ line = line }):sum "share" or 0
    share = share + own * waited / self:waits():where({ line = line }):sum "waited"
  end
  return share
end

---How a memory instruction was waited for, by the wait that it held up longest: that `wait` (a row of `code`), and the
---means of `cover` and `latency_bound` as `capture:dependencies()` has them, over the times that it was the newest.
---@param line integer
---@return { wait: sqtt.Row, cover: integer, latency_bound: integer, is_at_once: boolean }?
function Facts:waited_for(line)
  local sums = { by = "wait_line", waited = { "sum", "waited" }, held = { "sum", "held" } }
  sums.cover, sums.flight = { "sum", "held_cover" }, { "sum", "held_flight" }
  local row = self:waits():where({ line = line, held = { min = 1 } }):group(sums):sort("-waited")[1]
  return row
    and {
      wait = self:instruction(row.wait_line),
      cover = math.floor(row.cover / row.held + 0.5),
      latency_bound = math.floor(row.flight / row.held + 0.5),
      is_at_once = row.wait_line == line + 1,
    }
end

---@return common.Standing? # the dispatch's work, held against the GPU
function Facts:standing()
  return self:keep("standing", function()
    return self.kernel and bounds.of(self.capture, self.choice)[self.kernel.typical.dispatch]
  end)
end

---@return sqtt.Table # `capture:registers()`, for the kernel's code
function Facts:registers()
  return self:keep("registers", function()
    return live.rows(self.capture)
  end)
end

---@return sqtt.Table # `capture:dataflow()`
function Facts:dataflow()
  return self:keep("dataflow", function()
    return self.capture:dataflow()
  end)
end

---@return sqtt.Table # `capture:waste()`, for what ran; and of invariant instructions, for what ran repeatedly
function Facts:waste()
  return self:keep("waste", function()
    -- A kernel that writes no memory is a benchmark, whose instructions are there to be run.
    local has_output = #self:code():where { access = { "store", "atomic" } } > 0
    local entries = self.capture:loops():select("header", "entries")
    local ran = self:code():where({ hits = { min = 1 } }):select("line", "hits", "header")
    return self.capture:waste():join(ran, "line"):join(entries, "header", { keep_unmatched = true }):where(function(row)
      if row.waste == "unread" then
        return has_output
      end
      return row.waste ~= "invariant" or row.hits >= 2 * row.entries
    end)
  end)
end

---@return sqtt.Row? # the kernel's registers and limits on occupancy, as `sqttlua occupancy --limits` has them
function Facts:limits()
  return self:keep("limits", function()
    return self.kernel and limits.of_kernels(self.capture):where({ kernel = self.kernel.name })[1]
  end)
end

return Facts

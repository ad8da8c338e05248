-- What a rule is told about one dispatch. Each answer is worked out when it is first asked for, and then kept.
local builds = require "common.builds"
local limits = require "common.limits"
local lines_of_loop = require "common.loop_lines"
local sqtt = require "sqtt"

local format = sqtt.format

local INSTRUCTION = { "line", "text", "opcode", "class", "source", "own_source" }
local FACTS = { "line", "unit", "access", "kind", "bytes", "base", "is_indexed", "counters" }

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
---@field refer fun(words: string, target: advise.Reference): string Gives the words back.
---@field describe fun(row: sqtt.Row): string As in "instruction 1134, scratch_load_dwordx4 (gemm.hip:88)".
---@field private references table<string, advise.Reference>
---@field private kept table<string, any>
local Facts = {}
Facts.__index = Facts

---@param row sqtt.Row With `source`.
---@return string # such as " (gemm.hip:88, through util.h:12)"
local function place_of(row)
  ---@type string?
  local innermost = sqtt.inline_chain(row.source)[1]
  innermost = innermost and not innermost:find ":[0?]$" and innermost or nil
  local own = rawget(row, "own_source") or innermost
  local helper = innermost and innermost ~= own and ", through " .. format.source(innermost) or ""
  return own and (" (%s%s)"):format(format.source(own), helper) or ""
end

---@param capture sqtt.Capture Of one dispatch, or of a domain that has none.
---@param is_brief? boolean
---@return advise.Facts
function Facts.of(capture, is_brief)
  local domain, kernel = capture:domains()[1], builds.of(capture)[1]
  local facts = { capture = capture, domain = domain, kernel = kernel, is_rdna = domain.has_wgps }
  facts.kept, facts.references, facts.is_brief = {}, {}, is_brief or false
  function facts.refer(words, target)
    facts.references[words] = target
    return words
  end
  function facts.describe(row)
    local name = row.line and facts.refer("instruction " .. row.line, { line = row.line }) or "instruction ?"
    return ("%s, %s%s"):format(name, row.opcode or "of unknown code", place_of(row))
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

---@param opcode string?
---@return integer? # the bytes that a memory instruction moves for each lane
function Facts.width(opcode)
  return opcode and sqtt.isa(opcode):max "lane_bytes" --[[@as integer?]]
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

---@return sqtt.Table # `capture:code()`, with the `header` of each line's innermost loop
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

---@return sqtt.Table # `capture:elapsed()`
function Facts:charges()
  local charges = self:keep("charges", function()
    return self.capture:elapsed()
  end)
  Facts.need(self.domain.traced > 0 or nil, "there are no instructions of traced waves")
  return Facts.need(#charges > 0 and charges or nil, "the waves' instructions have no stalls, or no code")
end

---The share of the traced SIMDs' time in some charges, and their instructions from the largest down.
---@param conditions sqtt.Conditions|fun(row: sqtt.Row): any On the columns of `charges`.
---@param column? "cycles"|"through_barriers" What is added up; by default `cycles`.
---@return number share
---@return sqtt.Table instructions `line text opcode class source own_source cycles share`, and the facts
---`unit access kind bytes base is_indexed counters`
function Facts:charged(conditions, column)
  local whole = self:charges():sum "cycles"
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

---How a memory instruction was waited for, by the wait that it held up longest: that `wait` (a row of `code`), and the
---means of `cover` and `latency_bound` as `capture:dependencies()` has them, over the times that it was the newest.
---@param line integer
---@return { wait: sqtt.Row, cover: integer, latency_bound: integer, is_at_once: boolean }?
function Facts:waited_for(line)
  if self.is_brief then
    return nil
  end
  local all = self:keep("dependencies", function()
    return self.capture:dependencies():where({ waited = { min = 1 } }):group {
      by = { "line", "wait_line" },
      waited = { "sum", "waited" },
      cover = { "mean", "cover" },
      latency_bound = { "mean", "latency_bound" },
    }
  end)
  local row = all:where({ line = line }):sort("-waited")[1]
  return row
    and {
      wait = self:instruction(row.wait_line),
      cover = math.floor(row.cover + 0.5),
      latency_bound = math.floor(row.latency_bound + 0.5),
      is_at_once = row.wait_line == line + 1,
    }
end

---@return sqtt.Row? # the kernel's registers and limits on occupancy, as `sqttlua occupancy --limits` has them
function Facts:limits()
  return self:keep("limits", function()
    return self.kernel and limits.of_kernels(self.capture):where({ kernel = self.kernel.name })[1]
  end)
end

return Facts

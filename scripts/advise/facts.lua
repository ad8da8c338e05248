-- What a rule is told about one dispatch. Each answer is worked out when it is first asked for, and then kept.
local builds = require "common.builds"
local limits = require "common.limits"
local lines_of_loop = require "common.loop_lines"
local sqtt = require "sqtt"

local format = sqtt.format

local INSTRUCTION = { "line", "text", "opcode", "class", "source" }
local BYTES = { byte = 1, ubyte = 1, sbyte = 1, short = 2, ushort = 2, sshort = 2, dword = 4 }

---@class advise.Facts
---@field capture sqtt.Capture A view of the one dispatch.
---@field domain sqtt.Row Of `capture:domains()`.
---@field kernel? builds.Build Of that dispatch alone.
---@field is_rdna boolean
---@field is_brief boolean Only each finding's first sentence is shown, so a rule may leave out what is slow to find.
---@field private kept table<string, any>
local Facts = {}
Facts.__index = Facts

---@param capture sqtt.Capture Of one dispatch, or of a domain that has none.
---@param is_brief? boolean
---@return advise.Facts
function Facts.of(capture, is_brief)
  local domain, kernel = capture:domains()[1], builds.of(capture)[1]
  local facts = { capture = capture, domain = domain, kernel = kernel, is_rdna = (domain.generation or 0) >= 10 }
  facts.kept, facts.is_brief = {}, is_brief or false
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

---@param row sqtt.Row With `line`, `opcode` and `source`.
---@return string # such as "instruction 1134, scratch_load_dwordx4 (gemm.hip:88)"
function Facts.describe(row)
  local place = row.source and (" (%s)"):format(format.source(sqtt.inline_chain(row.source)[1])) or ""
  return ("instruction %s, %s%s"):format(row.line or "?", row.opcode or "of unknown code", place)
end

---@param opcode string?
---@return integer? # the bytes that a memory instruction moves for each lane
function Facts.width(opcode)
  opcode = opcode or ""
  local word, times = opcode:gsub("_d16.*", ""):gsub("_lds_", "_"):match "_(%a-)x?(%d*)$"
  local bytes = BYTES[word] and BYTES[word] * (math.tointeger(times) or 1)
  bytes = bytes or tonumber(opcode:match "_[biuf](%d+)") and math.tointeger(opcode:match "_[biuf](%d+)") // 8
  return bytes and opcode:find "^ds_%a+_?2" and 2 * bytes or bytes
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

---Before CDNA 3 and RDNA 3, scratch is a buffer whose descriptor is in s[0:3]. Other buffers can be there too, so it
---takes a fixed place that is both stored and loaded.
---@return table<integer, true> # the lines that access it
function Facts:scratch_buffer_lines()
  return self:keep("scratch", function()
    local lines, uses, has_slot = {}, {}, false
    local is_old = (self.domain.architectures or "cdna1"):find "dna[12]"
    local accesses = self:code():where { text = { match = "^%s*buffer_.*, s%[0:3%], " } }
    for _, line, text in accesses:each("line", "text") do
      local verb, place = text:match "buffer_(%a+).*, off, s%[0:3%], (.-)%s*$"
      lines[line], has_slot = true, has_slot or verb and uses[place] and uses[place] ~= verb
      uses[place or ""] = verb
    end
    return is_old and has_slot and lines or {}
  end)
end

---@param row sqtt.Row? Of `code`.
---@return string? # "load" or "store", if it accesses scratch
function Facts:scratch_access(row)
  local opcode = row and row.opcode or ""
  return row and (opcode:find "^scratch_" or self:scratch_buffer_lines()[row.line]) and opcode:match "^%a+_(%a+)"
end

---@return sqtt.Table # `capture:elapsed()`, in which the scratch buffer of older GPUs has the causes `scratch_*` too
function Facts:charges()
  local charges = self:keep("charges", function()
    local all = self.capture:elapsed()
    local is_scratch = #all > 0 and self:scratch_buffer_lines() or {}
    local function cause_of(line, cause)
      return is_scratch[line] and cause:gsub("^memory", "scratch") or cause
    end
    return next(is_scratch) and all:derive("cause", cause_of, "line", "cause") or all
  end)
  Facts.need(self.domain.traced > 0 or nil, "there are no instructions of traced waves")
  return Facts.need(#charges > 0 and charges or nil, "the waves' instructions have no stalls, or no code")
end

---The share of the traced SIMDs' time in some charges, and their instructions from the largest down.
---@param conditions sqtt.Conditions|fun(row: sqtt.Row): any On the columns of `charges`.
---@param column? "cycles"|"through_barriers" What is added up; by default `cycles`.
---@return number share, sqtt.Table instructions # `line text opcode class source cycles share`
function Facts:charged(conditions, column)
  local whole = self:charges():sum "cycles"
  local rows = self:charges():where(conditions):group { by = INSTRUCTION, cycles = { "sum", column or "cycles" } }
  rows = rows:where({ cycles = { min = 1 } }):derive("share", function(cycles)
    return cycles / whole
  end, "cycles")
  return (rows:sum "cycles" or 0) / whole, rows:sort "-cycles"
end

---The loop with the most cycles: a row of `capture:loops()`, and `holds[line]` for its lines and its inner loops'.
---@return table?
function Facts:main_loop()
  return self:keep("main loop", function()
    local main = self.capture:loops():sort("-inside")[1]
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

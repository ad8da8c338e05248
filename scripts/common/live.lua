-- What is live in a kernel's registers, and why that may not be known.
local sqtt = require "sqtt"

local live = {}

local DOUBTS = {
  indirect = "instruction %d calls or jumps to an address in a register",
  cut_short = "instruction %d leads to code that the listing lacks",
  indexed = "instruction %d chooses registers by an index",
  unknown_opcode = "the opcode of instruction %d is not known",
  no_operands = "instruction %d has no operands in its text; a raw trace needs llvm-objdump for them (--objdump)",
}

live.USES = {
  accumulator = "accumulators",
  in_flight = "loads in flight",
  loaded = "loaded values",
  address = "addresses",
  carried = "values that the loop only carries",
  matrix_operand = "operands of matrix instructions",
  stored = "results to store",
  control = "conditions",
  mixed = "values of several uses",
}

---@param capture sqtt.Capture Of one dispatch, or of a domain that has none.
---@return sqtt.Table # `registers`, with the code's `text source own_source hits is_scratch access`; for the kernel
---alone
function live.rows(capture)
  return capture
    :code()
    :where({ line = { missing = false } })
    :select("line", "text", "source", "own_source", "hits", "is_scratch", "access")
    :join(capture:registers(), "line")
    :collect()
end

---@param rows sqtt.Table Of `registers`.
---@return string? # why its figures are bounds, or missing
function live.doubt(rows)
  local row = rows:where({ doubt = { missing = false } }):head(1)[1]
  return row and DOUBTS[row.doubt]:format(row.doubt_line) or #rows == 0 and "there is no code" or nil
end

---@param rows sqtt.Table Of `live.rows`.
---@return sqtt.Row? # the first with the most vector and accumulator registers live
function live.peak(rows)
  local counted = rows:where({ live_vgprs = { missing = false } }):derive("live", function(vgprs, agprs)
    return vgprs + agprs
  end, "live_vgprs", "live_agprs")
  return counted:sort("-live", "line"):head(1)[1]
end

---@param capture sqtt.Capture
---@param line integer
---@return table<integer, true> # the loads that are in flight there, by the wait that retires each most often
local function loads_in_flight(capture, line)
  local counts = capture:wait_sums():group { by = { "line", "wait_line" }, count = { "sum", "hits" } }
  local found = {}
  for _, load, wait in counts:group({ by = "line", wait = { "max_by", "wait_line", "count" } }):each() do
    local is_after, is_before = line > load, wait and line <= wait
    found[load] = wait and (wait > load and is_after and is_before or wait < load and (is_after or is_before)) or nil
  end
  return found
end

---The live registers before a line, grouped by their use and by what made them.
---@param capture sqtt.Capture Of one dispatch.
---@param line integer
---@return sqtt.Table # `file use opcode source registers producers line`, the largest first. `line` is the first
---producer
function live.groups(capture, line)
  local in_flight = loads_in_flight(capture, line)
  local code = capture:code():select("line", "opcode", "own_source"):where { line = { missing = false } }
  return capture
    :live_values({ line = line })
    :select("file", "use", "producer")
    :rename({ producer = "line" })
    :derive("use", function(use, producer)
      return use == "loaded" and in_flight[producer] and "in_flight" or use
    end, "use", "line")
    :join(code:rename { own_source = "source" }, "line", { keep_unmatched = true })
    :group({
      by = { "file", "use", "opcode", "source" },
      registers = "count",
      producers = { "distinct", "line" },
      line = { "min", "line" },
    })
    :select("file", "use", "opcode", "source", "registers", "producers", "line")
    :sort "-registers"
end

---@param groups sqtt.Table
---@param most integer
---@return string # such as "128 accumulators and 32 loads in flight", of the vector and accumulator registers
function live.largest_uses(groups, most)
  local uses = groups:where({ file = { except = "scalar" } }):group { by = "use", registers = { "sum", "registers" } }
  local parts = {}
  for i, use, registers in uses:sort("-registers"):head(most):each() do
    parts[i] = ("%s for %s"):format(sqtt.format.number(registers), live.USES[use])
  end
  return table.concat(parts, ", ")
end

return live

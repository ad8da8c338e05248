-- What the SIMDs' time is charged to. docs/reference/figures.md has the definitions.
local sqtt = require "sqtt"
local unknown_matrix = require "common.unknown_matrix"

local elapsed = {}

local format = sqtt.format

-- Below this share of the kernel's time, the traced SIMDs are worth a warning.
local LEAST_COVERAGE = 0.85
elapsed.LACKS_CHARGES =
  "Some instructions were lost, damaged or matched to no code. Their cycles are left out or pass \z
  for idle, so the shares may mislead; `sqttlua check` says more."

---@param charges sqtt.Table With `cycles` and `through_barriers`.
---@param by string|string[]
---@param whole? integer What the shares are of; by default the sum of those charges.
---@return sqtt.Table # those columns, `cycles`, `share` and `through_barriers`; the largest first
function elapsed.add_up(charges, by, whole)
  whole = whole or charges:sum "cycles"
  local columns = type(by) == "table" and table.move(by, 1, #by, 1, {}) or { by }
  local sums = charges:group { by = by, cycles = { "sum", "cycles" }, through_barriers = { "sum", "through_barriers" } }
  table.move({ "cycles", "share", "through_barriers" }, 1, 3, #columns + 1, columns)
  return sums
    :derive("share", function(cycles)
      return cycles / whole
    end, "cycles")
    :select(columns)
    :sort "-cycles"
end

---How much of the dispatches' time the traced SIMDs held a wave. The charges of some slots are only a part of that.
---@param capture sqtt.Capture
---@param list builds.List
---@param charges sqtt.Table
---@return number?
function elapsed.coverage(capture, list, charges)
  local room = 0
  for _, build in ipairs(list) do
    for _, row in ipairs(build.dispatches) do
      if row.fault and row.traced > 0 then
        return nil
      end
      room = room + (row.busy_cycles or 0) * row.simds
    end
  end
  local cycles = not capture.options.slot and not charges:is_partial "cycles" and charges:sum "cycles"
  return cycles and room > 0 and cycles / room or nil
end

---@param coverage number?
---@return string?
function elapsed.coverage_note(coverage)
  return coverage
      and coverage < LEAST_COVERAGE
      and ("The traced SIMDs held a wave for only %s of the elapsed time. They are a sample: the rest passed \z
        elsewhere, and is charged to nothing."):format(format.percent(coverage, 1))
    or nil
end

---@param capture sqtt.Capture
---@param charges sqtt.Table
---@return sqtt.Table # `opcode hits` of the matrix instructions that ran, and whose cycles are not known
function elapsed.unknown_matrix(capture, charges)
  local has_matrix = #charges:select("class"):where { class = "matrix" } > 0
  return has_matrix and unknown_matrix(capture) or sqtt.table({}, { "opcode", "hits" })
end

---@param unknown sqtt.Table Of `unknown_matrix`.
---@return string?
function elapsed.unknown_matrix_note(unknown)
  local opcodes = table.concat(unknown:group({ by = "opcode" }):values(), ", ")
  return #unknown > 0 and ("The cycles of %s are not known, so the cause `matrix` leaves them out."):format(opcodes)
    or nil
end

---Why charges are partial or missing.
---@param capture sqtt.Capture
---@param charges sqtt.Table
---@param unknown? sqtt.Table Of `unknown_matrix`, if that is at hand.
---@return string[]
function elapsed.charge_notes(capture, charges, unknown)
  local notes = capture:instruction_gaps()
  if not notes[1] and charges:is_partial "cycles" then
    notes[1] = elapsed.LACKS_CHARGES
  end
  notes[#notes + 1] = elapsed.unknown_matrix_note(unknown or elapsed.unknown_matrix(capture, charges))
  return notes
end

return elapsed

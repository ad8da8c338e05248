-- How long kernels took, and what the SIMDs' time is charged to. docs/reference/figures.md has the definitions.
local sqtt = require "sqtt"

local elapsed = { UNKNOWN_KERNEL = "[unknown kernel]" }

local format = sqtt.format

-- Below this share of the kernel's time, the traced SIMDs are worth a warning.
local LEAST_COVERAGE = 0.85
-- The waves for each engine, of dispatches that pass for repeats.
local MOST_LAUNCH_CHANGE = 0.25
-- How far two inputs may differ in each condition, as a fraction, and what it means if they differ more.
local CONDITIONS = {
  {
    "engines",
    0,
    "%s and %s shader engines were traced. A time is that of the slowest, so more can show a longer one.",
  },
  {
    "clock_ghz",
    0.02,
    "the clocks ran at %s and %s GHz. Memory takes more cycles at a higher clock; see the times too.",
  },
  {
    "matrix_work",
    0.05,
    "the matrix work differs: about %s and %s cycles for each engine, by the traced waves. Is it the same problem?",
  },
}
elapsed.LACKS_CHARGES =
  "Some instructions were lost, damaged or matched to no code. Their cycles are left out or pass \z
  for idle, so the shares may mislead; `sqttlua check` says more."
local FAULTS = {
  ["no-launches"] = "occupancy.json is absent or lacks waves, so the elapsed time is not known; rocprofv3 --att \z
    writes it",
  ["lost-data"] = "the trace lost data, so the kernel may have taken longer; try a larger --att-buffer-size",
  ["never-retired"] = "the trace ends before the kernel does, so it took longer; try a larger --att-buffer-size",
  ["began-earlier"] = "the kernel began before the trace, so it took longer",
}

---One kernel of an input. Its domains are repeats, and each figure is their median.
---@class elapsed.Kernel
---@field name string
---@field repeats sqtt.Row[] Of `kernel_times`.
---@field timed integer How many of them have a time.
---@field cycles? integer
---@field ns? number
---@field least? integer With `most`, the range of the repeats, if there are several.
---@field most? integer
---@field is_partial boolean

---@param rows sqtt.Row[]
---@param column string
---@return number? # by nearest rank, as `Table:percentile` has it
function elapsed.median(rows, column)
  local values = {}
  for _, row in ipairs(rows) do
    values[#values + 1] = row[column]
  end
  table.sort(values)
  return values[(#values + 1) // 2]
end

---@param kernel elapsed.Kernel
local function settle(kernel)
  local least, most = math.maxinteger, 0
  kernel.cycles, kernel.timed, kernel.is_partial = elapsed.median(kernel.repeats, "elapsed_cycles"), 0, false
  for _, row in ipairs(kernel.repeats) do
    kernel.is_partial = kernel.is_partial or row.fault ~= nil
    if row.elapsed_cycles then
      least, most = math.min(least, row.elapsed_cycles), math.max(most, row.elapsed_cycles)
      kernel.timed, kernel.ns = kernel.timed + 1, row.elapsed_cycles == kernel.cycles and row.elapsed_ns or kernel.ns
    end
  end
  if kernel.timed > 1 then
    kernel.least, kernel.most = least, most
  end
end

---Untraced waves of an unknown kernel are left over from earlier work, unless a domain has nothing else.
---@param capture sqtt.Capture
---@return elapsed.Kernel[] # the longest first
function elapsed.kernels(capture)
  local times, has_named, kernels, by_name = capture:kernel_times(), {}, {}, {}
  for _, domain in times:where({ kernel = { missing = false } }):each "domain" do
    has_named[domain] = true
  end
  for row in times:rows() do
    local name = row.kernel or elapsed.UNKNOWN_KERNEL
    if row.kernel or row.listed > 0 or not has_named[row.domain] then
      by_name[name] = by_name[name] or { name = name, repeats = {}, order = #kernels + 1 }
      kernels[by_name[name].order] = by_name[name]
      table.insert(by_name[name].repeats, row)
    end
  end
  for _, kernel in ipairs(kernels) do
    settle(kernel)
  end
  table.sort(kernels, function(a, b)
    return (a.cycles or -1) > (b.cycles or -1) or a.cycles == b.cycles and a.order < b.order
  end)
  return kernels
end

---@param kernels elapsed.Kernel[] Of one domain.
---@return elapsed.Kernel?
function elapsed.most_traced(kernels)
  local most = kernels[1]
  for _, kernel in ipairs(kernels) do
    most = kernel.repeats[1].traced > most.repeats[1].traced and kernel or most
  end
  return most
end

---The kernels one after another.
---@param kernels elapsed.Kernel[]
---@return { cycles: integer?, ns: number?, is_partial: boolean }
function elapsed.total(kernels)
  local total, lacks_clock = { is_partial = false }, false
  for _, kernel in ipairs(kernels) do
    total.is_partial = total.is_partial or kernel.is_partial
    if kernel.cycles then
      total.cycles, total.ns = (total.cycles or 0) + kernel.cycles, (total.ns or 0) + (kernel.ns or 0)
      lacks_clock = lacks_clock or not kernel.ns
    end
  end
  total.ns = not lacks_clock and total.ns or nil
  return total
end

---@param time { cycles: integer?, ns: number?, is_partial: boolean }
---@return string # such as "12,380 cycles (5.65 µs)"
function elapsed.describe(time)
  local mark = time.is_partial and "≥" or ""
  local clocked = time.ns and (" (%s%s)"):format(mark, format.time(time.ns)) or ""
  return time.cycles and mark .. format.count(time.cycles, "cycle") .. clocked or "not known"
end

---@param charges sqtt.Table With `cycles` and `through_barriers`.
---@param by string|string[]
---@return sqtt.Table # those columns, `cycles`, `share` and `through_barriers`; the largest first
function elapsed.add_up(charges, by)
  local whole = charges:sum "cycles"
  local columns = type(by) == "table" and table.move(by, 1, #by, 1, {}) or { by }
  local sums = charges:group { by = by, cycles = { "sum", "cycles" }, through_barriers = { "sum", "through_barriers" } }
  table.move({ "cycles", "share", "through_barriers" }, 1, 3, #columns + 1, columns)
  return sums
    :derive("share", function(row)
      return row.cycles / whole
    end)
    :select(columns)
    :sort "-cycles"
end

---How much of their kernels' time the traced SIMDs held a wave.
---@param kernels elapsed.Kernel[]
---@param cycles integer? Their charges in all, if none are lacking.
---@return number?
function elapsed.coverage(kernels, cycles)
  local room = 0
  for _, kernel in ipairs(kernels) do
    for _, row in ipairs(kernel.repeats) do
      if row.fault and row.traced > 0 then
        return nil
      end
      room = room + (row.elapsed_cycles or 0) * row.simds
    end
  end
  return cycles and room > 0 and cycles / room or nil
end

---The charges of some slots are only a part of the time in which their SIMDs held a wave.
---@param capture sqtt.Capture
---@param kernels elapsed.Kernel[]
---@param charges sqtt.Table
---@return number?
function elapsed.coverage_of(capture, kernels, charges)
  local is_whole = not capture.options.slot and not charges:is_partial "cycles"
  return elapsed.coverage(kernels, is_whole and charges:sum "cycles" or nil)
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

---What a kernel's time depends on, besides its code.
---@param kernel elapsed.Kernel
---@param matrix_cycles integer? Charged to the matrix unit, in all of its domains.
---@return table<string, number?>
function elapsed.conditions(kernel, matrix_cycles)
  local traced, engines, launched =
    0, elapsed.median(kernel.repeats, "engines"), elapsed.median(kernel.repeats, "launched")
  for _, row in ipairs(kernel.repeats) do
    traced = traced + row.traced
  end
  return {
    engines = engines,
    clock_ghz = kernel.ns and kernel.ns > 0 and kernel.cycles / kernel.ns or nil,
    matrix_work = matrix_cycles and engines and math.floor(matrix_cycles / traced * launched / engines),
  }
end

---@param old table<string, number?> Of `conditions`.
---@param new table<string, number?>
---@return { what: string, before: number, after: number, text: string }[]
function elapsed.differences(old, new)
  local found = {}
  for _, condition in ipairs(CONDITIONS) do
    local what, tolerance, text = table.unpack(condition)
    local before, after = old[what], new[what]
    if before and after and math.abs(after - before) > tolerance * math.max(before, after) then
      text = text:format(format.number(before), format.number(after))
      found[#found + 1] = { what = what, before = before + 0.0, after = after + 0.0, text = text }
    end
  end
  return found
end

---Why times are partial or missing, and whether repeats are alike.
---@param kernels elapsed.Kernel[]
---@return string[]
function elapsed.time_notes(kernels)
  local notes, is_said = {}, {}
  for _, kernel in ipairs(kernels) do
    for _, row in ipairs(kernel.repeats) do
      local first = kernel.repeats[1]
      local differs = not (row.fault or first.fault)
        and math.abs(row.launched / row.engines / (first.launched / first.engines) - 1) > MOST_LAUNCH_CHANGE
      local text = FAULTS[row.fault]
        or differs
          and "it launches another number of waves than other dispatches of its kernel, and is taken for a \z
          repeat of them all the same; --domain chooses one"
      if text and not is_said[text] then
        notes[#notes + 1], is_said[text] = ("%s: %s."):format(row.domain, text), true
      end
    end
  end
  return notes
end

---Why charges are partial or missing.
---@param capture sqtt.Capture
---@param charges sqtt.Table
---@return string[]
function elapsed.charge_notes(capture, charges)
  local notes = capture:instruction_gaps()
  if not notes[1] and charges:is_partial "cycles" then
    notes[1] = elapsed.LACKS_CHARGES
  end
  local matrix = charges:where { class = "matrix" }
  local unknown = #matrix > 0
    and capture:code():where { class = "matrix", matrix_cycles = { missing = true }, hits = { min = 1 } }
  if unknown and #unknown > 0 then
    notes[#notes + 1] = ("The cycles of %s are not known, so the cause `matrix` leaves them out."):format(
      table.concat(unknown:group({ by = "opcode" }):values(), ", ")
    )
  end
  return notes
end

return elapsed

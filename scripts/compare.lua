local elapsed = require "common.elapsed"
local limits = require "common.limits"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local wants_page = require "common.wants_page"

local format, safe, null = sqtt.format, sqtt.escape.terminal, sqtt.json.null

local COLUMNS = {
  "input",
  "kernel",
  "elapsed_cycles",
  "change",
  "elapsed_ns",
  "matrix_share",
  "cause",
  "cause_share",
  "waves_per_simd",
  "vgprs",
  "agprs",
  "scratch_bytes",
  "scratch_share",
  "noise",
  "dispatches",
  "partial",
}
local KERNEL_WIDTH = 40

---@param charges sqtt.Table Of one kernel.
---@param row table
---@return integer? # the cycles that are charged to the matrix unit
local function add_causes(charges, row)
  local causes = elapsed.add_up(charges, "cause")
  local whole, largest = causes:sum "cycles", causes[1]
  if not largest or largest.cause == "unknown" then
    return nil
  end
  local matrix = causes:where({ cause = "matrix" }):sum "cycles"
  row.cause, row.cause_share = largest.cause, largest.share
  -- Matrix instructions that ran and got no cycles are not known.
  row.matrix_share = (matrix or #charges:where { class = "matrix" } == 0) and ratio(matrix or 0, whole) or nil
  row.scratch_share = ratio(causes:where({ cause = { match = "^scratch_" } }):sum "cycles" or 0, whole)
  return row.matrix_share and (matrix or 0)
end

---Only plain values leave here, so that the capture can be closed.
---@param capture sqtt.Capture
---@param input string
---@param notes string[]
---@return table[] # a row for each kernel
local function measure(capture, input, notes)
  local kernels, charges, rows = elapsed.kernels(capture), capture:elapsed(), {}
  local needs = limits.of_kernels(capture):group {
    by = "kernel",
    waves_per_simd = { "max", "observed" },
    vgprs = { "max", "vgprs" },
    agprs = { "max", "agprs" },
    scratch_bytes = { "max", "scratch_bytes" },
  }
  for i, kernel in ipairs(kernels) do
    local which = { kernel = kernel.repeats[1].kernel or { missing = true } }
    local row = { input = input, elapsed_cycles = kernel.cycles, elapsed_ns = kernel.ns, partial = kernel.is_partial }
    for name, value in pairs(needs:where(which)[1] or {}) do
      row[name] = value
    end
    row.kernel, row.dispatches = kernel.name, kernel.timed
    row.noise = kernel.least and ratio(kernel.most - kernel.least, kernel.cycles)
    rows[i], row.conditions = row, elapsed.conditions(kernel, add_causes(charges:where(which), row))
  end
  if not rows[1] then
    local has_only_totals = capture:domains():select("only_totals"):max "only_totals"
    sqtt.fail(
      has_only_totals and "only the totals of instructions are here, which have no time; diff compares those"
        or "no selected wave was launched, so there is nothing to time"
    )
  end
  for _, list in ipairs { elapsed.time_notes(kernels), elapsed.charge_notes(capture, charges) } do
    for _, note in ipairs(list) do
      notes[#notes + 1] = input .. ": " .. note
    end
  end
  return rows
end

---@param inputs string[]
---@param options table
---@param notes string[]
---@return table[] rows, integer inputs_used
local function measure_all(inputs, options, notes)
  local rows, used, open_options = {}, 0, sqtt.open_options(options)
  for _, input in ipairs(inputs) do
    local ok, own = pcall(function()
      local capture <close> = sqtt.open(input, open_options)
      return measure(capture, input, notes)
    end)
    local kind, status = sqtt.error_kind(own)
    if ok then
      table.move(own, 1, #own, #rows + 1, rows)
      used = used + 1
    elseif status ~= 1 or not (kind == "io" or kind == "format" or kind == "no-data" or kind == "failed") then
      error(own, 0)
    elseif options.keep_going then
      notes[#notes + 1] = ("%s is left out: %s"):format(input, own)
    else
      sqtt.fail(tostring(own):find(input, 1, true) and tostring(own) or ("%s: %s"):format(input, own))
    end
  end
  return rows, used
end

---Where the inputs hold several kernels each, a kernel competes with those of its name. A partial time has no rank.
---@param rows table[]
---@param input_count integer
---@param notes string[]
---@return sqtt.Table # how variants differ from the fastest in what makes them comparable
local function rank(rows, input_count, notes)
  local is_by_name, best, warnings = input_count > 1 and #rows > input_count, {}, {}
  for i, row in ipairs(rows) do
    row.order, row.race = i, is_by_name and row.kernel or ""
    local leader = best[row.race]
    best[row.race] = not row.partial and (not leader or row.elapsed_cycles < leader.elapsed_cycles) and row or leader
  end
  for _, row in ipairs(rows) do
    local leader = best[row.race]
    row.change = not row.partial and ratio(row.elapsed_cycles - leader.elapsed_cycles, leader.elapsed_cycles) or nil
    for _, warning in ipairs(row.change and elapsed.differences(leader.conditions, row.conditions) or {}) do
      warnings[#warnings + 1], warning.input, warning.best = warning, row.input, leader.input
    end
  end
  warnings = sqtt.table(warnings, { "input", "best", "what", "before", "after", "text" })
  local first = { by = "what", count = "count" }
  first.input, first.best, first.text = { "first", "input" }, { "first", "best" }, { "first", "text" }
  for row in warnings:group(first):rows() do
    local more = row.count > 1 and (" and %d more"):format(row.count - 1) or ""
    notes[#notes + 1] = ("Warning: between %s and %s%s, %s"):format(row.best, row.input, more, row.text)
  end
  table.sort(rows, function(a, b)
    if a.partial ~= b.partial then
      return b.partial
    end
    local left, right = a.elapsed_cycles or math.maxinteger, b.elapsed_cycles or math.maxinteger
    return left < right or left == right and a.order < b.order
  end)
  notes[#notes + 1] = is_by_name
      and "Inputs hold several kernels, so change is from the fastest of the same name; \z
    --kernel chooses one."
    or nil
  return warnings
end

---@param rows sqtt.Table
---@return sqtt.Table
local function for_people(rows)
  local shown, has_names = {}, #rows:group { by = "kernel" } > 1
  for row in rows:rows() do
    local mark = row.partial and row.elapsed_cycles and "≥" or ""
    shown[#shown + 1] = {
      input = row.input,
      kernel = format.kernel(safe(row.kernel), KERNEL_WIDTH),
      cycles = mark .. format.number(row.elapsed_cycles),
      time = row.elapsed_ns and mark .. format.time(row.elapsed_ns),
      change = row.change == 0 and "best" or format.change(row.change),
      noise = row.noise and format.percent(row.noise, 1),
      matrix = format.percent(row.matrix_share, 1),
      ["largest cause"] = row.cause and row.cause .. " " .. format.percent(row.cause_share, 1),
      ["waves/SIMD"] = row.waves_per_simd,
      registers = row.vgprs and row.vgprs + (row.agprs or 0),
      scratch = row.scratch_bytes and row.scratch_bytes > 0 and format.count(row.scratch_bytes, "byte")
        or row.scratch_share
          and (row.scratch_share == 0 and "none" or format.percent(row.scratch_share, 1) .. " of time"),
    }
  end
  local columns = { "input" }
  columns[#columns + 1] = has_names and "kernel" or nil
  columns[#columns + 1] = "cycles"
  columns[#columns + 1] = rows:max "elapsed_ns" and "time" or nil
  columns[#columns + 1] = "change"
  columns[#columns + 1] = rows:max "noise" and "noise" or nil
  table.move({ "matrix", "largest cause", "waves/SIMD", "registers", "scratch" }, 1, 5, #columns + 1, columns)
  return sqtt.table(shown, columns)
end

---@param rows sqtt.Table
---@param has_names boolean
---@return sqtt.Figure
local function draw(rows, has_names)
  local function bars(value, title, label_of)
    local labelled = rows:derive("label", function(row)
      local kernel = has_names and " " .. format.kernel(safe(row.kernel), KERNEL_WIDTH) or ""
      return row.input:gsub("^.*/([^/]+/[^/]+)/?$", "…/%1") .. kernel .. label_of(row)
    end)
    return sqtt.plot.bars {
      rows = labelled,
      name = "label",
      value = value,
      title = title,
      percent = value:find "share" ~= nil,
    }
  end
  return {
    title = "Variants, fastest first",
    bars("elapsed_cycles", "elapsed cycles", function(row)
      return row.partial and " (at least)" or row.change ~= 0 and " (" .. format.change(row.change) .. ")" or ""
    end),
    bars("matrix_share", "the matrix unit's share of the time", function()
      return ""
    end),
    bars("cause_share", "the largest cause", function(row)
      return row.cause and ": " .. row.cause or ""
    end),
  }
end

---@type sqtt.Report
return {
  summary = "Variants of a kernel side by side, fastest first",
  description = "sqttlua compare A B C... Each input is a variant, and its dispatches of one kernel are repeats.\n"
    .. "-o X.html writes a page with their main loops, X.svg a plot, and X.md a table for a pull request.",
  uses = { "table" },
  options = { format = { shared = true, choices = { "text", "csv", "json", "jsonl", "markdown", "svg", "html" } } },
  inputs = "none",
  run = function(inputs, options, out)
    if type(inputs) ~= "table" or not inputs[1] then
      sqtt.fail("compare needs inputs: a capture of each variant", 2)
    end
    local notes = {}
    local measured, input_count = measure_all(inputs, options, notes)
    if not measured[1] then
      sqtt.fail("no input could be used; " .. table.concat(notes, "; "))
    end
    local warnings = rank(measured, input_count, notes)
    local rows = sqtt.table(measured, COLUMNS)
    notes[#notes + 1] = #rows:where { dispatches = 1 } > 0
        and "A variant with one dispatch has no known noise; trace several to see what a small change is worth."
      or nil
    notes[#notes + 1] =
      "Shares are of the traced SIMDs' time. Waves for each SIMD are the most that were seen. Without \z
      code objects, registers are the highest that the code names."
    local best = measured[1].change and measured[1] or {}
    local result = {
      rows = rows,
      tables = { warnings = warnings },
      summary = { variants = #rows, best = best.input or null, best_cycles = best.elapsed_cycles or null },
      notes = notes,
      text = function(target, shown)
        sqtt.emit("text", for_people(shown), target, { top = #shown })
      end,
      markdown = function(target, shown)
        target:write(best.input and ("**%s** is the fastest.\n\n"):format(sqtt.escape.markdown(best.input)) or "")
        sqtt.emit("markdown", { rows = for_people(shown), notes = notes }, target)
      end,
      plot = function()
        return draw(rows, #rows > input_count)
      end,
    }
    if wants_page(options) then
      require("html.comparison").write_variants(out, result, sqtt.open_options(options))
      return { written = true }
    end
    return result
  end,
}

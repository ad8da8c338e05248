local bounds = require "common.bounds"
local builds = require "common.builds"
local conditions = require "common.conditions"
local elapsed = require "common.elapsed"
local gpu = require "common.gpu"
local layers_of = require "common.layers"
local limits = require "common.limits"
local ranking = require "compare.ranking"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local wants_page = require "common.wants_page"
local words = require "common.bound_words"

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
  "build",
  "shape",
  "agent",
  "uncertain",
  "bound",
  "tflops",
  "tbs",
}
local KERNEL_WIDTH = 40
local NO_CLOCK =
  "Cycles are ranked, and some traces have no clock. A variant that draws more power can run at a lower clock, and \z
    so gain less time than cycles."

---One pass serves all the kernels, of which there can be thousands.
---@param charges sqtt.Table
---@return table<string, table> # by kernel: its cycles in all and of some causes, and its largest loss
local function causes_by_kernel(charges)
  local causes = charges:group {
    by = { "kernel", "cause" },
    cycles = { "sum", "cycles" },
    matrix_rows = { "count", "cycles", where = { class = "matrix" } },
  }
  local is_loss, by_kernel = { cause = { except = "matrix" } }, {}
  local sums = causes:group {
    by = "kernel",
    whole = { "sum", "cycles" },
    largest = { "max_by", "cause", "cycles" },
    loss = { "max_by", "cause", "cycles", where = is_loss },
    lost = { "max", "cycles", where = is_loss },
    matrix = { "sum", "cycles", where = { cause = "matrix" } },
    scratch = { "sum", "cycles", where = { cause = { match = "^scratch_" } } },
    matrix_rows = { "sum", "matrix_rows" },
  }
  for row in sums:rows() do
    by_kernel[row.kernel or ""] = row
  end
  return by_kernel
end

---@param causes table? Of one kernel.
---@param row table
---@return integer? # the cycles that are charged to the matrix unit
local function add_causes(causes, row)
  if not causes or causes.largest == "unknown" then
    return nil
  end
  row.cause, row.cause_share = causes.loss, ratio(causes.lost, causes.whole)
  -- Matrix instructions that ran and got no cycles are not known.
  row.matrix_share = (causes.matrix or causes.matrix_rows == 0) and ratio(causes.matrix or 0, causes.whole) or nil
  row.scratch_share = ratio(causes.scratch or 0, causes.whole)
  return row.matrix_share and (causes.matrix or 0)
end

---@param input string
---@param build builds.Build
---@return table
local function row_of(input, build)
  local row = { input = input, kernel = build.name, build = build.build, shape = build.shape, agent = build.agent }
  row.elapsed_cycles, row.elapsed_ns, row.busy_cycles, row.dispatches = build.cycles, build.ns, build.busy, build.timed
  row.partial, row.uncertain = build.is_partial, build.is_uncertain
  row.noise = build.least and ratio(build.most - build.least, build.cycles)
  return row
end

---@param layer common.Layer
---@param rows table<builds.Build, table>
---@param remarks table<string, true> Gets the notes on its charges.
---@param choice table Of the GPU.
local function add_layer(layer, rows, remarks, choice)
  local charges, needs, standings = layer.view:elapsed(), {}, bounds.of(layer.view, choice)
  for row in limits.of_kernels(layer.view):rows() do
    needs[row.kernel] = row
  end
  local causes, unknown = causes_by_kernel(charges), elapsed.unknown_matrix(layer.view, charges)
  for name, member in pairs(layer.members) do
    local row, own = rows[member.build], needs[name] or {}
    row.waves_per_simd, row.vgprs, row.agprs, row.scratch_bytes = own.observed, own.vgprs, own.agprs, own.scratch_bytes
    local standing = standings[member.row.dispatch]
    row.bound, row.tflops, row.tbs = standing.bound, standing.gpu_tflops, standing.gpu_tbs
    row.standing = { gpu = standing.gpu, work = standing.work }
    local matrix_cycles = add_causes(causes[member.row.kernel or ""], row)
    row.conditions = conditions.of(member.build, #unknown == 0 and matrix_cycles or nil)
  end
  for _, note in ipairs(elapsed.charge_notes(layer.view, charges, unknown)) do
    remarks[note] = true
  end
end

---Only plain values leave here, so that the capture can be closed.
---@param capture sqtt.Capture
---@param input string
---@param notes string[]
---@param choice table Of the GPU.
---@return compare.Input
local function measure(capture, input, notes, choice)
  local list, rows, remarks = builds.of(capture), {}, {}
  if not list[1] then
    local has_only_totals = capture:domains():select("only_totals"):max "only_totals"
    sqtt.fail(
      has_only_totals and "only the totals of instructions are here, which have no time; diff compares those"
        or "no selected wave was launched, so there is nothing to time"
    )
  end
  local suffixes = builds.suffixes(list)
  for _, build in ipairs(list) do
    rows[build] = row_of(input, build)
    rows[build].label = format.kernel(safe(build.name), KERNEL_WIDTH) .. suffixes[build]
    rows[build].conditions = conditions.of(build)
  end
  local function model_of(build)
    return { builds.model(build) }
  end
  for _, layer in ipairs(layers_of(capture, list, model_of)) do
    add_layer(layer, rows, remarks, choice)
  end
  local own, sorted = builds.notes(list), {}
  for note in pairs(remarks) do
    table.insert(sorted, note)
  end
  table.sort(sorted)
  for _, note in ipairs(table.move(sorted, 1, #sorted, #own + 1, own)) do
    notes[#notes + 1] = input .. ": " .. note
  end
  return { input = input, builds = list, rows = rows }
end

---@param inputs string[]
---@param options table
---@param notes string[]
---@return compare.Input[]
local function measure_all(inputs, options, notes)
  local measured, open_options, choice = {}, sqtt.open_options(options), gpu.choice(options)
  for _, input in ipairs(inputs) do
    local ok, own = pcall(function()
      local capture <close> = sqtt.open(input, open_options)
      return measure(capture, input, notes, choice)
    end)
    local kind, status = sqtt.error_kind(own)
    if ok then
      table.insert(measured, own)
    elseif status ~= 1 or not (kind == "io" or kind == "format" or kind == "no-data" or kind == "failed") then
      error(own, 0)
    elseif options.keep_going then
      notes[#notes + 1] = ("%s is left out: %s"):format(input, own)
    else
      sqtt.fail(tostring(own):find(input, 1, true) and tostring(own) or ("%s: %s"):format(input, own))
    end
  end
  return measured
end

---@param inputs compare.Input[]
---@return table[] # a time that has no rank comes last
local function list_rows(inputs)
  local rows = {}
  for _, own in ipairs(inputs) do
    for _, build in ipairs(own.builds) do
      local row = own.rows[build]
      rows[#rows + 1], row.order = row, #rows + 1
      row.title = (inputs[2] or not own.builds[2]) and own.input or row.label
    end
  end
  table.sort(rows, function(a, b)
    if (a.partial or a.uncertain) ~= (b.partial or b.uncertain) then
      return b.partial or b.uncertain
    end
    local left, right = a.elapsed_cycles or math.maxinteger, b.elapsed_cycles or math.maxinteger
    return left < right or left == right and a.order < b.order
  end)
  return rows
end

---@param inputs compare.Input[] Ranked.
---@return sqtt.Table # each as a whole, the fastest first
local function table_of_inputs(inputs)
  local rows, least = {}, nil
  for _, own in ipairs(inputs) do
    least = own.cycles and not own.is_partial and math.min(least or math.maxinteger, own.cycles) or least
  end
  for i, own in ipairs(inputs) do
    local change = own.cycles and not own.is_partial and ratio(own.cycles - least, least) or nil
    rows[i] = { own.input, own.cycles, change, #own.builds, own.is_partial or false }
  end
  return sqtt.table(rows, { "input", "cycles", "change", "kernels", "partial" }):sort("partial", "cycles")
end

---@param warnings sqtt.Table
---@param notes string[]
local function add_warnings(warnings, notes)
  local first = { by = "what", count = "count" }
  first.input, first.best, first.text = { "first", "input" }, { "first", "best" }, { "first", "text" }
  for row in warnings:group(first):rows() do
    local more = row.count > 1 and (" and %d more"):format(row.count - 1) or ""
    notes[#notes + 1] = ("Warning: between %s and %s%s, %s"):format(row.best, row.input, more, row.text)
  end
end

---@param outcome compare.Ranking
---@param show fun(name: string): string
---@return string
local function headline_of(outcome, show)
  local names = {}
  for i, name in ipairs(outcome.names) do
    names[i] = show(name)
  end
  return outcome.headline:format(table.unpack(names))
end

---@param row sqtt.Row|table
---@return string
local function key_of(row)
  return table.concat({ row.input, row.kernel, row.build or "", row.shape or "" }, "\0")
end

---@param rows sqtt.Table
---@param labels table<string, string>
---@return sqtt.Table
local function for_people(rows, labels)
  local shown, has_names = {}, #rows:group { by = "kernel" } > 1 or #rows > #rows:group { by = "input" }
  for row in rows:rows() do
    local mark = row.partial and row.elapsed_cycles and "≥" or ""
    shown[#shown + 1] = {
      input = row.input,
      kernel = labels[key_of(row)],
      cycles = mark .. format.number(row.elapsed_cycles) .. (row.uncertain and " (uncertain)" or ""),
      time = row.elapsed_ns and mark .. format.time(row.elapsed_ns),
      change = row.change == 0 and "best" or format.change(row.change),
      noise = row.noise and format.percent(row.noise, 1),
      matrix = format.percent(row.matrix_share, 1),
      bound = row.bound,
      ["TFLOP/s"] = row.tflops,
      ["TB/s"] = row.tbs,
      ["largest loss"] = row.cause and row.cause .. " " .. format.percent(row.cause_share, 1),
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
  columns[#columns + 1] = "bound"
  columns[#columns + 1] = (rows:max "tflops" or 0) > 0 and "TFLOP/s" or nil
  columns[#columns + 1] = rows:max "tbs" and "TB/s" or nil
  table.move({ "matrix", "largest loss", "waves/SIMD", "registers", "scratch" }, 1, 5, #columns + 1, columns)
  return sqtt.table(shown, columns)
end

---@param wholes sqtt.Table
---@return sqtt.Table
local function wholes_for_people(wholes)
  local shown = {}
  for i, row in ipairs(wholes) do
    local change = row.change == 0 and "best" or format.change(row.change)
    shown[i] = { row.input, (row.partial and "≥" or "") .. format.number(row.cycles), change }
  end
  return sqtt.table(shown, { "input", "cycles in common", "change" })
end

---@param rows sqtt.Table
---@param labels table<string, string>? If the kernels are to be named.
---@return sqtt.Figure
local function draw(rows, labels)
  local function bars(value, title, label_of)
    local labelled = rows:derive("label", function(row)
      local kernel = labels and " " .. labels[key_of(row)] or ""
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
      return row.partial and " (at least)" or (row.change or 0) ~= 0 and " (" .. format.change(row.change) .. ")" or ""
    end),
    bars("matrix_share", "the matrix unit's share of the time", function()
      return ""
    end),
    bars("cause_share", "the largest loss", function(row)
      return row.cause and ": " .. row.cause or ""
    end),
  }
end

---@type sqtt.Report
return {
  summary = "Variants of a kernel side by side, fastest first",
  description = "sqttlua compare A B C... Each input is a variant, and so is each build of a single input.\n"
    .. "-o X.html writes a page with their main loops, X.svg a plot, and X.md a table for a pull request.",
  uses = { "table" },
  options = gpu.with_options {
    format = { shared = true, choices = { "text", "csv", "json", "jsonl", "markdown", "svg", "html" } },
  },
  inputs = "none",
  run = function(inputs, options, out)
    if type(inputs) ~= "table" or not inputs[1] then
      sqtt.fail("compare needs inputs: a capture of each variant", 2)
    end
    local notes = {}
    local measured = measure_all(inputs, options, notes)
    if not measured[1] then
      sqtt.fail("no input could be used; " .. table.concat(notes, "; "))
    end
    local listed, labels, standings = list_rows(measured), {}, {}
    for _, row in ipairs(listed) do
      labels[key_of(row)], standings[#standings + 1] = row.label, row.standing
    end
    local outcome, warnings = ranking.of(measured, notes)
    local rows, wholes = sqtt.table(listed, COLUMNS), table_of_inputs(measured)
    local has_several = #listed > #measured
    add_warnings(warnings, notes)
    notes[#notes + 1] = has_several
        and measured[2]
        and "Inputs hold several kernels, so change is from the fastest of \z
      those that are paired; --kernel chooses one."
      or nil
    notes[#notes + 1] = #rows:where { dispatches = 1 } > 0
        and "A variant with one dispatch has no known noise; trace several to see what a small change is worth."
      or nil
    notes[#notes + 1] = listed[2]
        and #rows:where { elapsed_cycles = { missing = false }, elapsed_ns = { missing = true } } > 0
        and NO_CLOCK
      or nil
    notes[#notes + 1] = words.assumptions(standings)
    notes[#notes + 1] =
      "Rates are estimates for the GPU. Shares are of the traced SIMDs' time, and a loss is any cause but matrix. \z
      Waves for each SIMD are the most that were seen. Without code objects, registers are the highest that the code \z
      names."
    local function write_tables(target, shown, kind)
      if has_several and measured[2] and outcome.common > 0 then
        sqtt.emit(kind, wholes_for_people(wholes), target, { top = #wholes })
        target:write "\n"
      end
      local own = { rows = for_people(shown, labels), notes = kind == "markdown" and notes or nil }
      sqtt.emit(kind, own, target, { top = #shown })
    end
    local result = {
      rows = rows,
      tables = { warnings = warnings, inputs = wholes },
      summary = {
        variants = #rows,
        best = outcome.best or null,
        best_cycles = outcome.best_cycles or null,
        common = outcome.common,
      },
      notes = notes,
      text = function(target, shown)
        target:write(listed[2] and headline_of(outcome, safe) .. "\n\n" or "")
        write_tables(target, shown, "text")
      end,
      markdown = function(target, shown)
        local function bold(name)
          return "**" .. sqtt.escape.markdown(name) .. "**"
        end
        target:write(headline_of(outcome, bold), "\n\n")
        write_tables(target, shown, "markdown")
      end,
      plot = function()
        return draw(rows, has_several and labels or nil)
      end,
    }
    if wants_page(options) then
      require("html.comparison").write_variants(out, result, headline_of(outcome, tostring), sqtt.open_options(options))
      return { written = true }
    end
    return result
  end,
}

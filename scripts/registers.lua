local builds = require "common.builds"
local headings = require "common.headings"
local limits = require "common.limits"
local lines_of_loop = require "common.loop_lines"
local live = require "common.live"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local write_part = require "registers.text"

local null = sqtt.json.null

local ROW_COLUMNS = {
  "domain",
  "line",
  "live_vgprs",
  "live_agprs",
  "live_sgprs",
  "text",
  "header",
  "is_scratch",
  "reads",
  "writes",
  "source",
}
local KERNEL_COLUMNS = {
  "domain",
  "kernel",
  "peak_vgprs",
  "peak_agprs",
  "peak_sgprs",
  "peak_line",
  "loop_line",
  "vgprs",
  "agprs",
  "sgprs",
  "waves_per_simd",
  "vgprs_for_more",
  "doubt",
  "dispatch",
  "build",
  "shape",
}
local GROUP_COLUMNS =
  { "domain", "at", "at_line", "file", "use", "registers", "line", "opcode", "source", "producers", "dispatch" }
local PEAKS = { "peak_agprs", "peak_sgprs", "peak_vgprs" }
local DEFINITION = "A register is live before an instruction if some way from there reads it before it is written \z
  whole. A write ends a value, though masked lanes keep theirs. A kernel needs more registers than are live, since \z
  ranges must be aligned and in one piece."

---One build.
---@class registers.Kernel
---@field subject common.Subject
---@field rows sqtt.Table Of `live.rows`, with each line's loop `header`.
---@field figures table Its row of the table `kernels`.
---@field limits sqtt.Row|table
---@field places { at: "peak"|"main loop"|"line", row: sqtt.Row, groups: sqtt.Table }[]

---@param view sqtt.Capture
---@param rows sqtt.Table
---@return sqtt.Row?
local function peak_of_main_loop(view, rows)
  local main = view:loops():where({ is_main = true })[1]
  local holds = main and lines_of_loop(view, main.header)
  return holds and live.peak(rows:where(function(row)
    return holds[row.line]
  end))
end

---@param subject common.Subject
---@param line integer? One more place.
---@return registers.Kernel
local function measure(subject, line)
  local view, build = subject.view(), subject.build or {}
  local rows = live.rows(view):join(view:loop_lines():select("line", "header"), "line", { keep_unmatched = true })
  local needs = subject.build and limits.of_kernels(view):where({ kernel = build.name })[1] or {}
  local kernel = { subject = subject, rows = rows, limits = needs, places = {} }
  local peak, in_loop = live.peak(rows), peak_of_main_loop(view, rows)
  local places = { peak, in_loop, line and live.peak(rows:where { line = line }) }
  for i, at in ipairs { "peak", "main loop", "line" } do
    if places[i] then
      table.insert(kernel.places, { at = at, row = places[i], groups = live.groups(view, places[i].line) })
    end
  end
  kernel.figures = {
    domain = subject.domain,
    kernel = build.name,
    peak_vgprs = rows:max "live_vgprs",
    peak_agprs = rows:max "live_agprs",
    peak_sgprs = rows:max "live_sgprs",
    peak_line = peak and peak.line,
    loop_line = in_loop and in_loop.line,
    vgprs = needs.vgprs,
    agprs = needs.agprs,
    sgprs = needs.sgprs,
    waves_per_simd = needs.vgpr_limit,
    vgprs_for_more = needs.vgprs_for_more,
    doubt = live.doubt(rows),
    dispatch = subject.dispatch,
    build = build.build,
    shape = build.shape,
  }
  return kernel
end

---Shapes of one build have the same registers.
---@param subjects common.Subject[]
---@return common.Subject[]
local function one_for_each_build(subjects)
  local chosen, is_seen = {}, {}
  for _, subject in ipairs(subjects) do
    local label = subject.build and subject.build.build or subject
    if not is_seen[label] then
      table.insert(chosen, subject)
    end
    is_seen[label] = true
  end
  return chosen
end

---@param kernels registers.Kernel[]
---@return sqtt.Table rows, table<string, sqtt.Table> others
local function tables_of(kernels)
  local rows, figures, groups = {}, {}, {}
  for i, kernel in ipairs(kernels) do
    figures[i] = kernel.figures
    for row in kernel.rows:select(ROW_COLUMNS):rows() do
      table.insert(rows, row)
    end
    for _, place in ipairs(kernel.places) do
      for row in place.groups:rows() do
        row.domain, row.dispatch = kernel.subject.domain, kernel.subject.dispatch
        row.at, row.at_line = place.at, place.row.line
        table.insert(groups, row)
      end
    end
  end
  return sqtt.table(rows, ROW_COLUMNS),
    { kernels = sqtt.table(figures, KERNEL_COLUMNS), live = sqtt.table(groups, GROUP_COLUMNS) }
end

---@type sqtt.Report
return {
  summary = "Live registers at each instruction, what they hold, and how many must go for one more wave",
  description = "-o X.svg draws them over the code, with the loops and the spills.",
  uses = { "table" },
  options = { line = { type = "integer", least = 1, help = "also say what is live before this instruction" } },
  run = function(capture, options)
    local subjects, kernels = one_for_each_build(subjects_of(capture, builds.of(capture))), {}
    local notes, longest, has_line = {}, {}, false
    for i = 1, headings.shown(subjects, options) do
      kernels[i] = measure(subjects[i], options.line)
      local figures = kernels[i].figures
      if figures.doubt then
        local effect = figures.peak_vgprs and "the counts are lower bounds" or "live registers are not known"
        table.insert(notes, ("%s: %s, since %s."):format(subjects[i].title, effect, figures.doubt))
      end
      longest = i == 1 and figures or longest
      has_line = has_line or #kernels[i].rows:where { line = options.line } > 0
    end
    if options.line and not has_line then
      sqtt.fail(("--line: the kernel has no instruction %d"):format(options.line), 2)
    end
    notes[#notes + 1] = longest.peak_vgprs and DEFINITION
    local rows, tables = tables_of(kernels)
    local summary = { peak_line = longest.peak_line or null }
    for _, name in ipairs(PEAKS) do
      summary[name] = longest[name] or null
    end
    return {
      rows = rows,
      tables = tables,
      summary = summary,
      partial = longest.doubt and longest.peak_vgprs and PEAKS or nil,
      notes = notes,
      text = function(out)
        headings.write(out, subjects, function(i)
          write_part(out, kernels[i], options.top)
        end)
      end,
      plot = function()
        return require "registers.plot"(kernels)
      end,
    }
  end,
}

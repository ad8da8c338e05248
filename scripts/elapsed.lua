local builds = require "common.builds"
local elapsed = require "common.elapsed"
local live = require "common.live"
local places = require "common.source_places"
local sqtt = require "sqtt"

local format, safe, null = sqtt.format, sqtt.escape.terminal, sqtt.json.null

local SHOWN_ROWS, MOST_KERNELS, KERNEL_WIDTH, DOMAINS_AT_ONCE = 15, 8, 70, 64
local INSTRUCTION = { "domain", "line", "text", "cause", "source" }
local INSTRUCTION_COLUMNS = { "domain", "line", "text", "cause", "cycles", "through_barriers", "share", "source" }
local DISPATCH_COLUMNS =
  { "domain", "dispatch", "kernel", "build", "shape", "agent", "elapsed_cycles", "elapsed_ns", "fault" }
local BUILD_COLUMNS = {
  "kernel",
  "elapsed_cycles",
  "elapsed_ns",
  "dispatches",
  "least",
  "most",
  "partial",
  "build",
  "shape",
  "agent",
  "gpus",
  "busy_cycles",
  "uncertain",
}
local DEFINITION =
  "Each cycle in which a traced SIMD held a wave is charged once: to a matrix instruction that covers \z
  it, to an instruction that issues, or else to what holds up the wave that issues next. A wait is charged to the \z
  load that it waited for, and a barrier to what its last wave was doing (through_barriers). A share says where to \z
  look; removing one cause can expose another."
local PURPOSES = "A vector instruction's purpose is where its result ends up. It has none if nothing uses that."

---@type table<string, fun(charges: sqtt.Table, capture: sqtt.Capture): sqtt.Table>
local GROUPINGS = {}

function GROUPINGS.instruction(charges)
  return elapsed.add_up(charges, INSTRUCTION):select(INSTRUCTION_COLUMNS)
end

function GROUPINGS.cause(charges)
  return elapsed.add_up(charges, "cause")
end

---@param charges sqtt.Table
---@param by string[]
---@return sqtt.Table # with the largest cause of each row
local function with_cause(charges, by)
  local causes = charges:group { by = { "cause", table.unpack(by) }, cycles = { "sum", "cycles" } }
  return elapsed.add_up(charges, by):join(causes:group { by = by, cause = { "max_by", "cause", "cycles" } }, by)
end

function GROUPINGS.source(charges)
  local placed =
    charges:derive("helper", places.helper, "source", "own_source"):derive("source", places.own, "source", "own_source")
  local helpers = placed:group { by = { "source", "helper" }, cycles = { "sum", "cycles" } }
  return with_cause(placed, { "source" }):join(
    helpers:group { by = "source", helper = { "max_by", "helper", "cycles" } },
    "source"
  )
end

function GROUPINGS.purpose(charges, capture)
  local purposes = capture:code():where({ class = "valu" }):select("domain", "line", "purpose")
  return with_cause(
    charges:join(purposes, { "domain", "line" }, { keep_unmatched = true }):derive("purpose", function(purpose, class)
      return purpose or class == "valu" and "[no purpose]" or class == "matrix" and "[matrix]" or "[not vector]"
    end, "purpose", "class"),
    { "purpose" }
  )
end

function GROUPINGS.loop(charges, capture)
  local own = charges:join(capture:loop_lines(), { "domain", "line" }, { keep_unmatched = true })
  return with_cause(
    own:derive("loop", function(header)
      return header and "loop@" .. header or "[no loop]"
    end, "header"),
    { "domain", "loop", "header" }
  )
end

function GROUPINGS.scope(charges)
  return with_cause(
    charges:derive("scope", function(scope)
      return scope or "[no scope]"
    end, "scope"),
    { "scope" }
  )
end
GROUPINGS.region = GROUPINGS.scope

---For text, which shows only the first rows: the others are let go as soon as their domains are done.
---@param capture sqtt.Capture
---@param domains string[]
---@param most integer
---@return sqtt.Table charges By cause alone.
---@return sqtt.Table rows The largest.
---@return integer left_out
---@return sqtt.Table unknown_matrix
local function largest_instructions(capture, domains, most)
  local kept, count = {}, 0
  local function keep(name, rows)
    kept[name] = kept[name] and kept[name]:concat(rows) or rows
  end
  for first = 1, #domains, DOMAINS_AT_ONCE do
    local view = capture:view { domain = table.move(domains, first, first + DOMAINS_AT_ONCE - 1, 1, {}) }
    local charges = view:elapsed()
    local rows = GROUPINGS.instruction(charges, view)
    keep("charges", GROUPINGS.cause(charges, view))
    keep("rows", rows:head(most))
    keep("unknown", elapsed.unknown_matrix(view, charges))
    count = count + #rows
  end
  local rows = elapsed.add_up(kept.rows, INSTRUCTION, kept.charges:sum "cycles"):head(most)
  return kept.charges, rows:select(INSTRUCTION_COLUMNS), count - #rows, kept.unknown
end

---@param list builds.List
---@return sqtt.Table
local function table_of(list)
  local rows = {}
  for i, own in ipairs(list) do
    rows[i] = {
      own.name,
      own.cycles,
      own.ns,
      own.timed,
      own.least,
      own.most,
      own.is_partial,
      own.build,
      own.shape,
      own.agent,
      own.gpus,
      own.busy,
      own.is_uncertain,
    }
  end
  return sqtt.table(rows, BUILD_COLUMNS)
end

---@param out file*
---@param list builds.List
local function write_times(out, list)
  local suffixes, total = builds.suffixes(list), builds.total(list)
  for i = 1, math.min(#list, MOST_KERNELS) do
    local name = format.kernel(safe(list[i].name), KERNEL_WIDTH)
    out:write(name, suffixes[list[i]], ": ", builds.describe_repeats(list[i]), "\n")
  end
  out:write(#list > MOST_KERNELS and "… " .. format.count(#list - MOST_KERNELS, "more kernel") .. "\n" or "")
  if total.busy ~= total.cycles then
    local overlap = "Dispatches overlap: those times add up to %s, and keep the GPU busy for %s.\n"
    out:write(overlap:format(format.count(total.cycles, "cycle"), format.number(total.busy)))
  end
end

---@param rows sqtt.Table
---@param has_domains boolean
---@return string[]
local function columns_for_people(rows, has_domains)
  local is_there, columns = {}, {}
  for _, name in ipairs(rows:columns()) do
    is_there[name] = name ~= "source" and name ~= "helper" or #rows:where { [name] = { missing = false } } > 0
  end
  is_there.domain = is_there.domain and has_domains
  for name in ("line loop scope purpose share cycles through_barriers cause text source helper domain"):gmatch "%S+" do
    columns[#columns + 1] = is_there[name] and name or nil
  end
  return columns
end

---@type sqtt.Report
return {
  summary = "How long each kernel took, and which instructions its SIMDs' time is charged to",
  description = "Each cycle of each traced SIMD counts once, however many waves were resident.\n"
    .. "-o X.svg draws the flame graph, as `svg --by elapsed` does.",
  uses = { "table" },
  options = {
    group = {
      default = "instruction",
      alias = "by",
      choices = { "instruction", "cause", "source", "loop", "scope", "region", "purpose" },
      help = "what a row is; a scope is the innermost marker scope, or --region",
    },
  },
  one_pass = true,
  run = function(capture, options, out)
    if options.format == "svg" or (options.output or ""):lower():find "%.svg$" then
      sqtt.emit("svg", capture, out, { by = options.group == "purpose" and "purpose" or "elapsed" })
      return { written = true }
    elseif options.group == "region" and not capture.options.regions then
      sqtt.fail("--group region needs at least one --region", 2)
    end
    local kernels, grouping = builds.of(capture), GROUPINGS[options.group]
    local total, domains = builds.total(kernels), capture:domains():values "domain"
    local charges, grouped, left_out, unknown
    if
      #domains > DOMAINS_AT_ONCE
      and options.format == "text"
      and options.group == "instruction"
      and not options.sort
    then
      charges, grouped, left_out, unknown = largest_instructions(capture, domains, options.top or SHOWN_ROWS)
    else
      charges = capture:elapsed { scopes = grouping == GROUPINGS.scope }
    end
    local causes, cycles = GROUPINGS.cause(charges, capture), charges:sum "cycles"
    local coverage = elapsed.coverage(capture, kernels, charges)
    local summary = {
      elapsed_cycles = total.cycles or null,
      elapsed_ns = total.ns or null,
      busy_cycles = total.busy or null,
      simd_cycles = cycles or null,
      through_barriers = charges:sum "through_barriers" or null,
      coverage = coverage or null,
    }
    local partial = {}
    for name, is_partial in pairs {
      elapsed_cycles = total.is_partial,
      elapsed_ns = total.is_partial,
      busy_cycles = total.is_partial,
      simd_cycles = charges:is_partial "cycles",
      through_barriers = charges:is_partial "cycles",
    } do
      partial[#partial + 1] = is_partial and summary[name] ~= null and name or nil
    end
    table.sort(partial)

    local notes = builds.notes(kernels)
    local gaps = elapsed.charge_notes(capture, charges, unknown)
    table.move(gaps, 1, #gaps, #notes + 1, notes)
    notes[#notes + 1] = elapsed.coverage_note(coverage)
    notes[#notes + 1] = kernels[2]
        and "There are several kernels, builds or shapes: elapsed_cycles is their sum, and the shares are of \z
      all their traced time. --kernel chooses a kernel or a build, and --dispatch a launch."
      or nil
    notes[#notes + 1] = cycles and DEFINITION
    if cycles and options.group == "purpose" then
      local doubt = live.doubt(capture:registers())
      table.insert(notes, PURPOSES .. (doubt and (" Some are not known, since %s."):format(doubt) or ""))
    end
    grouped = grouped or grouping(charges, capture)
    return {
      rows = grouped,
      columns = options.group ~= "cause" and columns_for_people(grouped, #domains > 1) or nil,
      tables = {
        causes = causes,
        kernels = table_of(kernels),
        dispatches = options.format ~= "markdown" and kernels.dispatches:select(DISPATCH_COLUMNS) or nil,
      },
      summary = summary,
      partial = partial,
      notes = notes,
      text = function(target, rows)
        write_times(target, kernels)
        if not cycles then
          return
        end
        local mark = charges:is_partial "cycles" and "≥" or ""
        target:write(("%s%s of the traced SIMDs are charged to:\n\n"):format(mark, format.count(cycles, "cycle")))
        if options.group ~= "cause" then
          sqtt.emit("text", causes:select("cause", "share", "cycles", "through_barriers"), target)
          target:write "\n"
        end
        local top = options.top or options.group ~= "cause" and SHOWN_ROWS or nil
        sqtt.emit("text", { rows = rows, left_out = not options.top and left_out or nil }, target, { top = top })
      end,
    }
  end,
}

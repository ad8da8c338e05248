local ratio = require "common.ratio"
local sqtt = require "sqtt"
local unknown_matrix = require "common.unknown_matrix"

local CAUSES = { "memory_wait", "lds_wait", "barrier", "memory_issue", "valu", "other" }

local SHOWN_LATE = 5

local DEFINITIONS = {
  "busy is the union, over a SIMD's waves, of each matrix instruction's nominal cycles from its issue; on RDNA they \z
    queue. span runs from the first of those to the end of the last, and utilisation is busy / span. The loop \z
    figures count only the time in which some wave was inside the main loop.",
  "A cycle of the span that is not busy goes to the first of these that any of the SIMD's waves was in: a wait \z
    for memory, a wait for LDS, a barrier, issuing a memory instruction, a vector instruction; or else to other.",
}

---@param late sqtt.Table Of `late_waves`.
---@param span number?
---@return sqtt.Table
local function late_instructions(late, span)
  return late
    :group({ by = { "domain", "line", "text", "cause" }, cycles = { "sum", "cycles" } })
    :derive("share", function(row)
      return row.cycles / span
    end)
    :select("line", "cause", "cycles", "share", "text", "domain")
    :sort "-cycles"
end

---@type sqtt.Report
return {
  summary = "How busy each SIMD's matrix unit was, and what starved it",
  uses = { "table" },
  one_pass = true,
  run = function(capture, options)
    local simds = capture:matrix():derive {
      utilisation = function(row)
        return ratio(row.busy, row.span)
      end,
      loop_utilisation = function(row)
        return ratio(row.loop_busy, row.loop_span)
      end,
    }
    simds = simds:is_partial "busy" and simds:as_partial("utilisation", "loop_utilisation") or simds
    local summary, starved, notes = {}, {}, capture:instruction_gaps()
    for _, column in ipairs { "busy", "span", "loop_busy", "loop_span" } do
      summary[column] = simds:sum(column) or sqtt.json.null
    end
    summary.utilisation = ratio(simds:sum "busy", simds:sum "span") or sqtt.json.null
    summary.loop_utilisation = ratio(simds:sum "loop_busy", simds:sum "loop_span") or sqtt.json.null
    for i, cause in ipairs((simds:sum "span" or 0) > 0 and CAUSES or {}) do
      starved[i] = { cause, simds:sum(cause), ratio(simds:sum(cause), simds:sum "span") }
    end

    local tables = { starved = sqtt.table(starved, { "cause", "cycles", "share" }) }
    local late = (simds:sum "barrier" or 0) > 0 and capture:late_waves()
    summary.late_cause = sqtt.json.null
    if late then
      tables.late_waves = late_instructions(late, simds:sum "span")
      local worst = late:group({ by = "cause", cycles = { "sum", "cycles" } }):sort("-cycles")[1]
      summary.late_cause = worst.cause
      notes[#notes + 1] = ("A barrier only passes on a delay: for %s of its cycles, the last wave to arrive was in \z
        %s. late_waves names the instructions."):format(
        sqtt.format.percent(worst.cycles, late:sum "cycles"),
        worst.cause
      )
    end
    if (simds:sum "unknown" or 0) > 0 then
      tables.unknown = unknown_matrix(capture):group { by = "opcode", hits = { "sum", "hits" } }
      notes[#notes + 1] = ("The cycles of %s are not known, so busy leaves them out; give --architecture or \z
        --cycles OPCODE=N."):format(table.concat(tables.unknown:values "opcode", ", "))
    elseif simds:sum "instructions" == 0 then
      notes[#notes + 1] = "No traced wave ran a matrix instruction."
    end
    notes[#notes + 1] = capture.options.slot
        and "Only the chosen slots count here; the SIMD's other waves may have kept the unit busier."
      or nil
    local partial = simds:sum "busy"
        and simds:is_partial "busy"
        and { "busy", "loop_busy", "utilisation", "loop_utilisation" }
      or {}
    local columns = { "se", "cu", "simd", "waves", "busy", "span", "utilisation", "header", "loop_utilisation" }
    columns[#columns + 1] = #capture:domains() > 1 and "domain" or nil
    if options.format == "text" then
      tables.starved = starved[1] and tables.starved
      local shown = { "line", "cause", "cycles", "share", "text", #capture:domains() > 1 and "domain" or nil }
      tables.late_waves = late and tables.late_waves:select(shown):head(SHOWN_LATE) or nil
    end
    table.move(DEFINITIONS, 1, #DEFINITIONS, #notes + 1, notes)
    return { rows = simds, columns = columns, summary = summary, partial = partial, tables = tables, notes = notes }
  end,
}

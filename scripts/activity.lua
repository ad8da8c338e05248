local cu_names = require "common.cu_names"
local figure_by_domain = require "common.figure"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local unknown_matrix = require "common.unknown_matrix"

local CLASSES = { "any", "matrix", "valu", "salu", "smem", "vmem", "flat", "lds", "branch" }
local BUSY = "SQ_BUSY_CU_CYCLES"
-- The scales are those of AMD's viewer. The matrix counter counts cycles, and the others groups of four.
local UNITS = {
  { "matrix", "SQ_VALU_MFMA_BUSY_CYCLES", 0.25 },
  { "valu", "SQ_ACTIVE_INST_VALU", 1 },
  { "lds", "SQ_ACTIVE_INST_LDS", 2 },
  { "vmem", "SQ_ACTIVE_INST_VMEM", 2 },
  { "flat", "SQ_ACTIVE_INST_FLAT", 2 },
  { "scalar", "SQ_ACTIVE_INST_SCA", 1 },
  { "misc", "SQ_ACTIVE_INST_MISC", 1 },
}
local MOST_BINS, SHORTEST_BIN, MOST_SIMDS_DRAWN = 200, 128, 8

---@param rows sqtt.Table
---@return sqtt.Table
local function with_utilisation(rows)
  return rows
    :derive("span", function(start, stop)
      return stop - start
    end, "start", "stop")
    :derive("utilisation", ratio, "busy", "span")
end

---@param samples sqtt.Table
---@return sqtt.Table units, sqtt.Table cus
local function from_counters(samples)
  local spec = { busy = { "sum", "value", where = { name = BUSY } } }
  for _, unit in ipairs(UNITS) do
    spec[unit[1]] = { "sum", "value", where = { name = unit[2] } }
  end
  spec.by = { "domain", "bin" }
  local moments, units, columns = samples:group(spec), {}, { "domain", "se", "cu", "busy" }
  spec.by = { "domain", "se", "cu" }
  local cus = samples:group(spec):where { busy = { missing = false } }
  for _, domain in cus:group({ by = "domain" }):each() do
    local own = moments:where { domain = domain }
    for _, unit in ipairs(UNITS) do
      local sum, peak = own:sum(unit[1]), own:max(unit[1])
      units[#units + 1] = {
        domain,
        unit[1],
        ratio(sum and unit[3] * sum, own:sum "busy"),
        ratio(peak and unit[3] * peak, own:max "busy"),
        unit[2],
      }
    end
  end
  for _, unit in ipairs(UNITS) do
    columns[#columns + 1] = unit[1] .. "_utilisation"
    cus = cus:derive(columns[#columns], function(row)
      return ratio(row[unit[1]] and unit[3] * row[unit[1]], row.busy)
    end)
  end
  return sqtt.table(units, { "domain", "unit", "average_utilisation", "peak_utilisation", "counter" }),
    cus:select(columns)
end

---@param row sqtt.Row
---@param cu string
---@return string
local function simd_name(row, cu)
  return ("SE%d/%s/%s"):format(row.se, cu, row.simd and "SIMD" .. row.simd or "other SIMD")
end

---A row for each SIMD and a column for each class, for people.
---@param rows sqtt.Table
---@param cu_name fun(domain: string, cu: integer?): string
---@return sqtt.Table
local function side_by_side(rows, cu_name)
  local lines, by_name, has_many = {}, {}, #rows:group { by = "domain" } > 1
  for row in rows:rows() do
    local name = (has_many and row.domain .. " " or "") .. simd_name(row, cu_name(row.domain, row.cu))
    if not by_name[name] then
      by_name[name] = { simd = name, span = row.span }
      lines[#lines + 1] = by_name[name]
    end
    by_name[name][row.class] = sqtt.format.percent(row.busy, row.span)
  end
  return sqtt.table(lines, { "simd", "span", table.unpack(CLASSES) })
end

---@param capture sqtt.Capture
---@param rows sqtt.Table
---@param units sqtt.Table
---@return sqtt.Figure
local function draw(capture, rows, units)
  local cu_name = cu_names(capture)
  return figure_by_domain(
    "Activity",
    rows:select("domain"):concat(units:select "domain"),
    function(figure, domain, prefix)
      local own_units = units:where { domain = domain }
      if #own_units > 0 then
        table.insert(
          figure,
          sqtt.plot.bars {
            rows = own_units,
            name = "unit",
            value = "average_utilisation",
            percent = true,
            title = prefix .. "average use of each unit, by the activity counters",
          }
        )
      end
      local count = math.max(1, math.min(MOST_BINS, (rows:where({ domain = domain }):max "span" or 0) // SHORTEST_BIN))
      local bins = capture:activity { bins = count, where = { domain = domain } }
      local simds = bins:group { by = { "se", "cu", "simd" }, stop = { "max", "stop" } }
      local used = bins:where({ busy = { min = 1 }, class = { except = "any" } }):group({ by = "class" }):values()
      for simd in simds:head(MOST_SIMDS_DRAWN):rows() do
        local own = bins:where {
          se = simd.se,
          cu = simd.cu or { missing = true },
          simd = simd.simd or { missing = true },
          class = used[1] and used or "any",
        }
        local title = prefix
          .. simd_name(simd, cu_name(domain, simd.cu))
          .. ": share of the time that each class is busy"
        table.insert(
          figure,
          sqtt.plot.series {
            rows = with_utilisation(own),
            x = "start",
            y = "utilisation",
            by = "class",
            to = simd.stop,
            apart = true,
            percent = true,
            y_unit = "busy",
            height = 130,
            unit = "cycles",
            title = title,
          }
        )
      end
      table.insert(figure.notes, ("%sAggregated: each SIMD's time is cut into %d steps."):format(prefix, count))
      if #simds > MOST_SIMDS_DRAWN then
        table.insert(
          figure.notes,
          ("%s%s not drawn; choose with --se and --simd."):format(
            prefix,
            sqtt.format.count(#simds - MOST_SIMDS_DRAWN, "more SIMD")
          )
        )
      end
    end
  )
end

---Without all wave files, the profiler's totals serve, in which a barrier and s_endpgm can pass for issuing.
---@param capture sqtt.Capture
---@return { cycles: integer?, issue: integer?, idle: integer?, is_partial: boolean }
local function states_of(capture)
  local code = capture:code()
  local totals = { cycles = code:sum "cycles", idle = code:sum "idle", is_partial = code:is_partial "cycles" }
  totals.issue = code:sum "stall" and code:sum "latency" - code:sum "stall"
  local domains = capture:domains():select("absent", "only_totals"):collect()
  if totals.issue and domains:sum "absent" == 0 and not domains:max "only_totals" then
    local states = capture:stacks({ by = "code-object", states = true }):frames()
    totals.issue = states:where({ name = "running_[c]" }):sum "self" or 0
    totals.idle = states:where({ name = "idle_[o]" }):sum "self" or 0
  end
  return totals
end

---@type sqtt.Report
return {
  summary = "Issue, stall and idle shares, and how busy each SIMD and each unit was",
  description = "A class is busy while one of its instructions issues; a matrix instruction, for its nominal cycles.\n"
    .. "-o X.svg draws that over time.",
  uses = { "table" },
  run = function(capture, options)
    local states, null = states_of(capture), sqtt.json.null
    local cycles = states.cycles
    local summary = {
      cycles = cycles or null,
      issue_share = ratio(states.issue, cycles) or null,
      stall_share = ratio(states.issue and cycles - states.issue - states.idle, cycles) or null,
      idle_share = ratio(states.idle, cycles) or null,
    }
    local rows = with_utilisation(capture:activity()):select(
      "domain",
      "se",
      "cu",
      "simd",
      "class",
      "busy",
      "span",
      "utilisation",
      "other_simd"
    )
    local units, cus = from_counters(capture:counters())
    local notes = capture:instruction_gaps()
    notes[#notes + 1] = #rows:where { class = "matrix", busy = { min = 1 } } > 0
        and #unknown_matrix(capture) > 0
        and "Some matrix instructions count only while they issue, since their cycles are not known; --cycles gives \z
          them."
      or nil
    notes[#notes + 1] = #units == 0
        and "There are no activity counters; on gfx9, rocprofv3 --att --att-activity 8 collects them."
      or nil
    local tables, partial = { units = units, cus = cus }, { cycles and states.is_partial and "cycles" or nil }
    local side_rows = options.format == "text" and not options.sort and side_by_side(rows, cu_names(capture))
    return {
      rows = side_rows or rows,
      tables = tables,
      summary = summary,
      partial = partial,
      notes = notes,
      text = side_rows and function(out)
        local result = { rows = side_rows, tables = #units > 0 and tables or nil, summary = summary, partial = partial }
        sqtt.emit("text", result, out, { top = options.top })
      end or nil,
      plot = function()
        return draw(capture, rows, units)
      end,
    }
  end,
}

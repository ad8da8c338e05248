local places = require "common.source_places"
local sqtt = require "sqtt"

local COSTS = { "hits", "latency", "stall", "idle", "cycles" }
local BINS, BAR_WIDTH = 16, 30

---@param rows sqtt.Table
---@param key string
---@return sqtt.Table
local function add_up(rows, key)
  local spec = { by = key } ---@type table<string, any>
  for _, cost in ipairs(COSTS) do
    spec[cost] = { "sum", cost }
  end
  return rows:group(spec):select(key, table.unpack(COSTS))
end

---An instruction counts for its own line, and for `inclusive` once at each line of its chain from there outwards.
---@param code sqtt.Table
---@return sqtt.Table
local function by_source(code)
  local found = {}
  for row in add_up(code, "source"):join(code:group { by = { "source", "own_source" } }, "source"):rows() do
    local first, seen = places.own(row.source, row.own_source), {}
    local chain = row.own_source and sqtt.inline_chain(row.source) or { first }
    for _, place in ipairs(chain) do
      if place == first or next(seen) and not place:find ":[0?]$" then
        local own = { source = place, inclusive = not seen[place] and row.cycles or 0 }
        own.helper = not next(seen) and places.helper(row.source, row.own_source) or nil
        for _, cost in ipairs(COSTS) do
          own[cost] = row[cost] and (next(seen) and 0 or row[cost])
        end
        found[#found + 1], seen[place] = own, true
      end
    end
  end
  local rows = sqtt.table(found, { "source", "inclusive", "helper", table.unpack(COSTS) })
  local more = { by = "source", inclusive = { "sum", "inclusive" }, helper = { "max_by", "helper", "cycles" } }
  return add_up(rows, "source"):join(rows:group(more):select("source", "inclusive", "helper"), "source")
end

---@param rows sqtt.Table
---@param column string
---@return sqtt.Table
local function with_bars(rows, column)
  local most = math.max(rows:max(column) or 0, 1)
  return rows:derive("bar", function(row)
    return ("█"):rep(math.ceil(BAR_WIDTH * (row[column] or 0) / most))
  end)
end

---@param code sqtt.Table
---@return sqtt.Table # the cost along the listing
local function cost_by_position(code)
  local ran = code:select("domain", "line", "hits", "cycles"):where { hits = { min = 1 }, line = { missing = false } }
  local first = ran:min "line" or 0
  local width = ((ran:max "line" or 0) - first) // BINS + 1
  return ran
    :derive("from_line", function(line)
      return line - (line - first) % width
    end, "line")
    :group({ by = { "domain", "from_line" }, to_line = { "max", "line" }, cycles = { "sum", "cycles" } })
    :select("domain", "from_line", "to_line", "cycles")
end

---@param capture sqtt.Capture
---@param options table
---@return sqtt.Conditions
local function chosen_waves(capture, options)
  local where = { wave = options.one_wave }
  if options.one_wave or options.from or options.to then
    local clocks = #capture:waves():where(where):where({ traced = true }):group { by = { "domain", "se" } }
    if clocks > 1 then
      sqtt.fail("that spans several clocks; choose one with --se, or with --domain", 2)
    elseif clocks == 0 and options.one_wave then
      sqtt.fail("no traced wave is labelled " .. options.one_wave .. "; `sqttlua waves --format csv` has the labels")
    end
  end
  return where
end

---@type sqtt.Report
return {
  summary = "What instructions cost their waves, summed over all: by instruction, source line, opcode or class",
  uses = { "table" },
  options = {
    group = {
      default = "instruction",
      choices = { "instruction", "source", "opcode", "class" },
      help = "what a row is",
    },
    one_wave = { value = "LABEL", help = "only this wave, as in SE0/CU1/SIMD2/W3#0" },
    occurrence = { type = "integer", least = 0, help = "only that execution of each instruction in a wave, from 0" },
    from = { type = "integer", least = 0, value = "CYCLE", help = "only instructions from this time on" },
    to = { type = "integer", least = 0, value = "CYCLE", help = "and up to this time" },
    line = { type = "integer", least = 0, help = "make the histogram that of this instruction's executions" },
  },
  one_pass = true,
  run = function(capture, options)
    local where = chosen_waves(capture, options)
    local code = capture:code {
      where = where,
      from = options.from,
      to = options.to,
      occurrence = options.occurrence,
      no_facts = true,
    }
    local totals = code:group({ with_source = { "sum", "cycles", where = { source = { missing = false } } } })[1]
    local cycles, summary, partial = code:sum "cycles", {}, {}
    for _, column in ipairs(code:select(COSTS):schema()) do
      local known = code:group({ known = { "count", column.name } })[1].known
      summary[column.name] = code:sum(column.name) or sqtt.json.null
      partial[#partial + 1] = known > 0 and (column.partial or known < #code) and column.name or nil
    end
    summary.source_share = cycles and cycles > 0 and (totals.with_source or 0) / cycles or sqtt.json.null

    local rows = options.group == "source" and by_source(code)
      or options.group ~= "instruction" and add_up(code, options.group)
      or code:select(
        "line",
        "text",
        "source",
        "hits",
        "latency",
        "stall",
        "idle",
        "cycles",
        "class",
        "code_object",
        "address",
        "domain",
        "own_source"
      )
    local first_columns = rows:columns()
    local last_column = (options.group == "source" or options.group == "instruction") and table.remove(first_columns)
    rows = rows
      :derive("mean_latency", function(hits, latency)
        return hits and hits > 0 and latency / hits or nil
      end, "hits", "latency")
      :derive("share", function(own)
        return own and cycles > 0 and own / cycles or nil
      end, "cycles")
      :sort "-cycles"
    table.move({ "mean_latency", "share", last_column or nil }, 1, 3, #first_columns + 1, first_columns)
    rows = rows:select(first_columns)
    if options.group == "instruction" then
      rows = rows:derive("helper", places.helper, "source", "own_source")
    end

    local histogram = cost_by_position(code)
    if options.line then
      local time = (options.from or options.to) and { min = options.from, max = options.to }
      local executions =
        capture:instructions():where(where):where { line = options.line, time = time, occurrence = options.occurrence }
      histogram = executions:select("cycles"):collect():histogram("cycles", { log = true })
    end
    local is_one_domain, columns = #capture:domains() == 1, nil
    if options.format == "text" then
      histogram = with_bars(histogram, options.line and "count" or "cycles")
      histogram = is_one_domain and not options.line and histogram:select("from_line", "to_line", "cycles", "bar")
        or histogram
    end
    if options.group == "instruction" then
      columns = { "line", "share", "cycles", "hits", "latency", "stall", "idle", "mean_latency", "text" }
      columns[#columns + 1] = totals.with_source and "own_source"
      columns[#columns + 1] = rows:max "helper" and "helper"
      columns[#columns + 1] = not is_one_domain and "domain" or nil
    elseif options.group == "source" and not rows:max "helper" then
      columns = { table.unpack(first_columns, 1, #first_columns - 1) }
    end

    local is_from_files = not cycles
      or partial[1]
      or not code:sum "stall"
      or #code:where { text = { missing = true } } > 0
    local notes = is_from_files and capture:instruction_gaps() or {}
    notes[#notes + 1] =
      "cycles = latency + idle, summed over the traced waves. Latency contains stall; idle is the gap before an \z
        instruction."
    notes[#notes + 1] = cycles
        and cycles < code:sum "latency" + (code:sum "idle" or 0)
        and "On RDNA the latencies are nominal and overlap. A cycle that two instructions of a wave share counts for \z
          the first."
      or nil
    notes[#notes + 1] = options.line
        and ("The histogram counts the executions of line %d by their cycles."):format(options.line)
      or "The histogram is the cost along the disassembly."
    notes[#notes + 1] = options.group == "source" and "`inclusive` also counts the lines that were inlined at a line."
      or nil
    notes[#notes + 1] = cycles
      and (
        totals.with_source
          and ("%s of the cycles have source lines."):format(sqtt.format.percent(totals.with_source, cycles))
        or "No cycle has a source line: compile with -g or -gline-tables-only."
      )
    return {
      rows = rows,
      columns = columns,
      summary = summary,
      partial = partial,
      tables = { histogram = histogram },
      notes = notes,
    }
  end,
}

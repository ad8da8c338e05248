local choose = require "annotate.choice"
local elapsed = require "common.elapsed"
local ratio = require "common.ratio"
local sqtt = require "sqtt"

local format, safe = sqtt.format, sqtt.escape.terminal

local MOST_LINES, CONTEXT_LINES = 10000, 2

---@param sorted integer[]
---@param limit integer
---@return integer
local function count_below(sorted, limit)
  local low, high = 0, #sorted
  while low < high do
    local middle = (low + high + 1) // 2
    low, high = sorted[middle] < limit and middle or low, sorted[middle] < limit and high or middle - 1
  end
  return low
end

---For each line, a column of characters for each depth of loop. A dotted one passes a line that is not in the loop.
---@param capture sqtt.Capture
---@return table<string, table<integer, string[]>> # by domain and line
local function loop_brackets(capture)
  local loops, brackets = {}, {}
  for loop in capture:loops():rows() do
    loops[loop.domain] = loops[loop.domain] or {}
    loops[loop.domain][loop.header] = { depth = loop.depth, parent = loop.parent, lines = {} }
  end
  for _, domain, line, header in capture:loop_lines():each() do
    while header do
      local loop = loops[domain][header]
      loop.lines[line], loop.first, loop.last =
        true, math.min(loop.first or line, line), math.max(loop.last or line, line)
      header = loop.parent
    end
  end
  local listed = capture:code({ no_facts = true }):select("domain", "line"):where { line = { missing = false } }
  local lines = {}
  for _, domain, line in listed:sort("line"):each() do
    lines[domain] = lines[domain] or {}
    table.insert(lines[domain], line)
  end
  for domain, own_loops in pairs(loops) do
    local blank, marks = {}, {}
    for _, loop in pairs(own_loops) do
      blank[loop.depth + 1] = " "
    end
    for _, loop in pairs(own_loops) do
      local sorted = lines[domain] or {}
      for at = count_below(sorted, loop.first) + 1, count_below(sorted, loop.last + 1) do
        local line = sorted[at]
        local own = loop.first == loop.last and "◦"
          or line == loop.first and "┌"
          or line == loop.last and "└"
          or "│"
        marks[line] = marks[line] or { table.unpack(blank) }
        local earlier = marks[line][loop.depth + 1]
        marks[line][loop.depth + 1] = loop.lines[line] and own or earlier ~= " " and earlier or "┆"
      end
    end
    brackets[domain] = setmetatable(marks, {
      __index = function()
        return blank
      end,
    })
  end
  return brackets
end

---@param hits integer?
---@param is_partial boolean
---@return string
local function status_of(hits, is_partial)
  return hits and hits > 0 and "ran" or hits and not is_partial and "never ran" or "not recorded"
end

---@param capture sqtt.Capture
---@param code sqtt.Table
---@return sqtt.Table
local function source_lines(capture, code)
  local costs, sources = {}, capture:sources():collect()
  code = #sources > 0 and code:select("domain", "source", "status", "cycles") or code:head(0)
  for row in code:where({ source = { missing = false } }):rows() do
    local seen = {}
    for _, place in ipairs(sqtt.inline_chain(row.source)) do
      local key = row.domain .. "\0" .. place
      local cost = costs[key] or { status = row.status }
      cost.cycles = row.cycles and (cost.cycles or 0) + (next(seen) and 0 or row.cycles)
      cost.inclusive = row.cycles and (cost.inclusive or 0) + (seen[place] and 0 or row.cycles)
      cost.status = row.status == "ran" and "ran" or cost.status
      costs[key], seen[place] = cost, true
    end
  end
  local rows = {}
  for i, domain, path, number, text in sources:each() do
    local cost = costs[("%s\0%s:%d"):format(domain, path, number)] or { status = "no code" }
    rows[i] = { domain, path, number, cost.status, cost.cycles, cost.inclusive, text }
  end
  return sqtt.table(rows, { "domain", "path", "number", "status", "cycles", "inclusive", "text" })
end

---@param charges sqtt.Table
---@return sqtt.Table # `domain line charged charged_share cause`; the cause is the line's largest
local function charges_by_line(charges)
  local wholes = charges:group { by = "domain", whole = { "sum", "cycles" } }
  return charges
    :where({ line = { missing = false } })
    :group({ by = { "domain", "line", "cause" }, cycles = { "sum", "cycles" } })
    :sort("-cycles", "cause")
    :group({ by = { "domain", "line" }, charged = { "sum", "cycles" }, cause = { "first", "cause" } })
    :join(wholes, "domain")
    :derive("charged_share", ratio, "charged", "whole")
    :select("domain", "line", "charged", "charged_share", "cause")
end

---@param row sqtt.Row
---@param whole integer?
---@param first integer?
---@param second integer?
---@return string
local function cost_columns(row, whole, first, second)
  if row.status ~= "ran" then
    return ("%-31s"):format(row.status == "no code" and "" or row.status)
  end
  return ("%6s %12s %11s"):format(
    format.percent(first, whole),
    format.number(first),
    second and format.number(second) or ""
  )
end

---@param out file*
---@param rows sqtt.Table
---@param whole integer?
---@param options table
local function write_listing(out, rows, whole, options)
  local mark, heading, source = options.mark, nil, nil
  local live_column = options.registers and "%4s  " or "%.0s"
  local charge_columns = #rows:where { charged = { missing = false } } > 0 and "%7s %-19s " or "%.0s%.0s"
  for row in rows:head(MOST_LINES):rows() do
    local own_heading = safe(row.domain .. (row["function"] and ": " .. row["function"] or ""))
    if own_heading ~= heading then
      out:write(heading and "\n" or "", own_heading, "\n")
      out:write(("%6s %9s %6s %12s %11s  "):format("line", "hits", "share", "cycles", "stall"))
      out:write(charge_columns:format("elapsed", "cause"), live_column:format "live", "instruction\n")
      heading, source = own_heading, nil
    end
    local comment = row.source ~= source and row.source and "; " .. safe(format.source(row.source)) or ""
    local hits, text = row.status == "ran" and format.number(row.hits) or "", safe(row.text or "[unknown line]")
    local line = ("%6s %9s %s  %s%s%s"):format(
      (mark and row.line == mark and "> " or "") .. (row.line or ""),
      hits,
      cost_columns(row, whole, row.cycles, row.stall),
      charge_columns:format(row.charged_share and format.percent(row.charged_share, 1) or "", row.cause or ""),
      live_column:format(row.live_vgprs or "?"),
      row.loops
    )
    out:write(
      line,
      row.loops ~= "" and " " or "",
      text,
      comment ~= "" and (" "):rep(math.max(2, 56 - #text)) or "",
      comment,
      "\n"
    )
    source = row.source
  end
  out:write(#rows > MOST_LINES and "… " .. format.count(#rows - MOST_LINES, "more line") .. " left out\n" or "")
end

---@param out file*
---@param lines sqtt.Table
---@param whole integer?
local function write_sources(out, lines, whole)
  local files, by_name = {}, {}
  for row in lines:rows() do
    local name = row.domain .. "/" .. row.path
    if not by_name[name] then
      by_name[name] = { path = row.path, is_shown = {} }
      files[#files + 1] = by_name[name]
    end
    table.insert(by_name[name], row)
    if row.status ~= "no code" then
      for near = row.number - CONTEXT_LINES, row.number + CONTEXT_LINES do
        by_name[name].is_shown[near] = true
      end
    end
  end
  for _, file in ipairs(files) do
    local last = 0
    out:write("\n", safe(file.path), "\n", ("%6s %6s %12s %11s\n"):format("line", "share", "inclusive", "self"))
    for _, row in ipairs(file) do
      if file.is_shown[row.number] then
        local text = safe((row.text:gsub("\t", "    ")))
        out:write(row.number > last + 1 and "     ⋮\n" or "")
        out:write(("%6d %s  %s\n"):format(row.number, cost_columns(row, whole, row.inclusive, row.cycles), text))
        last = row.number
      end
    end
  end
end

---@type sqtt.Report
return {
  summary = "The disassembly with its costs and loops, and the source with the cost of each line",
  uses = { "table" },
  options = {
    ran = { default = false, help = "leave out instructions that did not run" },
    source = { default = false, help = "make the source lines the main table, and leave out the disassembly" },
    loop = { type = "string", value = "HEADER", help = "only the loop that begins at that instruction, or `main`" },
    lines = { type = "string", value = "A..B", help = "only the instructions with those numbers" },
    registers = { default = false, help = "show how many vector registers are live before each instruction" },
    mark = { type = "integer", value = "N", help = "point at that instruction" },
  },
  run = function(capture, options)
    local brackets, code = loop_brackets(capture), capture:code()
    local is_partial = code:is_partial "hits"
    code = code
      :derive("loops", function(domain, line)
        return line and brackets[domain] and table.concat(brackets[domain][line]) or ""
      end, "domain", "line")
      :derive("status", function(hits)
        return status_of(hits, is_partial)
      end, "hits")
    local whole, charges = code:sum "cycles", capture:elapsed()
    code = choose(capture, code, options)
    local listing = code
      :where({ status = options.ran and "ran" or nil })
      :join(charges_by_line(charges), { "domain", "line" }, { keep_unmatched = true })
      :select(
        "line",
        "text",
        "source",
        "hits",
        "latency",
        "stall",
        "idle",
        "cycles",
        "status",
        "loops",
        "function",
        "domain",
        "charged",
        "charged_share",
        "cause",
        "live_vgprs",
        "purpose"
      )
    local lines, notes = source_lines(capture, code), capture:instruction_gaps()
    if #lines == 0 then
      notes[#notes + 1] = #code:where { source = { missing = false } } > 0
          and "The source files are not in the capture, or are withheld; `hotspots --group source` has the cost of \z
            each line."
        or "There are no source lines: compile with -g or -gline-tables-only."
    end
    notes[#notes + 1] =
      'cycles = latency + idle. "never ran" is about the traced waves; "not recorded" means that nothing is known.'
    if #charges > 0 and not options.source then
      notes[#notes + 1] =
        "`elapsed` is the share of the SIMDs' time that is charged to an instruction: a wait goes to its load."
      notes[#notes + 1] = charges:is_partial "cycles" and elapsed.LACKS_CHARGES or nil
    end
    return {
      rows = options.source and lines or listing,
      tables = { source = not options.source and lines or nil },
      summary = { cycles = whole or sqtt.json.null },
      partial = { whole and is_partial and "cycles" or nil },
      notes = notes,
      text = function(out, rows)
        if not options.source then
          write_listing(out, rows, whole, options)
        end
        write_sources(out, options.source and rows or lines, whole)
      end,
    }
  end,
}

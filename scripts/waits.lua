local ratio = require "common.ratio"
local sqtt = require "sqtt"

local MOST_LOADS_SHOWN = 3
local COLUMNS = {
  "line",
  "text",
  "source",
  "class",
  "cause",
  "hits",
  "latency",
  "blocked",
  "idle",
  "cycles",
  "hidden",
  "exposed",
  "domain",
  "waits_for",
}

---@param links sqtt.Table
---@return sqtt.Table # `waits_for`, in words, by domain and line
local function describe_links(links)
  local rows, last = {}, {}
  for _, domain, line, load, text in links:group({ by = { "domain", "line", "load", "load_text" } }):each() do
    if last.domain ~= domain or last.line ~= line then
      last = { domain = domain, line = line, opcodes = {}, lines = {} }
      rows[#rows + 1] = last
    end
    local opcode = (text or "?"):match "^%S*"
    last.opcodes[#last.opcodes + 1] = not last.lines[opcode] and opcode or nil
    last.lines[opcode] = last.lines[opcode] or {}
    table.insert(last.lines[opcode], load)
  end
  for _, row in ipairs(rows) do
    for i, opcode in ipairs(row.opcodes) do
      local lines = row.lines[opcode]
      local rest = #lines > MOST_LOADS_SHOWN and (" and %d more"):format(#lines - MOST_LOADS_SHOWN) or ""
      row.opcodes[i] = ("%s at %s%s"):format(
        opcode,
        table.concat(lines, " ", 1, math.min(#lines, MOST_LOADS_SHOWN)),
        rest
      )
    end
    row.waits_for = table.concat(row.opcodes, "; ")
  end
  return sqtt.table(rows, { "domain", "line", "waits_for" })
end

---@type sqtt.Report
return {
  summary = "Blocked cycles by cause, the loads that each wait waited for, and how much latency was exposed",
  uses = { "table" },
  options = {
    reconstruct = { default = false, help = "work the links out from the wait counters, even where they are recorded" },
  },
  run = function(capture, options)
    local costs, links = capture:waits(), capture:wait_links { reconstruct = options.reconstruct }
    local blocked = costs:sum "blocked"
    local causes = costs
      :group({ by = "cause", blocked = { "sum", "blocked" }, exposed = { "sum", "exposed" } })
      :derive("share", function(row)
        return ratio(row.blocked, blocked)
      end)
      :select("cause", "blocked", "share", "exposed")
      :sort "-blocked"
    local rows = costs
      :join(describe_links(links), { "domain", "line" }, { keep_unmatched = true })
      :select(COLUMNS)
      :sort("-blocked", "-cycles")
    local summary, partial, tables = {}, {}, { causes = causes, links = links }
    for _, column in ipairs(costs:select("cycles", "hidden", "exposed", "blocked"):schema()) do
      summary[column.name] = costs:sum(column.name) or sqtt.json.null
      partial[#partial + 1] = column.partial and costs:sum(column.name) and column.name or nil
    end
    local columns = { "line", "cause", "hits", "blocked", "hidden", "exposed", "text", "waits_for" }
    columns[#columns + 1] = #capture:domains() > 1 and "domain" or nil
    if options.format == "text" then
      tables.links = nil
    end

    local notes = capture:instruction_gaps()
    notes[#notes + 1] = "A wait's cause is the unit of the newest instruction that it retired; another \z
      instruction's is the unit that it stalled on. blocked is the stall, but all of a barrier and of s_endpgm. \z
      hidden + exposed = cycles: hidden is an estimate of those in which the SIMD issued other work. These are sums \z
      over waves; `sqttlua elapsed` counts each cycle once."
    notes[#notes + 1] = #links:where { recorded = false } > 0
        and "Links that are not recorded were reconstructed from the wait counters."
      or nil
    return { rows = rows, columns = columns, summary = summary, partial = partial, tables = tables, notes = notes }
  end,
}

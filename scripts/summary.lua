local sqtt = require "sqtt"

local format, safe = sqtt.format, sqtt.escape.terminal
local percent = format.percent

local MOST_DOMAINS, LINE_WIDTH = 3, 120
local STARVERS = {
  memory_wait = "memory wait",
  lds_wait = "LDS wait",
  barrier = "barrier",
  memory_issue = "memory issue",
  valu = "VALU",
  other = "other",
}

---Takes a topic, a sentence, the share that the sentence is about, and the report that says more.
---@alias Finder fun(topic: string, finding: string, share?: number, report?: string)

---@param capture sqtt.Capture
---@param where sqtt.Conditions
---@param add Finder
---@return string? # the cause of most waiting, if waiting is most of the time
local function find_states(capture, where, add)
  local profile = capture:stacks { by = "code-object", states = true, where = where }
  local states, whole = profile:frames():sort("-self", "name"), profile:total()
  local waiting = states:where { name = { match = "_%[o%]$" } }
  if whole == 0 or #states:where { name = "[running or stalled]" } > 0 then
    return nil
  end
  local waited = waiting:sum "self" or 0
  add(
    "time",
    ("waves run for %s of their cycles and wait for %s"):format(percent(whole - waited, whole), percent(waited, whole)),
    waited / whole,
    "wallclock"
  )
  local parts = {}
  for i, name, cycles in waiting:head(4):each("name", "self") do
    parts[i] = name:sub(1, -5) .. " " .. percent(cycles, whole)
  end
  if parts[1] then
    add("waiting", table.concat(parts, ", "), waiting[1].self / whole, "waits")
  end
  return 2 * waited > whole and waiting[1].name:sub(1, -5) or nil
end

---@param code sqtt.Table
---@param add Finder
local function find_hotspots(code, add)
  local whole = code:sum "cycles"
  for row in code:where({ cycles = { min = 1 } }):sort("-cycles"):head(3):rows() do
    local place = row.source and " at " .. format.source((row.source:gsub(" %-> .*", ""))) or ""
    add(
      "costliest",
      ("%s  line %s: %s%s"):format(percent(row.cycles, whole), row.line or "?", row.text or "[unknown line]", place),
      row.cycles / whole,
      "hotspots"
    )
  end
end

---@param capture sqtt.Capture
---@param where sqtt.Conditions
---@param add Finder
local function find_loop(capture, where, add)
  local loop = capture:loops({ where = where }):sort("-inside")[1]
  local whole = loop and loop.before + loop.inside + loop.after + loop.elsewhere
  if loop and whole > 0 then
    local finding = ("%s is in the loop at line %d: %s, %s for each entry"):format(
      percent(loop.inside, whole),
      loop.header,
      format.count(loop.size, "instruction"),
      format.number(loop.iterations / loop.entries) .. " iterations"
    )
    add("main loop", finding, loop.inside / whole, "loops")
  end
end

---@param capture sqtt.Capture
---@param where sqtt.Conditions
---@param add Finder
---@return number? utilisation
local function find_matrix(capture, where, add)
  local simds = capture:matrix { where = where }
  local busy, span = simds:sum "busy", simds:sum "span"
  if (simds:sum "unknown" or 0) > 0 then
    add("matrix", "some matrix opcodes are not known, so there is no utilisation", nil, "matrix")
  elseif span and span > 0 then
    local causes = {}
    for column, name in pairs(STARVERS) do
      causes[#causes + 1] = { name = name, cycles = simds:sum(column) }
    end
    local worst = sqtt.table(causes):sort("-cycles", "name")[1]
    local in_loop = simds:sum "loop_span"
        and (", %s in its main loop"):format(percent(simds:sum "loop_busy", simds:sum "loop_span"))
      or ""
    local starved = busy < span and ("; most starved by %s, for %s"):format(worst.name, percent(worst.cycles, span))
      or ""
    add("matrix", ("the unit is %s busy%s%s"):format(percent(busy, span), in_loop, starved), busy / span, "matrix")
    return busy / span
  end
end

---@param cause string?
---@param utilisation number?
---@return string
local function advice(cause, utilisation)
  if utilisation and utilisation >= 0.5 then
    return "`sqttlua matrix`: the matrix unit is busy for most of its span, so what starves it is what is left to gain"
  elseif cause == "memory wait" or cause == "LDS wait" then
    return "`sqttlua waits`: most cycles are spent waiting, and it names the loads behind each wait"
  elseif cause == "barrier" then
    return "`sqttlua wallclock --region barriers`: barriers are the largest wait, and it shows what comes before each"
  end
  return "`sqttlua annotate`: the costs in the order of the code"
end

---@param capture sqtt.Capture
---@param domain sqtt.Row
---@param add Finder
local function examine(capture, domain, add)
  local where = { domain = domain.domain }
  local kernels = capture:waves():where(where):group { by = "kernel", waves = "count", traced = { "sum", "traced" } }
  add("kernel", (kernels:sort("-traced", "-waves")[1] or {}).kernel or "(unknown)")
  add(
    "waves",
    ("%s launched, %s traced; %s%s cycles of latency + idle"):format(
      format.number(domain.launched),
      format.number(domain.traced),
      domain.absent > 0 and domain.traced > 0 and "≥" or "",
      format.number(domain.cycles)
    ),
    nil,
    "waves"
  )
  local cause = find_states(capture, where, add)
  find_loop(capture, where, add)
  local utilisation = find_matrix(capture, where, add)
  local scopes = capture:scopes():where(where):group { by = "name", self = { "sum", "self" } }
  if (scopes:sum "self" or 0) > 0 then
    local top = scopes:sort("-self")[1]
    add(
      "scope",
      ("%s of the time in scopes is in %s itself"):format(percent(top.self, scopes:sum "self"), top.name),
      top.self / scopes:sum "self",
      "scopes"
    )
  end
  find_hotspots(capture:code { where = where }, add)
  if domain.cycles then
    add("next", advice(cause, utilisation))
  end
end

---@type sqtt.Report
return {
  summary = "One screen: where the time went, and what to look at next",
  uses = { "table" },
  run = function(capture, options)
    local costs = capture:code():group { by = "domain", cycles = { "sum", "cycles" } }
    local domains = capture
      :domains()
      :select("domain", "launched", "traced", "absent")
      :join(costs, "domain", { keep_unmatched = true })
      :sort "-cycles"
    local shown, findings = options.format == "text" and domains:head(MOST_DOMAINS) or domains, {}
    for domain in shown:rows() do
      examine(capture, domain, function(topic, finding, share, report)
        findings[#findings + 1] = { domain.domain, topic, finding, share, report }
      end)
    end
    local notes = capture:instruction_gaps()
    notes[#notes + 1] = #shown < #domains
        and format.count(#domains - #shown, "cheaper folder") .. " left out; --domain chooses one."
      or nil
    notes[#notes + 1] = "Shares are of the traced waves' cycles, and the matrix unit's of its span. Waves wait \z
      while others on their SIMD work, so waiting alone does not show an idle GPU."
    return {
      rows = sqtt.table(findings, { "domain", "topic", "finding", "share", "report" }),
      summary = { domains = #domains, cycles = domains:sum "cycles" or sqtt.json.null },
      partial = { domains:sum "cycles" and #domains:where { cycles = { missing = true } } > 0 and "cycles" or nil },
      notes = notes,
      text = function(out, rows)
        local last = {}
        for row in rows:rows() do
          out:write(row.domain ~= last.domain and (last.domain and "\n" or "") .. safe(row.domain) .. "\n" or "")
          local line = ("  %-10s %s"):format(row.topic ~= last.topic and row.topic or "", safe(row.finding))
          out:write(format.shorten(line, LINE_WIDTH), "\n")
          last = row
        end
      end,
    }
  end,
}

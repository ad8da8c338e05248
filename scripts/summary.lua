local Facts = require "advise.facts"
local builds = require "common.builds"
local elapsed = require "common.elapsed"
local ratio = require "common.ratio"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local traced_waves = require "common.traced_waves"

local format, safe, null = sqtt.format, sqtt.escape.terminal, sqtt.json.null
local percent = format.percent

local MOST_SHOWN, MOST_CAUSES, MOST_LATE_CAUSES, MOST_INSTRUCTIONS, MOST_FINDINGS = 3, 4, 3, 3, 3
local LINE_WIDTH = 120
local STARVERS = {
  memory_wait = "memory wait",
  lds_wait = "LDS wait",
  barrier = "barrier",
  memory_issue = "memory issue",
  valu = "VALU",
  other = "other",
}
local NEXT = {
  matrix = "`sqttlua matrix`: the matrix unit has the largest share, so what starves it is what is left to gain",
  scratch = "`sqttlua elapsed`: scratch accesses are register spills, or arrays that registers cannot hold",
  wait = "`sqttlua elapsed` names the loads that were waited for, and `sqttlua waits` the waits",
  ending = "`sqttlua occupancy`: waves spend their time ending, as they do when each has little work",
  other = "`sqttlua elapsed` lists the instructions, and `sqttlua annotate` shows them in the order of the code",
}

---One sentence.
---@class summary.Finding
---@field [1] string Its topic.
---@field [2] string
---@field share? number The one that it is about.
---@field report? string The one that says more.
---@field figures? table<string, number?> Every number in it, by name.

---One build and shape, and what has been found in it.
---@class summary.Subject
---@field about common.Subject
---@field capture sqtt.Capture
---@field domain sqtt.Row
---@field facts advise.Facts
---@field cycles? integer Summed over its waves.
---@field charges sqtt.Table
---@field add fun(finding: summary.Finding)

---@param facts advise.Facts
---@param row sqtt.Row With `line`, `text` and `own_source`.
---@return string
local function instruction_of(facts, row)
  local place = row.own_source and " at " .. format.source(row.own_source) or ""
  local name = row.line and facts.refer("instruction " .. row.line, { line = row.line }) or "instruction ?"
  return ("%s%s: %s"):format(name, place, row.text or "[unknown line]")
end

---@param subject summary.Subject
local function find_time(subject)
  local build = subject.about.build
  local name = build and build.typical.kernel
  if not build then
    name = (subject.capture:code():where({ hits = { min = 1 } }):sort("-cycles"):head(1)[1] or {})["function"]
  end
  subject.add { "kernel", (name or "(unknown)") .. subject.about.suffix }
  if not build then
    return
  end
  local coverage = elapsed.coverage(subject.capture, { subject.facts.kernel }, subject.charges)
  local sample = elapsed.coverage_note(coverage)
    and ("; the traced SIMDs held a wave for only %s of that"):format(percent(coverage, 1))
  subject.add {
    "elapsed",
    builds.describe_repeats(build) .. (sample or ""),
    report = "elapsed",
    figures = { elapsed_cycles = build.cycles, elapsed_ns = build.ns, coverage = coverage },
  }
end

---@param subject summary.Subject
---@return string? # the largest
local function find_causes(subject)
  local causes, parts, figures = elapsed.add_up(subject.charges, "cause"), {}, {}
  for i, cause, share in causes:head(MOST_CAUSES):each("cause", "share") do
    parts[i], figures[cause .. "_share"] = cause .. " " .. percent(share, 1), share
  end
  if not parts[1] then
    return nil
  end
  local finding = (subject.charges:is_partial "cycles" and "of what is known: " or "") .. table.concat(parts, ", ")
  subject.add { "causes", finding, share = causes[1].share, report = "elapsed", figures = figures }
  local charges = elapsed.add_up(subject.charges, { "line", "text", "own_source", "cause" })
  for row in charges:head(MOST_INSTRUCTIONS):rows() do
    subject.add {
      "charged to",
      ("%s  %s, %s"):format(percent(row.share, 1), row.cause, instruction_of(subject.facts, row)),
      share = row.share,
      report = "elapsed",
      figures = { share = row.share, line = row.line },
    }
  end
  return causes[1].cause
end

---@param subject summary.Subject
---@param simds sqtt.Table
local function find_starver(subject, simds)
  local causes, span = {}, simds:sum "span"
  for column, name in pairs(STARVERS) do
    causes[#causes + 1] = { name = name, cycles = simds:sum(column) }
  end
  local worst = sqtt.table(causes):sort("-cycles", "name")[1]
  local finding, figures = ("most by %s, for %s of its span"):format(worst.name, percent(worst.cycles, span)), {}
  if worst.name == "barrier" then
    local late, parts = subject.capture:late_waves():group { by = "cause", cycles = { "sum", "cycles" } }, {}
    for i, cause, cycles in late:sort("-cycles"):head(MOST_LATE_CAUSES):each() do
      parts[i], figures[cause .. "_share"] = cause .. " " .. percent(cycles, span), cycles / span
    end
    finding = ("most by waves late for a barrier, for %s of its span: %s"):format(
      percent(worst.cycles, span),
      table.concat(parts, ", ")
    )
  end
  figures.share = worst.cycles / span
  subject.add { "starved", finding, share = figures.share, report = "matrix", figures = figures }
end

---@param subject summary.Subject
local function find_matrix(subject)
  local simds = subject.capture:matrix()
  local busy, span = simds:sum "busy", simds:sum "span"
  if (simds:sum "unknown" or 0) > 0 then
    subject.add { "matrix", "some matrix opcodes are not known, so there is no utilisation", report = "matrix" }
  elseif span and span > 0 then
    local figures = {
      time_share = ratio(subject.charges:where({ cause = "matrix" }):sum "cycles", subject.charges:sum "cycles"),
      utilisation = busy / span,
      loop_utilisation = ratio(simds:sum "loop_busy", simds:sum "loop_span"),
    }
    local finding = ("the unit is busy for %s of the time, and %s of its own span"):format(
      percent(figures.time_share, 1),
      percent(busy, span)
    )
    finding = finding
      .. (figures.loop_utilisation and "; " .. percent(figures.loop_utilisation, 1) .. " in its main loop" or "")
    subject.add { "matrix", finding, share = busy / span, report = "matrix", figures = figures }
    if busy < span then
      find_starver(subject, simds)
    end
  end
end

---@param subject summary.Subject
local function find_waves(subject)
  local domain = subject.domain
  local finding = traced_waves(domain)
  if subject.cycles then
    local mark = domain.absent > 0 and domain.traced > 0 and "≥" or ""
    finding = ("%s; the waves' costs add up to %s%s"):format(finding, mark, format.count(subject.cycles, "cycle"))
  end
  local figures = { launched = domain.launched, traced = domain.traced, cycles = subject.cycles }
  subject.add { "waves", finding, report = "waves", figures = figures }
end

---@param subject summary.Subject
local function find_states(subject)
  local profile = subject.capture:stacks { by = "code-object", states = true }
  local states, whole = profile:frames():sort("-self", "name"), profile:total()
  local waiting = states:where { name = { match = "_%[o%]$" } }
  if whole == 0 or #states:where { name = "[running or stalled]" } > 0 then
    return
  end
  local waited = waiting:sum "self" or 0
  subject.add {
    "time",
    ("waves run for %s of their cycles and wait for %s"):format(percent(whole - waited, whole), percent(waited, whole)),
    share = waited / whole,
    report = "wallclock",
    figures = { running_share = (whole - waited) / whole, waiting_share = waited / whole },
  }
  local parts, figures = {}, {}
  for i, name, cycles in waiting:head(MOST_CAUSES):each("name", "self") do
    parts[i] = name:sub(1, -5) .. " " .. percent(cycles, whole)
    figures[name:sub(1, -5):lower():gsub(" ", "_") .. "_share"] = cycles / whole
  end
  if parts[1] then
    subject.add {
      "waiting",
      table.concat(parts, ", "),
      share = waiting[1].self / whole,
      report = "waits",
      figures = figures,
    }
  end
end

---@param subject summary.Subject
local function find_loop(subject)
  local loop = subject.capture:loops():where({ is_main = true })[1]
  local whole = loop and loop.before + loop.inside + loop.after + loop.elsewhere
  if loop and whole > 0 then
    local figures = { share = loop.inside / whole, header = loop.header, size = loop.size }
    figures.iterations_per_entry = loop.iterations / loop.entries
    local finding = ("%s is in the %s: %s, %s iterations for each entry"):format(
      percent(loop.inside, whole),
      subject.facts.refer("loop at instruction " .. loop.header, { header = loop.header }),
      format.count(loop.size, "instruction"),
      format.number(figures.iterations_per_entry)
    )
    subject.add { "main loop", finding, share = figures.share, report = "loops", figures = figures }
  end
end

---@param subject summary.Subject
local function find_scope(subject)
  local scopes = subject.capture:scopes():group { by = "name", self = { "sum", "self" } }
  if (scopes:sum "self" or 0) > 0 then
    local top = scopes:sort("-self")[1]
    local share = top.self / scopes:sum "self"
    local finding = ("%s of the time in scopes is in %s itself"):format(percent(share, 1), top.name)
    subject.add { "scope", finding, share = share, report = "scopes", figures = { share = share } }
  end
end

---@param subject summary.Subject
local function find_hotspots(subject)
  local code = subject.capture:code()
  local whole = code:sum "cycles"
  for row in code:where({ cycles = { min = 1 } }):sort("-cycles"):head(MOST_INSTRUCTIONS):rows() do
    subject.add {
      "costliest",
      ("%s  %s"):format(percent(row.cycles, whole), instruction_of(subject.facts, row)),
      share = row.cycles / whole,
      report = "hotspots",
      figures = { share = row.cycles / whole, line = row.line },
    }
  end
end

---@param subject summary.Subject
local function examine(subject)
  find_time(subject)
  local cause = find_causes(subject)
  find_matrix(subject)
  find_waves(subject)
  find_states(subject)
  find_loop(subject)
  find_scope(subject)
  find_hotspots(subject)
  if cause then
    subject.add { "next", NEXT[cause:match "^%a+"] or NEXT[cause:match "%a+$"] or NEXT.other }
  elseif subject.cycles then
    subject.add { "next", "`sqttlua annotate`: the costs in the order of the code" }
  end
end

---@param subject summary.Subject
---@param all advise.Rule[]
---@param gaps advise.Gap[] Those of this subject are added.
local function find_advice(subject, all, gaps)
  local found, own_gaps = rules.run(all, subject.facts)
  table.move(own_gaps, 1, #own_gaps, #gaps + 1, gaps)
  for i = 1, math.min(#found, MOST_FINDINGS) do
    local figures = { [found[i].rule.name .. "_share"] = found[i].share }
    for name, value in pairs(found[i].figures) do
      figures[name] = value
    end
    subject.add {
      "advise",
      found[i].rule.name .. ": " .. found[i].finding,
      share = found[i].share,
      report = "advise",
      figures = figures,
    }
  end
end

---@param findings table[] Each a `summary.Finding` with the `about` of its subject.
---@return sqtt.Table rows, table<string, sqtt.Table> others
local function tables_of(findings)
  local rows, figures, references = {}, {}, {}
  for i, finding in ipairs(findings) do
    local about, build = finding.about, finding.about.build or {}
    rows[i] =
      { about.domain, finding[1], finding[2], finding.share, finding.report, about.dispatch, build.build, build.shape }
    for name, value in pairs(finding.figures or {}) do
      figures[#figures + 1] = { about.domain, finding[1], i, name, value + 0.0 }
    end
    for _, text, line, header, cause, is_wait in finding.references:each() do
      table.insert(references, { about.domain, i, text, line, header, cause, is_wait })
    end
  end
  return sqtt.table(rows, { "domain", "topic", "finding", "share", "report", "dispatch", "build", "shape" }),
    {
      figures = sqtt.table(figures, { "domain", "topic", "row", "name", "value" }):sort("row", "name"),
      references = sqtt.table(references, { "domain", "row", "text", "line", "header", "cause", "is_wait" }),
    }
end

---@param out file*
---@param rows sqtt.Table
---@param titles table<string, string> By domain and dispatch.
local function write_text(out, rows, titles)
  local last, last_title = {}, nil
  for row in rows:rows() do
    local title = titles[row.domain .. "#" .. (row.dispatch or "")]
    if title ~= last_title then
      out:write(last_title and "\n" or "", safe(title), "\n")
      last, last_title = {}, title
    end
    local line = ("  %-10s %s"):format(row.topic ~= last.topic and row.topic or "", safe(row.finding))
    out:write(format.shorten(line, LINE_WIDTH), "\n")
    last = row
  end
end

---@type sqtt.Report
return {
  summary = "One screen: how long the kernel took, where the time went, and what to look at next",
  uses = { "table" },
  run = function(capture, options)
    local costs, list = capture:code():group { by = "domain", cycles = { "sum", "cycles" } }, builds.of(capture)
    local subjects, findings, titles = subjects_of(capture, list), {}, {}
    local shown = options.format == "text" and math.min(#subjects, MOST_SHOWN) or #subjects
    local lacks_charges, all_rules, unjudged = false, rules.load(), {}
    for i = 1, shown do
      local about, view = subjects[i], subjects[i].view()
      local facts = Facts.of(view, true)
      local subject = { about = about, capture = view, facts = facts, domain = facts.domain, charges = view:elapsed() }
      subject.cycles = view:code():sum "cycles"
      function subject.add(finding)
        findings[#findings + 1], finding.about = finding, about
        finding.references = facts:references_in(finding[2])
      end
      titles[about.domain .. "#" .. (about.dispatch or "")] = about.title
      examine(subject)
      find_advice(subject, all_rules, unjudged)
      lacks_charges = lacks_charges or #subject.charges > 0 and subject.charges:is_partial "cycles"
    end

    local domains = capture:domains():select("domain"):join(costs, "domain", { keep_unmatched = true })
    local notes, gaps = builds.notes(list), capture:instruction_gaps()
    for _, more in ipairs { gaps, rules.notes_on(unjudged, "failed") } do
      table.move(more, 1, #more, #notes + 1, notes)
    end
    notes[#notes + 1] = lacks_charges and not gaps[1] and elapsed.LACKS_CHARGES or nil
    notes[#notes + 1] = shown < #subjects
        and format.count(#subjects - shown, "shorter kernel") .. " left out; --kernel or --domain chooses one."
      or nil
    notes[#notes + 1] = domains:sum "cycles"
      and "Above `waves`, shares are of the traced SIMDs' time, in which each cycle counts once. From \z
      `waves` on, they are of cycles summed over waves, which wait while others on their SIMD work."
    local total, partial = builds.total(list), {}
    partial[1] = domains:sum "cycles" and #domains:where { cycles = { missing = true } } > 0 and "cycles" or nil
    partial[#partial + 1] = total.cycles and total.is_partial and "elapsed_cycles" or nil
    partial[#partial + 1] = total.ns and total.is_partial and "elapsed_ns" or nil
    local rows, tables = tables_of(findings)
    return {
      rows = rows,
      tables = options.format ~= "markdown" and tables or nil,
      summary = {
        domains = #domains,
        cycles = domains:sum "cycles" or null,
        elapsed_cycles = total.cycles or null,
        elapsed_ns = total.ns or null,
      },
      partial = partial,
      notes = notes,
      text = function(out, chosen)
        write_text(out, chosen, titles)
      end,
    }
  end,
}

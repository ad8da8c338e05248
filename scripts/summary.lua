local Facts = require "advise.facts"
local builds = require "common.builds"
local elapsed = require "common.elapsed"
local gpu = require "common.gpu"
local lines_of_loop = require "common.loop_lines"
local places = require "common.source_places"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local traced_waves = require "common.traced_waves"
local words = require "common.bound_words"

local format, safe, null = sqtt.format, sqtt.escape.terminal, sqtt.json.null
local percent = format.percent

local MOST_SHOWN, MOST_CAUSES, MOST_INSTRUCTIONS, MOST_FINDINGS = 3, 4, 3, 3
local LINE_WIDTH = 120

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
---@field charges sqtt.Table
---@field add fun(finding: summary.Finding)

---@param facts advise.Facts
---@param row sqtt.Row With `line`, `text`, `source` and `own_source`.
---@return string
local function instruction_of(facts, row)
  local helper = places.helper(row.source, row.own_source)
  local place = row.own_source and " at " .. format.source(row.own_source) or ""
  place = place .. (helper and ", through " .. format.source(helper) or "")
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
local function find_waves(subject)
  local domain = subject.domain
  local figures = { launched = domain.launched, traced = domain.traced }
  subject.add { "waves", traced_waves(domain), report = "waves", figures = figures }
end

---@param subject summary.Subject
local function find_bound(subject)
  local standing = subject.facts:standing()
  if not (standing and standing.work) then
    return
  end
  local figures, room, rates = { path_share = standing.path_share }, words.room(standing), words.rates(standing)
  for name, unit in pairs(standing.units) do
    figures[name .. "_share"] = unit.share
  end
  figures.cus, figures.engine_cus, figures.latency =
    standing.time.cus, standing.engine_cus, standing.work.median_latency
  subject.add { "bound", words.bound(standing), report = "roofline", figures = figures }
  if room then
    subject.add { "bound", room, share = standing.room, report = "roofline", figures = { room = standing.room } }
  end
  if rates then
    figures =
      { tflops = standing.gpu_tflops, tbs = standing.gpu_tbs, cu_tflops = standing.cu_tflops, cu_tbs = standing.cu_tbs }
    subject.add { "rates", rates, report = "roofline", figures = figures }
  end
end

---@param subject summary.Subject
local function find_causes(subject)
  local causes, parts, figures = elapsed.add_up(subject.charges, "cause"), {}, {}
  for i, cause, share in causes:head(MOST_CAUSES):each("cause", "share") do
    parts[i], figures[cause .. "_share"] =
      subject.facts.refer(cause, { cause = cause }) .. " " .. percent(share, 1), share
  end
  if not parts[1] then
    return
  end
  local finding = (subject.charges:is_partial "cycles" and "of what is known: " or "") .. table.concat(parts, ", ")
  subject.add { "causes", finding, share = causes[1].share, report = "elapsed", figures = figures }
  local charges = elapsed.add_up(subject.charges, { "line", "text", "source", "own_source", "cause" })
  for row in charges:head(MOST_INSTRUCTIONS):rows() do
    subject.add {
      "charged to",
      ("%s  %s, %s"):format(percent(row.share, 1), row.cause, instruction_of(subject.facts, row)),
      share = row.share,
      report = "elapsed",
      figures = { share = row.share, line = row.line },
    }
  end
end

---@param subject summary.Subject
local function find_loop(subject)
  local loop, whole = subject.capture:loops():where({ is_main = true })[1], subject.charges:sum "cycles"
  if not (loop and whole and whole > 0) then
    return
  end
  local holds, inside = lines_of_loop(subject.capture, loop.header), 0
  for _, line, cycles in subject.charges:each("line", "cycles") do
    inside = inside + (holds[line] and cycles or 0)
  end
  local figures = { share = inside / whole, header = loop.header, size = loop.size }
  figures.iterations_per_entry = loop.iterations / loop.entries
  local finding = ("%s is in the %s: %s, %s iterations for each entry"):format(
    percent(inside, whole),
    subject.facts.refer("loop at instruction " .. loop.header, { header = loop.header }),
    format.count(loop.size, "instruction"),
    format.number(figures.iterations_per_entry)
  )
  subject.add { "main loop", finding, share = figures.share, report = "loops", figures = figures }
end

---Without charges, sums over waves are all that there is.
---@param subject summary.Subject
local function find_sums(subject)
  local scopes = subject.capture:scopes():group { by = "name", self = { "sum", "self" } }
  if (scopes:sum "self" or 0) > 0 then
    local top = scopes:sort("-self")[1]
    local share = top.self / scopes:sum "self"
    local finding = ("%s of the waves' time in scopes is in %s itself"):format(percent(share, 1), top.name)
    subject.add { "scope", finding, share = share, report = "scopes", figures = { share = share } }
  end
  local code = subject.facts:code()
  local whole = code:sum "cycles"
  for row in code:where({ cycles = { min = 1 } }):sort("-cycles"):head(MOST_INSTRUCTIONS):rows() do
    subject.add {
      "costliest",
      ("%s of the waves' cycles: %s"):format(percent(row.cycles, whole), instruction_of(subject.facts, row)),
      share = row.cycles / whole,
      report = "hotspots",
      figures = { share = row.cycles / whole, line = row.line },
    }
  end
end

---@param subject summary.Subject
local function examine(subject)
  find_time(subject)
  if #subject.charges == 0 or subject.domain.absent > 0 then
    find_waves(subject)
  end
  find_bound(subject)
  if #subject.charges > 0 then
    find_causes(subject)
    find_loop(subject)
  else
    find_sums(subject)
  end
end

---@param subject summary.Subject
---@param all advise.Rule[]
---@param gaps advise.Gap[] Those of this subject are added.
local function find_advice(subject, all, gaps)
  local found, own_gaps = rules.run(all, subject.facts)
  table.move(own_gaps, 1, #own_gaps, #gaps + 1, gaps)
  for i = 1, math.min(#found, MOST_FINDINGS) do
    if found[i].superseded_by then
      break
    end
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
  summary = "One screen: how long the kernel took, what bounds it, where the time went, and what to change",
  uses = { "table" },
  options = gpu.with_options(),
  run = function(capture, options)
    local costs, list =
      capture:code({ no_facts = true }):group { by = "domain", cycles = { "sum", "cycles" } }, builds.of(capture)
    local subjects, findings, titles = subjects_of(capture, list), {}, {}
    local shown = options.format == "text" and math.min(#subjects, MOST_SHOWN) or #subjects
    local lacks_charges, all_rules, unjudged = false, rules.load(), {}
    local choice, standings = gpu.choice(options), {}
    for i = 1, shown do
      local about, view = subjects[i], subjects[i].view()
      local facts = Facts.of(view, true, choice)
      local subject = { about = about, capture = view, facts = facts, domain = facts.domain, charges = view:elapsed() }
      standings[#standings + 1] = facts:standing()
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
    notes[#notes + 1] = words.assumptions(standings)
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

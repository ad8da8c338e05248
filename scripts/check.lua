local Facts = require "advise.facts"
local builds = require "common.builds"
local compare_forms = require "check.forms"
local compare_totals = require "check.totals"
local filters_waves = require "common.filters_waves"
local cu_names = require "common.cu_names"
local no_detail = require "common.no_detail"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"

local count, number = sqtt.format.count, sqtt.format.number

-- Any other warning means lost data.
local STATUSES = {
  ["unknown-marker"] = "note",
  ["ambiguous-code-object"] = "note",
  ["ambiguous-size"] = "note",
  ["unused-raw-trace"] = "note",
  ["unknown-payload"] = "note",
  ["wild-duration"] = "note",
  ["unknown-target"] = "note",
  prediction = "note",
  ["uncertain-match"] = "contradictory",
  ["record-count-mismatch"] = "contradictory",
  ["retire-without-launch"] = "contradictory",
  ["wave-without-launch"] = "contradictory",
  ["marker-without-launch"] = "contradictory",
  ["unknown-line"] = "contradictory",
  ["duplicate-line"] = "contradictory",
  ["stall-above-duration"] = "contradictory",
  ["funcmap-conflict"] = "contradictory",
  ["unmatched-exit"] = "contradictory",
}
local FULL_BUFFER = "A full trace buffer does this: try a larger --att-buffer-size, or fewer engines."
local COPY_AGAIN = "Copy the folder again, whole."
local CAUSES = {
  ["absent-file"] = COPY_AGAIN,
  ["incomplete-folder"] = COPY_AGAIN,
  ["launch-without-retire"] = "If the slot was launched again, a retire was lost. " .. FULL_BUFFER,
  ["retire-without-launch"] = "Its launch was lost, or came before the trace began.",
  ["open-scope"] = "The marker stream was cut inside it, or the kernel returned early. " .. FULL_BUFFER,
  ["payload-cut-short"] = "The marker stream was cut there. " .. FULL_BUFFER,
  ["marker-without-launch"] = "Launches were lost, or the decoder is older than 0.1.6 and misreports the CU.",
  ["unknown-line"] = "The wave files and code.json may be from two runs: rocprofv3 does not empty a folder before \z
    writing.",
  ["unmatched-instruction"] = "The code object was missing or changed when the trace was decoded.",
}

---@param capture sqtt.Capture Of one domain.
---@param domain sqtt.Row
---@return table
local function coverage_of(capture, domain)
  local own, names = capture:waves():group { by = { "se", "cu" }, traced = { "sum", "traced" } }, {}
  local cu_name = cu_names(capture)
  for i, se, cu in own:where({ traced = { min = 1 } }):each("se", "cu") do
    names[i] = ("SE%d/%s"):format(se, cu_name(domain.domain, cu))
  end
  return {
    domain = domain.domain,
    engines = table.concat(own:group({ by = "se" }):values(), " "),
    observed_cus = domain.launched and #own:where { cu = { missing = false } },
    launched = domain.launched,
    traced = domain.traced + domain.absent,
    traced_share = (domain.launched or 0) > 0 and (domain.traced + domain.absent) / domain.launched or nil,
    traced_cus = (names[1] or domain.absent == 0) and table.concat(names, " ") or nil,
    files_absent = domain.absent,
  }
end

---@param domain sqtt.Row
---@param coverage table
---@param add fun(status: string, check: string, detail: string)
local function judge_coverage(domain, coverage, add)
  if domain.only_totals then
    add("note", "coverage", "only the totals of its instructions are here, and nothing to hold them against")
  elseif domain.traced > 0 then
    add(
      "note",
      "coverage",
      ("%s of %s launched on %s have instructions; other engines, and the instructions of other CUs, were not \z
        traced"):format(
        number(domain.traced),
        count(domain.launched, "wave"),
        count(domain.engines, "traced engine")
      )
    )
  elseif domain.absent == 0 and (domain.launched or 0) == 0 and not domain.records then
    add(
      "lost",
      "decoded-to-nothing",
      "the folder has no wave, launch or marker: no wave ran on the traced engines, or the decoder failed; try a \z
        wider --att-shader-engine-mask, a larger launch, or a newer decoder"
    )
  elseif (domain.undetailed or 0) > 0 then
    add("note", "no-detail", no_detail(domain))
  elseif domain.absent == 0 and (domain.launched or 0) > 0 and domain.traces_one_simd then
    add(
      "note",
      "target-cu-not-reached",
      ("%s ran on %s, but none has instructions. On RDNA only one SIMD of one WGP is traced; give --att-simd-select \z
        and --att-target-cu one that `sqttlua fabric` shows"):format(
        count(domain.launched, "wave"),
        count(coverage.observed_cus, "WGP")
      )
    )
  elseif domain.absent == 0 and (domain.launched or 0) > 0 then
    add(
      "note",
      "target-cu-not-reached",
      ("%s ran on %s, but none on the target CU, so there are no instructions; give --att-target-cu one that \z
        `sqttlua fabric` shows"):format(count(domain.launched, "wave"), count(coverage.observed_cus, "CU"))
    )
  end
end

-- Each kernel costs a pass over its domain's waves and code, and a domain can have thousands.
local MOST_JUDGED = 20

---@param capture sqtt.Capture Of one domain.
---@param chosen advise.Rule[]
---@param add fun(status: string, check: string, detail: string)
local function apply_rules(capture, chosen, add)
  local subjects, gaps = subjects_of(capture, builds.of(capture)), {}
  for i = 1, math.min(#subjects, MOST_JUDGED) do
    local subject = subjects[i]
    local findings, own_gaps = rules.run(chosen, Facts.of(subject.view()))
    local which = subjects[2] and ("dispatch #%d: "):format(subject.dispatch) or ""
    for _, found in ipairs(findings) do
      add("note", found.rule.name, ("%s%s. %s"):format(which, found.finding, found.advice))
    end
    table.move(own_gaps, 1, #own_gaps, #gaps + 1, gaps)
  end
  for _, note in ipairs(rules.notes_on(gaps, "failed")) do
    add("note", "rule-failed", note)
  end
  if #subjects > MOST_JUDGED then
    local text = "the rules about the capture were applied to the %d longest of %s; --kernel chooses others"
    add("note", "rules-limited", text:format(MOST_JUDGED, count(#subjects, "kernel")))
  end
end

---@param text string
---@param domains sqtt.Table
---@return string? # the one that holds a file which the text names
local function domain_named_in(text, domains)
  for _, domain, path in domains:each("domain", "path") do
    if text:find(path .. "/", 1, true) then
      return domain
    end
  end
  return nil
end

---@param capture sqtt.Capture
---@param options table
---@return sqtt.Result, sqtt.Table files
local function examine(capture, options)
  local findings, coverage, totals = {}, {}, {}
  ---@param domain string?
  local function adder(domain)
    return function(status, check, detail)
      findings[#findings + 1] = { status, check, detail, domain }
    end
  end
  local files, links =
    capture
      :files({ members = true, foreign = true })
      :where { kind = { except = not options.with_source and "source" or "" } },
    capture:dispatch_links()
  local domains = capture:domains():where({ thread_trace = true }):collect()
  local about_captures = rules.load { capture = true, remark = true }
  for domain in domains:rows() do
    local view = capture:view { domain = { domain.domain } }
    coverage[#coverage + 1] = coverage_of(view, domain)
    if not domain.code_rows and domain.layout ~= "raw" and domain.traced + domain.absent == 0 then
      adder(domain.domain)("lost", "incomplete-folder", "it has no code.json that can be read. " .. COPY_AGAIN)
    end
    judge_coverage(domain, coverage[#coverage], adder(domain.domain))
    for _, row in ipairs(compare_totals(view, domain, adder(domain.domain))) do
      totals[#totals + 1] = { domain.domain, row.file, row.hits, row.latency, row.stall, row.idle }
    end
    apply_rules(view, about_captures, adder(domain.domain))
    if domain.raw_files > 0 and domain.layout ~= "raw" then
      compare_forms(view, domain, adder(domain.domain))
    end
  end
  if #domains == 0 then
    adder()("note", "coverage", "there is no thread trace among the inputs")
  end
  local objects = capture:code_objects()
  for _, path in objects:where({ functions = { missing = true } }):each "path" do
    adder()("lost", "code-object", path .. " cannot be read")
  end
  for row in capture:diagnostics():rows() do
    local detail = ("%s (%s; the first: %s). %s"):format(
      row.message,
      number(row.count),
      row.example or "not known",
      CAUSES[row.name] or ""
    )
    adder(domain_named_in(row.example or "", domains))(
      row.severity == "note" and "note" or STATUSES[row.name] or "lost",
      row.name,
      (detail:gsub(" $", ""))
    )
  end

  local rows = sqtt.table(findings, { "status", "check", "detail", "domain" }):sort "status"
  local faults = {}
  for i, check, domain in
    rows:where({ status = { "lost", "contradictory" } }):group({ by = "check", domain = { "first", "domain" } }):each()
  do
    faults[i] = check .. (domain and #domains > 1 and " in " .. domain or "")
  end
  return {
    rows = rows,
    tables = {
      code_objects = objects,
      coverage = sqtt.table(
        coverage,
        { "domain", "launched", "traced", "traced_share", "observed_cus", "engines", "traced_cus", "files_absent" }
      ),
      dispatches = links,
      files = files:where({ kind = { except = "foreign" } }):select("path", "kind", "bytes", "run", "domain"):collect(),
      totals = sqtt.table(totals, { "domain", "file", "hits", "latency", "stall", "idle" }),
    },
    summary = {
      version = sqtt.version,
      domains = #links:group { by = "domain" },
      lost = #rows:where { status = "lost" },
      contradictory = #rows:where { status = "contradictory" },
    },
    notes = {
      "A thread trace is a sample: of some engines, one CU in each, and the dispatches that were chosen. Before \z
        layout 3.1, only the raw files record a loss of packets.",
    },
    failed = faults[1] and "data is lost or contradictory: " .. table.concat(faults, ", "),
  },
    files
end

---@param result sqtt.Result
---@return fun(out: file*, rows: sqtt.Table)
local function text_of(result)
  return function(out, rows)
    for row in rows:rows() do
      out:write(
        sqtt.escape.terminal(
          ("%-14s%s: %s%s"):format(
            row.status,
            row.check,
            row.domain and result.summary.domains > 1 and row.domain .. ": " or "",
            row.detail
          )
        ),
        "\n"
      )
    end
    local tables = { files = result.tables.files:group { by = "kind", count = "count", bytes = { "sum", "bytes" } } }
    for name, own in pairs(result.tables) do
      tables[name] = tables[name] or #own > 0 and own or nil
    end
    out:write(#rows > 0 and "\n" or "")
    sqtt.emit("text", { tables = tables }, out)
    out:write(result.failed and "" or "\nNothing was found to be lost or contradictory.\n")
  end
end

---@type sqtt.Report
return {
  summary = "Can this capture be trusted? Its damage, coverage, code objects and totals",
  description = "Exits with status 3 if data is lost or contradictory. --format json is a manifest for a bug report.",
  uses = { "table" },
  inputs = "none",
  options = {
    archive = { value = "FILE", help = "pack the manifest and its files into a .tar.gz, .tar.xz, .tar.zst or .zip" },
    extract = { value = "WHAT", help = "write a section such as .text, or the bytes OFFSET:LENGTH, of a code object" },
    object = { value = "WHICH", help = "the code object for --extract: its id, or a part of its path" },
    with_source = { default = false, help = "also list and pack the copies of source files" },
  },
  run = function(input, options, out)
    if filters_waves(options) or input == nil or (type(input) == "table" and not input[1]) then
      sqtt.fail(
        "check needs a capture, and examines whole folders: of the filters it takes only --domain and --shard",
        2
      )
    end
    local settings = sqtt.open_options(options)
    settings.keep_going, settings.regions = true, nil
    local capture = type(input) == "table" and sqtt.open(input, settings) or input
    if options.extract then
      return require "check.extract"(capture, options, out)
    end
    local result, files = examine(capture, options)
    if options.archive then
      require "check.archive"(options.archive, result, files)
    end
    result.text = text_of(result)
    return result
  end,
}

local Facts = require "advise.facts"
local elapsed = require "common.elapsed"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local write_text = require "advise.text"

local null, percent = sqtt.json.null, Facts.percent

-- With this share for the matrix unit, a kernel is said to be near its limit.
local NEAR_LIMIT = 0.7
local COLUMNS = { "domain", "rule", "share", "lines", "finding", "advice", "evidence", "rank", "kind", "kernel" }
local DOMAIN_COLUMNS = { "domain", "kernel", "elapsed_cycles", "elapsed_ns", "matrix_share", "coverage", "near_limit" }

---One domain, and what was found in it.
---@class advise.Verdict
---@field domain string
---@field kernel? elapsed.Kernel
---@field findings advise.Finding[]
---@field gaps advise.Gap[]
---@field causes sqtt.Table
---@field matrix_share? number
---@field coverage? number
---@field is_near_limit boolean
---@field is_partial boolean

---@param all advise.Rule[]
---@param option string
---@param text string `RULE` or `RULE=SHARE`.
---@return advise.Rule rule, number? share
local function read_rule(all, option, text)
  local name, value = text:match "^([^=]*)=?(.*)$"
  local share = value:find "%%$" and (tonumber(value:sub(1, -2)) or -1) / 100 or tonumber(value)
  if text:find "=" and not (share and share >= 0 and share <= 1) then
    sqtt.fail(("%s %s: a share is a percentage such as 5%%, or a fraction from 0 to 1"):format(option, text), 2)
  end
  local names, found = {}, nil
  for i, rule in ipairs(all) do
    names[i], found = rule.name, rule.name == name and rule or found
  end
  if not found then
    sqtt.fail(("%s: there is no rule '%s'; there are %s"):format(option, name, table.concat(names, ", ")), 2)
  end
  return found, share
end

---A gate below its rule's threshold lowers that, so that what fails is also shown.
---@param options table
---@return advise.Rule[] chosen, table<string, number> gates
local function choose_rules(options)
  local all, chosen, gates, is_wanted = rules.load(), {}, {}, {}
  for _, text in ipairs(options.threshold) do
    local rule, share = read_rule(all, "--threshold", text)
    rule.threshold = share or sqtt.fail("--threshold needs RULE=SHARE, such as nops=2%", 2)
  end
  for _, option in ipairs { "only", "skip" } do
    for name in table.concat(options[option], ","):gmatch "[^,]+" do
      is_wanted[read_rule(all, "--" .. option, name)] = option == "only"
    end
  end
  for text in table.concat(options.fail_on, ","):gmatch "[^,]+" do
    local rule, share = read_rule(all, "--fail-on", text)
    gates[rule.name], is_wanted[rule] = math.min(gates[rule.name] or 1, share or rule.threshold), true
    rule.threshold = math.min(rule.threshold, gates[rule.name])
  end
  for _, rule in ipairs(all) do
    chosen[#chosen + 1] = (is_wanted[rule] or is_wanted[rule] == nil and not options.only[1]) and rule or nil
  end
  return chosen, gates
end

---@param capture sqtt.Capture Of one domain.
---@param chosen advise.Rule[]
---@return advise.Verdict
local function judge(capture, chosen)
  local facts, charges = Facts.of(capture), capture:elapsed()
  local findings, gaps = rules.run(chosen, facts)
  local is_partial = #charges > 0 and charges:is_partial "cycles"
  local matrix_share = #charges > 0 and facts:charged { cause = "matrix" } or nil
  return {
    domain = facts.domain.domain,
    kernel = facts.kernel,
    findings = findings,
    gaps = gaps,
    causes = elapsed.add_up(#charges > 0 and facts:charges() or charges, "cause"),
    matrix_share = matrix_share,
    coverage = elapsed.coverage_of(capture, elapsed.kernels(capture), charges),
    is_near_limit = (matrix_share or 0) >= NEAR_LIMIT and not is_partial,
    is_partial = is_partial,
  }
end

---What cannot be judged does not pass.
---@param verdict advise.Verdict
---@param gates table<string, number>
---@param failures string[]
local function apply_gates(verdict, gates, failures)
  local reasons = {}
  for name in pairs(verdict.is_partial and gates or {}) do
    reasons[name] = "cannot be judged: some instructions are lacking"
  end
  for _, gap in ipairs(verdict.gaps) do
    reasons[gap.rule] = "cannot be judged: " .. gap.reason
  end
  for _, found in ipairs(verdict.findings) do
    if found.share >= (gates[found.rule.name] or math.huge) then
      reasons[found.rule.name] = ("is at %s, and fails from %s"):format(
        percent(found.share),
        percent(gates[found.rule.name])
      )
    end
  end
  for name in pairs(gates) do
    failures[#failures + 1] = reasons[name] and ("%s: %s %s"):format(verdict.domain, name, reasons[name])
  end
end

---@param verdicts advise.Verdict[]
---@return sqtt.Table rows, table<string, sqtt.Table> others
local function tables_of(verdicts)
  local rows, figures, instructions, gaps, domains = {}, {}, {}, {}, {}
  for i, verdict in ipairs(verdicts) do
    local domain, kernel = verdict.domain, verdict.kernel or {}
    domains[i] =
      { domain, kernel.name, kernel.cycles, kernel.ns, verdict.matrix_share, verdict.coverage, verdict.is_near_limit }
    for rank, found in ipairs(verdict.findings) do
      local rule, lines = found.rule.name, {}
      for row in (found.instructions or sqtt.table {}):rows() do
        lines[#lines + 1] = row.line
        instructions[#instructions + 1] =
          { domain, rule, row.line, rawget(row, "share"), rawget(row, "text"), rawget(row, "source") }
      end
      local evidence = table.concat(found.evidence, "\n")
      rows[#rows + 1] = {
        domain,
        rule,
        found.share + 0.0,
        lines,
        found.finding,
        found.advice,
        evidence,
        rank,
        found.rule.kind,
        kernel.name,
      }
      for name, value in pairs(found.figures) do
        figures[#figures + 1] = { domain, rule, name, value }
      end
    end
    for _, gap in ipairs(verdict.gaps) do
      gaps[#gaps + 1] = { domain, gap.rule, gap.status, gap.reason }
    end
  end
  return sqtt.table(rows, COLUMNS),
    {
      domains = sqtt.table(domains, DOMAIN_COLUMNS),
      figures = sqtt.table(figures, { "domain", "rule", "name", "value" }):sort("domain", "rule", "name"),
      instructions = sqtt.table(instructions, { "domain", "rule", "line", "share", "text", "source" }),
      unjudged = sqtt.table(gaps, { "domain", "rule", "status", "reason" }),
    }
end

---@param name string
---@return sqtt.Result
local function explain(name)
  local all, rows = rules.load(), {}
  for i, rule in ipairs(name == "all" and all or { (read_rule(all, "--explain", name)) }) do
    rows[i] =
      { rule.name, rule.kind, rule.threshold + 0.0, rule.error and "It does not load: " .. rule.error or rule.summary }
  end
  return { rows = sqtt.table(rows, { "rule", "kind", "threshold", "definition" }), text = write_text.definitions }
end

---@type sqtt.Report
return {
  summary = "Why the kernel is slow and what to change: the findings of rules, ranked",
  description = "A rule is a file rules/NAME.lua on the search path: see `sqttlua new rules/NAME`, and `eject RULE`.\n"
    .. "A SHARE is a percentage such as 5%, or a fraction.",
  uses = { "table" },
  inputs = function(_, options)
    return options.explain and "none" or "merged"
  end,
  options = {
    explain = { type = "string", value = "RULE", help = "print a rule's definition and threshold, or `all`" },
    fail_on = {
      default = {},
      value = "RULE[=SHARE]",
      help = "exit with 3 if it is found, or cannot be judged; repeatable",
    },
    threshold = { default = {}, value = "RULE=SHARE", help = "the least share of that rule's findings; repeatable" },
    only = { default = {}, value = "RULE", help = "run only these rules; repeatable" },
    skip = { default = {}, value = "RULE", help = "leave out these rules; repeatable" },
  },
  run = function(capture, options)
    if options.explain then
      return explain(options.explain)
    end
    local chosen, gates = choose_rules(options)
    local times = capture:kernel_times():group { by = "domain", elapsed = { "max", "elapsed_cycles" } }
    local domains = capture:domains():select("domain"):join(times, "domain", { keep_unmatched = true })
    local verdicts, failures, gaps = {}, {}, {}
    for i, domain in domains:sort("-elapsed"):each "domain" do
      verdicts[i] = judge(capture:view { domain = { domain } }, chosen)
      apply_gates(verdicts[i], gates, failures)
      table.move(verdicts[i].gaps, 1, #verdicts[i].gaps, #gaps + 1, gaps)
    end
    table.sort(failures)

    local charges, notes = capture:elapsed(), rules.notes_on(gaps, "failed")
    for _, more in ipairs { elapsed.time_notes(elapsed.kernels(capture)), elapsed.charge_notes(capture, charges) } do
      table.move(more, 1, #more, #notes + 1, notes)
    end
    local rows, tables = tables_of(verdicts)
    notes[#notes + 1] = #rows > 0
        and "The time is that of the traced SIMDs. A share says where to look, and promises no gain." .. (#rows:where {
          kind = "shape",
        } > 0 and " Those marked * see the same cycles from another side, and do not add to the rest." or "")
      or nil
    return {
      rows = rows,
      tables = options.format == "markdown" and { unjudged = #gaps > 0 and tables.unjudged or nil } or tables,
      summary = { findings = #rows, simd_cycles = charges:sum "cycles" or null },
      partial = { #charges > 0 and charges:is_partial "cycles" and "simd_cycles" or nil },
      notes = notes,
      failed = failures[1] and table.concat(failures, "; "),
      text = function(out, shown)
        write_text.findings(out, shown, verdicts)
      end,
    }
  end,
}

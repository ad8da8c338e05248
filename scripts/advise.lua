local Facts = require "advise.facts"
local apply_gates = require "advise.gates"
local builds = require "common.builds"
local elapsed = require "common.elapsed"
local gpu = require "common.gpu"
local gain_finder = require "advise.gains"
local headings = require "common.headings"
local ratio = require "common.ratio"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local tables_of = require "advise.tables"
local words = require "common.bound_words"
local write_text = require "advise.text"

local null = sqtt.json.null

-- With this share for the matrix unit, a kernel is said to be near its limit.
local NEAR_LIMIT = 0.7
local SUMMED =
  "With only totals, shares are of cycles summed over waves. A wave waits while others on its SIMD work, so \z
  waits look larger than they are, and no gate rests on them."

---One build and shape, and what was found in it.
---@class advise.Verdict
---@field subject common.Subject
---@field simd_cycles? integer
---@field unknown_matrix? string A note.
---@field findings advise.Finding[]
---@field gaps advise.Gap[]
---@field causes sqtt.Table
---@field matrix_share? number
---@field coverage? number
---@field standing? common.Standing
---@field is_near_limit boolean
---@field is_prediction boolean
---@field is_summed boolean There are only totals.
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

---@param subject common.Subject
---@param chosen advise.Rule[]
---@param choice table Of the GPU.
---@param add_gains? fun(findings: advise.Finding[], facts: advise.Facts)
---@return advise.Verdict
local function judge(subject, chosen, choice, add_gains)
  local capture = subject.view()
  local facts, charges = Facts.of(capture, false, choice), capture:elapsed()
  local findings, gaps = rules.run(chosen, facts)
  if add_gains then
    add_gains(findings, facts)
  end
  local is_partial = #charges > 0 and charges:is_partial "cycles"
  local unknown_matrix = elapsed.unknown_matrix_note(elapsed.unknown_matrix(capture, charges))
  local matrix_cycles = charges:where({ cause = "matrix" }):sum "cycles" or 0
  local matrix_share = not unknown_matrix and ratio(matrix_cycles, charges:sum "cycles") or nil
  return {
    subject = subject,
    simd_cycles = charges:sum "cycles",
    unknown_matrix = unknown_matrix,
    findings = findings,
    gaps = gaps,
    causes = elapsed.add_up(charges, "cause"),
    standing = facts:standing(),
    is_summed = facts.is_summed,
    is_prediction = facts.domain.prediction ~= nil,
    matrix_share = matrix_share,
    coverage = elapsed.coverage(capture, { facts.kernel }, charges),
    is_near_limit = (matrix_share or 0) >= NEAR_LIMIT and not is_partial,
    is_partial = is_partial,
  }
end

---@param capture sqtt.Capture
---@param list builds.List
---@param verdicts advise.Verdict[]
---@return string[] notes, boolean is_partial
local function notes_on(capture, list, verdicts)
  local gaps, remarks, is_said, is_partial = {}, capture:instruction_gaps(), {}, false
  for _, verdict in ipairs(verdicts) do
    table.move(verdict.gaps, 1, #verdict.gaps, #gaps + 1, gaps)
    local model = verdict.subject.build and builds.model(verdict.subject.build) or {}
    is_partial = is_partial or verdict.is_partial or (model.listed or 0) > (model.traced or 0)
  end
  if is_partial and not remarks[1] then
    remarks[1] = elapsed.LACKS_CHARGES
  end
  for _, verdict in ipairs(verdicts) do
    if verdict.unknown_matrix and not is_said[verdict.unknown_matrix] then
      table.insert(remarks, verdict.unknown_matrix)
      is_said[verdict.unknown_matrix] = true
    end
  end
  local notes = rules.notes_on(gaps, "failed")
  for _, more in ipairs { builds.notes(list), remarks } do
    table.move(more, 1, #more, #notes + 1, notes)
  end
  return notes, is_partial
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
  options = gpu.with_options {
    explain = { type = "string", value = "RULE", help = "print a rule's definition and threshold, or `all`" },
    fail_on = {
      default = {},
      value = "RULE[=SHARE]",
      help = "exit with 3 if it is found, or cannot be judged; repeatable",
    },
    threshold = { default = {}, value = "RULE=SHARE", help = "the least share of that rule's findings; repeatable" },
    gains = { default = true, help = "do not replay the trace for each finding's gain" },
    only = { default = {}, value = "RULE", help = "run only these rules; repeatable" },
    skip = { default = {}, value = "RULE", help = "leave out these rules; repeatable" },
  },
  run = function(capture, options)
    if options.explain then
      return explain(options.explain)
    end
    local chosen, gates = choose_rules(options)
    local list = builds.of(capture)
    local subjects, verdicts, simd_cycles = subjects_of(capture, list), {}, nil
    local choice, standings, add_gains = gpu.choice(options), {}, options.gains and gain_finder() or nil
    for i = 1, next(gates) and #subjects or headings.shown(subjects, options) do
      verdicts[i] = judge(subjects[i], chosen, choice, add_gains)
      standings[#standings + 1] = verdicts[i].standing
      simd_cycles = verdicts[i].simd_cycles and (simd_cycles or 0) + verdicts[i].simd_cycles or simd_cycles
    end
    local gate, failed = apply_gates(gates, list, verdicts)
    local notes, is_partial = notes_on(capture, list, verdicts)
    local rows, tables = tables_of(verdicts)
    notes[#notes + 1] = words.assumptions(standings)
    notes[#notes + 1] = #rows:where { summed = true } > 0 and SUMMED or nil
    notes[#notes + 1] = #rows:where { summed = false } > 0
        and "The time is that of the traced SIMDs. A share says where to look, and promises no gain." .. (#rows:where {
          kind = "shape",
          superseded_by = { missing = true },
        } > 0 and " Those marked * see the same cycles from another side, and do not add to the rest." or "")
      or nil
    return {
      rows = rows,
      tables = options.format == "markdown" and { unjudged = #tables.unjudged > 0 and tables.unjudged or nil }
        or tables,
      summary = { findings = #rows, simd_cycles = simd_cycles or null, gate = gate or null },
      partial = { is_partial and "simd_cycles" or nil },
      notes = notes,
      failed = failed,
      text = function(out, shown)
        out:write(failed and ("Gate %s: %s.\n\n"):format(gate, sqtt.escape.terminal(failed)) or "")
        write_text.findings(out, shown, verdicts, subjects)
      end,
    }
  end,
}

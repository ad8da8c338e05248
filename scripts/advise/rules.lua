-- Finds the rules on the search path, and runs them.
local sqtt = require "sqtt"

local rules = {}

-- Findings rank by this, and then by share.
local PLACE_OF_KIND = { capture = 1, bound = 2, cause = 3, shape = 4, remark = 5 }
local FIELDS = { share = "number", finding = "string", advice = "string" }
local OPTIONAL_FIELDS = {
  evidence = "table",
  figures = "table",
  instructions = "Table",
  is_decisive = "boolean",
  supersedes = "table",
  spends = "string",
  saves = "string",
}
local MOST_INSTRUCTIONS, MOST_NAMES = 10, 4

---What a file `rules/NAME.lua` returns.
---@class advise.Rule
---@field summary string Its definition, for `--explain`.
---@field threshold? number The least share of a finding; 0 by default.
---@field kind? "capture"|"bound"|"cause"|"shape"|"remark" By default `cause`.
---@field takes_totals? boolean Without waves, its charges are made from the totals of the instructions.
---@field check fun(facts: advise.Facts, threshold: number): advise.Finding?
---@field name? string Set when it is loaded.
---@field error? string Why it did not load.

---@class advise.Finding
---@field share number
---@field finding string
---@field advice string
---@field evidence? table<integer, string|false|nil> Lines that show it. Gaps are passed over.
---@field figures? table<string, number?> The numbers in those, by name.
---@field instructions? sqtt.Table Those behind it, the worst first; with a column `line`.
---@field is_decisive? boolean The trace says nothing of the kernel, so only the rules about the capture are run.
---@field supersedes? string[] Rules whose advice is of no use while this holds.
---@field spends? "registers"|"lds" Its advice takes more of that.
---@field saves? "registers"|"lds" Or less. Of two findings that pull against each other, the first supersedes.
---@field edits? sqtt.Edits What its advice stands for in a replay. `run` makes it a list, named after the rule.
---@field gain? common.Gain
---@field lines? integer[] Set by `run`: of all its instructions.
---@field rule? advise.Rule Set by `run`.
---@field references? sqtt.Table Likewise.
---@field superseded_by? string Likewise.
---@field own_source? string Likewise: that of its first instruction.

---A rule that gave no answer.
---@class advise.Gap
---@field rule string
---@field status "lacks data"|"failed"
---@field reason string

---@param name string
---@return advise.Rule? # nothing if its file turns it off
local function load_rule(name)
  local ok, rule = pcall(require, "rules." .. name)
  if ok and rule == false then
    return nil
  end
  local fault = not ok and tostring(rule)
    or (type(rule) ~= "table" or type(rule.check) ~= "function") and "its file must return a table with a `check`"
    or not PLACE_OF_KIND[rule.kind or "cause"] and "its `kind` must be capture, bound, cause, shape or remark"
    or type(rule.threshold or 0) ~= "number" and "its `threshold` must be a number"
  rule = fault and { error = fault } or rule
  return {
    name = name,
    summary = tostring(rule.summary or ""),
    threshold = rule.threshold or 0,
    kind = rule.kind or "cause",
    takes_totals = rule.takes_totals,
    check = rule.check,
    error = rule.error,
  }
end

---@param kinds? table<string, true> Only those of these kinds.
---@return advise.Rule[] # in the order of their kinds
function rules.load(kinds)
  local loaded = {}
  for _, name in ipairs(sqtt.list_modules "rules") do
    local rule = load_rule(name)
    loaded[#loaded + 1] = rule and (not kinds or kinds[rule.kind]) and rule or nil
  end
  table.sort(loaded, function(a, b)
    return PLACE_OF_KIND[a.kind] < PLACE_OF_KIND[b.kind] or a.kind == b.kind and a.name < b.name
  end)
  return loaded
end

---@param edits sqtt.Edits
---@param name string
---@return table[]?
local function list_edits(edits, name)
  local list = {}
  for i, row in ipairs(edits) do
    list[i] = { change = name, edit = rawget(row, "edit"), amount = rawget(row, "amount"), line = rawget(row, "line") }
  end
  return list[1] and list
end

---@param rule advise.Rule
---@param facts advise.Facts
---@return advise.Finding?
local function apply(rule, facts)
  facts.takes_totals = rule.takes_totals
  local found = rule.check(facts, rule.threshold)
  if not found then
    return nil
  end
  for _, fields in ipairs { FIELDS, OPTIONAL_FIELDS } do
    for name, wanted in pairs(fields) do
      local value = type(found) == "table" and found[name] or nil
      if sqtt.type(value) ~= wanted and (value ~= nil or fields == FIELDS) then
        error(("a finding's `%s` must be a %s"):format(name, wanted), 0)
      end
    end
  end
  local evidence, figures, last = {}, {}, 0
  for at in pairs(found.evidence or {}) do
    last = math.max(last, at)
  end
  for at = 1, last do
    evidence[#evidence + 1] = found.evidence[at] and tostring(found.evidence[at]) or nil
  end
  for name, value in pairs(found.figures or {}) do
    figures[name] = value and value + 0.0 or nil
  end
  local worst = found.instructions and found.instructions:where { line = { missing = false } }
  found.rule, found.evidence, found.figures = rule, evidence, figures
  found.references = facts:references_in(table.concat({ found.finding, found.advice, table.unpack(evidence) }, "\n"))
  found.lines, found.edits = worst and worst:values "line", found.edits and list_edits(found.edits, rule.name)
  found.instructions = worst and worst:head(MOST_INSTRUCTIONS):collect()
  local first = found.instructions and found.instructions[1]
  found.own_source = first and (facts:instruction(first.line) or {}).own_source
  return found.share > 0 and found.share >= rule.threshold and found or nil
end

---@param found advise.Finding
---@param other advise.Finding
---@return boolean
local function supersedes(found, other)
  for _, name in ipairs(found.supersedes or {}) do
    if name == other.rule.name then
      return true
    end
  end
  return false
end

---@param found advise.Finding
---@param other advise.Finding
---@return boolean
local function pull_apart(found, other)
  return found.spends and found.spends == other.saves or found.saves and found.saves == other.spends or false
end

---No two findings that stand contradict each other. The others stay for gates, and come last.
---@param ranked advise.Finding[]
---@return advise.Finding[]
local function settle(ranked)
  local standing, superseded = {}, {}
  for _, does_win in ipairs { supersedes, pull_apart } do
    for _, found in ipairs(ranked) do
      for _, other in ipairs(ranked) do
        if other ~= found and not found.superseded_by and not other.superseded_by and does_win(found, other) then
          other.superseded_by = found.rule.name
          other.advice = ("Leave this until %s is mended."):format(found.rule.name)
        end
      end
    end
  end
  for _, found in ipairs(ranked) do
    table.insert(found.superseded_by and superseded or standing, found)
  end
  return table.move(superseded, 1, #superseded, #standing + 1, standing)
end

---@param list advise.Rule[]
---@param facts advise.Facts
---@return advise.Finding[] ranked, advise.Gap[] gaps
function rules.run(list, facts)
  local findings, gaps, decisive = {}, {}, nil
  for _, rule in ipairs(list) do
    ---@type boolean, any
    local ok, outcome = false, rule.error
    if decisive and rule.kind ~= "capture" then
      outcome = { lacks = ("the trace does not show the kernel's work (%s)"):format(decisive) }
    elseif not rule.error then
      ok, outcome = pcall(apply, rule, facts)
    end
    local lacks = not ok and type(outcome) == "table" and rawget(outcome, "lacks")
    if ok then
      findings[#findings + 1], decisive = outcome, outcome and outcome.is_decisive and rule.name or decisive
    elseif not lacks and not ({ script = true, argument = true })[sqtt.error_kind(outcome) or "script"] then
      error(outcome, 0) -- the input's fault, or an interrupt
    else
      gaps[#gaps + 1] =
        { rule = rule.name, status = lacks and "lacks data" or "failed", reason = lacks or tostring(outcome) }
    end
  end
  table.sort(findings, function(a, b)
    if a.rule.kind ~= b.rule.kind then
      return PLACE_OF_KIND[a.rule.kind] < PLACE_OF_KIND[b.rule.kind]
    end
    return a.share > b.share or a.share == b.share and a.rule.name < b.rule.name
  end)
  return settle(findings), gaps
end

---@param gaps advise.Gap[]
---@param status string Only those with this.
---@return string[] # a note for each reason
function rules.notes_on(gaps, status)
  local reasons, names, is_named = {}, {}, {}
  for _, gap in ipairs(gaps) do
    local key = gap.reason .. "\0" .. gap.rule
    if gap.status == status and not is_named[key] then
      reasons[#reasons + 1] = not names[gap.reason] and gap.reason or nil
      names[gap.reason], is_named[key] = names[gap.reason] or {}, true
      table.insert(names[gap.reason], gap.rule)
    end
  end
  for i, reason in ipairs(reasons) do
    local start = status == "failed" and (names[reason][2] and "The rules" or "The rule") .. " %s failed: %s"
      or "Not judged (%s): %s."
    local is_long = status ~= "failed" and #names[reason] > MOST_NAMES
    reasons[i] = start:format(is_long and #names[reason] .. " rules" or table.concat(names[reason], ", "), reason)
  end
  return reasons
end

return rules

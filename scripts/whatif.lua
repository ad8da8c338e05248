local Facts = require "advise.facts"
local builds = require "common.builds"
local edits = require "whatif.edits"
local gains = require "common.gains"
local gpu = require "common.gpu"
local headings = require "common.headings"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local write_wrapped = require "common.wrapped"

local format = sqtt.format

local INDENT, MOST_OPCODES, MOST_TOGETHER = 4, 3, 3
local COLUMNS = {
  "domain",
  "edit",
  "cautious",
  "hopeful",
  "limit",
  "noise",
  "gain_low",
  "gain_high",
  "gain",
  "reason",
  "matched",
  "kernel",
  "dispatch",
  "build",
  "shape",
  "recorded_cycles",
  "is_sample",
}
local STYLES =
  { cautious = "share", hopeful = "share", limit = "share", noise = "share", gain_low = "share", gain_high = "share" }
local DEFINITION =
  "A gain is a part of the traced CUs' time. The range is of two readings of the trace, and real changes have landed \z
    on either side of it. The limit leaves only the busiest unit's work. Nothing checks that an edit is legal, or \z
    that it fits."

---One EDIT, as it applies to one kernel.
---@class whatif.Trial
---@field name string
---@field parts { text: string, edits: table[] }[]
---@field edits table[] Of all its parts.
---@field row? sqtt.Row Of `capture:replay`.
---@field gain? common.Gain

---@param subject common.Subject
---@param choice table Of the GPU.
---@return whatif.Kernel|{ findings: fun(): advise.Finding[] }
local function kernel_of(subject, choice)
  local kernel, findings = { facts = Facts.of(subject.view(), true, choice) }, nil
  function kernel.findings()
    findings = findings or rules.run(rules.load(), kernel.facts)
    return findings
  end
  function kernel.finding(name)
    for _, found in ipairs(kernel.findings()) do
      if found.rule.name == name then
        return found
      end
    end
    return nil
  end
  return kernel
end

---The edits are the user's, so what the engine refuses in them is no fault of this script.
---@generic T
---@param work fun(...): T
---@return T
local function with_users_edit(work, ...)
  local ok, result = pcall(work, ...)
  if not ok and sqtt.error_kind(result) == "argument" then
    sqtt.fail("--edit: " .. result.cause, 2)
  elseif not ok then
    error(result, 0)
  end
  return result
end

---@param text string
---@param kernel whatif.Kernel
---@return whatif.Trial
local function trial_of(text, kernel)
  local trial = { name = text, parts = {}, edits = {} }
  for i, part in ipairs(edits.read(text)) do
    trial.parts[i] = { text = part.text, edits = with_users_edit(edits.resolve, part, kernel) }
    for _, row in ipairs(trial.parts[i].edits) do
      table.insert(trial.edits, { change = text, edit = row.edit, amount = row.amount, line = row.line })
    end
  end
  return trial
end

---@param trial whatif.Trial
---@return string? # the first of its parts that matches nothing
local function unmatched_part(trial)
  for _, part in ipairs(trial.parts) do
    if not part.edits[1] then
      return part.text
    end
  end
  return nil
end

---@param trials whatif.Trial[] Each gets its gain.
---@param facts advise.Facts
local function replay(trials, facts)
  local all, matched = {}, {}
  for _, trial in ipairs(trials) do
    local unmatched = unmatched_part(trial)
    trial.gain = { reason = unmatched and unmatched .. " matches nothing that ran here" or "no wave was traced" }
    if not unmatched then
      table.insert(matched, trial)
      table.move(trial.edits, 1, #trial.edits, #all + 1, all)
    end
  end
  for i, row in ipairs(all[1] and with_users_edit(facts.capture.replay, facts.capture, all) or {}) do
    matched[i].row, matched[i].gain = row, gains.judge(row, matched[i].edits, facts)
  end
end

---One cause hides another, so the best are tried together too.
---@param kernel whatif.Kernel|table
---@return whatif.Trial[]
local function try_findings(kernel)
  local trials, best = {}, {}
  for _, found in ipairs(kernel.findings()) do
    trials[#trials + 1] = found.edits and not found.superseded_by and trial_of("rule:" .. found.rule.name, kernel)
      or nil
  end
  replay(trials, kernel.facts)
  for _, trial in ipairs(trials) do
    best[#best + 1] = trial.row
      and trial.row.hopeful
      and { trial.name, math.max(trial.row.cautious, trial.row.hopeful) }
  end
  local names = sqtt.table(best, { "name", "gain" }):sort("-gain"):head(MOST_TOGETHER):values "name"
  if names[2] then
    table.insert(trials, trial_of(table.concat(names, "+"), kernel))
    replay({ trials[#trials] }, kernel.facts)
  end
  return trials
end

---@param part { text: string, edits: table[] }
---@param facts advise.Facts
---@return string # such as "remove: 120 instructions, from 235 to 2219 (80 scratch_load_dword, …)"
local function describe_match(part, facts)
  local lines, first, counts = {}, part.edits[1], {}
  for i, row in ipairs(part.edits) do
    lines[i] = row.line
  end
  if not lines[1] then
    return first and ("%s: %s more at once"):format(first.edit, format.count(math.tointeger(first.amount), "wave"))
      or "nothing"
  end
  local code = facts:code():where { line = lines }
  local opcodes = code:group({ by = "opcode", count = "count" }):sort "-count"
  for i, opcode, count in opcodes:head(MOST_OPCODES):each() do
    counts[i] = count .. " " .. opcode
  end
  local range = #code > 1 and ("from %d to %d"):format(code:min "line", code:max "line") or "at " .. lines[1]
  return ("%s: %s%s, %s"):format(
    first.edit,
    table.concat(counts, ", "),
    #opcodes > MOST_OPCODES and " and others" or "",
    range
  )
end

---@param subject common.Subject
---@param trial whatif.Trial
---@param facts advise.Facts
---@return table
local function row_of(subject, trial, facts)
  local row, build, matches, gain = {}, subject.build or {}, {}, assert(trial.gain)
  for name, value in pairs(trial.row or {}) do
    row[name] = value
  end
  for i, part in ipairs(trial.parts) do
    matches[i] = describe_match(part, facts)
  end
  row.domain, row.dispatch, row.edit, row.matched =
    subject.domain, subject.dispatch, trial.name, table.concat(matches, "; ")
  row.kernel, row.build, row.shape = build.name, build.build, build.shape
  row.gain_low, row.gain_high, row.reason, row.gain = gain.low, gain.high, gain.reason, gains.describe(gain)
  return row
end

---@param out file*
---@param rows sqtt.Table Of one kernel.
local function write_rows(out, rows)
  if #rows == 0 then
    write_wrapped(out, "No finding of `advise` has an edit to try; give one with --edit.")
  end
  for row in rows:rows() do
    out:write "\n"
    write_wrapped(out, row.edit)
    write_wrapped(out, row.matched, "", INDENT)
    write_wrapped(out, row.gain .. (row.gain_low and "; at most " .. format.percent(row.limit, 1) or ""), "", INDENT)
  end
end

---@param capture sqtt.Capture
local function refuse_other_targets(capture)
  local domains = capture:domains():select("architecture", "generation", "thread_trace"):where { thread_trace = true }
  local others = domains:where { generation = { except = 9 } }
  if #others > 0 and #others == #domains then
    sqtt.fail(
      ("the replay is for gfx9, and this capture is of %s, on which it has never been tested"):format(
        others[1].architecture or "another GPU"
      )
    )
  end
end

---@param options table
---@return string[] # each once
local function edits_asked_for(options)
  local texts, is_seen = {}, {}
  for _, text in ipairs(type(options.edit) == "string" and { options.edit } or options.edit) do
    edits.read(text)
    texts[#texts + 1], is_seen[text] = not is_seen[text] and text or nil, true
  end
  if options.save and #texts ~= 1 then
    sqtt.fail("--save needs exactly one --edit", 2)
  end
  return texts
end

---@type sqtt.Report
return {
  summary = "What a change would gain: the trace, replayed with that change",
  description = "An EDIT is remove=, hide=, defer=, prefetch=, hoist= or ideal=WHICH; earlier=CYCLES:WHICH; \z
    latency=FACTOR:WHICH;\n"
    .. "resident=WAVES; or rule:NAME, for a finding's own. Join several with +. Without one, each finding's is tried.\n"
    .. "WHICH is a regular expression over `LINE TEXT`, lines as in 4,10..12, FILE:LINE[-LAST], loop:main, \z
      loop:HEADER,\n"
    .. "region:NAME or rule:NAME. ` & ` joins several, as in 'loop:main & buffer_load'.",
  uses = { "table" },
  options = gpu.with_options {
    edit = { default = {}, value = "EDIT", help = "a change to try; repeatable" },
    save = { value = "FILE.tar.gz", help = "write the replayed trace of the longest kernel, for any report to read" },
    reading = { default = "cautious", choices = { "cautious", "hopeful" }, help = "the one that --save writes" },
  },
  run = function(capture, options)
    local texts, choice = edits_asked_for(options), gpu.choice(options)
    refuse_other_targets(capture)
    local subjects, rows, unmatched, is_saved = subjects_of(capture, builds.of(capture)), {}, {}, false
    for i = 1, headings.shown(subjects, options) do
      local kernel, trials = kernel_of(subjects[i], choice), {}
      for j, text in ipairs(texts) do
        trials[j] = trial_of(text, kernel)
        local is_known = kernel.facts.domain.traced > 0
          and #kernel.facts:code():where { hits = { min = 1 }, line = { min = 1 } } > 0
        unmatched[j] = unmatched[j] ~= false and is_known and unmatched_part(trials[j]) or false
      end
      replay(trials, kernel.facts)
      for _, trial in ipairs(texts[1] and trials or try_findings(kernel)) do
        table.insert(rows, row_of(subjects[i], trial, kernel.facts))
      end
      if options.save and not is_saved and trials[1].row then
        kernel.facts.capture:save_replay(options.save, trials[1].edits, { reading = options.reading })
        is_saved = true
      end
    end
    for _, text in ipairs(unmatched) do
      if text then
        sqtt.fail(("--edit %s matches no instruction that ran, or none that it applies to"):format(text), 2)
      end
    end
    if options.save and not is_saved then
      sqtt.fail("--save: nothing was replayed, since " .. (rows[1] and rows[1].reason or "there is no kernel"))
    end
    local notes = capture:instruction_gaps()
    notes[#notes + 1] = rows[1] and DEFINITION
    return {
      rows = sqtt.table(rows, COLUMNS):styled(STYLES),
      notes = notes,
      text = function(out, shown)
        headings.write(out, subjects, function(i)
          write_rows(out, shown:where { domain = subjects[i].domain, dispatch = subjects[i].dispatch })
        end)
      end,
    }
  end,
}

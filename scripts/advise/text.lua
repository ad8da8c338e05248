-- Findings and definitions, for people.
local elapsed = require "common.elapsed"
local headings = require "common.headings"
local rules = require "advise.rules"
local sqtt = require "sqtt"
local words = require "common.bound_words"
local write_wrapped = require "common.wrapped"

local text = {}

local format, safe = sqtt.format, sqtt.escape.terminal

local INDENT, MOST_CAUSES = 24, 5

---@param out file*
---@param verdict advise.Verdict
local function write_overview(out, verdict)
  local standing, parts = verdict.standing, {}
  if standing and standing.work then
    local rates = words.rates(standing)
    write_wrapped(out, words.verdict(standing) .. (rates and " It runs at " .. rates .. "." or ""))
  end
  for i, cause, share in verdict.causes:head(MOST_CAUSES):each("cause", "share") do
    parts[i] = cause .. " " .. format.percent(share, 1)
  end
  if parts[1] then
    write_wrapped(
      out,
      (verdict.is_partial and "What is known is charged to " or "Charged to ") .. table.concat(parts, ", ") .. "."
    )
  end
  local sample = elapsed.coverage_note(verdict.coverage)
  if sample then
    write_wrapped(out, sample)
  end
end

---@param rows sqtt.Table Findings.
---@return string[] # a sentence for each finding that supersedes others
local function list_superseded(rows)
  local sentences = {}
  for i, winner in rows:where({ superseded_by = { missing = false } }):group({ by = "superseded_by" }):each() do
    local names = {}
    for j, rule, share in rows:where({ superseded_by = winner }):each("rule", "share") do
      names[j] = rule .. " " .. format.percent(share, 1)
    end
    sentences[i] = ("Of no use until %s is mended: %s."):format(winner, table.concat(names, ", "))
  end
  return sentences
end

---@param out file*
---@param rows sqtt.Table Its findings.
---@param verdict advise.Verdict
local function write_verdict(out, rows, verdict)
  write_overview(out, verdict)
  for row in rows:where({ superseded_by = { missing = true } }):rows() do
    out:write "\n"
    local finding = (verdict.is_partial and row.kind == "cause" and "of what is known, " or "") .. row.finding
    write_wrapped(
      out,
      finding,
      ("%2d  %s%s"):format(row.rank, safe(row.rule), row.kind == "shape" and "*" or ""),
      INDENT
    )
    for line in (row.evidence .. "\n" .. row.advice):gmatch "[^\n]+" do
      write_wrapped(out, line, "", INDENT)
    end
    if row.gain_low then
      write_wrapped(out, "For that, " .. row.gain .. ".", "", INDENT)
    end
  end
  local notes, gaps = list_superseded(rows), rules.notes_on(verdict.gaps, "lacks data")
  if not verdict.findings[1] and #verdict.causes > 0 then
    table.insert(notes, "No rule reached its threshold.")
  end
  local unknown = rows:where { gain = { missing = false }, gain_low = { missing = true } }
  for _, gain in unknown:group({ by = "gain" }):each() do
    table.insert(
      notes,
      ("For %s there is %s."):format(table.concat(unknown:where({ gain = gain }):values "rule", ", "), gain)
    )
  end
  table.move(gaps, 1, #gaps, #notes + 1, notes)
  out:write(notes[1] and "\n" or "")
  for _, note in ipairs(notes) do
    write_wrapped(out, note)
  end
end

---@param out file*
---@param rows sqtt.Table
---@param verdicts advise.Verdict[]
---@param subjects common.Subject[] All that there is to judge.
function text.findings(out, rows, verdicts, subjects)
  headings.write(out, subjects, function(i)
    write_verdict(out, rows:where { domain = subjects[i].domain, dispatch = subjects[i].dispatch }, verdicts[i])
  end)
end

---@param out file*
---@param rows sqtt.Table
function text.definitions(out, rows)
  for i, rule, threshold, definition in rows:each("rule", "threshold", "definition") do
    out:write(i > 1 and "\n" or "")
    write_wrapped(out, definition, safe(rule), INDENT)
    write_wrapped(out, "Its threshold is " .. format.percent(threshold, 1) .. ".", "", INDENT)
  end
end

return text

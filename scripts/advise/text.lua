-- Findings and definitions, for people.
local builds = require "common.builds"
local elapsed = require "common.elapsed"
local rules = require "advise.rules"
local sqtt = require "sqtt"

local text = { MOST_SHOWN = 8 }

local format, safe = sqtt.format, sqtt.escape.terminal

local WIDTH, INDENT, KERNEL_WIDTH, MOST_CAUSES = 116, 24, 70, 5

---@param out file*
---@param start string Padded to `indent`.
---@param words string
---@param indent integer
local function write_wrapped(out, start, words, indent)
  local line, is_fresh = start .. (" "):rep(math.max(indent - #start, #start > 0 and 1 or 0)), true
  for word in safe(words):gmatch "%S+" do
    if not is_fresh and #line + 1 + #word > WIDTH then
      out:write(line, "\n")
      line, is_fresh = (" "):rep(indent), true
    end
    line, is_fresh = line .. (is_fresh and "" or " ") .. word, false
  end
  out:write(line, "\n")
end

---@param out file*
---@param verdict advise.Verdict
local function write_heading(out, verdict)
  local subject = verdict.subject
  local build = subject.build
  out:write(safe(subject.title), "\n")
  if build then
    local time = build.cycles and builds.describe_repeats(build) or "its time is not known"
    out:write(format.kernel(safe(build.name), KERNEL_WIDTH), subject.suffix, ": ", time, "\n")
  end
  local parts = {}
  for i, cause, share in verdict.causes:head(MOST_CAUSES):each("cause", "share") do
    parts[i] = cause .. " " .. format.percent(share, 1)
  end
  if parts[1] then
    write_wrapped(
      out,
      "",
      (verdict.is_partial and "What is known is charged to " or "Charged to ") .. table.concat(parts, ", ") .. ".",
      0
    )
  end
  if verdict.is_near_limit then
    local near =
      "It is near its limit: the matrix unit is busy for %s of the traced SIMDs' time, so little is left to gain there."
    write_wrapped(out, "", near:format(format.percent(verdict.matrix_share, 1)), 0)
  end
  local sample = elapsed.coverage_note(verdict.coverage)
  if sample then
    write_wrapped(out, "", sample, 0)
  end
end

---@param out file*
---@param rows sqtt.Table
---@param verdicts advise.Verdict[]
---@param count integer Of all that there is to judge.
function text.findings(out, rows, verdicts, count)
  for i = 1, math.min(#verdicts, text.MOST_SHOWN) do
    local verdict = verdicts[i]
    out:write(i > 1 and "\n" or "")
    write_heading(out, verdict)
    for row in rows:where({ domain = verdict.subject.domain, dispatch = verdict.subject.dispatch }):rows() do
      out:write "\n"
      local finding = (verdict.is_partial and row.kind == "cause" and "of what is known, " or "") .. row.finding
      write_wrapped(out, ("%2d  %s%s"):format(row.rank, row.rule, row.kind == "shape" and "*" or ""), finding, INDENT)
      for line in (row.evidence .. "\n" .. row.advice):gmatch "[^\n]+" do
        write_wrapped(out, "", line, INDENT)
      end
    end
    local notes = rules.notes_on(verdict.gaps, "lacks data")
    if not verdict.findings[1] and #verdict.causes > 0 then
      table.insert(notes, 1, "No rule reached its threshold.")
    end
    out:write(notes[1] and "\n" or "")
    for _, note in ipairs(notes) do
      write_wrapped(out, "", note, 0)
    end
  end
  if count > text.MOST_SHOWN then
    local rest = format.count(count - text.MOST_SHOWN, "shorter kernel")
    out:write("\n… ", rest, " left out; --kernel or --domain chooses one\n")
  end
end

---@param out file*
---@param rows sqtt.Table
function text.definitions(out, rows)
  for i, rule, threshold, definition in rows:each("rule", "threshold", "definition") do
    out:write(i > 1 and "\n" or "")
    write_wrapped(out, safe(rule), definition, INDENT)
    write_wrapped(out, "", "Its threshold is " .. format.percent(threshold, 1) .. ".", INDENT)
  end
end

return text

-- The tables of `advise`.
local gains = require "common.gains"
local places = require "common.source_places"
local sqtt = require "sqtt"
local words = require "common.bound_words"

local COLUMNS = {
  "domain",
  "rule",
  "share",
  "lines",
  "finding",
  "advice",
  "evidence",
  "rank",
  "kind",
  "kernel",
  "dispatch",
  "build",
  "shape",
  "file",
  "source_line",
  "superseded_by",
  "summed",
  "gain_low",
  "gain_high",
  "gain",
}
local DOMAIN_COLUMNS = {
  "domain",
  "kernel",
  "elapsed_cycles",
  "elapsed_ns",
  "matrix_share",
  "coverage",
  "near_limit",
  "dispatch",
  "build",
  "shape",
  "dispatches",
  "bound",
  "room",
  "reason",
  "tflops",
  "tbs",
}

---@param verdicts advise.Verdict[]
---@return sqtt.Table rows, table<string, sqtt.Table> others
return function(verdicts)
  local rows, figures, instructions, references, gaps, domains = {}, {}, {}, {}, {}, {}
  for i, verdict in ipairs(verdicts) do
    local domain, dispatch, build = verdict.subject.domain, verdict.subject.dispatch, verdict.subject.build or {}
    local standing = verdict.standing or {}
    domains[i] = {
      domain,
      build.name,
      build.cycles,
      build.ns,
      verdict.matrix_share,
      verdict.coverage,
      verdict.is_near_limit,
      dispatch,
      build.build,
      build.shape,
      build.timed,
      standing.bound,
      standing.room,
      verdict.standing and words.verdict(verdict.standing),
      standing.gpu_tflops,
      standing.gpu_tbs,
    }
    for rank, found in ipairs(verdict.findings) do
      local rule, lines = found.rule.name, {}
      for row in (found.instructions or sqtt.table {}):rows() do
        lines[#lines + 1] = row.line
        instructions[#instructions + 1] =
          { domain, rule, row.line, rawget(row, "share"), rawget(row, "text"), rawget(row, "source"), dispatch }
      end
      for _, text, line, header, cause, is_wait in found.references:each() do
        table.insert(references, { domain, dispatch, rule, text, line, header, cause, is_wait })
      end
      local evidence = table.concat(found.evidence, "\n")
      local file, source_line = places.split(found.own_source)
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
        build.name,
        dispatch,
        build.build,
        build.shape,
        file,
        source_line,
        found.superseded_by,
        verdict.is_summed,
        found.gain and found.gain.low,
        found.gain and found.gain.high,
        found.gain and gains.describe(found.gain),
      }
      for name, value in pairs(found.figures) do
        figures[#figures + 1] = { domain, rule, name, value, dispatch }
      end
    end
    for _, gap in ipairs(verdict.gaps) do
      gaps[#gaps + 1] = { domain, gap.rule, gap.status, gap.reason, dispatch }
    end
  end
  return sqtt.table(rows, COLUMNS):styled { gain_low = "share", gain_high = "share" },
    {
      domains = sqtt.table(domains, DOMAIN_COLUMNS):styled { room = "share" },
      figures = sqtt
        .table(figures, { "domain", "rule", "name", "value", "dispatch" })
        :sort("domain", "dispatch", "rule", "name"),
      instructions = sqtt.table(instructions, { "domain", "rule", "line", "share", "text", "source", "dispatch" }),
      references = sqtt.table(
        references,
        { "domain", "dispatch", "rule", "text", "line", "header", "cause", "is_wait" }
      ),
      unjudged = sqtt.table(gaps, { "domain", "rule", "status", "reason", "dispatch" }),
    }
end

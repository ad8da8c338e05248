local sqtt = require "sqtt"

local PARTS = { "before", "inside", "after", "elsewhere" }

---@type sqtt.Report
return {
  summary = "The loops that waves ran: how often, how long an iteration takes, and their share of the cost",
  uses = { "table" },
  one_pass = true,
  run = function(capture)
    local timings = capture:iterations():group {
      by = { "domain", "header" },
      median = { "median", "cycles" },
      p10 = { "p10", "cycles" },
      p90 = { "p90", "cycles" },
    }
    local shares = {}
    for _, part in ipairs(PARTS) do
      shares[part .. "_share"] = function(row)
        return row[part] / (row.before + row.inside + row.after + row.elsewhere)
      end
    end
    local key, found = { "domain", "header" }, capture:loops()
    local loops = found
      :select(
        "domain",
        "header",
        "size",
        "depth",
        "entries",
        "iterations",
        "parent",
        "before",
        "inside",
        "after",
        "elsewhere",
        "source"
      )
      :join(timings, key)
      :derive(shares)
      :join(found:select("domain", "header", "is_main"), key)
      :sort("-inside", "domain", "header")
    local columns = { "header", "size", "depth", "entries", "iterations", "median", "p10", "p90" }
    table.move({ "before_share", "inside_share", "after_share" }, 1, 3, #columns + 1, columns)
    columns[#columns + 1] = #loops:where { source = { missing = false } } > 0 and "source" or nil
    columns[#columns + 1] = #capture:domains() > 1 and "domain" or nil

    local traced = capture:domains():where { traced = { min = 1 } }
    local notes, is_known = capture:instruction_gaps(), #traced > 0
    is_known = is_known and #traced:where { layout = "raw", code_rows = { missing = true } } == 0
    notes[#notes + 1] = is_known and #loops == 0 and "No traced wave ran a loop." or nil
    notes[#notes + 1] = "A loop is a natural loop of the edges that waves took; `header` is its first line, \z
      `size` its instructions, and `iterations` the executions of its header. median, p10 and p90 are the \z
      cycles from one execution of the header to the next, or to the exit."
    notes[#notes + 1] = "The shares are of latency + idle: before a wave first enters the loop, inside it, and \z
      after it last leaves. The rest is between entries, or in waves that never enter."
    return {
      rows = loops,
      columns = columns,
      summary = { loops = is_known and #loops or sqtt.json.null },
      notes = notes,
    }
  end,
}

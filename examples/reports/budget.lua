-- A check for CI: exits with status 3 if a scope is over its budget, or was not measured at all.
local sqtt = require "sqtt"

---@type sqtt.Report
return {
  summary = "Fail if the 90th percentile of a scope exceeds a number of cycles",
  options = {
    scope = { default = "main loop", help = "a part of the scope's name" },
    cycles = { default = 10000, help = "the budget" },
  },
  run = function(capture, options)
    local rows = capture
      :scopes()
      :where({ name = { contains = options.scope } })
      :group { by = "name", calls = "count", p90 = { "p90", "cycles" } }
    local worst = rows:max "p90"
    return {
      rows = rows,
      summary = { budget = options.cycles, worst = worst or sqtt.json.null },
      failed = not worst and "no scope has that name" or worst > options.cycles and "over budget",
    }
  end,
}

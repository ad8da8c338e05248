local sqtt = require "sqtt"

---@type sqtt.Report
return {
  summary = "Marker scopes, or regions, by total cycles, with their calls and spread",
  description = "`total` counts a recursive scope once; min, median and max are over single calls.\n"
    .. "`open` counts the calls that were never left.",
  uses = { "table" },
  options = { whole_wave = { shared = true, help = "run scopes that were never left to the wave's end" } },
  one_pass = true,
  run = function(capture, options)
    local rows = capture
      :scopes({ whole_wave = options.whole_wave })
      :group({
        by = "name",
        calls = "count",
        total = { "sum", "cycles", where = { recursive = false } },
        self = { "sum", "self" },
        min = { "min", "cycles" },
        median = { "median", "cycles" },
        max = { "max", "cycles" },
        open = { "sum", "open" },
      })
      :select("name", "calls", "total", "self", "min", "median", "max", "open")
      :sort("-total", "name")
    local result = { rows = rows, summary = { calls = rows:sum "calls" or 0, cycles = rows:sum "self" or 0 } }
    result.partial = rows:is_partial "self" and { "calls", "cycles" } or nil
    if capture.options.regions then
      local domains = capture:domains()
      result.notes = { #rows == 0 and "No executed instruction of a traced wave is in any region." or nil }
      result.summary = domains:sum "traced" > 0 and result.summary
        or { calls = sqtt.json.null, cycles = sqtt.json.null }
    elseif #rows == 0 and not result.partial and not capture:domains():sum "records" then
      result.summary = { calls = sqtt.json.null, cycles = sqtt.json.null }
      result.notes = {
        "There are no markers. Compile with -DAMD_SQTT_MARKER_ENABLE=1 -fpass-plugin=PATH/libsqtt-marker.so and "
          .. "SQTT_INSTRUMENT_FUNCTIONS=10 in the environment, then run rocprofv3 --att.",
        "--region makes scopes without recompiling.",
      }
    end
    return result
  end,
}

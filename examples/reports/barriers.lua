-- How long does a wave take from one barrier to the next? It follows the s_barrier instructions of traced waves.
local sqtt = require "sqtt"

---@type sqtt.Report
return {
  summary = "The cycles from leaving one barrier to reaching the next",
  run = function(capture)
    local barriers = capture:instructions():where { class = "barrier" }
    local stretches, last = {}, {}
    for _, domain, wave, line, time, duration in barriers:each("domain", "wave", "line", "time", "duration") do
      -- Some decoders record one barrier as two entries, which then touch.
      if last.domain == domain and last.wave == wave and (last.line ~= line or time > last.stop) then
        stretches[#stretches + 1] = { domain, last.line, line, time - last.stop }
      end
      last = { domain = domain, wave = wave, line = line, stop = time + duration }
    end
    return sqtt.table(stretches, { "domain", "from_line", "to_line", "cycles" }):group {
      by = { "domain", "from_line", "to_line" },
      count = "count",
      median = { "median", "cycles" },
      p90 = { "p90", "cycles" },
    }
  end,
}

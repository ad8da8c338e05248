local figure_by_domain = require "common.figure"
local limits = require "common.limits"
local sqtt = require "sqtt"

local NEAR_PEAK = 0.9

---@param steps sqtt.Table
---@param launches sqtt.Table
---@param key "se"|"dispatch"
---@param stays sqtt.Table `domain`, the key, and the `start` and `stop` of each dispatch there.
---@return sqtt.Table
local function shape_of(steps, launches, key, stays)
  local keys = { "domain", key }
  local totals = steps:group {
    by = keys,
    peak = { "max", "waves" },
    wave_cycles = { "sum", "wave_cycles" },
    start = { "min", "time" },
    stop = { "max", "time" },
  }
  local full, last = {}, {}
  for _, domain, name, time, waves, duration, peak in
    steps:join(totals:select("domain", key, "peak"), keys):each("domain", key, "time", "waves", "duration", "peak")
  do
    if waves >= NEAR_PEAK * peak then
      if domain ~= last.domain or name ~= last[key] then
        last = { domain = domain, [key] = name, first = time }
        table.insert(full, last)
      end
      last.last = time + duration
    end
  end
  return totals
    :join(sqtt.table(full, { "domain", key, "first", "last" }), keys)
    :join(launches:group { by = keys, launched = "count" }, keys)
    :join(stays:group { by = keys, busy = { "union", "start", "stop" } }, keys)
    :derive({
      mean = function(row)
        return (row.busy or 0) > 0 and row.wave_cycles / row.busy or nil
      end,
      span = function(row)
        return row.stop - row.start
      end,
      ramp = function(row)
        return row.first - row.start
      end,
      tail = function(row)
        return row.stop - row.last
      end,
    })
    :select("domain", key, "launched", "peak", "mean", "span", "ramp", "tail")
end

---@param capture sqtt.Capture
---@param rows sqtt.Table
---@return sqtt.Figure
local function draw(capture, rows)
  local steps = { se = capture:occupancy { per = "se" }, kernel = capture:occupancy { per = "kernel" } }
  return figure_by_domain("Resident waves", rows, function(figure, domain, prefix)
    local engines = steps.se:where({ domain = domain }):select("se", "time", "waves")
    engines = engines
      :join(engines:group { by = "se", first = { "min", "time" } }, "se")
      :derive("time", function(time, first)
        return time - first
      end, "time", "first")
    local kernels = steps.kernel:where { domain = domain }
    table.insert(
      figure,
      sqtt.plot.series {
        rows = engines,
        x = "time",
        y = "waves",
        by = "se",
        apart = true,
        unit = "cycles",
        y_unit = "waves",
        title = prefix .. "on each shader engine, from its first launch",
      }
    )
    table.insert(
      figure,
      sqtt.plot.series {
        rows = kernels,
        x = "time",
        y = "waves",
        by = "kernel",
        stacked = true,
        unit = "cycles",
        y_unit = "waves",
        title = prefix .. "on all traced engines, by kernel",
      }
    )
  end)
end

---@type sqtt.Report
return {
  summary = "Resident waves on each shader engine and of each dispatch, and what limits them",
  description = "mean is over the time in which a dispatch ran. ramp is the cycles until 90% of the peak, and tail \z
    those after the last such time.\n" .. "Limits are in waves per SIMD. -o X.svg draws the waves over time.",
  uses = { "table" },
  run = function(capture)
    local launches =
      capture:waves():where({ launched = true }):select("domain", "dispatch", "se", "kernel", "start", "stop"):collect()
    local function stays_of(steps, ...)
      return steps:group { by = { "domain", "dispatch", ... }, start = { "min", "time" }, stop = { "max", "time" } }
    end
    local on_engines = stays_of(capture:occupancy { per = "se", per_dispatch = true }, "se")
    local rows = shape_of(capture:occupancy({ per = "se" }):collect(), launches, "se", on_engines)
    local steps = capture:occupancy({ per = "kernel", per_dispatch = true }):collect()
    local dispatches = shape_of(steps, launches, "dispatch", stays_of(steps))
      :join(
        capture:kernel_times():select("domain", "dispatch", "kernel", "build", "shape", "agent"),
        { "domain", "dispatch" }
      )
      :select(
        "domain",
        "kernel",
        "launched",
        "peak",
        "mean",
        "span",
        "ramp",
        "tail",
        "dispatch",
        "build",
        "shape",
        "agent"
      )
    local kernels, notes = limits.of_kernels(capture)
    local domains = capture:domains():select("domain", "launched", "engines", "clock_ghz"):collect()
    local unretired, early =
      #launches:where { stop = { missing = true } }, #launches:where { start = 0, kernel = { missing = true } }
    for _, note in ipairs {
      {
        #domains:where { launched = { missing = true } } > 0,
        "A folder without occupancy.json has no rows; rocprofv3 --att writes one.",
      },
      {
        #domains:where { launched = 0 } > 0,
        "No selected wave ran on the traced engines of a folder; try a wider --att-shader-engine-mask or a larger \z
          launch.",
      },
      {
        unretired > 0,
        sqtt.format.count(unretired, "wave")
          .. " never retired; each counts until its slot's next launch, or its engine's last event.",
      },
      { early > 0, sqtt.format.count(early, "wave") .. " began before the trace, and count from cycle 0." },
      {
        #domains:where { engines = { min = 2 }, clock_ghz = { missing = true } } > 0,
        "Without realtime.json, a kernel's figures assume that the engines' first launches were at one time.",
      },
    } do
      notes[#notes + 1] = note[1] and note[2] or nil
    end
    return {
      rows = rows,
      tables = {
        kernels = dispatches,
        limits = kernels,
      },
      summary = { launched = domains:sum "launched" or sqtt.json.null, peak = rows:max "peak" or sqtt.json.null },
      notes = notes,
      plot = function()
        return draw(capture, rows)
      end,
    }
  end,
}

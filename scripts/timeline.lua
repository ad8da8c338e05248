local host = require "common.host"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local window = require "common.window"

local format, safe = sqtt.format, sqtt.escape.terminal

local ROWS_SHOWN, GAPS_SHOWN, MOST_DEVICES, MOST_RUNS_DRAWN, OPERATION_WIDTH = 40, 10, 16, 8, 100
local COLUMNS = {
  "duration_ns",
  "operation",
  "kind",
  "name",
  "run",
  "device",
  "queue",
  "start",
  "stop",
  "busy_ns",
  "delay_ns",
  "bytes",
  "thread",
  "call",
}

---@param capture sqtt.Capture
---@return sqtt.Result
local function list_keys(capture)
  local rows = capture:calls():where({ id = { missing = false } }):group { by = { "id", "name" }, calls = "count" }
  if #rows == 0 then
    sqtt.fail "--list-keys lists the API ids of an .atp file, and the inputs have none"
  end
  return {
    rows = rows,
    text = function(out, shown)
      for _, id, name in shown:each("id", "name") do
        out:write(("%5d   %s\n"):format(id, safe(name)))
      end
    end,
  }
end

---@param totals sqtt.Table
---@param unit string[] The columns that name a device, or a queue.
---@return sqtt.Table
local function devices_of(totals, unit)
  return totals
    :group({ by = unit, commands = { "sum", "calls" }, busy_ns = { "sum", "busy_ns" }, idle_ns = { "sum", "idle_ns" } })
    :derive("utilisation", function(row)
      return ratio(row.busy_ns, row.busy_ns and row.busy_ns + row.idle_ns)
    end)
end

---@param totals sqtt.Table
---@param kind string
---@return sqtt.Table
local function by_name(totals, kind)
  local sums = { by = "name", max_delay_ns = { "max", "max_delay_ns" } }
  for _, column in ipairs { "calls", "total_ns", "delay_ns", "delayed", "bytes", "sized_bytes", "sized_ns" } do
    sums[column] = { "sum", column }
  end
  return totals:where({ kind = kind }):group(sums):sort("-total_ns", "name"):derive {
    mean_delay_ns = function(row)
      return ratio(row.delay_ns, row.delayed)
    end,
    gb_per_s = function(row)
      return ratio(row.sized_bytes, row.sized_ns)
    end,
  }
end

---@param commands sqtt.Table
---@param count integer How many of them have times.
---@return sqtt.Table
local function longest_gaps(commands, count)
  -- Only those near the top are sorted.
  local least = count > 0 and commands:percentile("idle_ns", 100 * math.max(0, 1 - (GAPS_SHOWN + 1) / count)) or 0
  return commands
    :where({ idle_ns = { min = math.max(least, 1) } })
    :select("idle_ns", "name", "start", "device", "run")
    :sort("-idle_ns")
    :head(GAPS_SHOWN)
    :rename({ idle_ns = "duration_ns", name = "before", start = "stop" })
    :styled { before = "kernel" }
end

---The layout of timeline.py.
---@param out file*
---@param title string
---@param rows sqtt.Table
---@param count integer Of all its rows.
local function write_device(out, title, rows, count)
  out:write(title, "\n", ("="):rep(utf8.len(title) or #title), "\n\n Time (ns)   Operation\n\n")
  for _, duration, operation in rows:each("duration_ns", "operation") do
    out:write(("%10d   %s\n"):format(duration, format.kernel(safe(operation), OPERATION_WIDTH)))
  end
  out:write(
    count > #rows and ("… %s left out; --top shows more\n"):format(format.count(count - #rows, "more row")) or "",
    "\n"
  )
end

---@param capture sqtt.Capture
---@param runs string[]
---@param options table
---@return sqtt.Figure
local function draw(capture, runs, options)
  local figure = { title = "Device timeline", notes = {} }
  for i = 1, math.min(#runs, MOST_RUNS_DRAWN) do
    local timeline = capture:host_timeline(runs[i])[1]
    local from, to = window.bounds(timeline, options)
    figure[i] = sqtt.plot.lanes { timeline = timeline, title = runs[i], from = from or 0, to = to }
  end
  figure.notes[1] = runs[#figure + 1]
    and format.count(#runs - #figure, "more run") .. " not drawn; choose with --domain."
  return figure
end

---@type sqtt.Report
return {
  summary = "How busy each device was, from an .atp file or rocprofv3's kernel, copy and API traces",
  description = "Idle time is the gaps in the union of a device's commands, from the run's earliest host call on.\n"
    .. "-o X.svg draws a lane for each queue and host thread.",
  uses = { "table" },
  options = {
    from = window.FROM,
    list_keys = { default = false, help = "list the API ids of an .atp file, with their names" },
    per = { default = "device", choices = { "device", "queue" }, help = "whose idle time it is" },
    to = window.TO,
  },
  run = function(capture, options)
    local runs = host.runs(capture)
    if options.list_keys then
      return list_keys(capture)
    end
    local per_queue = options.per == "queue"
    local unit, commands = { "run", "device", per_queue and "queue" or nil }, capture:commands { per_queue = per_queue }
    local is_sized = { bytes = { missing = false }, duration_ns = { missing = false } }
    local totals = commands:group {
      by = { "kind", "name", table.unpack(unit) },
      calls = "count",
      timed = { "count", "duration_ns" },
      total_ns = { "sum", "duration_ns" },
      busy_ns = { "sum", "busy_ns" },
      idle_ns = { "sum", "idle_ns" },
      delay_ns = { "sum", "delay_ns" },
      delayed = { "count", "delay_ns" },
      max_delay_ns = { "max", "delay_ns" },
      bytes = { "sum", "bytes" },
      sized_bytes = { "sum", "bytes", where = is_sized },
      sized_ns = { "sum", "duration_ns", where = is_sized },
    }
    local devices, busy, idle = devices_of(totals, unit), totals:sum "busy_ns", totals:sum "idle_ns"
    local tables = {
      devices = devices,
      kernels = by_name(totals, "kernel")
        :select("name", "calls", "total_ns", "mean_delay_ns", "max_delay_ns")
        :rename { name = "kernel" },
      copies = by_name(totals, "copy"):select("name", "calls", "total_ns", "bytes", "gb_per_s", "mean_delay_ns"),
      gaps = longest_gaps(commands, totals:sum "timed" or 0),
    }
    local null = sqtt.json.null
    local summary = {
      commands = totals:sum "calls" or 0,
      busy_ns = busy or null,
      idle_ns = idle or null,
      utilisation = ratio(busy, busy and busy + idle) or null,
      mean_delay_ns = ratio(totals:sum "delay_ns", totals:sum "delayed") or null,
      max_delay_ns = totals:max "max_delay_ns" or null,
    }
    local partial, notes = { busy and commands:is_partial "busy_ns" and "busy_ns" or nil }, {}
    for _, note in ipairs {
      {
        not busy,
        "No command has device times: none was enqueued with success, or rocprofv3 ran without --kernel-trace.",
      },
      {
        busy and not totals:max "max_delay_ns",
        "No command has a time of queueing, so there are no delays, and idle time starts at \z
 the first call or command; rocprofv3 --hip-trace records the launches.",
      },
      {
        #tables.copies > 0 and not tables.copies:max "bytes",
        "The sizes of copies are not recorded; rocprofv3 --output-format rocpd has them.",
      },
      { capture.options.kernel, "With --kernel, idle is the time when none of the chosen kernels ran." },
      {
        #devices > 1,
        ("The totals add up %s; each is idle until its own last command ends."):format(
          format.count(#devices, options.per)
        ),
      },
    } do
      notes[#notes + 1] = note[1] and note[2] or nil
    end

    local rows = capture:commands({ idle = true, per_queue = per_queue }):select(COLUMNS)

    ---@param out file*
    ---@param chosen sqtt.Table
    local function text(out, chosen)
      local counts = totals:group({ by = unit, timed = { "sum", "timed" } }):where { timed = { min = 1 } }
      for device in counts:head(MOST_DEVICES):rows() do
        local name = (runs[2] and device.run .. ", " or "")
          .. device.device
          .. (per_queue and ", " .. device.queue or "")
        local own = (options.sort and chosen or rows):where {
          run = device.run,
          device = device.device,
          queue = per_queue and device.queue or nil,
        }
        write_device(
          out,
          "Device Utilization" .. (counts[2] and ": " .. safe(name) or ""),
          own:head(options.top or ROWS_SHOWN):collect(),
          2 * device.timed
        )
      end
      out:write(
        #counts > MOST_DEVICES
            and ("… %s left out\n\n"):format(format.count(#counts - MOST_DEVICES, "more " .. options.per))
          or ""
      )
      local filled = {}
      for name, rows_of in pairs(tables) do
        filled[name] = #rows_of > 0 and rows_of or nil
      end
      sqtt.emit("text", { tables = filled, summary = summary, partial = partial }, out, { top = GAPS_SHOWN })
    end

    return {
      rows = rows,
      tables = tables,
      summary = summary,
      partial = partial,
      notes = notes,
      text = text,
      plot = function()
        return draw(capture, runs, options)
      end,
    }
  end,
}

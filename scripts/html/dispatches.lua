-- The view of each dispatch: those that have a thread trace, and those of a host-side trace.
local builds = require "common.builds"
local host = require "common.host"
local sqtt = require "sqtt"
local views = require "html.views"

local NO_HOST_TRACE = "There is no host-side trace, so the dispatches have no common timeline; rocprofv3 \z
  --kernel-trace --hip-trace collects one."
local HOST_COLUMNS = { "dispatch", "start_ns", "duration_ns", "delay_ns", "kernel", "device", "queue", "domain" }

---@param capture sqtt.Capture
---@return sqtt.Table
local function traced_dispatches(capture)
  if #capture:domains():where { thread_trace = true } == 0 then
    return sqtt.table {}
  end
  return builds
    .dispatches(capture)
    :derive("files_absent", function(row)
      return row.listed > row.traced and row.listed - row.traced or nil
    end)
    :select(
      "domain",
      "dispatch",
      "elapsed_cycles",
      "elapsed_ns",
      "launched",
      "listed",
      "files_absent",
      "fault",
      "build",
      "shape",
      "agent",
      "kernel"
    )
    :rename { listed = "traced" }
end

---JavaScript would round a run's own times, so they count from its first dispatch.
---@param rows sqtt.Table
---@return sqtt.Table
local function from_first(rows)
  local timed = rows:join(rows:group { by = "run", first = { "min", "start" } }, "run"):derive("start_ns", function(row)
    return row.start and row.start - row.first
  end)
  local kept = {}
  for _, name in ipairs(timed:columns()) do
    kept[#kept + 1] = not (" first start stop call_start "):find(" " .. name .. " ", 1, true) and name or nil
  end
  return timed:select(kept)
end

---@param store html.Store
---@param capture sqtt.Capture
---@return table
return function(store, capture)
  local result, runs = { tables = {}, notes = { NO_HOST_TRACE } }, host.traced_runs(capture)
  if #runs > 0 then
    result = sqtt.run("dispatches", capture, { per = "dispatch" })
    result.rows, result.columns = from_first(result.rows), { table.unpack(HOST_COLUMNS) }
    result.columns[#result.columns + 1] = #runs > 1 and "run" or nil
    result.tables.kernels = sqtt.run("dispatches", capture).rows
  end
  result.tables.thread_traces = traced_dispatches(capture)
  local view = views.of_result(store, "dispatches", "Dispatches", result)
  view.kind = "dispatches"
  return view
end

local host = require "common.host"
local sqtt = require "sqtt"

local SHAPE = {
  "grid_x",
  "grid_y",
  "grid_z",
  "workgroup_x",
  "workgroup_y",
  "workgroup_z",
  "vgprs",
  "agprs",
  "sgprs",
  "lds_bytes",
  "scratch_bytes",
}

-- What a row is about.
local BUILD = { "kernel", "build", "graph", "node" }

---@param ... string
---@return string[]
local function by_build_and(...)
  return table.move(BUILD, 1, #BUILD, select("#", ...) + 1, { ... })
end

---@param name "grid"|"workgroup"
---@return fun(row: sqtt.Row): string?
local function sizes_of(name)
  return function(row)
    return row[name .. "_x"]
      and ("%dx%sx%s"):format(row[name .. "_x"], row[name .. "_y"] or "?", row[name .. "_z"] or "?")
  end
end

---@param kernels sqtt.Table
---@param links sqtt.Table
---@return sqtt.Table
local function per_kernel(kernels, links)
  local launches = kernels
    :group({
      by = by_build_and("call", "kernel_id", table.unpack(SHAPE)),
      calls = "count",
      timed = { "count", "duration_ns" },
      total_ns = { "sum", "duration_ns" },
      min_ns = { "min", "duration_ns" },
      max_ns = { "max", "duration_ns" },
    })
    :sort "-total_ns"
  local spec = { by = BUILD, shapes = "count", min_ns = { "min", "min_ns" }, max_ns = { "max", "max_ns" } }
  for _, column in ipairs { "calls", "timed", "total_ns" } do
    spec[column] = { "sum", column }
  end
  for _, column in ipairs { "call", "kernel_id", table.unpack(SHAPE) } do
    spec[column] = { "first", column }
  end
  local unions = kernels
    :group({ by = by_build_and "run", union_ns = { "union", "start", "stop" } })
    :group { by = BUILD, union_ns = { "sum", "union_ns" } }
  local traced = (#links > 0 and kernels or kernels:head(0)):join(
    links:select("run", "dispatch", "domain"),
    { "run", "dispatch" }
  )
  local whole = launches:sum "total_ns"
  return launches
    :group(spec)
    :join(unions, BUILD)
    :join(
      traced:group { by = BUILD, domain = { "first", "domain" }, traces = "count" },
      BUILD,
      { keep_unmatched = true }
    )
    :derive({
      grid = sizes_of "grid",
      workgroup = sizes_of "workgroup",
      mean_ns = function(row)
        return row.total_ns and row.total_ns / row.timed
      end,
      share = function(row)
        return row.total_ns and whole > 0 and row.total_ns / whole or nil
      end,
    })
    :select(
      "kernel",
      "calls",
      "total_ns",
      "union_ns",
      "share",
      "mean_ns",
      "min_ns",
      "max_ns",
      "call",
      "grid",
      "workgroup",
      "vgprs",
      "agprs",
      "sgprs",
      "lds_bytes",
      "scratch_bytes",
      "shapes",
      "domain",
      "traces",
      "build",
      "kernel_id",
      "graph",
      "node"
    )
    :sort("-total_ns", "kernel", "build", "graph", "node")
end

---@return string[]
local function columns_of_dispatch()
  local columns = {}
  for _, names in ipairs {
    { "kernel", "dispatch", "duration_ns", "start", "stop", "call", "call_start", "call_source", "delay_ns" },
    { "thread", "domain", "run", "device", "queue" },
    SHAPE,
    { "build", "kernel_id", "graph", "node" },
  } do
    table.move(names, 1, #names, #columns + 1, columns)
  end
  return columns
end

---@param rows sqtt.Table
---@return sqtt.Table # without the columns that hold nothing
local function filled_columns(rows)
  local names, shown = {}, rows:head(1000):collect()
  for _, name in ipairs(rows:columns()) do
    names[#names + 1] = shown:values(name)[1] ~= nil and name or nil
  end
  return names[1] and rows:select(names) or rows
end

---@type sqtt.Report
return {
  summary = "Time, launch sizes and registers of each build of each kernel, from a host-side trace",
  description = "sum_ns adds up the durations; union_ns is the time when any of them ran.\n"
    .. "A row is a build, or a node of a graph. Its launch columns are those of its most costly launch shape, \z
    of which it has `shapes`.",
  uses = { "table" },
  options = {
    per = { default = "kernel", choices = { "kernel", "dispatch" }, help = "what a row is" },
  },
  run = function(capture, options)
    host.runs(capture)
    local commands = capture:commands()
    local kernels = commands:where({ kind = "kernel" }):rename { name = "kernel" }
    local folders = capture:dispatch_links()
    local links = folders:where { run = { missing = false } }
    local runs = kernels:group {
      by = "run",
      calls = "count",
      launched = { "count", "call" },
      sum_ns = { "sum", "duration_ns" },
      union_ns = { "union", "start", "stop" },
    }
    local rows = options.per == "kernel" and per_kernel(kernels, links)
      or kernels
        :join(links:select("run", "dispatch", "domain"), { "run", "dispatch" }, { keep_unmatched = true })
        :select(columns_of_dispatch())

    local notes, summary = {}, { dispatches = runs:sum "calls" or 0 }
    summary.sum_ns, summary.union_ns = runs:sum "sum_ns" or sqtt.json.null, runs:sum "union_ns" or sqtt.json.null
    if #runs == 0 then
      notes[1] = capture.options.kernel and "No dispatched kernel has that text in its name."
        or "The inputs hold no dispatch; rocprofv3 --kernel-trace records them."
    elseif runs:sum "launched" == 0 then
      notes[1] = "The launching calls are not known; rocprofv3 --hip-trace records them."
    end
    for reason in
      (#runs > 0 and folders or links)
        :where({ run = { missing = true } })
        :group({ by = "evidence", count = "count", domain = { "first", "domain" } })
        :rows()
    do
      local more = reason.count > 1 and (" and %d more"):format(reason.count - 1) or ""
      notes[#notes + 1] = ("%s%s: linked to no dispatch, since %s."):format(reason.domain, more, reason.evidence)
    end
    local partial = runs:sum "sum_ns" and commands:is_partial "busy_ns" and { "sum_ns", "union_ns" } or {}
    return {
      rows = options.format == "text" and not options.sort and filled_columns(rows) or rows,
      tables = { traces = #links > 0 and links:select("domain", "run", "dispatch", "kernel", "evidence") or nil },
      summary = summary,
      partial = partial,
      notes = notes,
    }
  end,
}

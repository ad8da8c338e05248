local builds = require "common.builds"
local draw = require "loads.plot"
local headings = require "common.headings"
local pipeline = require "common.pipeline"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local subjects_of = require "common.subjects"
local write_wrapped = require "common.wrapped"

local format = sqtt.format

local SHOWN_ROWS = 20
local HOISTING = { "earliest_line", "held_by", "last_use_line", "address_line" }
local SHOWN = { "line", "hits", "waited", "latency", "cover", "gap", "wait_line", "earliest_line", "held_by", "text" }
local ABOUT = { "kernel", "dispatch", "build", "shape" }
local COLUMNS = {
  loads = "line text latency timed hits bytes bytes_in_flight cover waited wait_line ahead gap gap_line header source \z
    earliest_line held_by last_use_line address_line",
  kernels = "load_bytes bytes_in_flight loading_share latency timed",
  loops = "header load_bytes bytes_in_flight loading_share latency timed gap idle_gap",
  drains = "counted_line counted_text wait_line wait_text loads waited header",
}
local DEFINITION = "A load is in flight from its issue to the end of the wait that retires it, which is an upper \z
  bound. Bytes in flight are a mean over the time of a traced CU, with all lanes. latency is the median of the times \z
  that it held up a wait: 400 to 700 cycles on a quiet path, and 2,000 or more on a full one. cover is the cycles \z
  until its wait begins, and gap those since the wait before it ended. It could move up to \z
  earliest_line with the arithmetic for its address, but not past what it is held by."

---@param row table Gets the figures of the pipeline.
---@param work sqtt.Row
---@return table # the row
local function with_work(row, work)
  row.load_bytes, row.latency, row.timed = work.load_bytes, work.median_latency, work.timed_loads
  row.bytes_in_flight = ratio(work.byte_cycles, work.cu_cycles)
  row.loading_share = ratio(work.loading_cycles, work.cu_cycles)
  return row
end

---@param view sqtt.Capture
---@param code table<integer, sqtt.Row>
---@param cu_cycles integer
---@return table[] # those that were waited for longest first
local function list_loads(view, code, cu_cycles)
  local rows = {}
  for load in pipeline.loads(view):sort("-waited", "line"):rows() do
    local row, own = {}, code[load.line]
    for name, value in pairs(load) do
      row[name] = value
    end
    row.text, row.header, row.source = own.text, own.header, own.own_source or own.source
    for _, name in ipairs(HOISTING) do
      row[name] = own[name]
    end
    row.bytes_in_flight = load.bytes and load.flight and ratio(1.0 * load.bytes * load.flight, cu_cycles)
    row.cover, row.gap = load.cover and math.floor(load.cover + 0.5), load.gap and math.floor(load.gap + 0.5)
    table.insert(rows, row)
  end
  return rows
end

---@param view sqtt.Capture
---@param loads table[]
---@return table[]
local function list_loops(view, loads)
  local rows, iterations, gaps, idle_gaps = {}, {}, {}, {}
  for _, header, count in view:loops():each("header", "iterations") do
    iterations[header] = count
  end
  for _, load in ipairs(loads) do
    if load.header and load.gap then
      gaps[load.header] = math.max(gaps[load.header] or 0, load.gap)
      idle_gaps[load.header] = (idle_gaps[load.header] or 0) + (load.idle_gaps or 0)
    end
  end
  for work in view:work({ per = "loop" }):where({ header = { missing = false } }):sort("-cu_cycles"):rows() do
    if work.load_bytes ~= 0 then
      local idle = ratio(idle_gaps[work.header], iterations[work.header])
      table.insert(rows, with_work({ header = work.header, gap = gaps[work.header] }, work))
      rows[#rows].idle_gap = idle and math.floor(idle + 0.5)
    end
  end
  return rows
end

---@param view sqtt.Capture
---@param code table<integer, sqtt.Row>
---@return table[]
local function list_drains(view, code)
  local sums = { by = { "counted_line", "wait_line" }, loads = { "distinct", "line" }, waited = { "sum", "waited" } }
  local rows, drained = {}, view:wait_sums():where { counted_line = { missing = false } }
  for _, counted, wait, loads, waited in drained:group(sums):sort("-waited"):each() do
    local row = { counted_line = counted, wait_line = wait, loads = loads, waited = waited, header = code[wait].header }
    row.counted_text, row.wait_text = code[counted].text, code[wait].text
    table.insert(rows, row)
  end
  return rows
end

---@param subject common.Subject
---@return table<string, table[]> # the rows of each table
local function measure(subject)
  local view, code = subject.view(), {}
  local all_work = view:work()
  local work = all_work[1]
  if not work then
    return { kernels = { {} }, loads = {}, loops = {}, drains = {} }
  end
  local ran = view:code():where { hits = { min = 1 }, line = { missing = false } }
  ran = ran
    :select("line", "text", "source", "own_source")
    :join(view:registers():select("line", table.unpack(HOISTING)), "line")
  for row in ran:join(view:loop_lines():select("line", "header"), "line", { keep_unmatched = true }):rows() do
    code[row.line] = row
  end
  local loads = list_loads(view, code, work.cu_cycles)
  local kernels = { with_work({ is_partial = all_work:is_partial "load_bytes" }, work) }
  return { kernels = kernels, loads = loads, loops = list_loops(view, loads), drains = list_drains(view, code) }
end

---@param name string
---@param subjects common.Subject[]
---@param found table<string, table[]>[]
---@return sqtt.Table
local function table_of(name, subjects, found)
  local rows, columns, is_partial = {}, { "domain" }, false
  for column in COLUMNS[name]:gmatch "%S+" do
    table.insert(columns, column)
  end
  for i, own in ipairs(found) do
    local subject, build = subjects[i], subjects[i].build or {}
    is_partial = is_partial or own.kernels[1].is_partial == true
    for _, row in ipairs(own[name]) do
      row.domain, row.dispatch = subject.domain, subject.dispatch
      row.kernel, row.build, row.shape = build.name, build.build, build.shape
      table.insert(rows, row)
    end
  end
  local all = sqtt.table(rows, table.move(ABOUT, 1, #ABOUT, #columns + 1, columns))
  local sums = { loads = { "hits", "timed", "waited" }, drains = { "waited" } }
  return is_partial and all:as_partial(sums[name] or { "load_bytes", "timed" }) or all
end

---@param row table Of a kernel or a loop.
---@return string
local function describe(row)
  return ("%s bytes are in flight on a CU, and some for %s of the time. %s"):format(
    format.number(row.bytes_in_flight and math.floor(row.bytes_in_flight + 0.5)),
    format.percent(row.loading_share, 1),
    row.latency
        and ("The median latency is %s, of %s."):format(
          format.count(row.latency, "cycle"),
          format.count(row.timed, "timed load")
        )
      or "No load held up a wait, so none is timed."
  )
end

---@param out file*
---@param own table<string, table[]>
---@param rows sqtt.Table Its loads.
---@param top integer?
local function write_part(out, own, rows, top)
  if not own.loads[1] then
    local has_work = own.kernels[1].loading_share
    return write_wrapped(out, has_work and "No traced wave loaded from vector memory." or "Its loads are not known.")
  end
  write_wrapped(out, (own.kernels[1].is_partial and "Of what is known: " or "") .. describe(own.kernels[1]))
  for _, loop in ipairs(own.loops) do
    local idle = (loop.idle_gap or 0) > 0
      and (" A wave has none for %s of each iteration."):format(format.count(loop.idle_gap, "cycle"))
    write_wrapped(out, describe(loop) .. (idle or ""), "loop@" .. loop.header, 12)
  end
  for _, drain in ipairs(own.drains) do
    if drain.header then
      local text = "%d, %s, takes the %s that %d, %s, left in flight."
      local loads = format.count(drain.loads, "load")
      text = text:format(drain.wait_line, drain.wait_text, loads, drain.counted_line, drain.counted_text)
      write_wrapped(out, text, "drain", 12)
    end
  end
  out:write "\n"
  sqtt.emit("text", rows:select(SHOWN), out, { top = top or SHOWN_ROWS })
end

---@type sqtt.Report
return {
  summary = "The load pipeline: bytes in flight, latencies, gaps, and waits that drain it",
  description = "-o X.svg draws the bytes in flight over an iteration of the main loop.",
  uses = { "table" },
  run = function(capture, options)
    local list = builds.of(capture)
    local subjects, found = subjects_of(capture, list), {}
    for i = 1, headings.shown(subjects, options) do
      found[i] = measure(subjects[i])
    end
    local rows, notes = table_of("loads", subjects, found), capture:instruction_gaps()
    notes[#notes + 1] = #rows > 0 and DEFINITION or nil
    return {
      rows = rows,
      tables = {
        kernels = table_of("kernels", subjects, found),
        loops = table_of("loops", subjects, found),
        drains = table_of("drains", subjects, found),
      },
      notes = notes,
      text = function(out, shown)
        headings.write(out, subjects, function(i)
          local own = shown:where { domain = subjects[i].domain, dispatch = subjects[i].dispatch }
          write_part(out, found[i], own, options.top)
        end)
      end,
      plot = function()
        return draw(subjects)
      end,
    }
  end,
}

-- The bytes in flight over an iteration of the main loop; or, if that loads nothing, over a wave's life.
local lines_of_loop = require "common.loop_lines"
local pipeline = require "common.pipeline"
local sqtt = require "sqtt"

local MOST_DRAWN, NAME_WIDTH = 6, 50

---@class loads.Window
---@field wave sqtt.Row With `wave_id wave se cu`.
---@field start integer
---@field cycles integer
---@field title string

---@param view sqtt.Capture
---@return integer? # the header of the main loop, if it has a load
local function loading_loop(view)
  local main = view:loops():where({ is_main = true })[1]
  local holds = main and lines_of_loop(view, main.header) or {}
  for _, line in view:code():where({ unit = "memory", access = "load", hits = { min = 1 } }):each "line" do
    if holds[line] then
      return main.header
    end
  end
  return nil
end

---@param view sqtt.Capture
---@return loads.Window? # one of median length
local function typical_window(view)
  local header = loading_loop(view)
  local all = header and view:iterations():where { header = header }
    or view:waves():where({ traced = true }):rename { duration = "cycles" }
  local median = all:median "cycles"
  local alike = median and all:where({ cycles = median }):select("wave_id", "wave", "se", "cu", "start"):collect()
  local row = alike and alike[(#alike + 1) // 2]
  local title = header and "an iteration of the loop at " .. header or "a wave"
  return row and { wave = row, start = row.start, cycles = median, title = title .. ", of median length" }
end

---@param loads sqtt.Table Executions.
---@param window loads.Window
---@return sqtt.Table # `time bytes`, from the window's start
local function steps_of(loads, window)
  local changes, rows, bytes = { { 0, 0 } }, {}, 0
  for _, issued, flight, size in loads:each("issued", "latency_bound", "bytes") do
    local from = issued - window.start
    if flight and size and from < window.cycles and from + flight > 0 then
      table.insert(changes, { math.max(from, 0), size })
      table.insert(changes, { math.min(from + flight, window.cycles), -size })
    end
  end
  local sums = sqtt.table(changes, { "time", "change" }):group { by = "time", change = { "sum", "change" } }
  for i, time, change in sums:each() do
    bytes = bytes + change
    rows[i] = { time, bytes }
  end
  return sqtt.table(rows, { "time", "bytes" })
end

---@param capture sqtt.Capture
---@param window loads.Window
---@return sqtt.Table # the executions on its CU that can reach into it
local function loads_during(capture, window)
  local stop = window.start + window.cycles
  local resident = { se = window.wave.se, cu = window.wave.cu, start = { max = stop }, stop = { min = window.start } }
  local ids = capture:waves():where(resident):values "wave_id"
  table.insert(ids, window.wave.wave_id)
  local loads = pipeline.executions(capture):where({ wave_id = ids, issued = { max = stop } }):collect()
  return loads:where { issued = { min = window.start - (loads:max "latency_bound" or 0) } }
end

---@param subjects common.Subject[]
---@return sqtt.Figure
return function(subjects)
  local figure = { title = "Bytes in flight", notes = { "A load counts from its issue to the end of its wait." } }
  for i = 1, math.min(#subjects, MOST_DRAWN) do
    local view = subjects[i].view()
    local window = #view:work() > 0 and typical_window(view)
    if window then
      local name = sqtt.format.kernel(sqtt.escape.terminal(subjects[i].build.name), NAME_WIDTH)
      local loads = loads_during(view, window)
      for _, panel in ipairs {
        {
          ("%s: %s, in %s"):format(name, window.title, window.wave.wave),
          loads:where { wave_id = window.wave.wave_id },
        },
        { "All waves of its CU, meanwhile", loads },
      } do
        local plot = { title = panel[1], rows = steps_of(panel[2], window), x = "time", y = "bytes", stacked = true }
        plot.from, plot.to, plot.unit, plot.y_unit, plot.height = 0, window.cycles, "cycles", "bytes", 120
        table.insert(figure, sqtt.plot.series(plot))
      end
    end
  end
  if #subjects > MOST_DRAWN then
    local rest = sqtt.format.count(#subjects - MOST_DRAWN, "shorter kernel")
    table.insert(figure.notes, rest .. " not drawn; choose with --kernel.")
  elseif not figure[1] then
    figure.notes[1] = "There is nothing to draw: no wave was traced with its code."
  end
  return figure
end

-- How the loads of one dispatch overlap. docs/reference/limits.md has the definitions.
local pipeline = {}

local FIGURES = { "line", "wait_line", "bytes", "latency", "latency_bound", "cover", "waited", "in_flight" }
local MARKS = { "gap", "gap_line", "counted_line", "counted_retired", "issued", "wave_id" }

---@param capture sqtt.Capture Of one dispatch.
---@return sqtt.Table # its rows of `dependencies` for loads from vector memory; lazy
function pipeline.executions(capture)
  local columns = table.move(MARKS, 1, #MARKS, #FIGURES + 1, { table.unpack(FIGURES) })
  return capture:dependencies():select(columns):where { in_flight = { missing = false } }
end

---A row for each load. `wait_line` is the wait that it held up longest, and `gap` the mean cycles from the wait at
---`gap_line` to its issue. `idle_gaps` adds up those in which the wave had nothing in flight.
---@param capture sqtt.Capture Of one dispatch.
---@return sqtt.Table
function pipeline.loads(capture)
  return pipeline.executions(capture):group {
    by = "line",
    hits = "count",
    bytes = { "max", "bytes" },
    timed = { "count", "latency" },
    latency = { "median", "latency" },
    flight = { "sum", "latency_bound" },
    cover = { "mean", "cover" },
    waited = { "sum", "waited" },
    wait_line = { "max_by", "wait_line", "waited" },
    ahead = { "mean", "in_flight" },
    gap = { "mean", "gap" },
    gap_line = { "max_by", "gap_line", "gap" },
    idle_gaps = { "sum", "gap", where = { in_flight = 0 } },
  }
end

---A row for each load that a counted wait left in flight, and a wait for all then took, with no load between.
---`needless` counts the times that the counted wait retired nothing.
---@param capture sqtt.Capture Of one dispatch.
---@return sqtt.Table # `counted_line wait_line line hits needless waited`
function pipeline.drains(capture)
  return pipeline.executions(capture):where({ counted_line = { missing = false } }):group {
    by = { "counted_line", "wait_line", "line" },
    hits = "count",
    needless = { "count", "line", where = { counted_retired = 0 } },
    waited = { "sum", "waited" },
  }
end

return pipeline

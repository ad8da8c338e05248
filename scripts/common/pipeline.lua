-- How the loads of one dispatch overlap. docs/reference/limits.md has the definitions.
local pipeline = {}

local COLUMNS = {
  "line",
  "wait_line",
  "bytes",
  "latency",
  "latency_bound",
  "cover",
  "waited",
  "in_flight",
  "gap",
  "gap_line",
  "issued",
  "wave_id",
}

---@param capture sqtt.Capture Of one dispatch.
---@return sqtt.Table # its rows of `dependencies` for loads from vector memory; lazy
function pipeline.executions(capture)
  return capture:dependencies():select(COLUMNS):where { in_flight = { missing = false } }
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

return pipeline

-- The builds and shapes of a host-side trace, in the form of a thread trace's. Their `cycles` are nanoseconds.

---@param capture sqtt.Capture
---@return builds.List
return function(capture)
  local commands = capture:commands()
  local on_gpus = commands:where({ kind = "kernel" }):group {
    by = { "name", "build", "shape", "device" },
    timed = { "count", "duration_ns" },
    cycles = { "median", "duration_ns" },
    least = { "min", "duration_ns" },
    most = { "max", "duration_ns" },
  }
  local list, by_key = { lacks_some = commands:is_partial "busy_ns", dispatch_counts = {} }, {}
  -- The slowest GPU comes first.
  for row in on_gpus:sort("-cycles", "name", "build", "shape", "device"):rows() do
    local key = table.concat({ row.name, row.build or "", row.shape or "" }, "\0")
    if not by_key[key] then
      by_key[key] = {
        name = row.name,
        build = row.build,
        shape = row.shape,
        grid = row.shape,
        dispatches = {},
        repeats = {},
        gpus = 0,
        agent = row.device and row.device:gsub("^Agent ", ""),
        timed = row.timed,
        cycles = row.cycles,
        busy = row.cycles,
        least = row.timed > 1 and row.least or nil,
        most = row.timed > 1 and row.most or nil,
        is_partial = false,
        is_uncertain = false,
      }
      table.insert(list, by_key[key])
    end
    by_key[key].gpus = by_key[key].gpus + 1
  end
  return list
end

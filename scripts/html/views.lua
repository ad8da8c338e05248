-- The views that are a report's result, or flame graphs.
local Store = require "html.store"
local sqtt = require "sqtt"

local views = {}

local GRAPHS = {
  { "markers", "By markers", { by = "markers" } },
  { "elapsed", "By elapsed time", { by = "elapsed" } },
  { "source", "By source line", { by = "source" } },
  { "states", "Running and waiting", { states = true } },
  { "loops", "By loop", { by = "loops" } },
  { "code-object", "By code object", { by = "code-object" } },
}
views.SAMPLE_GRAPHS = {
  { "host-trap", "By host-trap samples", { by = "samples", sample_kind = "host-trap" } },
  { "stochastic", "By stochastic samples", { by = "samples", sample_kind = "stochastic" } },
}

---@param store html.Store
---@param id string
---@param title string
---@param result sqtt.Result
---@return table
function views.of_result(store, id, title, result)
  local tables, names, row_count = {}, {}, result.rows and #result.rows or 0
  for name in pairs(result.tables or {}) do
    names[#names + 1] = name
  end
  table.sort(names)
  tables[1] = result.rows and { name = "rows", table = result.rows }
  for _, name in ipairs(names) do
    tables[#tables + 1], row_count = { name = name, table = result.tables[name] }, row_count + #result.tables[name]
  end
  local view = { id = id, title = title, kind = "report" }
  if row_count == 0 and (result.rows or not (result.summary or result.plot)) then
    view.absence = result.notes[1] and table.concat(result.notes, " ") or "The report has no rows."
    return view
  end
  local plot = result.plot and Store.gather(function(out)
    sqtt.plot.write(out, result.plot())
  end)
  view.blob = store:put_json {
    tables = tables,
    summary = result.summary or {},
    partial = result.partial or {},
    notes = result.notes,
    failed = result.failed == true and "Its check failed." or result.failed or nil,
    plot = plot and store:put(plot),
  }
  return view
end

---@param store html.Store
---@param capture sqtt.Capture
---@param graphs table[]
---@return table[] drawn, table<string, sqtt.Profile> profiles
function views.draw_graphs(store, capture, graphs)
  local drawn, profiles = {}, {}
  for i, graph in ipairs(graphs) do
    local id, title, profile = graph[1], graph[2], capture:stacks(graph[3])
    drawn[i], profiles[id] = { id = id, title = title, absence = table.concat(profile.notes, "; ") }, profile
    drawn[i].blob = profile:total() > 0
        and store:put(Store.gather(function(out)
          sqtt.emit("svg", profile, out, { title = title })
        end))
      or nil
  end
  return drawn, profiles
end

---@param store html.Store
---@param capture sqtt.Capture Of one domain.
---@param sample_graphs table[] Of the whole capture.
---@param has_regions boolean
---@return table summary, table flames
function views.of_stacks(store, capture, sample_graphs, has_regions)
  local graphs = { table.unpack(GRAPHS) }
  graphs[1] = has_regions and { "markers", "By regions", { by = "regions" } } or graphs[1]
  local drawn, profiles = views.draw_graphs(store, capture, graphs)
  table.move(sample_graphs, 1, #sample_graphs, #drawn + 1, drawn)
  local whole = profiles.states:total()
  local states = profiles.states:frames():where({ name = { match = "_%[[co]%]$" } }):sort("-total", "name")
  states = states:derive("share", function(row)
    return row.total / whole
  end)
  local result, domain, null =
    sqtt.run("summary", capture), capture:domains():select("launched", "traced")[1], sqtt.json.null
  local engines = capture:waves():group { by = "se", start = { "min", "start" }, stop = { "max", "stop" } }
  local span = engines:derive("span", function(row)
    return row.stop and row.start and row.stop - row.start
  end)
  local summary = {
    tables = { { table = result.rows }, { table = states } },
    summary = {
      cycles = result.summary.cycles,
      span_cycles = span:max "span" or null,
      waves_launched = domain.launched or null,
      waves_traced = domain.traced,
    },
    partial = result.partial or {},
    notes = { "The span is that of the longest engine.", table.unpack(result.notes) },
  }
  return { id = "summary", title = "Summary", kind = "summary", blob = store:put_json(summary) }, {
    id = "flames",
    title = "Flame graphs",
    kind = "flames",
    blob = store:put_json(drawn),
  }
end

return views

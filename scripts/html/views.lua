-- The views that are a report's result, or flame graphs.
local COLOURS = require "common.cause_colours"
local bounds = require "common.bounds"
local filters_waves = require "common.filters_waves"
local gather = require "common.gather"
local roofline = require "roofline.plot"
local sqtt = require "sqtt"
local summary_of = require "html.summary"

local views = { MOST_ROWS = 20000, PICTURE_WIDTH = 1100 }

local MOST_REMARKS = 8
local NEEDS_WHOLE = "The evidence is about whole folders, and this page was written with a filter on waves."
local GRAPHS = {
  { "markers", "By markers", { by = "markers" } },
  { "elapsed", "By elapsed time", { by = "elapsed" } },
  { "purpose", "By purpose", { by = "purpose" } },
  { "source", "By source line", { by = "source" } },
  { "states", "Running and waiting", { states = true } },
  { "loops", "By loop", { by = "loops" } },
  { "code-object", "By code object", { by = "code-object" } },
}
views.SAMPLE_GRAPHS = {
  { "host-trap", "By host-trap samples", { by = "samples", sample_kind = "host-trap" } },
  { "stochastic", "By stochastic samples", { by = "samples", sample_kind = "stochastic" } },
}
local MATRIX_TYPES = {
  { "f64", 64, "IEEE 754 double precision" },
  { "f32", 32, "IEEE 754 single precision" },
  { "xf32", 32, "f32, of whose mantissa the product uses 10 bits" },
  { "f16", 16, "IEEE 754 half precision: 5 bits of exponent and 10 of mantissa" },
  { "bf16", 16, "the upper half of an f32: 8 bits of exponent and 7 of mantissa" },
  { "fp8", 8, "E4M3; the FNUZ form on CDNA 3, and the OCP form on CDNA 4 and RDNA 4" },
  { "bf8", 8, "E5M2; likewise" },
  { "f8f6f4", nil, "each input is fp8, bf8, fp6 (E2M3), bf6 (E3M2) or fp4 (E2M1), as cbsz and blgp say" },
  { "i32", 32, "signed integer" },
  { "i8", 8, "signed integer" },
  { "iu8", 8, "integer; a modifier says for each input whether it is signed" },
  { "iu4", 4, "likewise" },
}

---@param name string
---@param rows sqtt.Table
---@param columns? string[] Those that are shown at first.
---@return table
function views.named_table(name, rows, columns)
  return { name = name, table = rows:head(views.MOST_ROWS), count = #rows, columns = columns }
end

---@param result sqtt.Result
---@return table[]? # the name, style and `partial` of each entry of its summary
local function totals_of(result)
  local names, is_partial = {}, {}
  for name in pairs(result.summary or {}) do
    table.insert(names, name)
  end
  table.sort(names)
  for _, name in ipairs(result.partial or {}) do
    is_partial[name] = true
  end
  local totals = {}
  for i, name in ipairs(names) do
    totals[i] = { name = name, style = sqtt.table({}, { name }):schema()[1].style, partial = is_partial[name] }
  end
  return totals[1] and totals
end

---@param store html.Store
---@param figure sqtt.Figure
---@return string
local function put_figure(store, figure)
  figure.width = figure.width or views.PICTURE_WIDTH
  for i, note in ipairs(figure.notes or {}) do
    figure.notes[i] = note:gsub(" %(%-%-[%l-]+%)", ""):gsub("; choose with %-%-.*", ".")
  end
  return store:put(gather(function(out)
    sqtt.plot.write(out, figure)
  end))
end

---@param store html.Store
---@param id string
---@param title string
---@param result sqtt.Result
---@param more? table What else `Result` in page/reports.js can have.
---@return table
function views.of_result(store, id, title, result, more)
  local tables, names = { result.rows and views.named_table("rows", result.rows, result.columns) }, {}
  for name in pairs(result.tables or {}) do
    names[#names + 1] = name
  end
  table.sort(names)
  local row_count = tables[1] and tables[1].count or 0
  for _, name in ipairs(names) do
    tables[#tables + 1] = views.named_table(name, result.tables[name])
    row_count = row_count + tables[#tables].count
  end
  local view = { id = id, title = title, kind = "report" }
  if row_count == 0 and (result.rows or not (result.summary or result.plot)) then
    view.absence = result.notes[1] and table.concat(result.notes, " ") or "The report has no rows."
    return view
  end
  local data = more or {}
  data.tables, data.summary, data.totals, data.notes = tables, result.summary or {}, totals_of(result), result.notes
  data.failed = result.failed == true and "Its check failed." or result.failed or nil
  data.plot = result.plot and put_figure(store, result.plot())
  view.blob = store:put_json(data)
  return view
end

---@param store html.Store
---@param capture sqtt.Capture Of one domain.
---@return table
function views.of_elapsed(store, capture)
  local result = sqtt.run("elapsed", capture)
  for _, group in ipairs { "source", "loop", "scope" } do
    local rows = sqtt.run("elapsed", capture, { group = group }).rows --[[@as sqtt.Table]]
    result.tables["by_" .. group] = #rows:where { [group] = { except = ("[no %s]"):format(group) } } > 0 and rows or nil
  end
  return views.of_result(store, "elapsed", "Elapsed time", result, { colours = COLOURS })
end

---@param store html.Store
---@param capture sqtt.Capture
---@return table
function views.of_evidence(store, capture)
  if filters_waves(capture.options) then
    return views.of_result(store, "evidence", "Evidence", { notes = { NEEDS_WHOLE } })
  end
  local result, remarks = sqtt.run("check", capture), {}
  -- A row has no room for a whole sentence.
  for i, status, detail, domain in
    result.rows:where({ status = { except = "ok" } }):head(MOST_REMARKS):each("status", "detail", "domain")
  do
    remarks[i] = ("%s%s: %s"):format(status, domain and ", " .. domain or "", detail)
  end
  return views.of_result(store, "evidence", "Evidence", result, { remarks = remarks })
end

---@param store html.Store
---@return table
function views.of_reference(store)
  local result = sqtt.run("isa", { "*" })
  result.tables.matrix_types = sqtt.table(MATRIX_TYPES, { "type", "bits", "meaning" })
  local view = views.of_result(store, "isa", "ISA reference", result)
  view.kind = "reference"
  return view
end

---@param store html.Store
---@param capture sqtt.Capture
---@param graphs table[]
---@return table[]
function views.draw_graphs(store, capture, graphs)
  local drawn = {}
  for i, graph in ipairs(graphs) do
    local id, title, profile = graph[1], graph[2], capture:stacks(graph[3])
    drawn[i] = { id = id, title = title, absence = table.concat(profile.notes, "; ") }
    drawn[i].blob = profile:total() > 0
        and store:put(gather(function(out)
          sqtt.emit("svg", profile, out, { title = title, width = views.PICTURE_WIDTH })
        end))
      or nil
  end
  return drawn
end

---@param store html.Store
---@param capture sqtt.Capture Of one domain.
---@param sample_graphs table[] Of the whole capture.
---@param choice table Of the GPU.
---@return table summary, table flames
function views.of_stacks(store, capture, sample_graphs, choice)
  local graphs = { table.unpack(GRAPHS) }
  graphs[1] = capture.options.regions and { "markers", "By regions", { by = "regions" } } or graphs[1]
  local drawn = views.draw_graphs(store, capture, graphs)
  table.move(sample_graphs, 1, #sample_graphs, #drawn + 1, drawn)
  -- The summary comes second, so that its warnings include what the graphs came across.
  local data = summary_of(capture, choice)
  local small = roofline.small(select(2, next(bounds.of(capture, choice))))
  data.roofline = small and put_figure(store, small)
  local summary = { id = "summary", title = "Summary", kind = "summary", blob = store:put_json(data) }
  return summary, { id = "flames", title = "Flame graphs", kind = "flames", blob = store:put_json(drawn) }
end

return views

local Store = require "html.store"
local filters_waves = require "common.filters_waves"
local host = require "common.host"
local sqtt = require "sqtt"
local views = require "html.views"
local workspace_of = require "html.workspace"

local SCRIPTS = { "elements", "data", "grid", "reports", "timeline", "projections", "workspace", "main" }
local REPORTS = {
  { "elapsed", "Elapsed" },
  { "hotspots", "Hotspots" },
  { "loops", "Loops" },
  { "matrix", "Matrix unit" },
  { "scopes", "Scopes" },
  { "occupancy", "Occupancy" },
  { "fabric", "Fabric" },
  { "activity", "Activity" },
  { "counters", "Counters" },
}
local NO_WAVES = "No selected wave ran on the traced engines; try a wider --att-shader-engine-mask or a larger launch."
local NO_HOST_TRACE = "There is no host-side trace; rocprofv3 --kernel-trace --hip-trace collects one."

---@class html.Page
---@field store html.Store
---@field options table
---@field sample_graphs table[]
---@field budget integer What is left of it.
---@field left_out integer

---@param page html.Page
---@param capture sqtt.Capture Of one domain.
---@param budget integer
---@return table[]
local function views_of_domain(page, capture, budget)
  local store, options = page.store, page.options
  local summary, flames = views.of_stacks(store, capture, page.sample_graphs, capture.options.regions ~= nil)
  local data, left_out, spent = workspace_of(capture, store, budget, options.source)
  page.budget, page.left_out = page.budget - spent, page.left_out + left_out
  local trace =
    { id = "trace", title = "Trace", kind = "trace", absence = NO_WAVES, blob = data and store:put_json(data) }
  local list = { summary, trace, flames }
  for _, report in ipairs(REPORTS) do
    list[#list + 1] = views.of_result(store, report[1], report[2], sqtt.run(report[1], capture))
  end
  return list
end

---@param page html.Page
---@param capture sqtt.Capture
---@param has_domains boolean
---@return table[]
local function views_of_capture(page, capture, has_domains)
  local store, list = page.store, {}
  local function add(id, title, result)
    list[#list + 1] = views.of_result(store, id, title, result)
  end
  add("samples", "PC samples", sqtt.run("samples", capture))
  if not has_domains then
    local graphs = (page.sample_graphs[1].blob or page.sample_graphs[2].blob) and page.sample_graphs
      or views.draw_graphs(store, capture, { { "all", "All stacks", {} } })
    list[#list + 1] = { id = "flames", title = "Flame graphs", kind = "flames", blob = store:put_json(graphs) }
  end
  local has_runs = #host.traced_runs(capture) > 0
  add("dispatches", "Dispatches", has_runs and sqtt.run("dispatches", capture) or { notes = { NO_HOST_TRACE } })
  local options = page.options
  local needs_whole =
    { notes = { "The evidence is about whole folders; write the page without filters, or run sqttlua check." } }
  add("evidence", "Evidence", filters_waves(capture.options) and needs_whole or sqtt.run("check", capture))
  for i, name in ipairs(type(options.section) == "string" and { options.section } or options.section or {}) do
    add("section-" .. i, (name:gsub("^.*/", ""):gsub("%.lua$", "")), sqtt.run(name, capture))
  end
  return list
end

---@param capture sqtt.Capture
---@param out file*
---@param options table
local function write_data(capture, out, options)
  local store = Store.new(out)
  local page = { store = store, options = options, budget = options.max_instructions, left_out = 0 }
  page.sample_graphs = views.draw_graphs(store, capture, views.SAMPLE_GRAPHS)
  local names, domains = capture:domains():where({ thread_trace = true }):values "domain", {}
  for i, name in ipairs(names) do
    local view = capture:view { domain = { name } }
    domains[i] = { name = name, views = views_of_domain(page, view, page.budget // (#names - i + 1)) }
  end
  local index = { domains = domains, views = views_of_capture(page, capture, names[1] ~= nil), warnings = {} }
  index.sources = options.source and names[1] and capture:sources():group({ by = "path" }):values() or {}
  for row in capture:diagnostics({ so_far = true }):where({ severity = "warning" }):rows() do
    table.insert(index.warnings, ("%s (%s): %s"):format(row.name, sqtt.format.number(row.count), row.message))
  end
  store:put_json(index, "index")
  if page.left_out > 0 then
    sqtt.note(
      ("the timeline leaves out the detail of %s; --max-instructions raises its budget"):format(
        sqtt.format.count(page.left_out, "wave")
      )
    )
  end
  if index.sources[1] then
    sqtt.note(
      ("the page holds copies of %s; --no-source leaves them out"):format(
        sqtt.format.count(#index.sources, "source file")
      )
    )
  end
end

---@type sqtt.Report
return {
  summary = "One page to explore and share a capture: timeline, instructions, source, flame graphs and reports",
  description = "Give -o FILE.html. The page opens from disk, with no server and no network.",
  uses = {},
  options = {
    max_instructions = {
      default = 400000,
      type = "integer",
      least = 0,
      help = "the most instructions and marker records in the timeline; totals cover all",
    },
    section = { repeatable = true, value = "REPORT", help = "add the tables and the plot of this report as a view" },
    source = { default = true, help = "leave out the copies of source files" },
    title = { default = "Thread trace", help = "of the page" },
  },
  run = function(capture, options, out)
    if sqtt.type(capture) ~= "Capture" then
      sqtt.fail("html needs a Capture, not a " .. sqtt.type(capture))
    end
    local script = {}
    for i, name in ipairs(SCRIPTS) do
      script[i] = sqtt.read_asset("html/page/" .. name .. ".js")
    end
    local parts =
      { title = sqtt.escape.xml(options.title), version = sqtt.version, script = table.concat(script, "\n") }
    parts.style = sqtt.read_asset "html/page/style.css"
    local before, after = sqtt.read_asset("html/page/page.html"):match "^(.-)%${data}(.*)$"
    out:write((before:gsub("%${(%a+)}", parts)))
    write_data(capture, out, options)
    out:write((after:gsub("%${(%a+)}", parts)))
  end,
}

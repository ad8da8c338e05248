local caveat_of = require "html.caveat"
local choose_dispatches = require "html.choice"
local dispatches_view = require "html.dispatches"
local gpu = require "common.gpu"
local sqtt = require "sqtt"
local views = require "html.views"
local workspace_of = require "html.workspace"
local write_page = require "html.frame"

local count = sqtt.format.count

-- Each has a title, and perhaps the columns that are shown at first.
local REPORTS = {
  { "hotspots", "Hotspots" },
  { "waits", "Waits" },
  { "loads", "Loads", { "line", "hits", "latency", "bytes_in_flight", "cover", "waited", "wait_line", "gap", "text" } },
  { "registers", "Registers" },
  { "loops", "Loops" },
  { "matrix", "Matrix unit" },
  { "scopes", "Scopes" },
  { "occupancy", "Occupancy" },
  { "fabric", "Fabric" },
  { "activity", "Activity" },
  { "counters", "Counters" },
}
local SAMPLE_COLUMNS = { "samples", "share", "issued", "stalled", "reason", "kind", "text", "source" }
local NO_WAVES = "No selected wave ran on the traced engines; try a wider --att-shader-engine-mask or a larger launch."

---@class html.Page
---@field store html.Store
---@field options table
---@field choice table Of the GPU.
---@field sample_graphs table[]
---@field budget integer What is left of it.
---@field left_out integer

---@param page html.Page
---@param capture sqtt.Capture Of one dispatch.
---@param budget integer
---@return table[]
local function views_of_domain(page, capture, budget)
  local store = page.store
  local summary, flames = views.of_stacks(store, capture, page.sample_graphs, page.choice)
  local data, left_out, spent = workspace_of(capture, store, budget)
  page.budget, page.left_out = page.budget - spent, page.left_out + left_out
  local trace =
    { id = "trace", title = "Trace", kind = "trace", absence = NO_WAVES, blob = data and store:put_json(data) }
  local list = { summary, views.of_elapsed(store, capture), trace, flames }
  table.insert(list, views.of_result(store, "roofline", "Roofline", sqtt.run("roofline", capture, page.choice)))
  for _, report in ipairs(REPORTS) do
    local result = sqtt.run(report[1], capture, { format = "text" })
    result.columns = report[3] or result.columns
    list[#list + 1] = views.of_result(store, report[1], report[2], result)
  end
  return list
end

---@param page html.Page
---@param capture sqtt.Capture
---@param has_domains boolean
---@return table[]
local function views_of_capture(page, capture, has_domains)
  local store, sections = page.store, page.options.section
  local list = { dispatches_view(store, capture) }
  local function add(id, title, result)
    list[#list + 1] = views.of_result(store, id, title, result)
  end
  local samples = sqtt.run("samples", capture)
  samples.columns = SAMPLE_COLUMNS
  add("samples", "PC samples", samples)
  if not has_domains then
    local graphs = (page.sample_graphs[1].blob or page.sample_graphs[2].blob) and page.sample_graphs
      or views.draw_graphs(store, capture, { { "all", "All stacks", {} } })
    list[#list + 1] = { id = "flames", title = "Flame graphs", kind = "flames", blob = store:put_json(graphs) }
  end
  list[#list + 1] = views.of_evidence(store, capture)
  for i, name in ipairs(type(sections) == "string" and { sections } or sections or {}) do
    add("section-" .. i, (name:gsub("^.*/", ""):gsub("%.lua$", "")), sqtt.run(name, capture))
  end
  list[#list + 1] = views.of_reference(store)
  return list
end

---@param store html.Store
---@param capture sqtt.Capture
---@param options table
---@return table # the index
local function fill(store, capture, options)
  local page = { store = store, options = options, budget = options.max_instructions, left_out = 0 }
  page.choice = gpu.choice(options)
  page.sample_graphs = views.draw_graphs(store, capture, views.SAMPLE_GRAPHS)
  local chosen, left_out = choose_dispatches(capture, options.max_domains)
  local index, needs, names = { domains = {}, sources = {} }, {}, {}
  for i, own in ipairs(chosen) do
    needs[i], names[i] = { i, own.view:code({ no_facts = true }):sum "hits" }, own.domain
  end
  -- The smallest come first, so that the others get what they leave of their shares of the budget.
  for turn, i in sqtt.table(needs, { "position", "need" }):sort("need"):each "position" do
    local own = chosen[i]
    local own_views = views_of_domain(page, own.view, page.budget // (#chosen - turn + 1))
    index.domains[i] = { name = own.title, domain = own.domain, dispatch = own.dispatch, views = own_views }
    index.domains[i].caveat = caveat_of(own.view)
  end
  index.views = views_of_capture(page, capture, names[1] ~= nil)
  if names[1] then
    index.sources = capture:view({ domain = names }):sources():group({ by = "path" }):values()
  end
  if left_out > 0 then
    local omitted = left_out == 1 and "1 dispatch" or sqtt.format.number(left_out) .. " dispatches"
    index.omission = ("The page leaves out %s, and shows %d: a typical one of each build and shape first."):format(
      omitted,
      #chosen
    )
    sqtt.note(("the page leaves out %s but for a row each; --max-domains shows more"):format(omitted))
  end
  if page.left_out > 0 then
    local waves = count(page.left_out, "wave")
    sqtt.note(("the timeline leaves out the detail of %s; --max-instructions raises its budget"):format(waves))
  end
  if index.sources[1] then
    sqtt.note(("the page holds copies of %s; --no-source leaves them out"):format(count(#index.sources, "source file")))
  end
  return index
end

---@type sqtt.Report
return {
  summary = "One page to explore and share a capture: findings, timeline, instructions, source and reports",
  description = "Give -o FILE.html. The page opens from disk, with no server and no network.",
  uses = {},
  options = gpu.with_options {
    max_domains = {
      default = 12,
      type = "integer",
      least = 1,
      help = "the most dispatches that get views of their own",
    },
    max_instructions = {
      default = 1000000,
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
    write_page(out, options.title, function(store)
      return fill(store, options.source and capture or capture:view { no_source = true }, options)
    end)
  end,
}

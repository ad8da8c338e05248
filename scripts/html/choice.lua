-- Which dispatches get views of their own in the page.
local builds = require "common.builds"

---@class html.Choice
---@field domain string
---@field dispatch? integer
---@field title string
---@field view sqtt.Capture

---The dispatch that stands for each build and shape comes first, the longest build first. Then the builds take turns,
---each with its longest repeat.
---@param list builds.List
---@return sqtt.Row[]
local function by_interest(list)
  local ranked = {}
  for place, build in ipairs(list) do
    local model, rows = builds.model(build), {}
    for i, row in ipairs(build.dispatches) do
      rows[i] = { row = row, order = i, cycles = row == model and math.huge or row.elapsed_cycles or -1, place = place }
    end
    table.sort(rows, function(a, b)
      return a.cycles > b.cycles or a.cycles == b.cycles and a.order < b.order
    end)
    for turn, entry in ipairs(rows) do
      ranked[#ranked + 1], entry.turn = entry, turn
    end
  end
  table.sort(ranked, function(a, b)
    return a.turn < b.turn or a.turn == b.turn and a.place < b.place
  end)
  for i, entry in ipairs(ranked) do
    ranked[i] = entry.row
  end
  return ranked
end

---@param capture sqtt.Capture
---@param most integer
---@return html.Choice[] chosen In the order of the capture.
---@return integer left_out
return function(capture, most)
  local domains = capture:domains():where({ thread_trace = true }):values "domain"
  if not domains[1] then
    return {}, 0
  end
  local list, position = builds.of(capture), {}
  local rows = by_interest(list)
  for i, domain in ipairs(domains) do
    position[domain] = i
    if not list.dispatch_counts[domain] then
      table.insert(rows, { domain = domain })
    end
  end
  local chosen = {}
  for i = 1, math.min(#rows, most) do
    local domain, dispatch = rows[i].domain, rows[i].dispatch
    local view = builds.view(capture, list, domain, { dispatch }, true)
    chosen[i] = { domain = domain, dispatch = dispatch, title = builds.title(list, domain, dispatch), view = view }
  end
  table.sort(chosen, function(a, b)
    return position[a.domain] < position[b.domain] or a.domain == b.domain and (a.dispatch or 0) < (b.dispatch or 0)
  end)
  return chosen, #rows - #chosen
end

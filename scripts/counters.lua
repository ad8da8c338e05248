local figure_by_domain = require "common.figure"
local sqtt = require "sqtt"

local COLUMNS = { "name", "total", "samples", "min", "mean", "max", "axes", "missing", "derived", "domain" }
local MOST_PANELS = 24

---@param capture sqtt.Capture
---@return sqtt.Table # the names that the manifests list, in their order
local function listed_names(capture)
  local names, is_listed = {}, {}
  for _, list in ipairs(capture:domains():values "counters") do
    for name in list:gmatch "%S+" do
      names[#names + 1], is_listed[name] = not is_listed[name] and { name } or nil, true
    end
  end
  return sqtt.table(names, { "name" })
end

---@param values sqtt.Table
---@param by string[]
---@return sqtt.Table
local function totals_of(values, by)
  return values
    :group({
      by = by,
      total = { "sum", "value", where = { value = { missing = false } } },
      cells = "count",
      samples = { "count", "value" },
      min = { "min", "value" },
      mean = { "mean", "value" },
      max = { "max", "value" },
      se = { "max", "se" },
      cu = { "max", "cu" },
      time = { "max", "time" },
      first_domain = { "min", "domain" },
      last_domain = { "max", "domain" },
    })
    :derive {
      axes = function(row)
        local axes = (row.se and "se " or "") .. (row.cu and "cu " or "") .. (row.time and "time" or "")
        return (axes:gsub(" $", ""))
      end,
      missing = function(row)
        return row.cells - row.samples
      end,
      domain = function(row)
        return row.first_domain == row.last_domain and row.first_domain or nil
      end,
      derived = function()
        return #by > 1
      end,
    }
end

---Each engine has its own clock, so its times count from its first sample.
---@param rows sqtt.Table With `se` and `time`.
---@param engines sqtt.Table `se first last`
---@return sqtt.Table
local function on_own_clocks(rows, engines)
  return rows
    :join(engines, "se")
    :where(function(row)
      return row.time >= row.first and row.time <= row.last
    end)
    :derive("time", function(time, first)
      return time - first
    end, "time", "first")
end

---Ends each engine's series with its last period.
---@param rows sqtt.Table `se time value`, in that order.
---@param period integer
---@param gap number? The value of a period that has no row.
---@return sqtt.Table
local function by_period(rows, period, gap)
  local steps, last = {}, nil
  for _, se, time, value in rows:each("se", "time", "value") do
    if last and (last[1] ~= se or last[2] + period < time) then
      steps[#steps + 1] = { last[1], last[2] + period, last[1] == se and gap or nil }
    end
    last = { se, time, value }
    steps[#steps + 1] = last
  end
  steps[#steps + 1] = last and { last[1], last[2] + period }
  return sqtt.table(steps, { "se", "time", "value" })
end

---@param steps sqtt.Table
---@param title string
---@param unit string?
---@param to integer?
---@return sqtt.Panel
local function time_panel(steps, title, unit, to)
  return sqtt.plot.series {
    rows = steps,
    x = "time",
    y = "value",
    by = steps:max "se" and "se" or nil,
    apart = true,
    from = to and 0,
    to = to,
    unit = "cycles",
    y_unit = unit,
    height = 100,
    title = title,
  }
end

---@param values sqtt.Table Of one derived counter in one domain.
---@param title string
---@param engines sqtt.Table
---@param period integer
---@return sqtt.Panel
local function derived_panel(values, title, engines, period)
  local first = values[1]
  if first.time then
    local rows = values:group { by = { "se", "time" }, value = { "mean", "value" } }
    title = title
      .. (first.cu and ", the mean over the CUs" or "")
      .. (not first.se and #engines > 1 and ", whose definition mixes engines with different clocks" or "")
    return time_panel(by_period(first.se and on_own_clocks(rows, engines) or rows, period), title)
  elseif first.se and first.cu then
    return sqtt.plot.grid { rows = values, row = "se", column = "cu", value = "value", title = title }
  end
  local rows = values:derive("label", function(row)
    return row.se and "SE" .. row.se or row.cu and "CU" .. row.cu or row.name
  end)
  return sqtt.plot.bars { rows = rows, name = "label", value = "value", title = title }
end

---@param samples sqtt.Table
---@param derived sqtt.Table
---@return sqtt.Figure
local function draw(samples, derived)
  return figure_by_domain("Counters", samples, function(figure, domain, prefix)
    local own, computed = samples:where({ domain = domain }):collect(), derived:where { domain = domain }
    local raw_names, derived_names = own:group({ by = "name" }):values(), computed:group({ by = "name" }):values()
    local room, period = MOST_PANELS, own:min "period" or 1
    local engines = own:group { by = "se", first = { "min", "bin" }, last = { "max", "bin" } }
    local sums = own:group { by = { "name", "se", "bin" }, value = { "sum", "value" } }
    sums = on_own_clocks(sums:rename { bin = "time" }, engines)
    for i = 1, math.min(#derived_names, room) do
      local values = computed:where({ name = derived_names[i] }):collect()
      table.insert(figure, derived_panel(values, prefix .. derived_names[i], engines, period))
    end
    local unit, to = ("counts in %s"):format(sqtt.format.count(period, "cycle")), sums:max "time" + period
    for i = 1, math.min(#raw_names, room - #derived_names) do
      -- A period with no sample counted nothing.
      local steps = by_period(sums:where { name = raw_names[i] }, period, 0)
      table.insert(figure, time_panel(steps, prefix .. raw_names[i], unit, to))
    end
    figure.notes[1] = "A raw counter is its count in each sampling period, added up over the CUs of one engine. Each \z
      engine has its own clock, and starts here at its first sample."
    if #raw_names + #derived_names > room then
      table.insert(
        figure.notes,
        prefix .. sqtt.format.count(#raw_names + #derived_names - room, "more counter") .. " not drawn."
      )
    end
  end)
end

---@type sqtt.Report
return {
  summary = "The streamed hardware counters as they were recorded, and counters derived from them",
  description = "A derived counter is a Lua expression over the counters, each with the axes se, cu and time, as in\n"
    .. '  --define \'valu = sum(SQ_ACTIVE_INST_VALU, "time") / sum(SQ_BUSY_CU_CYCLES, "time")\'\n'
    .. "The manual's page on figures lists the functions. -o X.svg draws every counter.",
  uses = { "table" },
  options = {
    define = {
      repeatable = true,
      value = "NAME=EXPR",
      help = "derive a counter; one whose name starts with _ is not shown",
    },
    library = { repeatable = true, value = "FILE", help = "a file of such definitions" },
    max_cells = { type = "integer", least = 1, help = "the most values in one tensor (default: 8000000)" },
    max_seconds = { type = "number", least = 0, help = "the most time for one domain's definitions (default: 10)" },
    series = { default = false, help = "a row for each value, not for each counter" },
  },
  run = function(capture, options)
    local samples, names = capture:counters(), listed_names(capture)
    local derived = capture:derived_counters {
      define = options.define,
      library = options.library,
      max_cells = options.max_cells,
      max_seconds = options.max_seconds,
    }
    local raw = names:join(totals_of(samples, { "name" }), "name", { keep_unmatched = true }):select(COLUMNS):collect()
    local notes = {}
    if not raw:max "samples" then
      notes[1] = #names > 0
          and "The counters are named but have no samples that pass the filters; try a faster \z
            --att-perfcounter-ctrl, or a longer kernel."
        or 'There are no counters; on gfx9, rocprofv3 --att with --att-activity 8, or with \z
          --att-perfcounter-ctrl 3 --att-perfcounters "SQ_...", collects them.'
    end
    if #raw:where { name = { match = "^SQ_INST_LEVEL_" } } > 0 then
      notes[#notes + 1] = "SQ_INST_LEVEL_* is how many are in flight, so its total is no count of events."
    end
    local rows = raw
    if options.series then
      rows = samples:select("name", "se", "cu", "time", "value", "domain")
      rows = #derived > 0
          and rows
            :derive("value", function(row)
              return row.value + 0.0
            end)
            :concat(derived)
        or rows
    elseif #derived > 0 then
      local all = {}
      for _, part in ipairs { raw, totals_of(derived, { "name", "domain" }):select(COLUMNS) } do
        for row in part:rows() do
          all[#all + 1] = row
        end
      end
      rows = sqtt.table(all, COLUMNS)
      rows = raw:is_partial "total" and rows:as_partial("total", "samples") or rows
    end
    if #derived > 0 and raw:is_partial "total" then
      notes[#notes + 1] =
        "Some samples could not be read. Derived counters are of the rest, and may be too high or low."
    end
    return {
      rows = rows,
      summary = { counters = #names, period = samples:min "period" or sqtt.json.null },
      notes = notes,
      plot = function()
        return draw(samples, derived)
      end,
    }
  end,
}

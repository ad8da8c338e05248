-- The pages of diff and compare.
local gather = require "common.gather"
local sqtt = require "sqtt"
local views = require "html.views"
local write_page = require "html.frame"
local writing = require "diff.writing"

local comparison = {}

local MOST_VARIANTS_ALIGNED = 8
local LOOP_COLUMNS = { "before_line", "after_line", "before", "after", "change", "delta", "after_cause", "text" }
local ITEM_COLUMNS = { "name", "before", "after", "change", "delta", "spread", "verdict", "was", "helper" }
local VARIANT_COLUMNS = {
  "input",
  "elapsed_cycles",
  "elapsed_ns",
  "change",
  "noise",
  "matrix_share",
  "bound",
  "tflops",
  "tbs",
  "cause",
  "cause_share",
  "waves_per_simd",
  "vgprs",
  "agprs",
  "scratch_bytes",
  "scratch_share",
  "kernel",
  "build",
  "shape",
}
local LOOP_NOTE =
  "before is for an iteration of a wave, and after for the same work. Instructions are matched whatever their \z
  registers and addresses; a red row is only in the first loop, and a green one only in the second."

local EXPECTED = { failed = true, ["no-data"] = true, usage = true }
local ITEM_STYLES = { change = "change", spread = "share" }

---@param result sqtt.Result Of diff.
---@return string[]
local function item_columns(result)
  local columns = { table.unpack(ITEM_COLUMNS) }
  columns[#columns + 1] = #(result.tables.kernels or {}) > 1 and "kernel" or nil
  return columns
end

---@param captures sqtt.Capture[]
---@return string
local function name_sides(captures)
  local names = {}
  for i, capture in ipairs(captures) do
    local paths =
      capture:domains():select("path"):concat(capture:files():where({ domain = { missing = true } }):select "path")
    names[i] = (paths:head(1):values("path")[1] or "?") .. (#paths > 1 and (" and %d more"):format(#paths - 1) or "")
  end
  return ("Before is %s; after is %s."):format(table.unpack(names))
end

---@param result sqtt.Result Of diff.
---@return string[] # what every view of it must say
local function caveats_of(result)
  local caveats = {}
  for i, text in ipairs(writing.warnings(result.tables.warnings)) do
    caveats[i] = "Warning: " .. text
  end
  for _, side in ipairs { "before", "after" } do
    local is_partial = (" " .. table.concat(result.partial, " ") .. " "):find(" " .. side .. " ", 1, true)
    caveats[#caveats + 1] = is_partial and ("Warning: %s, data is lacking, so the total is partial."):format(side)
    caveats[#caveats + 1] = result.summary[side .. "_is_prediction"] and writing.prediction(side) or nil
  end
  return caveats
end

---@param result sqtt.Result Of diff.
---@return table? # for a view
local function changes_table(result)
  local rows = result.tables.changes
  return rows and views.named_table("changes", writing.changes(rows))
end

---@param store html.Store
---@param id string
---@param title string
---@param captures sqtt.Capture[]
---@param options? table Of diff. Without them, the view is all that the page has of the pair.
---@return table
local function loop_view(store, id, title, captures, options)
  local asked = { by = "instruction", per = options and options.per, metric = options and options.metric }
  local is_aligned, result = pcall(sqtt.run, "diff", captures, asked)
  local absence = not is_aligned and "The main loops are not aligned: " .. tostring(result) .. "."
  local ok = is_aligned
  if not ok and not options and EXPECTED[sqtt.error_kind(result)] then
    ok, result = pcall(sqtt.run, "diff", captures)
  end
  if not ok then
    return EXPECTED[sqtt.error_kind(result)] and { id = id, title = title, kind = "report", absence = absence }
      or error(result, 0)
  end
  local data = { lead = writing.loop_lines(result), tables = {}, summary = {}, has_verdicts = true }
  table.insert(data.lead, options and #data.lead + 1 or 1, writing.first_line(result))
  table.insert(data.lead, name_sides(captures))
  data.notes = { absence or LOOP_NOTE }
  if not options then
    local causes = result.tables.causes
    data.tables[#data.tables + 1] = changes_table(result)
    data.tables[#data.tables + 1] = causes
      and views.named_table("causes", causes:styled(ITEM_STYLES), item_columns(result))
  end
  if is_aligned then
    local columns = { table.unpack(LOOP_COLUMNS) }
    columns[#columns + 1] = #result.rows:group { by = "kernel" } > 1 and "kernel" or nil
    local rows = result.rows:rename({ name = "text" }):styled { change = "change" }
    table.insert(data.tables, views.named_table("rows", rows, columns))
  end
  return { id = id, title = title, kind = "report", blob = store:put_json(data), warnings = caveats_of(result) }
end

---@class html.Difference
---@field captures sqtt.Capture[]
---@field options table
---@field result sqtt.Result
---@field lead string[] Its headlines.
---@field kinds string[] In the order in which to show them. The one that `result.tables` lacks is the main one.
---@field draw fun(out: file*) Writes the flame graph.

---@param out file*
---@param difference html.Difference
function comparison.write_diff(out, difference)
  local result, kinds = difference.result, difference.kinds
  write_page(out, "Before and after", function(store)
    local tables, columns = { changes_table(result) }, item_columns(result)
    for _, kind in ipairs(kinds) do
      tables[#tables + 1] = kind ~= "instructions"
          and views.named_table(kind, (result.tables[kind] or result.rows):styled(ITEM_STYLES), columns)
        or nil
    end
    if #(result.tables.builds or {}) > 1 then
      table.insert(tables, views.named_table("builds", result.tables.builds:styled { change = "change" }))
    end
    local verdict = { lead = difference.lead, has_verdicts = true }
    table.insert(verdict.lead, name_sides(difference.captures))
    verdict.tables, verdict.summary, verdict.notes = tables, {}, result.notes
    verdict.failed = result.failed and writing.gate_line(result) or nil
    local graph = { id = "change", title = "Before and after", blob = store:put(gather(difference.draw)) }
    local list = {
      { id = "verdict", title = "Verdict", kind = "report", blob = store:put_json(verdict) },
      loop_view(store, "loop", "Main loop", difference.captures, difference.options),
      { id = "flames", title = "Flame graph", kind = "flames", blob = store:put_json { graph } },
    }
    list[3].warnings = caveats_of(result)
    return { domains = {}, views = list, sources = {} }
  end)
end

---@param out file*
---@param result sqtt.Result Of compare.
---@param headline string
---@param open_options sqtt.OpenOptions
function comparison.write_variants(out, result, headline, open_options)
  local others = result.tables.inputs:values "input"
  local best = table.remove(others, 1)
  if #others > MOST_VARIANTS_ALIGNED then
    table.insert(result.notes, ("Only the next %d variants are held against the best."):format(MOST_VARIANTS_ALIGNED))
  end
  write_page(out, "Variants", function(store)
    local lead = { headline }
    for row in result.tables.warnings:rows() do
      table.insert(lead, ("Warning: between %s and %s, %s"):format(row.best, row.input, row.text))
    end
    local rows = result.rows:max "partial"
        and result.rows:derive("input", function(row)
          return row.input .. (row.partial and " (at least)" or "")
        end)
      or result.rows
    rows = rows:styled { change = "change", noise = "share" }
    local ranking = { rows = rows, columns = VARIANT_COLUMNS, notes = result.notes, plot = result.plot }
    if others[1] and #result.rows > #result.tables.inputs then
      ranking.tables = { inputs = result.tables.inputs:styled { change = "change" } }
    end
    local list = { views.of_result(store, "ranking", "Ranking", ranking, { lead = lead, has_verdicts = true }) }
    local first <close> = sqtt.open(best, open_options)
    for i = 1, math.min(#others, MOST_VARIANTS_ALIGNED) do
      local other <close> = sqtt.open(others[i], open_options)
      local title = ("%s → %s"):format(best:match "([^/]*)/*$", others[i]:match "([^/]*)/*$")
      list[i + 1] = loop_view(store, "loop-" .. i, title, { first, other })
    end
    return { domains = {}, views = list, sources = {} }
  end)
end

return comparison

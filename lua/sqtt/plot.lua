local Canvas = require "sqtt.plot.canvas"
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

---Plots of Tables and Timelines, as one SVG. A report that returns a `plot` gets it written for `-o X.svg`. Whatever is
---finer than a pixel is aggregated, with a note under its panel, so the file's size does not grow with the data.
---@class sqtt.plot
local plot = {}

---Panels, one under another.
---@class sqtt.Figure
---@field [integer] sqtt.Panel
---@field title string
---@field notes? string[]
---@field width? integer In pixels; 1200 by default.

---What one of the functions of `sqtt.plot` gives.
---@alias sqtt.Panel fun(canvas: any)

---Values over time. Each holds until the next row of its series; a missing one leaves a gap.
---@class sqtt.SeriesPlot
---@field rows sqtt.Table In rising order of `x` within each series.
---@field x string The column of times.
---@field y string The column of values.
---@field by? string The column that names the series.
---@field title? string
---@field unit? string Of `x`, such as "cycles" or "ns".
---@field y_unit? string Of `y`, such as "waves".
---@field from? number Where the axis starts; by default the first time.
---@field to? number Where it ends; by default the last.
---@field stacked? boolean Draw the series as areas, one on another.
---@field apart? boolean Give each series a row of its own, on one scale. More than twelve lines get that anyway.
---@field percent? boolean The values are fractions.
---@field limit? { value: number, name: string } A level to mark.
---@field marks? sqtt.Table Stretches of `x` to show under the axis: `name from to`, in a row for each name.
---@field height? integer Of the area, in pixels.

---A lane for each track of a Timeline.
---@class sqtt.LanePlot
---@field timeline sqtt.Timeline
---@field title? string
---@field from? number Where the axis starts; by default the first slice's start.
---@field to? number Where it ends; by default the last one's end.

---A bar for each row.
---@class sqtt.BarPlot
---@field rows sqtt.Table
---@field name string The column of labels.
---@field value string The column of lengths.
---@field title? string
---@field percent? boolean The values are fractions.

---A numbered point for each row, on logarithmic axes. A row that has no place on them is listed, and not drawn.
---@class sqtt.PointPlot
---@field rows sqtt.Table
---@field x string
---@field y string
---@field name string The column of labels.
---@field title? string
---@field unit? string Of `x`.
---@field y_unit? string
---@field roofs? { name: string, level?: number, slope?: number }[] Limits on `y`: a constant, or a multiple of `x`.
---@field height? integer Of the area, in pixels; 340 by default.

---A map of cells, shaded by value. A cell that has no row, or a missing value, is hatched as unknown.
---@class sqtt.GridPlot
---@field rows sqtt.Table
---@field row string The column that gives a cell's row.
---@field column string The one that gives its column.
---@field value string
---@field title? string
---@field row_names? any[] All rows, in order; by default those that occur.
---@field column_names? any[] The same for the columns.
---@field unknown? string What the legend calls a hatched cell.

---@param kind string
---@param spec table
---@param keys string[]
---@return sqtt.Panel
local function panel(kind, spec, keys)
  runtime.check_keys(spec, keys)
  return function(canvas)
    canvas:heading(spec.title)
    require("sqtt.plot." .. kind)(canvas, spec)
  end
end

---Lines or stacked areas over time.
---@param spec sqtt.SeriesPlot
---@return sqtt.Panel
function plot.series(spec)
  return panel("series", spec, {
    "rows",
    "x",
    "y",
    "by",
    "title",
    "unit",
    "y_unit",
    "from",
    "to",
    "stacked",
    "apart",
    "percent",
    "limit",
    "marks",
    "height",
  })
end

---The slices and flows of a Timeline.
---@param spec sqtt.LanePlot
---@return sqtt.Panel
function plot.lanes(spec)
  return panel("lanes", spec, { "timeline", "title", "from", "to" })
end

---Horizontal bars.
---@param spec sqtt.BarPlot
---@return sqtt.Panel
function plot.bars(spec)
  return panel("bars", spec, { "rows", "name", "value", "title", "percent" })
end

---Points under their limits, as in a roofline.
---@param spec sqtt.PointPlot
---@return sqtt.Panel
function plot.points(spec)
  return panel("points", spec, { "rows", "x", "y", "name", "title", "unit", "y_unit", "roofs", "height" })
end

---A shaded map.
---@param spec sqtt.GridPlot
---@return sqtt.Panel
function plot.grid(spec)
  return panel("grid", spec, { "rows", "row", "column", "value", "title", "row_names", "column_names", "unknown" })
end

---Writes a figure as SVG.
---@param out file*
---@param figure sqtt.Figure
function plot.write(out, figure)
  local _ <close> = core.plain_locale()
  local canvas = Canvas.new(figure.width or 1200, figure.title)
  for _, draw in ipairs(figure) do
    if type(draw) ~= "function" then
      core.misuse "a figure is a list of panels, as sqtt.plot.series and its like give"
    end
    draw(canvas)
  end
  canvas:advance(6)
  for _, note in ipairs(figure.notes or {}) do
    canvas:note(note)
  end
  canvas:write(out)
end

return plot

-- The rows of sqtt.plot.series, pixel by pixel.

---@class sqtt.internal.Series
---@field name string
---@field sums number[] By pixel: the integral of its value,
---@field widths number[] how much of the pixel had one,
---@field peaks number[] and the greatest.
---@field means? number[] By pixel, once it is drawn.
---@field levels? number[] The same; or, when stacked, added to those below.
---@field x? number Of its last row, in pixels.
---@field y? number

---Lets the series' last value hold until `stop`. Gives true if that was for less than a pixel.
---@param series sqtt.internal.Series
---@param stop number
---@return boolean
local function hold(series, stop)
  local start, value, sums, widths, peaks = series.x, series.y, series.sums, series.widths, series.peaks
  if not start or not value or stop <= start then
    return false
  end
  -- This runs for every row, so it calls no function, and never compares an integer with a float, which is slow.
  local edge = start // 1 + 1.0
  for pixel = start // 1 | 0, -(-stop // 1) - 1 | 0 do
    local width, peak = (stop < edge and stop or edge) - start, peaks[pixel]
    if not peak then
      sums[pixel], widths[pixel], peaks[pixel] = value * width, width, value
    else
      sums[pixel], widths[pixel], peaks[pixel] =
        sums[pixel] + value * width, widths[pixel] + width, peak < value and value or peak
    end
    start, edge = edge, edge + 1.0
  end
  return stop - series.x < 1.0
end

---@param spec sqtt.SeriesPlot
---@param area sqtt.internal.Area
---@return sqtt.internal.Series[] list, boolean is_aggregated
return function(spec, area)
  local list, by_name, is_aggregated = {}, {}, false
  local scale, from, width = area.width / (area.to - area.from), area.from, area.width + 0.0
  local only_name = not spec.by and spec.y
  for _, x, y, name in spec.rows:each(spec.x, spec.y, spec.by or spec.x) do
    name = only_name or name == nil and "(unknown)" or name
    local series = by_name[name]
    if not series then
      local shown = type(name) == "number" and ("%s %s"):format(spec.by, name) or tostring(name)
      series = { name = shown, sums = {}, widths = {}, peaks = {} }
      by_name[name], list[#list + 1] = series, series
    end
    if x then
      x = (x - from) * scale
      x = x < 0.0 and 0.0 or x > width and width or x
      is_aggregated = hold(series, x) or is_aggregated
      series.x, series.y = x, y and y - y == 0 and y or nil
    end
  end
  for _, series in ipairs(list) do
    hold(series, area.width)
  end
  return list, is_aggregated
end

-- sqtt.plot.series
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"

local LEFT, RIGHT, MOST_SERIES = 84, 40, 40

---@class sqtt.internal.Series
---@field name string
---@field sums number[] By pixel: the integral of its value,
---@field widths number[] how much of the pixel had one,
---@field peaks number[] and the greatest.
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
local function resample(spec, area)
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

---@param values number[] By pixel.
---@param area sqtt.internal.Area
---@param place fun(value: number): number
---@param is_filled boolean
---@return string
local function path_of(values, area, place, is_filled)
  local pieces, level, value = {}, nil, nil
  for pixel = 0, area.width do
    if values[pixel] ~= value then
      value = values[pixel]
      local x, own = area.left + pixel, value and ("%.1f"):format(place(value))
      if own and not level then
        pieces[#pieces + 1] = is_filled and ("M%d %.1fV%s"):format(x, place(0), own) or ("M%d %s"):format(x, own)
      elseif own ~= level then
        pieces[#pieces + 1] = own and ("H%dV%s"):format(x, own)
          or is_filled and ("H%dV%.1fZ"):format(x, place(0))
          or "H" .. x
      end
      level = own
    end
  end
  return table.concat(pieces)
end

---Turns each series' sums into its `levels`: its means or, when stacked, those added to the ones below.
---@param list table[]
---@param is_stacked boolean?
---@param width integer
---@return number least, number most
local function level_out(list, is_stacked, width)
  local least, most, below = 0.0, 0.0, {}
  for _, series in ipairs(list) do
    local sums, widths, peaks = series.sums, series.widths, series.peaks
    for pixel = 0, width do
      local sum = sums[pixel]
      if sum then
        local level = is_stacked and (below[pixel] or 0) + sum or sum / widths[pixel]
        local top = not is_stacked and peaks[pixel] > level and peaks[pixel] or level
        sums[pixel], below[pixel] = level, level
        least, most = level < least and level or least, top > most and top or most
      end
    end
    series.levels = sums
  end
  return least, most
end

---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param spec sqtt.SeriesPlot
---@param least number
---@param most number
---@return fun(value: number): number
local function draw_levels(canvas, area, spec, least, most)
  most = math.max(most, spec.limit and spec.limit.value or most)
  most = most > least and most + (most - least) * 0.06 or least + 1
  local function place(value)
    return area.top + (most - value) / (most - least) * area.height
  end
  local ticks, step = Canvas.ticks(least, most, area.height / 36)
  for _, tick in ipairs(ticks) do
    local label = spec.percent and Canvas.tick_label(100 * tick, 100 * step) .. "%" or Canvas.tick_label(tick, step)
    canvas:add(
      '<path d="M%d %.1fh%d" stroke="%s"/>',
      area.left,
      place(tick),
      area.width,
      tick == 0 and "#a8a29e" or "#e2dedb"
    )
    canvas:text(area.left - 6, place(tick) + 4, label, "tick")
  end
  return place
end

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.SeriesPlot
return function(canvas, spec)
  local from, to = spec.from or spec.rows:min(spec.x), spec.to or spec.rows:max(spec.x)
  if not from or not to or not spec.rows:max(spec.y) then
    return canvas:note "There is nothing to draw."
  end
  ---@type sqtt.internal.Area
  local area = {
    left = LEFT,
    width = canvas.width - LEFT - RIGHT,
    top = canvas.y,
    height = spec.height or 180,
    from = from,
    to = math.max(to, from + 1),
  }
  local all, is_aggregated = resample(spec, area)
  local list = table.move(all, 1, math.min(#all, MOST_SERIES), 1, {})
  local place = draw_levels(canvas, area, spec, level_out(list, spec.stacked, area.width))
  canvas:time_axis(area, spec.unit)
  local legend, shows_peaks = {}, is_aggregated and not spec.stacked and #list <= Canvas.COLOURS
  for i = #list, 1, -1 do
    local series, colour = list[i], Canvas.colour(i)
    if shows_peaks then
      canvas:add(
        '<path d="%s" fill="none" stroke="%s" opacity="0.3"/>',
        path_of(series.peaks, area, place, false),
        colour
      )
    end
    local paint = spec.stacked and 'fill="%s"' or 'fill="none" stroke="%s" stroke-width="1.3"'
    canvas:add('<path d="%s" ' .. paint .. "/>", path_of(series.levels, area, place, spec.stacked or false), colour)
    legend[i] = { series.name, colour }
  end
  if spec.limit then
    local y = place(spec.limit.value)
    canvas:add('<path d="M%d %.1fh%d" stroke="#1c1917" stroke-dasharray="5 4"/>', area.left, y, area.width)
    canvas:text(area.left + area.width, y - 4, spec.limit.name, "tick")
  end
  canvas:legend(spec.by and legend or {}, LEFT)
  if is_aggregated then
    local each = format.number((area.to - area.from) / area.width) .. (spec.unit and " " .. spec.unit or "")
    canvas:note(
      ("Aggregated: each pixel is the mean over %s%s."):format(
        each,
        shows_peaks and ", and the faint line its peak" or ""
      )
    )
  end
  if #all > #list then
    canvas:note(("%d more series are not drawn."):format(#all - #list))
  end
end

-- sqtt.plot.series
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"
local resample = require "sqtt.plot.resample"

local LEFT, RIGHT, MOST_SERIES = 84, 56, 40
local TALLEST_STRIP, LOWEST_STRIP, STRIP_GAP, TICK_ROOM = 52, 13, 12, 12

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

---Colours would repeat, so the series that come last are stacked as one.
---@param list sqtt.internal.Series[]
local function join_last(list)
  local others = { name = format.count(#list - Canvas.COLOURS + 1, "other"), sums = {}, widths = {}, peaks = {} }
  for i = #list, Canvas.COLOURS, -1 do
    for pixel, sum in pairs(table.remove(list, i).sums) do
      others.sums[pixel] = (others.sums[pixel] or 0) + sum
    end
  end
  list[Canvas.COLOURS] = others
end

---Gives each series its `means` and `levels`.
---@param list sqtt.internal.Series[]
---@param is_stacked boolean?
---@param width integer
---@return number least, number most
local function level_out(list, is_stacked, width)
  local least, most, below = 0.0, 0.0, {}
  for _, series in ipairs(list) do
    local sums, widths, peaks, means, levels = series.sums, series.widths, series.peaks, {}, {}
    for pixel = 0, width do
      if sums[pixel] then
        local mean = is_stacked and sums[pixel] or sums[pixel] / widths[pixel]
        local level = is_stacked and (below[pixel] or 0) + mean or mean
        local top = not is_stacked and peaks[pixel] > level and peaks[pixel] or level
        means[pixel], levels[pixel], below[pixel] = mean, level, level
        least, most = level < least and level or least, top > most and top or most
      end
    end
    series.means, series.levels = means, levels
  end
  return least, most
end

---@class sqtt.internal.Scale
---@field ticks number[] From the least value to the greatest.
---@field labels string[]

---@param spec sqtt.SeriesPlot
---@param least number
---@param most number
---@param count number Of steps, at most.
---@return sqtt.internal.Scale
local function scale_of(spec, least, most, count)
  most = math.max(most, spec.limit and spec.limit.value or most)
  most = most > least and most or least + 1
  local _, step = Canvas.ticks(least, most, count)
  local ticks, labels = {}, {}
  for multiple = math.floor(least / step + 1e-9), math.ceil(most / step - 1e-9) do
    local tick = multiple * step
    ticks[#ticks + 1] = tick
    labels[#ticks] = spec.percent and Canvas.tick_label(100 * tick, 100 * step) .. "%" or Canvas.tick_label(tick, step)
  end
  return { ticks = ticks, labels = labels }
end

---Labels every tick, or only the two ends, or none: whichever has room.
---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param scale sqtt.internal.Scale
---@param is_strip boolean Then its name is on the left, and the labels on the right.
---@return fun(value: number): number
local function draw_scale(canvas, area, scale, is_strip)
  local last = #scale.ticks
  local least, most = scale.ticks[1], scale.ticks[last]
  local function place(value)
    return area.top + (most - value) / (most - least) * area.height
  end
  for i, tick in ipairs(scale.ticks) do
    local is_labelled = area.height >= TICK_ROOM * ((i == 1 or i == last) and 2 or last - 1)
    if is_labelled or tick == 0 then
      canvas:rule(("M%d %.1fh%d"):format(area.left, place(tick), area.width), tick == 0)
    end
    if is_labelled then
      local x = is_strip and area.left + area.width + 6 or area.left - 6
      canvas:text(x, place(tick) + 4, scale.labels[i], is_strip and "faint" or "tick")
    end
  end
  return place
end

---@param means number[]
---@param width integer
---@return string # "PIXEL:VALUE" for each pixel at which the value changes; a gap has no value
local function readings_of(means, width)
  local changes, mean, shown = {}, nil, ""
  for pixel = 0, width do
    if means[pixel] ~= mean then
      mean = means[pixel]
      local text = mean and (math.abs(mean) < 1000 and "%.4g" or "%.0f"):format(mean) or ""
      changes[#changes + 1], shown = text ~= shown and pixel .. ":" .. text or nil, text
    end
  end
  return table.concat(changes, " ")
end

---The `data-` attributes let a page say what is under the pointer.
---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param spec sqtt.SeriesPlot
---@param list sqtt.internal.Series[]
---@param scale sqtt.internal.Scale
---@param how { is_strip: boolean, shows_peaks: boolean }
local function draw_area(canvas, area, spec, list, scale, how)
  local place, is_filled = draw_scale(canvas, area, scale, how.is_strip), how.is_strip or spec.stacked or false
  canvas:add(
    '<g data-area="%d %.1f %d %.1f" data-times="%.17g %.17g" data-unit="%s" data-y-unit="%s"%s>',
    area.left,
    area.top,
    area.width,
    area.height,
    area.from,
    area.to,
    Canvas.safe(spec.unit or ""),
    Canvas.safe(spec.y_unit or ""),
    spec.percent and ' data-percent=""' or ""
  )
  for i = #list, 1, -1 do
    local series, colour = list[i], Canvas.colour(i)
    if how.shows_peaks then
      local peaks = path_of(series.peaks, area, place, false)
      canvas:add('<path d="%s" fill="none" stroke="%s" opacity="0.3"/>', peaks, colour)
    end
    canvas:add(
      '<path d="%s" %s data-name="%s" data-values="%s"/>',
      path_of(series.levels, area, place, is_filled),
      (is_filled and 'fill="%s"' or 'fill="none" stroke="%s" stroke-width="1.3"'):format(colour),
      Canvas.safe(format.kernel(series.name, 60)),
      readings_of(series.means, area.width)
    )
  end
  canvas:add "</g>"
  if spec.limit then
    local y = place(spec.limit.value)
    canvas:add('<path d="M%d %.1fh%d" class="ink" stroke-dasharray="5 4"/>', area.left, y, area.width)
    canvas:text(area.left + area.width, y - 4, spec.limit.name, "tick")
  end
end

---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param spec sqtt.SeriesPlot
---@param list sqtt.internal.Series[]
---@param shows_peaks boolean
local function draw_together(canvas, area, spec, list, shows_peaks)
  local least, most = level_out(list, spec.stacked, area.width)
  local scale, legend = scale_of(spec, least, most, math.max(5, area.height / 24)), {}
  canvas:unit(spec.y_unit)
  area.top = canvas.y
  canvas:time_axis(area, spec.unit)
  draw_area(canvas, area, spec, list, scale, { is_strip = false, shows_peaks = shows_peaks })
  for i, series in ipairs(spec.by and list or {}) do
    legend[i] = { series.name, Canvas.colour(i) }
  end
  canvas:legend(legend, LEFT)
end

---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param spec sqtt.SeriesPlot
---@param list sqtt.internal.Series[]
---@param shows_peaks boolean
local function draw_apart(canvas, area, spec, list, shows_peaks)
  local least, most = level_out(list, false, area.width)
  local pitch = math.max(LOWEST_STRIP, math.min(TALLEST_STRIP + STRIP_GAP, 2 * area.height // #list))
  local scale, gap = scale_of(spec, least, most, 5), pitch >= 2 * TICK_ROOM + STRIP_GAP and STRIP_GAP or 2
  canvas:unit(
    ("%s to %s%s, in each row"):format(
      scale.labels[1],
      scale.labels[#scale.labels],
      spec.y_unit and " " .. spec.y_unit or ""
    )
  )
  local top = canvas.y
  area.top, area.height = top, #list * pitch - gap
  canvas:time_axis(area, spec.unit)
  for i, series in ipairs(list) do
    area.top, area.height = top + (i - 1) * pitch, pitch - gap
    canvas:text(LEFT - 6, area.top + area.height / 2 + 4, series.name, "end", LEFT - 8)
    draw_area(canvas, area, spec, { series }, scale, { is_strip = true, shows_peaks = shows_peaks })
  end
end

---@param canvas sqtt.internal.Canvas
---@param area sqtt.internal.Area
---@param marks sqtt.Table
local function draw_marks(canvas, area, marks)
  local names, pixels = {}, {}
  local function pixel_of(x)
    return math.max(0, math.min(area.width - 1, math.floor((x - area.from) / (area.to - area.from) * area.width)))
  end
  for _, name, from, to in marks:each("name", "from", "to") do
    if not pixels[name] then
      names[#names + 1], pixels[name] = name, {}
    end
    for pixel = pixel_of(from), pixel_of(to) do
      pixels[name][pixel] = 1
    end
  end
  for i = 1, math.min(#names, MOST_SERIES) do
    local top = canvas.y + 2
    local path = path_of(pixels[names[i]], area, function(value)
      return top + (1 - value) * (LOWEST_STRIP - 3)
    end, true)
    canvas:text(LEFT - 6, top + 9, names[i], "end", LEFT - 8)
    canvas:add('<path d="%s" fill="%s"/>', path, Canvas.colour(Canvas.COLOURS))
    canvas:advance(LOWEST_STRIP + 1)
  end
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
  if spec.stacked and #all > Canvas.COLOURS then
    join_last(all)
  end
  local list, shows_peaks = table.move(all, 1, math.min(#all, MOST_SERIES), 1, {}), is_aggregated and not spec.stacked
  local draw = not spec.stacked and #list > (spec.apart and 1 or Canvas.COLOURS) and draw_apart or draw_together
  draw(canvas, area, spec, list, shows_peaks)
  if spec.marks then
    draw_marks(canvas, area, spec.marks)
  end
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

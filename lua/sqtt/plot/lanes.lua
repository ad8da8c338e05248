-- sqtt.plot.lanes
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"

local LEFT, RIGHT, ROW, GAP = 190, 40, 18, 4
local MOST_TRACKS, MOST_DEPTH, MOST_FLOWS, MOST_BOXES = 100, 4, 200, 4000
local OTHER = "#b8b2ac"

---@class sqtt.internal.Lane
---@field name string
---@field group_name string
---@field depth integer
---@field y number
---@field thin table<integer, table<integer, table>> By depth and pixel, what is too narrow for a box of its own.

---The names that take the most time get colours, with a device's commands before the calls that wait for them.
---@param slices sqtt.Table
---@return table<string, string> colours, [string, string][] legend
local function choose_colours(slices)
  local totals = slices
    :group({ by = { "category", "name" }, total = { "sum", "duration" } })
    :derive("is_host", function(row)
      return (row.category or ""):find "^host%." ~= nil
    end)
  local colours, legend = {}, {}
  for _, name in totals:sort("is_host", "-total"):each "name" do
    if #legend == Canvas.COLOURS - 1 then
      legend[#legend + 1] = { "others", OTHER }
      break
    elseif not colours[name] then
      colours[name] = Canvas.colour(#legend + 1)
      legend[#legend + 1] = { name, colours[name] }
    end
  end
  return colours, legend
end

---@param canvas sqtt.internal.Canvas
---@param timeline sqtt.Timeline
---@return table<integer, sqtt.internal.Lane> by_track, sqtt.internal.Lane[] lanes, integer track_count
local function lay_out(canvas, timeline)
  local depths = timeline:slices():group { by = "track", depth = { "max", "depth" } }
  local tracks, by_track, lanes = timeline:tracks():join(depths, "track"):sort("group", "track"), {}, {}
  for i, track, name, group_name, depth in tracks:head(MOST_TRACKS):each("track", "name", "group_name", "depth") do
    if i == 1 or lanes[i - 1].group_name ~= group_name then
      canvas:text(Canvas.MARGIN, canvas.y + 13, group_name, "faint", canvas.width / 2)
      canvas:advance(ROW)
    end
    lanes[i] = { name = name, group_name = group_name, depth = depth, y = canvas.y, thin = {} }
    by_track[track] = lanes[i]
    local height = math.min(depth + 1, MOST_DEPTH) * ROW
    canvas:text(LEFT - 8, canvas.y + 13, name, "end", LEFT - 24)
    canvas:rect({ LEFT, canvas.y, canvas.width - LEFT - RIGHT, height }, "#f3f1ee")
    canvas:advance(height + GAP)
  end
  return by_track, lanes, #tracks
end

---A pixel takes the colour of its longest slice, and is darker the more of it is covered.
---@param pixels table<integer, table>
---@param start number
---@param stop number
---@param colour string
local function cover(pixels, start, stop, colour)
  for x = math.floor(start), math.max(math.floor(start), math.ceil(stop) - 1) do
    local pixel, width = pixels[x] or { covered = 0, longest = -1 }, math.min(stop, x + 1) - math.max(start, x)
    pixels[x], pixel.covered = pixel, pixel.covered + width
    if width > pixel.longest then
      pixel.longest, pixel.colour = width, colour
    end
  end
end

---@param canvas sqtt.internal.Canvas
---@param pixels table<integer, table>
---@param y number
---@param width integer
local function draw_thin(canvas, pixels, y, width)
  local paths, paints, last, start = {}, {}, nil, 0
  for x = 0, width + 1 do
    local pixel = pixels[x]
    local paint = pixel
      and ('stroke="%s" opacity="%.2f"'):format(pixel.colour, math.min(4, 2 + pixel.covered * 3 // 1) / 4)
    if paint ~= last then
      if last then
        paints[#paints + 1], paths[last] = not paths[last] and last or nil, paths[last] or {}
        table.insert(paths[last], ("M%d %dh%d"):format(LEFT + start, y + ROW // 2, x - start))
      end
      last, start = paint, x
    end
  end
  for _, paint in ipairs(paints) do
    canvas:add('<path d="%s" stroke-width="%d" %s/>', table.concat(paths[paint]), ROW - 2, paint)
  end
end

---@param canvas sqtt.internal.Canvas
---@param flows sqtt.Table
---@param by_track table<integer, sqtt.internal.Lane>
---@param place fun(time: number): number
local function draw_flows(canvas, flows, by_track, place)
  for _, track, time, to_track, to_time in flows:each("track", "time", "to_track", "to_time") do
    local from, to = by_track[track], by_track[to_track]
    if from and to then
      local x, y = LEFT + place(to_time), to.y + (to.y > from.y and 1 or ROW - 1)
      canvas:add(
        '<path d="M%.1f %.1fL%.1f %.1f" class="ink" opacity="0.4"/>',
        LEFT + place(time),
        from.y + ROW / 2,
        x,
        y
      )
      canvas:add('<circle cx="%.1f" cy="%.1f" r="1.5" class="ink"/>', x, y)
    end
  end
end

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.LanePlot
return function(canvas, spec)
  local timeline = spec.timeline:window(spec.from and math.floor(spec.from), spec.to and math.ceil(spec.to))
  local slices = timeline:slices()
  local from, last = spec.from or slices:min "start", nil
  for _, start, duration in slices:each("start", "duration") do
    last = math.max(last or start, start + duration)
  end
  if not last then
    return canvas:note "There is nothing to draw."
  end
  local top, width, to = canvas.y, canvas.width - LEFT - RIGHT, math.max(spec.to or last, from + 1)
  local by_track, lanes, track_count = lay_out(canvas, timeline)
  canvas:time_axis(
    { left = LEFT, width = width, top = top + ROW, height = canvas.y - top - ROW, from = from, to = to },
    timeline.unit
  )
  local colours, legend = choose_colours(slices)
  local function place(time)
    return (time - from) / (to - from) * width
  end

  local least_width, boxes, thin, deep = #slices > MOST_BOXES and 4 or 1, 0, 0, 0
  for _, track, name, start, duration, depth in slices:each("track", "name", "start", "duration", "depth") do
    local lane, left, right = by_track[track], place(start), place(start + duration)
    if lane and depth >= MOST_DEPTH then
      deep = deep + 1
    elseif lane and right - left >= least_width and boxes < MOST_BOXES then
      local y = lane.y + depth * ROW
      local tip = ("%s: %s %s, from %s"):format(
        format.kernel(name, 160),
        format.number(duration),
        timeline.unit,
        format.number(start)
      )
      canvas:rect(
        { LEFT + left, y + 1, right - left - (right - left > 4 and 0.5 or 0), ROW - 2 },
        colours[name] or OTHER,
        tip
      )
      if right - left > 40 then
        canvas:text(LEFT + left + 3, y + 13, name, "inside", right - left - 6)
      end
      boxes = boxes + 1
    elseif lane then
      lane.thin[depth], thin = lane.thin[depth] or {}, thin + 1
      cover(lane.thin[depth], left, right, colours[name] or OTHER)
    end
  end
  for _, lane in ipairs(lanes) do
    for depth = 0, MOST_DEPTH - 1 do
      draw_thin(canvas, lane.thin[depth] or {}, math.floor(lane.y) + depth * ROW, width)
    end
  end
  local flows = timeline:flows()
  draw_flows(canvas, flows:head(#flows <= MOST_FLOWS and MOST_FLOWS or 0), by_track, place)
  canvas:legend(legend, LEFT)
  for _, note in ipairs {
    {
      thin,
      "Aggregated: %s too narrow for a box are drawn by the pixel, darker where more of it is covered.",
      "slice",
    },
    { deep, "%s nested more than " .. MOST_DEPTH .. " deep are not drawn.", "slice" },
    { track_count - #lanes, "%s are not drawn.", "more track" },
    { #flows > MOST_FLOWS and #flows or 0, "%s are too many to draw.", "arrow" },
  } do
    if note[1] > 0 then
      canvas:note((note[2]:format(format.count(note[1], note[3])):gsub(" are ", note[1] == 1 and " is " or " are ")))
    end
  end
end

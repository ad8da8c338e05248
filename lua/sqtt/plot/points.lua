-- sqtt.plot.points
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"

local LEFT, RIGHT, HEIGHT, RADIUS, MOST_POINTS, LINE = 84, 56, 340, 8, 40, 20

---@param value any
---@return boolean
local function has_place(value)
  return type(value) == "number" and value > 0 and value < math.huge
end

---@param values number[]
---@return integer least, integer most Powers of ten, with some room around the values.
local function decades_around(values)
  local least, most = math.min(table.unpack(values)), math.max(table.unpack(values))
  return math.floor(math.log(least / 1.5, 10)), math.ceil(math.log(most * 1.5, 10))
end

---@param power integer
---@return string
local function label_of(power)
  return math.abs(power) > 6 and "1e" .. power or Canvas.tick_label(10 ^ power, 10 ^ power)
end

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.PointPlot
---@param xs number[] All that must fit.
---@param ys number[]
---@return fun(x: number, y: number): number, number place
---@return [number, number, number] corners The least x, the greatest, and the least y.
local function draw_axes(canvas, spec, xs, ys)
  canvas:unit(spec.y_unit)
  local top, width, height = canvas.y, canvas.width - LEFT - RIGHT, spec.height or HEIGHT
  local left, right = decades_around(xs)
  local low, high = decades_around(ys)
  local function place(x, y)
    return LEFT + width * (math.log(x, 10) - left) / (right - left),
      top + height * (high - math.log(y, 10)) / (high - low)
  end
  for power = left, right, (right - left) // 12 + 1 do
    local x = place(10 ^ power, 1)
    canvas:rule(("M%.1f %.1fv%d"):format(x, top, height + 4), power == left)
    canvas:text(x, top + height + 17, label_of(power), "middle")
  end
  for power = low, high, (high - low) // 12 + 1 do
    local _, y = place(1, 10 ^ power)
    canvas:rule(("M%d %.1fh%d"):format(LEFT, y, width), power == low)
    canvas:text(LEFT - 6, y + 4, label_of(power), "tick")
  end
  canvas:text(LEFT + width / 2, top + height + 35, spec.unit or "", "middle")
  canvas:advance(height + 44)
  return place, { 10 ^ left, 10 ^ right, 10 ^ low }
end

---@param canvas sqtt.internal.Canvas
---@param roofs table[]
---@param steepest number?
---@param highest number
---@param place fun(x: number, y: number): number, number
---@param corners [number, number, number]
local function draw_roofs(canvas, roofs, steepest, highest, place, corners)
  local slopes = 0
  for _, roof in ipairs(roofs) do
    local from, to = math.max(corners[1], steepest and roof.level and roof.level / steepest or 0), corners[2]
    if roof.slope then
      from, to = math.max(corners[1], corners[3] / roof.slope), math.min(to, highest / roof.slope)
    end
    local x1, y1 = place(from, roof.level or from * roof.slope)
    local x2, y2 = place(to, roof.level or to * roof.slope)
    canvas:add('<path d="M%.1f %.1fL%.1f %.1f" class="ink" stroke-width="1.5"/>', x1, y1, x2, y2)
    if roof.slope then
      slopes = slopes + 1
      -- Slopes lie close together, so each name stands apart, with a line to its own.
      local along = 1 - (slopes * 0.17) % 0.75
      local x, y = x1 + along * (x2 - x1), y1 + along * (y2 - y1)
      canvas:rule(("M%.1f %.1fl-14 -22"):format(x, y), true)
      canvas:text(x - 16, y - 23, roof.name, "tick")
    else
      canvas:text(x2 - 4, y2 - 5, roof.name, "tick")
    end
  end
end

---@param canvas sqtt.internal.Canvas
---@param number integer
---@param x number
---@param y number
local function draw_point(canvas, number, x, y)
  canvas:add('<circle cx="%.1f" cy="%.1f" r="%d" fill="%s" opacity="0.85"/>', x, y, RADIUS, Canvas.colour(number))
  canvas:text(x, y + 4, number, "cell")
end

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.PointPlot
return function(canvas, spec)
  local rows, xs, ys, roofs = spec.rows:head(MOST_POINTS):collect(), {}, {}, {}
  for _, x, y in rows:each(spec.x, spec.y) do
    if has_place(x) and has_place(y) then
      xs[#xs + 1], ys[#ys + 1] = x, y
    end
  end
  if not xs[1] then
    return canvas:note "There is nothing to draw."
  end
  local steepest
  for _, roof in ipairs(spec.roofs or {}) do
    if has_place(roof.level or roof.slope) then
      table.insert(roofs, roof)
      steepest = roof.slope and math.max(steepest or 0, roof.slope) or steepest
      ys[#ys + 1] = roof.level
    end
  end
  local highest = math.max(table.unpack(ys))
  for _, roof in ipairs(steepest and roofs or {}) do
    table.insert(xs, (roof.level or highest) / (roof.slope or steepest))
  end
  local place, corners = draw_axes(canvas, spec, xs, ys)
  draw_roofs(canvas, roofs, steepest, highest, place, corners)
  for i, name, x, y in rows:each(spec.name, spec.x, spec.y) do
    local is_drawn = has_place(x) and has_place(y)
    if is_drawn then
      draw_point(canvas, i, place(x, y))
    end
    draw_point(canvas, i, LEFT + RADIUS, canvas.y + RADIUS)
    local label = tostring(name) .. (is_drawn and "" or ": not drawn, since a figure is 0 or missing")
    canvas:text(LEFT + 3 * RADIUS, canvas.y + 12, format.shorten(label, (canvas.width - 2 * LEFT) // 6))
    canvas:advance(LINE)
  end
  if #spec.rows > #rows then
    canvas:note(format.count(#spec.rows - #rows, "more row") .. " not drawn.")
  end
end

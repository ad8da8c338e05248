-- sqtt.plot.bars
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"

local ROW, MOST_BARS, RIGHT = 20, 40, 130

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.BarPlot
return function(canvas, spec)
  local rows, longest = spec.rows:head(MOST_BARS):collect(), 8
  for _, name in rows:each(spec.name) do
    longest = math.max(longest, #tostring(name))
  end
  local left = math.min(canvas.width * 0.4, 32 + longest * Canvas.CHARACTER * 1.15)
  local most = math.max(rows:max(spec.value) or 0, spec.percent and 1 or 0)
  for _, name, value in rows:each(spec.name, spec.value) do
    local length = value and most > 0 and math.max(0, value) / most * (canvas.width - left - RIGHT) or 0
    canvas:text(left - 8, canvas.y + 14, name or "(unknown)", "end", left - 24)
    canvas:rect({ left, canvas.y + 2, length, ROW - 4 }, Canvas.colour(1))
    canvas:text(
      left + length + 6,
      canvas.y + 14,
      spec.percent and format.percent(value, 1) or format.number(value),
      "faint"
    )
    canvas:advance(ROW)
  end
  if #rows == 0 or #spec.rows > #rows then
    canvas:note(
      #rows == 0 and "There is nothing to draw." or format.count(#spec.rows - #rows, "more row") .. " not drawn."
    )
  end
end

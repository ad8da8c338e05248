-- sqtt.plot.grid
local Canvas = require "sqtt.plot.canvas"
local format = require "sqtt.format"

local LEFT, ROW, WIDEST_CELL, MOST_CELLS = 130, 22, 64, 8000

---@param share number
---@return string
local function shade(share)
  local function mix(pale, deep)
    return math.floor(pale + (deep - pale) * share + 0.5)
  end
  return ("#%02x%02x%02x"):format(mix(214, 33), mix(228, 84), mix(243, 150))
end

---@param column string
---@param name any
---@return string
local function label(column, name)
  return type(name) == "number" and ("%s %s"):format(column, name) or tostring(name)
end

local SHORT_LABEL = 5

---@param canvas sqtt.internal.Canvas
---@param spec sqtt.GridPlot
return function(canvas, spec)
  local row_names = spec.row_names or spec.rows:group({ by = spec.row }):values()
  local column_names = spec.column_names or spec.rows:group({ by = spec.column }):values()
  if not row_names[1] or not column_names[1] then
    return canvas:note "There is nothing to draw."
  end
  local values, most = {}, spec.rows:max(spec.value) or 0
  for _, row, column, value in spec.rows:each(spec.row, spec.column, spec.value) do
    values[tostring(row) .. "\0" .. tostring(column)] = value
  end
  local width = math.min(WIDEST_CELL, (canvas.width - LEFT - Canvas.MARGIN) / #column_names)
  local longest = #tostring(column_names[#column_names])
  canvas:text(LEFT - 8 - (longest > SHORT_LABEL and 20 or 0), canvas.y + 12, spec.column, "tick")
  local room = longest > SHORT_LABEL and 2 * longest * Canvas.CHARACTER or 26
  for i = 1, #column_names, math.ceil(room / width) do
    canvas:text(LEFT + (i - 0.5) * width, canvas.y + 12, column_names[i], "middle")
  end
  canvas:advance(18)
  local shown, has_unknown = math.min(#row_names, math.max(1, MOST_CELLS // #column_names)), false
  for _, row in ipairs(table.move(row_names, 1, shown, 1, {})) do
    canvas:text(LEFT - 8, canvas.y + 15, label(spec.row, row), "end", LEFT - 16)
    for i, column in ipairs(column_names) do
      local value, x = values[tostring(row) .. "\0" .. tostring(column)], LEFT + (i - 1) * width
      local share, text = value and most > 0 and math.max(0, value) / most or 0, format.number(value)
      local tip = ("%s, %s: %s"):format(
        label(spec.row, row),
        spec.column .. " " .. tostring(column),
        value and text or spec.unknown or "unknown"
      )
      canvas:rect(
        { x, canvas.y, width - 1, ROW - 1 },
        not value and Canvas.UNKNOWN or value == 0 and "#f3f1ee" or shade(share),
        tip
      )
      if value and #text * Canvas.CHARACTER < width then
        canvas:text(x + width / 2, canvas.y + 15, text, share > 0.55 and "light" or "cell")
      end
      has_unknown = has_unknown or not value
    end
    canvas:advance(ROW)
  end
  canvas:advance(4)
  local legend = { { ("%s, up to %s"):format(spec.value, format.number(most)), shade(1) } }
  legend[2] = has_unknown and { spec.unknown or "unknown", Canvas.UNKNOWN } or nil
  canvas:legend(legend, LEFT)
  if shown < #row_names then
    canvas:note(format.count(#row_names - shown, "more row") .. " not drawn.")
  end
end

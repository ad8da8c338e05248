-- An SVG that grows downwards, with the parts that every kind of panel needs.
local core = require "sqtt.core"
local format = require "sqtt.format"

---@class sqtt.internal.Canvas
---@field width integer
---@field y number Where the next thing goes.
---@field parts string[]
local Canvas = { MARGIN = 16, CHARACTER = 6.7 }
Canvas.__index = Canvas

local MARGIN, CHARACTER, LINE = Canvas.MARGIN, Canvas.CHARACTER, 17

local PALETTE = {
  "#6b9bd1",
  "#f28e2b",
  "#59a14f",
  "#e15759",
  "#76b7b2",
  "#b07aa1",
  "#edc948",
  "#9c755f",
  "#ff9da7",
  "#a5d2f2",
  "#8cd17d",
  "#79706e",
}
local TIME_UNITS = { { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "µs" }, { 1, "ns" } }

local HEAD = [[
<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %d %d">
<style>
text { font: 12px system-ui, sans-serif; fill: #1c1917; white-space: pre }
.title { font-size: 17px; font-weight: 600 } .heading { font-size: 13px; font-weight: 600 }
.faint, .tick, .middle { fill: #57534e } .end, .tick { text-anchor: end } .middle, .cell, .light { text-anchor: middle }
.inside, .cell, .light { font-size: 11px; pointer-events: none } .light { fill: #fff }
.paper { fill: #fffdf9 } .rule { stroke: #e2dedb } .axis { stroke: #a8a29e } .ink { stroke: #1c1917 }
</style>
<defs><pattern id="unknown" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<rect width="6" height="6" fill="#f5f5f4"/><rect width="1.5" height="6" fill="#c7c2bd"/></pattern></defs>
<rect width="100%%" height="100%%" class="paper"/>
]]

Canvas.UNKNOWN = "url(#unknown)"

---@param text any
---@return string
local function safe(text)
  return core.escape.xml(core.escape.terminal(tostring(text)))
end

Canvas.safe = safe

---@param width integer
---@param title string
---@return sqtt.internal.Canvas
function Canvas.new(width, title)
  local self = setmetatable({ width = width, y = 40, parts = {} }, Canvas)
  self:text(MARGIN, 28, title or "", "title", width * 0.7)
  return self
end

---@param index integer
---@return string
function Canvas.colour(index)
  return PALETTE[(index - 1) % #PALETTE + 1]
end

Canvas.COLOURS = #PALETTE

---@param template string
---@param ... any
function Canvas:add(template, ...)
  self.parts[#self.parts + 1] = template:format(...)
end

---@param pixels number
function Canvas:advance(pixels)
  self.y = self.y + pixels
end

---@param x number
---@param y number
---@param text any
---@param class? string
---@param room? number Longer text is cut to this many pixels.
function Canvas:text(x, y, text, class, room)
  text = core.escape.terminal(tostring(text))
  text = room and format.kernel(text, math.floor(room / CHARACTER)) or text
  self:add('<text x="%.1f" y="%.1f"%s>%s</text>', x, y, class and ' class="' .. class .. '"' or "", safe(text))
end

---@param box [number, number, number, number] x, y, width and height.
---@param fill string
---@param tip? string
function Canvas:rect(box, fill, tip)
  local ending = tip and "><title>" .. safe(tip) .. "</title></rect>" or "/>"
  self:add(
    '<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"%s',
    box[1],
    box[2],
    box[3],
    box[4],
    fill,
    ending
  )
end

---@param path string
---@param is_axis? boolean
function Canvas:rule(path, is_axis)
  self:add('<path d="%s" class="%s"/>', path, is_axis and "axis" or "rule")
end

---What an upright axis counts, above it.
---@param unit string?
function Canvas:unit(unit)
  if unit then
    self:text(MARGIN, self.y + 6, unit, "faint")
  end
  self:advance(unit and LINE or 0)
end

---@param title string?
function Canvas:heading(title)
  self:advance(title and 22 or 4)
  if title then
    self:text(MARGIN, self.y, title, "heading", (self.width - 2 * MARGIN) * 0.9)
    self:advance(12)
  end
end

---@param text string
function Canvas:note(text)
  local line, room = "", (self.width - 2 * MARGIN) / (CHARACTER - 0.4)
  for word, rest in text:gmatch "(%S+)%s*()" do
    line = line .. word .. " "
    if rest > #text or #line + #text:match("%S*", rest) > room then
      self:advance(LINE)
      self:text(MARGIN, self.y - 4, line:sub(1, -2), "faint")
      line = ""
    end
  end
end

---@param items [string, string][] Names with their fills.
---@param left number
function Canvas:legend(items, left)
  local x = left
  for _, item in ipairs(items) do
    local name = format.kernel(core.escape.terminal(item[1]), 60)
    local needed = 38 + (utf8.len(name) or #name) * CHARACTER
    if x + needed > self.width and x > left then
      x = left
      self:advance(LINE)
    end
    self:rect({ x, self.y + 2, 11, 11 }, item[2])
    self:text(x + 15, self.y + 12, name)
    x = x + needed
  end
  self:advance(items[1] and LINE + 2 or 0)
end

---@param from number
---@param to number
---@param count number About this many.
---@return number[] ticks, number step
function Canvas.ticks(from, to, count)
  local rough = (to - from) / count
  local power = 10 ^ math.floor(math.log(rough, 10))
  local step = power * (rough <= power and 1 or rough <= 2 * power and 2 or rough <= 5 * power and 5 or 10)
  local ticks = {}
  for multiple = math.ceil(from / step), math.floor(to / step + 1e-9) do
    ticks[#ticks + 1] = multiple * step
  end
  return ticks, step
end

---@param value number
---@param step number Between neighbours.
---@return string
function Canvas.tick_label(value, step)
  if step >= 1 and math.abs(value) < 1e15 then
    return format.number(math.floor(value + 0.5))
  end
  return (step >= 1 and "%.3g" or "%." .. math.min(12, math.ceil(-math.log(step, 10) - 1e-9)) .. "f"):format(value)
end

---@class sqtt.internal.Area
---@field left number
---@field width integer
---@field top number
---@field height number
---@field from number
---@field to number

---Draws the upright lines and their labels, and moves below them.
---@param area sqtt.internal.Area
---@param unit string?
function Canvas:time_axis(area, unit)
  local ticks, step = Canvas.ticks(area.from, area.to, area.width / 85)
  local divisor = 1
  for _, known in ipairs(unit == "ns" and TIME_UNITS or {}) do
    if unit == "ns" and step * 10 >= known[1] then
      divisor, unit = known[1], known[2]
    end
  end
  local bottom = area.top + area.height
  for _, tick in ipairs(ticks) do
    local x = area.left + (tick - area.from) / (area.to - area.from) * area.width
    if step >= 1 or tick % 1 == 0 then
      self:rule(("M%.1f %.1fV%.1f"):format(x, area.top, bottom + 4))
      self:text(x, bottom + 17, Canvas.tick_label(tick / divisor, step / divisor), "middle")
    end
  end
  self:text(area.left - 28, bottom + 17, unit or "", "tick")
  self.y = bottom + 24
end

---@param out file*
function Canvas:write(out)
  local height = math.ceil(self.y + MARGIN)
  out:write(HEAD:format(self.width, height, self.width, height), table.concat(self.parts, "\n"), "\n</svg>\n")
end

return Canvas

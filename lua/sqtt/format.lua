---Numbers and names for people to read. A missing value is shown as a dash, never as zero.
---@class sqtt.format
local format = {}

local MISSING = "—"
local LONGEST_NAME = 2000
local TIME_UNITS = { { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "µs" }, { 1, "ns" } }

---@param digits string
---@return string
local function grouped(digits)
  return #digits <= 3 and digits or grouped(digits:sub(1, -4)) .. "," .. digits:sub(-3)
end

---Groups the digits of a number in threes. A real number keeps up to three decimals.
---@param number number?
---@return string
function format.number(number)
  if type(number) ~= "number" then
    return MISSING
  end
  if math.type(number) == "integer" then
    return number < 0 and "-" .. grouped(tostring(number):sub(2)) or grouped(tostring(number))
  end
  local size = math.abs(number)
  local form = size >= 1e15 and "%.4g"
    or size >= 100 and "%.1f"
    or size >= 1 and "%.2f"
    or (size >= 0.001 or size == 0) and "%.3f"
    or "%.2g"
  local sign, digits, rest = form:format(number):match "^(%-?)(%d*)(.*)$"
  return sign .. grouped(digits) .. rest
end

---Nanoseconds in the unit that suits them, as in "5.65 µs".
---@param ns number?
---@return string
function format.time(ns)
  for _, unit in ipairs(TIME_UNITS) do
    if ns and (math.abs(ns) >= unit[1] or unit[1] == 1) then
      return format.number(ns / unit[1]) .. " " .. unit[2]
    end
  end
  return MISSING
end

---A share as a percentage with one decimal. One that is not 0 or 1 is never rounded to them.
---@param part number?
---@param whole number?
---@return string
function format.percent(part, whole)
  if not part or not whole or whole == 0 then
    return MISSING
  end
  local text = ("%.1f%%"):format(100 * (part / whole))
  return text == "0.0%" and part > 0 and "<0.1%" or text == "100.0%" and part < whole and ">99.9%" or text
end

---A fraction as a percentage with its sign, as in "+1.5%". One that is not 0 never reads as 0.
---@param fraction number?
---@return string
function format.change(fraction)
  if not fraction or fraction == 0 then
    return fraction and "0.0%" or MISSING
  end
  return (math.abs(fraction) < 0.0005 and "%+.1g%%" or "%+.1f%%"):format(100 * fraction)
end

---A number with its noun, as in "1 wave" and "2,048 waves".
---@param number integer?
---@param noun string In the singular; the plural adds an s.
---@return string
function format.count(number, noun)
  return format.number(number) .. " " .. noun .. (number == 1 and "" or "s")
end

---A source location, or a chain of them, with each file's folders left out.
---@param source string?
---@return string
function format.source(source)
  return source and (source:gsub("[^ ]*/", "…/")) or MISSING
end

---Cuts text to a number of characters, ending it with an ellipsis if it is longer.
---@param text string Valid UTF-8, as the functions of `sqtt.escape` give.
---@param width integer
---@return string
function format.shorten(text, width)
  if #text <= width or (utf8.len(text) or #text) <= width then
    return text
  end
  return text:sub(1, (utf8.offset(text, math.max(width, 1)) or 1) - 1) .. "…"
end

---Fits a C++ name into a number of characters: first its namespaces give way, then its parameters, and then its end.
---@param name string Valid UTF-8.
---@param width integer
---@return string
function format.kernel(name, width)
  local short = format.shorten(name, LONGEST_NAME)
  if #short > width then
    short = short:gsub("^void ", ""):gsub("%(anonymous namespace%)::", ""):gsub("%f[%w_][%w_]+::", "")
  end
  if #short > width then
    short = short:gsub("([%w_>])%b()", "%1(…)")
  end
  return format.shorten(short, width)
end

return format

-- What the formats for people share: how a value reads, and how a summary is ordered.
local core = require "sqtt.core"
local format = require "sqtt.format"
local json = require "sqtt.json"
local runtime = require "sqtt.runtime"
local styles = require "sqtt.styles"

local cells = {}

local INTEGER_FORMS = { identifier = "%d", instruction = "%d", loop = "%d", address = "0x%x" }
local MOST_WORDS = 4

---@param value any
---@param style sqtt.Style
---@param is_partial? boolean
---@return string # not yet escaped
function cells.show(value, style, is_partial)
  if value == nil or value == core.null then
    return "—"
  elseif math.type(value) == "integer" and INTEGER_FORMS[style] then
    return INTEGER_FORMS[style]:format(value)
  elseif math.type(value) == "float" and (style == "share" or style == "utilisation") then
    return (is_partial and style == "utilisation" and "≥" or "") .. format.percent(value, 1)
  elseif type(value) == "number" and style == "change" then
    return format.change(value)
  elseif type(value) == "string" and style == "source" then
    return format.source(value)
  elseif type(value) == "number" then
    return (is_partial and "≥" or "") .. format.number(value)
  elseif type(value) == "table" and type(value[1]) == "number" then
    local rest = #value > MOST_WORDS and (" … (%d)"):format(#value) or ""
    return table.concat(value, " ", 1, math.min(#value, MOST_WORDS)) .. rest
  end
  return type(value) == "table" and json.encode(value) or tostring(value)
end

---@param result sqtt.Result
---@return [string, string][] # each name with its value as shown
function cells.summary(result)
  local partial, entries = {}, {}
  for _, name in ipairs(result.partial or {}) do
    partial[name] = true
  end
  for i, name in ipairs(runtime.sorted_keys(result.summary or {})) do
    entries[i] = { name, cells.show(result.summary[name], styles.of_name(name), partial[name]) }
  end
  return entries
end

---For a format that has no place for notes. It comes after the rows, since reading them is what finds the damage.
---@param rows sqtt.Table
---@param result sqtt.Result
function cells.note_apart(rows, result)
  for _, column in ipairs(rows:schema()) do
    if column.partial then
      runtime.note(("column '%s' holds partial sums"):format(column.name))
    end
  end
  runtime.note_all(result.notes)
end

---@param column sqtt.Column
---@return boolean
function cells.is_numeric(column)
  return column.type == "integer" or column.type == "real"
end

---@param text string
---@return integer # the terminal cells that it takes
function cells.width(text)
  local width = utf8.len(text) or #text
  if width < #text then
    -- From U+3000 on, characters are nearly all twice as wide.
    width = width + select(2, text:gsub("[\227-\237\240]", ""))
  end
  return width
end

---@param text string
---@param width integer
---@param to_right? boolean
---@return string
function cells.pad(text, width, to_right)
  local missing = width - cells.width(text)
  if missing <= 0 then
    return text
  end
  return to_right and (" "):rep(missing) .. text or text .. (" "):rep(missing)
end

---@param text string
---@return string
function cells.emphasise(text)
  return runtime.run.width
      and (os.getenv "NO_COLOR" or "") == ""
      and os.getenv "TERM" ~= "dumb"
      and "\27[1m" .. text .. "\27[0m"
    or text
end

return cells

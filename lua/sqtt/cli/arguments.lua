-- Parses the words of a command line against a list of options.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

local arguments = {}

local WRONG_USAGE = 2
local LARGEST_PLACE = 65535

---@param message string
---@param ... any
---@return any # nothing: it raises
function arguments.refuse(message, ...)
  return core.fail(message:format(...), WRONG_USAGE)
end

---@param name string
---@param names string[]
---@return string # a suggestion to append, or nothing
function arguments.suggest(name, names)
  local nearest = core.nearest(name, names)
  return nearest and ("; did you mean '%s'?"):format(nearest) or ""
end

---"0,2-3" is 0, 2 and 3.
---@param text string
---@param list integer[]
---@return integer[]?
local function add_numbers(text, list)
  for item in (text .. ","):gmatch "(.-)," do
    local first, last = item:match "^(%d+)%-(%d+)$"
    first, last = tonumber(first or item:match "^%d+$" or ""), tonumber(last or item)
    if not first or first > last or last > LARGEST_PLACE then
      return nil
    end
    for number = first, last do
      list[#list + 1] = number
    end
  end
  return list
end

---@param option sqtt.internal.Option
---@param spelling string
---@param text string
---@param earlier any
---@return any
local function convert(option, spelling, text, earlier)
  if option.type == "numbers" then
    return add_numbers(text, earlier or {})
      or arguments.refuse("%s needs numbers such as 0 or 0,2-3, not '%s'", spelling, text)
  end
  local value = text ---@type any
  if option.type ~= "string" then
    value = tonumber(text)
    value = option.type == "integer" and value and math.tointeger(value) or option.type == "number" and value
    if not value or value < (option.least or -math.huge) or value == math.huge then
      local bound = option.least and " of at least " .. option.least or ""
      arguments.refuse(
        "%s needs a %snumber%s, not '%s'",
        spelling,
        option.type == "integer" and "whole " or "",
        bound,
        text
      )
    end
  end
  local is_allowed = not option.choices
  for _, choice in ipairs(option.choices or {}) do
    is_allowed = is_allowed or choice == value
  end
  if not is_allowed and not (option.takes_own_formats and require("sqtt.search").format(text)) then
    arguments.refuse("%s must be one of %s, not '%s'", spelling, table.concat(option.choices, ", "), text)
  end
  if not option.repeatable then
    return value
  end
  earlier = earlier or {}
  earlier[#earlier + 1] = value
  return earlier
end

---A report's own options come first in the list, so they win.
---@param list sqtt.internal.Option[]
---@return table<string, sqtt.internal.Option>
function arguments.spellings(list)
  local by_spelling = {}
  for i = #list, 1, -1 do
    local option = list[i]
    by_spelling["--" .. option.flag] = option
    by_spelling["--" .. (option.alias or option.flag)] = option
    by_spelling[option.short and "-" .. option.short or "--" .. option.flag] = option
    by_spelling[(option.default == true and "--no-" or "--") .. option.flag] = option
  end
  return by_spelling
end

---@param word string?
---@return boolean
local function is_option(word)
  return word ~= nil and word:find "^%-%-?%a" ~= nil
end

---@class sqtt.internal.Parsed
---@field values table
---@field inputs string[] The words that are no options, up to the first unknown option.
---@field rest string[] Every word that was not taken as an option or its value.
---@field unknown? string The first unknown option.

---@param words string[]
---@param list sqtt.internal.Option[]
---@param lenient? boolean Leaves unknown options, and all after `--`, to a plain script.
---@return sqtt.internal.Parsed
function arguments.parse(words, list, lenient)
  local by_spelling, parsed = arguments.spellings(list), { values = {}, inputs = {}, rest = {} }
  local queue, at, options_ended = table.move(words, 1, #words, 1, {}), 1, false
  while queue[at] do
    local word = queue[at]
    at = at + 1
    local spelling, attached = word:match "^(%-%-[^=]+)=(.*)$"
    if not spelling then
      spelling, attached = word:match "^(%-%a)(.+)$"
    end
    spelling = spelling or word
    local option = not options_ended and by_spelling[spelling]
    if word == "--" and not options_ended then
      options_ended = true
    elseif not option then
      if not options_ended and is_option(word) then
        parsed.unknown = parsed.unknown or spelling
      elseif not (lenient and (options_ended or parsed.unknown)) then
        parsed.inputs[#parsed.inputs + 1] = word
      end
      parsed.rest[#parsed.rest + 1] = word
    elseif option.type == "flag" then
      parsed.values[option.key] = spelling ~= "--no-" .. option.flag
      if attached and #spelling > 2 then
        arguments.refuse("%s takes no value", spelling)
      elseif attached then
        table.insert(queue, at, "-" .. attached)
      end
    else
      if not attached and (not queue[at] or queue[at]:find "^%-%-") then
        arguments.refuse("%s needs a value", spelling)
      end
      repeat
        parsed.values[option.key] = convert(option, spelling, attached or queue[at], parsed.values[option.key])
        at, attached = attached and at or at + 1, nil
      until not (option.greedy and queue[at] and not is_option(queue[at]) and core.inspect_path(queue[at]) == "file")
    end
  end
  if parsed.unknown and not lenient then
    arguments.refuse_unknown(parsed.unknown, list)
  end
  return parsed
end

---@param spelling string
---@param list sqtt.internal.Option[]
function arguments.refuse_unknown(spelling, list)
  local hint = #spelling > 2 and arguments.suggest(spelling, runtime.sorted_keys(arguments.spellings(list))) or ""
  arguments.refuse("unknown option %s%s", spelling, hint ~= "" and hint or "; --help lists them")
end

return arguments

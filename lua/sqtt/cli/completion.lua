-- Tab completion for the REPL. It never runs the user's code: a call stands for an empty object of the kind that it
-- gives, except where the library's own methods can give the real thing without reading much.
local core = require "sqtt.core"
local docs = require "sqtt.docs"
local runtime = require "sqtt.runtime"
local sqtt = require "sqtt"

local completion = {}

local KEYWORDS =
  "and break do else elseif end false for function goto if in local nil not or repeat return then true until while"
local CHEAP = {
  Capture = {
    access_patterns = true,
    accesses = true,
    iterations = true,
    domains = true,
    instructions = true,
    markers = true,
    records = true,
    scopes = true,
    waves = true,
    funcmap = true,
  },
  Wave = { instructions = true, markers = true, records = true, scopes = true },
  Profile = { frames = true, nodes = true, stacks = true, top = true },
  Timeline = { counters = true, instants = true, slices = true, tracks = true },
}
local READS_ONLY_WHAT_IS_CHOSEN = { code = true, loops = true, matrix = true, wait_links = true, waits = true }
local RESHAPING = { group = true, select = true, rename = true, histogram = true }
local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }

---@class sqtt.internal.Level One level of brackets.
---@field value any What the expression so far stands for.
---@field method? string The method that was just named.
---@field separator? string A `.` or `:` that was just typed.
---@field opened_at? integer

---@param value any
---@param key any
---@return any
local function field_of(value, key)
  local ok, field = pcall(function()
    return value[key]
  end)
  return ok and field or nil
end

---@param receiver any
---@param method string
---@param arguments string As typed, with their brackets or quotes.
---@return any
local function result_of(receiver, method, arguments)
  local kind = runtime.type(receiver)
  if (CHEAP[kind] or {})[method] then
    return select(2, pcall(receiver[method], kind == "Profile" and sqtt.profile() or receiver))
  elseif kind == "Capture" and READS_ONLY_WHAT_IS_CHOSEN[method] then
    return select(2, pcall(receiver[method], receiver, { where = { domain = {} } }))
  elseif kind == "Table" and RESHAPING[method] and not arguments:find "%f[%w]function%f[%W]" then
    -- With no rows and no globals, the call only works out the columns.
    local call = load("return (...):" .. method .. arguments, "=completion", "t", {})
    return call and select(2, pcall(call, receiver:head(0)))
  end
  local returns = (docs.entries()[kind .. ":" .. method] or {}).returns
  if returns == "Profile" then
    return sqtt.profile()
  elseif returns == "Timeline" or returns == "Timeline[]" then
    return returns == "Timeline" and sqtt.timeline {} or { sqtt.timeline {} }
  end
  return returns == "Table" and (kind == "Table" and receiver or sqtt.table {}) or nil
end

---@param level sqtt.internal.Level
---@param arguments string
local function apply(level, arguments)
  if arguments:find "^%[" then
    local is_table = runtime.type(level.value) == "Table"
    level.value = is_table and { row_of = level.value } or field_of(level.value, tonumber(arguments:sub(2, -2)))
  else
    level.value = level.method and result_of(level.value, level.method, arguments)
  end
  level.method, level.separator = nil, nil
end

---Follows the line up to the word being typed.
---@param line string
---@param globals table
---@return sqtt.internal.Level[] levels, string word, boolean in_string
local function follow(line, globals)
  local levels, at = { {} }, 1
  while at <= #line do
    local level, character = levels[#levels], line:sub(at, at)
    local name = line:match("^[%a_][%w_]*", at)
    local token = name or character:find "[\"']" and line:match("^%b" .. character .. character, at) or character
    if name and at + #name > #line then
      return levels, name, false
    elseif name and level.separator == ":" then
      level.method, level.separator = name, nil
    elseif name then
      level.value, level.method, level.separator =
        field_of(level.separator and level.value or not level.separator and globals, name), nil, nil
    elseif token:find "^[\"']$" then
      return levels, (line:sub(at + 1):gsub("^%-", "")), true
    elseif token:find "^[\"']" then
      apply(level, token)
    elseif CLOSERS[token] then
      levels[#levels + 1] = { opened_at = at }
    elseif level.opened_at and token == CLOSERS[line:sub(level.opened_at, level.opened_at)] then
      levels[#levels] = nil
      apply(levels[#levels], line:sub(level.opened_at, at))
    elseif (token == "." or token == ":") and not level.separator then
      level.separator = token
    elseif token ~= " " then
      level.value, level.method, level.separator = nil, nil, nil
    end
    at = at + #token
  end
  return levels, "", false
end

---@param value any
---@param separator string
---@return table<string, any>
local function members_of(value, separator)
  local kind = runtime.type(value)
  if separator == ":" then
    return kind == "string" and string or rawget(core, kind) or type(value) == "table" and value or {}
  elseif type(value) == "table" and not rawget(value, "row_of") then
    return value
  end
  local names, metatable = {}, kind ~= type(value) and debug.getmetatable(value) or {}
  for _, name in ipairs(type(value) == "table" and value.row_of:columns() or metatable.properties or {}) do
    names[name] = true
  end
  return names
end

---The columns of the Table whose method is being called, or the options of another method.
---@param levels sqtt.internal.Level[]
---@param in_string boolean
---@param key? string The option whose value is being typed.
---@return table<string, any>?
local function argument_names(levels, in_string, key)
  for depth = in_string and #levels or #levels - 1, 1, -1 do
    local level, names = levels[depth], {}
    local kind = runtime.type(level.value)
    if level.method and kind == "Table" then
      for _, name in ipairs(level.value:columns()) do
        names[name] = true
      end
      return names
    elseif level.method then
      local parameter = (docs.entries()[kind .. ":" .. level.method] or { fields = {} }).fields[1]
      for _, field in ipairs((docs.entries()[parameter and parameter.type or ""] or {}).fields or {}) do
        local name = field.name:gsub("%?$", "")
        names[name] = not in_string or nil
        for choice in (in_string and name == key and field.type or ""):gmatch '"(.-)"' do
          names[choice] = true
        end
      end
      return names
    end
  end
end

---@param line string
---@param globals table
---@return table<string, any> names, string word
local function names_for(line, globals)
  local levels, word, in_string = follow(line, globals)
  local level = levels[#levels]
  if level.separator and not in_string then
    -- In `:where(function(row) return row.cy`, the row is a parameter and has no value yet.
    return level.value == nil and level.separator == "." and argument_names(levels, false) or members_of(
      level.value,
      level.separator
    ),
      word
  end
  local is_key = level.opened_at and line:sub(level.opened_at, level.opened_at) == "{" and line:find "[{,]%s*[%w_]*$"
  if in_string or is_key then
    return argument_names(levels, in_string, line:match "([%w_]+)%s*=%s*[\"'][^\"']*$") or {}, word
  end
  local names = runtime.merged(_G, globals, { capture = true })
  for keyword in KEYWORDS:gmatch "%a+" do
    names[keyword] = true
  end
  return names, word
end

---@param line string Up to the cursor.
---@param globals table
---@param frame_names fun(): string[]
---@return string[] words, integer replaced_length
function completion.complete(line, globals, frame_names)
  local names, word = {}, line:match "^%s*cd +([^(\"']*)$"
  if word then
    for _, name in ipairs(frame_names()) do
      names[name] = true
    end
  else
    names, word = names_for(line, globals)
  end
  local words = {}
  for name in pairs(names) do
    local fits = type(name) == "string" and name:sub(1, #word) == word and core.escape.terminal(name) == name
    words[#words + 1] = fits and name or nil
  end
  table.sort(words)
  return words, #word
end

return completion

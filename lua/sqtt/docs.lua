-- Reads the library's own LuaCATS annotations, for help() and for the API reference.
local core = require "sqtt.core"

local docs = {}

---@class sqtt.internal.Tagged
---@field name string With a `?` if it is optional.
---@field type string
---@field text string

---@class sqtt.internal.Entry
---@field name string Such as "Table", "Table:where" or "sqtt.json.encode".
---@field kind "class"|"alias"|"function"
---@field text string
---@field owner? string
---@field member? string
---@field type? string What an alias stands for.
---@field fields sqtt.internal.Tagged[] Or parameters.
---@field returns? string
---@field members sqtt.internal.Entry[]

local FILES = {
  "init",
  "meta/capture",
  "capture",
  "meta/table",
  "table",
  "meta/profile",
  "profile",
  "meta/timeline",
  "timeline",
  "meta/report",
  "json",
  "meta/escape",
  "format",
  "plot",
  "protobuf",
  "pprof",
  "meta/processes",
}

---Splits "TYPE text". A type ends at a space that is outside brackets and follows no `:` or `,`.
---@param tagged string
---@return string, string
local function split_type(tagged)
  local depth = 0
  for at, character in tagged:gmatch "()(.)" do
    depth = depth + (character:find "[%(%[{<]" and 1 or character:find "[%)%]}>]" and -1 or 0)
    if character == " " and depth == 0 and not tagged:sub(at - 1, at - 1):find "[:,]" then
      return tagged:sub(1, at - 1), (tagged:sub(at + 1):gsub("^# ", ""))
    end
  end
  return tagged, ""
end

---Types are shown without their `sqtt.` prefix; modules keep it.
---@param name string
---@return string
local function shown(name)
  return (name:gsub("sqtt%.(%u)", "%1"))
end

---@param comments string[]
---@return sqtt.internal.Entry
local function read_block(comments)
  local entry, text, last_tagged = { fields = {}, members = {} }, {}, nil
  for _, comment in ipairs(comments) do
    local tag, rest = comment:match "^@(%a+) ?(.*)$"
    local name, remainder = (rest or ""):match "^(%S+) ?(.*)$"
    if not tag and last_tagged then
      last_tagged.text = last_tagged.text .. " " .. comment
    elseif not tag then
      text[#text + 1] = comment
    elseif tag == "class" or tag == "alias" then
      entry.kind, entry.name, entry.type = tag, shown(name), tag == "alias" and shown(remainder) or nil
    elseif tag == "return" then
      entry.returns = shown(split_type(rest)):gsub(", any, any[, any]*$", ", ...")
    elseif (tag == "field" or tag == "param") and not name:find "^%[" then
      local type_name, description = split_type(remainder)
      last_tagged = { name = name, type = shown(type_name), text = description }
      entry.fields[#entry.fields + 1] = last_tagged
    end
  end
  entry.text = table.concat(text, "\n")
  return entry
end

---@type { [integer]: sqtt.internal.Entry, [string]: sqtt.internal.Entry }?
local index

---@param source string
---@param entries table
local function read_source(source, entries)
  local comments, classes = {}, {}
  for line in (source .. "\n"):gmatch "(.-)\n" do
    local comment = line:match "^%-%-%-(.*)$"
    if comment then
      comments[#comments + 1] = comment
    elseif comments[1] then
      local entry = read_block(comments)
      local variable, separator, member = line:match "^function ([%w_]+)([.:])([%w_]+)"
      if entry.kind and not entry.name:find "internal" then
        if not entries[entry.name] then
          entries[#entries + 1], entries[entry.name] = entry, entry
        end
        classes[line:match "^local ([%w_]+)" or ""] = entries[entry.name]
      elseif classes[variable] then
        entry.kind, entry.owner, entry.member = "function", classes[variable].name, member
        entry.name = entry.owner .. separator .. member
        entries[entry.name] = entry
        table.insert(classes[variable].members, entry)
      end
      comments = {}
    end
  end
end

---The classes and aliases in order, and every entry by name.
---@return { [integer]: sqtt.internal.Entry, [string]: sqtt.internal.Entry }
function docs.entries()
  if not index then
    index = {}
    for _, file in ipairs(FILES) do
      read_source(assert(core.read_builtin("lua/sqtt/" .. file .. ".lua")), index)
    end
  end
  return index
end

---@param entry sqtt.internal.Entry
---@return string
function docs.signature(entry)
  local names = {}
  for i, parameter in ipairs(entry.fields) do
    names[i] = parameter.name
  end
  return ("%s(%s)%s"):format(entry.name, table.concat(names, ", "), entry.returns and " -> " .. entry.returns or "")
end

---What a name in the annotations stands for in the running library.
---@param owner string
---@return table?
function docs.table_of(owner)
  local sqtt = require "sqtt"
  return owner == "sqtt" and sqtt or rawget(sqtt, owner:match "^sqtt%.(.*)$" or "") or rawget(core, owner)
end

---@param entry sqtt.internal.Entry
---@return string
local function markdown_of(entry)
  local heading = entry.kind == "function" and ("### `%s`"):format(docs.signature(entry)) or "## " .. entry.name
  local paragraphs, items = { heading, entry.text }, {}
  paragraphs[#paragraphs + 1] = entry.type and ("`%s`"):format(entry.type)
  for i, field in ipairs(entry.fields) do
    items[i] = ("- `%s` (`%s`)%s"):format(field.name, field.type, field.text ~= "" and ": " .. field.text or "")
  end
  if items[1] then
    paragraphs[#paragraphs + 1] = (entry.text:find "\n%- [^\n]*$" and "Parameters:\n\n" or "")
      .. table.concat(items, "\n")
  end
  for _, member in ipairs(entry.members) do
    paragraphs[#paragraphs + 1] = markdown_of(member)
  end
  return table.concat(paragraphs, "\n\n")
end

---@return string # the text of docs/reference/lua.md
function docs.reference()
  local links, sections = {}, {}
  for i, entry in ipairs(docs.entries()) do
    links[#links + 1] = entry.members[1] and ("[%s](#%s)"):format(entry.name, entry.name:lower():gsub("%.", "")) or nil
    sections[i] = markdown_of(entry)
  end
  return ("# Lua API reference\n\n%s\n\n%s\n\n%s\n"):format(
    "<!-- Generated from the annotations in lua/sqtt by: cmake --build build --target reference -->",
    table.concat(links, " · ") .. " · [Report](#report)",
    table.concat(sections, "\n\n")
  )
end

return docs

-- pprof's profile.proto. A profile is always written in one order, so equal contents give equal bytes.
local sqtt = require "sqtt"

local encode, decode = sqtt.protobuf.encode, sqtt.protobuf.decode

local PROFILE = { type = 1, sample = 2, location = 4, ["function"] = 5, text = 6, default_type = 14 }
local TYPE, SAMPLE = { name = 1, unit = 2 }, { locations = 1, values = 2 }
local LOCATION, LINE, FUNCTION = { id = 1, line = 4 }, { ["function"] = 1, number = 2 }, { id = 1, name = 2, file = 4 }
local LATER_TYPES = { stall = 1, calls = 2 }

---A tree of stacks with a value of each type, and where its frames are in the source.
---@class pprof.Profile
---@field units table<string, string> By type.
---@field root table `{ [frame] = child, values by type }`
---@field places table<string, { file: string, line: integer }>
local pprof = {}
pprof.__index = pprof

---@return pprof.Profile
function pprof.new()
  return setmetatable({ units = {}, root = { {} }, places = {} }, pprof)
end

---@param parent table
---@param name string
---@return table
local function child(parent, name)
  parent[name] = parent[name] or { {} }
  return parent[name]
end

---@param profile sqtt.Profile
---@param column "self"|"calls"|"hits"
---@param kind string
---@param unit string
function pprof:add(profile, column, kind, unit)
  local path = { [0] = self.root }
  for _, depth, name, value in profile:nodes():each("depth", "name", column) do
    path[depth + 1] = child(path[depth], name)
    if (value or 0) > 0 then
      local values = path[depth + 1][1]
      values[kind], self.units[kind] = (values[kind] or 0) + value, unit
    end
  end
end

---Of several places for one name, the least is kept, whichever comes first.
---@param name string
---@param file string
---@param line integer
function pprof:place(name, file, line)
  local known = self.places[name]
  if not known or file < known.file or file == known.file and line < known.line then
    self.places[name] = { file = file, line = line }
  end
end

---@return string[] # the main one first
function pprof:types()
  local kinds = {}
  for kind in pairs(self.units) do
    kinds[#kinds + 1] = kind
  end
  table.sort(kinds, function(a, b)
    return (LATER_TYPES[a] or 0) .. a < (LATER_TYPES[b] or 0) .. b
  end)
  return kinds
end

---@param node table
---@return string[] # the last first
local function names_under(node)
  local names = {}
  for name in pairs(node) do
    names[#names + 1] = name ~= 1 and name or nil
  end
  table.sort(names, function(a, b)
    return a > b
  end)
  return names
end

---@return string # gzipped
function pprof:encode()
  local parts, text_ids, text_count, frame_ids, frame_count = {}, {}, 0, {}, 0
  local function put(field, value)
    parts[#parts + 1] = encode { { field, value } }
  end
  local function text_id(text)
    if not text_ids[text] then
      text_ids[text], text_count = text_count, text_count + 1
      put(PROFILE.text, utf8.len(text) and text or sqtt.escape.terminal(text))
    end
    return text_ids[text]
  end
  local function frame_id(name)
    if not frame_ids[name] then
      frame_count = frame_count + 1
      frame_ids[name] = frame_count
      local id, place = frame_count, self.places[name] or { file = "" }
      put(
        PROFILE["function"],
        { { FUNCTION.id, id }, { FUNCTION.name, text_id(name) }, { FUNCTION.file, text_id(place.file) } }
      )
      put(
        PROFILE.location,
        { { LOCATION.id, id }, { LOCATION.line, { { LINE["function"], id }, { LINE.number, place.line } } } }
      )
    end
    return frame_ids[name]
  end

  text_id ""
  local kinds = self:types()
  for _, kind in ipairs(kinds) do
    put(PROFILE.type, { { TYPE.name, text_id(kind) }, { TYPE.unit, text_id(self.units[kind]) } })
  end
  put(PROFILE.default_type, kinds[1] and text_id(kinds[1]))
  local nodes, names, left = { self.root }, {}, { names_under(self.root) }
  while nodes[1] do
    local depth = #nodes
    names[depth] = table.remove(left[depth])
    local node = names[depth] and nodes[depth][names[depth]]
    nodes[node and depth + 1 or depth], left[depth + 1] = node, node and names_under(node)
    if node and next(node[1]) then
      local ids, values = {}, {}
      for i = 1, depth do
        ids[i] = frame_id(names[depth + 1 - i])
      end
      for i, kind in ipairs(kinds) do
        values[i] = node[1][kind] or 0
      end
      put(PROFILE.sample, { { SAMPLE.locations, ids, packed = true }, { SAMPLE.values, values, packed = true } })
    end
  end
  return sqtt.gzip(table.concat(parts))
end

---@param bytes any
---@return table<integer, any[]> # the values of each field
local function fields_of(bytes)
  local fields = setmetatable({}, {
    __index = function()
      return {}
    end,
  })
  for _, field in ipairs(assert(decode(bytes))) do
    fields[field[1]] = fields[field[1]]
    table.insert(fields[field[1]], field[2])
  end
  return fields
end

---@param values any[] Of a field that is not repeated.
---@return integer
local function integer_of(values)
  local value = values[1] or 0
  return assert(math.type(value) == "integer" and value)
end

---@param values any[] Of a repeated field, packed or not.
---@return integer[]
local function integers_of(values)
  return type(values[1]) == "string" and assert(sqtt.protobuf.unpack(table.concat(values))) or values
end

---Adds a profile that `encode` wrote. Raises an error if it is anything else.
---@param bytes string Not gzipped.
---@return string[] # its types
function pprof:absorb(bytes)
  local profile, functions, names, kinds = fields_of(bytes), {}, {}, {}
  local function text(field)
    local found = profile[PROFILE.text][integer_of(field) + 1]
    return assert(type(found) == "string" and found)
  end
  assert(text {} == "")
  for i, entry in ipairs(profile[PROFILE.type]) do
    local fields = fields_of(entry)
    kinds[i] = text(fields[TYPE.name])
    self.units[kinds[i]] = self.units[kinds[i]] or text(fields[TYPE.unit])
    kinds[kinds[i]] = text(fields[TYPE.unit])
  end
  for _, entry in ipairs(profile[PROFILE["function"]]) do
    local fields = fields_of(entry)
    functions[fields[FUNCTION.id][1]] = { name = text(fields[FUNCTION.name]), file = text(fields[FUNCTION.file]) }
  end
  for _, entry in ipairs(profile[PROFILE.location]) do
    local fields = fields_of(entry)
    assert(#fields[LOCATION.line] == 1)
    local line = fields_of(fields[LOCATION.line][1])
    local own = functions[line[LINE["function"]][1]]
    names[fields[LOCATION.id][1]] = own.name
    if own.file ~= "" then
      self:place(own.name, own.file, integer_of(line[LINE.number]))
    end
  end
  for _, entry in ipairs(profile[PROFILE.sample]) do
    local fields, node = fields_of(entry), self.root
    local ids, values = integers_of(fields[SAMPLE.locations]), integers_of(fields[SAMPLE.values])
    assert(ids[1] and #values == #kinds)
    for i = #ids, 1, -1 do
      node = child(node, assert(names[ids[i]]))
    end
    for i, value in ipairs(values) do
      node[1][kinds[i]] = (node[1][kinds[i]] or 0) + integer_of { value }
      assert(value >= 0 and node[1][kinds[i]] >= 0)
    end
  end
  return kinds
end

return pprof

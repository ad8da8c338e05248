-- pprof's profile.proto. A profile is always written in one order, so equal contents give equal bytes.
local sqtt = require "sqtt"

local char, concat = string.char, table.concat

-- The key of each field: its number, and whether it is a varint or has a length.
local PROFILE =
  { type = "\10", sample = "\18", location = "\34", ["function"] = "\42", text = "\50", default_type = "\112" }
local TYPE, SAMPLE = { name = "\8", unit = "\16" }, { locations = "\10", values = "\18" }
local LOCATION, LINE = { id = "\8", line = "\34" }, { ["function"] = "\8", number = "\16" }
local FUNCTION = { id = "\8", name = "\16", file = "\32" }
local LATER_TYPES = { stall = 1, calls = 2 }
local PARTS_PER_CHUNK = 4096

---Stacks with a value of each type, and where their frames are in the source. Nodes and names are numbers, since a
---table for each would take a gigabyte for a million.
---@class pprof.Profile
---@field units table<string, string> By type.
---@field values table<string, integer[]> By type and node.
---@field keys integer[] By node: its parent, shifted, and the number of its name.
---@field nodes table<integer, integer> By key.
---@field names string[]
---@field numbers table<string, integer> By name.
---@field files table<string, string> By name.
---@field lines table<string, integer> By name.
local pprof = {}
pprof.__index = pprof

---@return pprof.Profile
function pprof.new()
  local self = { units = {}, values = {}, keys = {}, nodes = {}, names = {}, numbers = {}, files = {}, lines = {} }
  return setmetatable(self, pprof)
end

---@param profile sqtt.Profile
---@param column "self"|"calls"|"hits"
---@param kind string
---@param unit string
function pprof:add(profile, column, kind, unit)
  local keys, nodes, names, numbers = self.keys, self.nodes, self.names, self.numbers
  local path, values = { [0] = 0 }, self.values[kind] or {}
  for _, depth, name, value in profile:nodes():each("depth", "name", column) do
    if not numbers[name] then
      names[#names + 1], numbers[name] = name, #names + 1
    end
    local key = path[depth] << 32 | numbers[name]
    if not nodes[key] then
      keys[#keys + 1], nodes[key] = key, #keys + 1
    end
    local node = nodes[key]
    path[depth + 1], values[node] = node, (values[node] or 0) + (value or 0)
    assert(values[node] >= 0, "the values do not fit in 64 bits")
    if (value or 0) > 0 then
      self.units[kind] = self.units[kind] or unit
    end
  end
  self.values[kind] = values
end

---Of several places for one name, the least is kept, whichever comes first.
---@param name string
---@param file string
---@param line integer
function pprof:place(name, file, line)
  local known = self.files[name]
  if not known or file < known or file == known and line < self.lines[name] then
    self.files[name], self.lines[name] = file, line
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

---@param value integer Not negative.
---@return string
local function varint(value)
  if value < 0x80 then
    return char(value)
  end
  return value < 0x4000 and char(value & 0x7F | 0x80, value >> 7) or char(value & 0x7F | 0x80) .. varint(value >> 7)
end

---@param key string
---@param bytes string
---@return string
local function field(key, bytes)
  return key .. varint(#bytes) .. bytes
end

---@param self pprof.Profile
---@return integer[] first_child, integer[] next_sibling By name; 0 stands for none, and for the root.
local function link_nodes(self)
  local keys, by_name, earlier, first_child = self.keys, {}, {}, {}
  for number = 1, #self.names do
    by_name[number] = 0
  end
  for node, key in ipairs(keys) do
    first_child[node], earlier[node], by_name[key & 0xFFFFFFFF] = 0, by_name[key & 0xFFFFFFFF], node
  end
  local sorted = table.move(self.names, 1, #self.names, 1, {})
  table.sort(sorted)
  first_child[0] = 0
  for i = #sorted, 1, -1 do
    local node = by_name[self.numbers[sorted[i]]]
    while node ~= 0 do
      local parent = keys[node] >> 32
      earlier[node], first_child[parent], node = first_child[parent], node, earlier[node]
    end
  end
  return first_child, earlier
end

---@param self pprof.Profile
---@param put fun(bytes: string)
---@return fun(text: string): string text_id, fun(name: string): string frame_id Each writes what it has not met, and
---gives a varint.
local function make_ids(self, put)
  local text_ids, text_count, frame_ids, frame_count = {}, 0, {}, 0
  local function text_id(text)
    if not text_ids[text] then
      text_ids[text], text_count = text_count, text_count + 1
      put(field(PROFILE.text, utf8.len(text) and text or sqtt.escape.terminal(text)))
    end
    return varint(text_ids[text])
  end
  local function frame_id(name)
    if not frame_ids[name] then
      frame_count = frame_count + 1
      frame_ids[name] = frame_count
      local id, line = varint(frame_count), self.lines[name]
      local texts = FUNCTION.name .. text_id(name) .. FUNCTION.file .. text_id(self.files[name] or "")
      put(field(PROFILE["function"], FUNCTION.id .. id .. texts))
      local place = LINE["function"] .. id .. (line and LINE.number .. varint(line) or "")
      put(field(PROFILE.location, LOCATION.id .. id .. field(LOCATION.line, place)))
    end
    return varint(frame_ids[name])
  end
  return text_id, frame_id
end

---@return string # gzipped
function pprof:encode()
  local chunks, parts = {}, {}
  local function put(bytes)
    parts[#parts + 1] = bytes
    if #parts == PARTS_PER_CHUNK then
      chunks[#chunks + 1], parts = concat(parts), {}
    end
  end
  local text_id, frame_id = make_ids(self, put)
  text_id ""
  local kinds, columns = self:types(), {}
  for i, kind in ipairs(kinds) do
    put(field(PROFILE.type, TYPE.name .. text_id(kind) .. TYPE.unit .. text_id(self.units[kind])))
    columns[i] = self.values[kind] or {}
  end
  put(kinds[1] and PROFILE.default_type .. text_id(kinds[1]) or "")

  local keys, names = self.keys, self.names
  local first_child, next_sibling = link_nodes(self)
  local node, last_parent, callers = first_child[0], 0, ""
  while node ~= 0 do
    local values, sum = "", 0
    for _, column in ipairs(columns) do
      values, sum = values .. varint(column[node] or 0), sum | (column[node] or 0)
    end
    if sum ~= 0 then
      local own, parent = frame_id(names[keys[node] & 0xFFFFFFFF]), keys[node] >> 32
      if parent ~= last_parent then
        local ids = {}
        last_parent = parent
        while parent ~= 0 do
          ids[#ids + 1], parent = frame_id(names[keys[parent] & 0xFFFFFFFF]), keys[parent] >> 32
        end
        callers = concat(ids)
      end
      put(field(PROFILE.sample, field(SAMPLE.locations, own .. callers) .. field(SAMPLE.values, values)))
    end
    local following = first_child[node]
    while following == 0 and node ~= 0 do
      following, node = next_sibling[node], keys[node] >> 32
    end
    node = following
  end
  chunks[#chunks + 1] = concat(parts)
  return sqtt.gzip(concat(chunks))
end

---Adds a profile that `encode` wrote. Raises an error if it is anything else.
---@param bytes string Not gzipped.
---@param path? string For that error.
---@return string[] # its types, and by each its unit
function pprof:absorb(bytes, path)
  local types, frames = sqtt.read_pprof(bytes, path)
  local kinds = {}
  for i, own in ipairs(types) do
    kinds[i], kinds[own.name] = own.name, own.profile.unit
    self.units[own.name] = self.units[own.name] or own.profile.unit
    self:add(own.profile, "self", own.name, own.profile.unit)
  end
  for _, name, file, line in frames:where({ file = { missing = false } }):each("name", "file", "line") do
    self:place(name, file, line)
  end
  return kinds
end

return pprof

-- A Timeline as Perfetto's own format: compressed TracePackets with track events.
local details_of = require "perfetto.details"
local sqtt = require "sqtt"

local encode, encode_rows = sqtt.protobuf.encode, sqtt.protobuf.encode_rows

local TRACE_PACKET = 1
local PACKET = { time = 8, sequence = 10, event = 11, interned = 12, flags = 13, compressed = 50, track = 60 }
local TRACK = { uuid = 1, name = 2, parent = 5, counter = 8, ordering = 11, rank = 12, merging = 15 }
local EVENT =
  { category = 3, detail = 4, type = 9, name = 10, track = 11, value = 30, real = 44, flow = 47, flow_end = 48 }
local DETAIL = { name = 1, boolean = 2, integer = 4, real = 5, words = 12, text = 17 }
local INTERNED = { categories = 1, names = 2, detail_names = 3, detail_texts = 29 }
local BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
local STATE_CLEARED, NEEDS_STATE, EXPLICIT_ORDER, NEVER_MERGE = 1, 2, 3, 2
-- Level 6 takes three times as long, for a file that is a quarter smaller.
local LEVEL, BATCH_BYTES = 2, 256 << 10

---@param text string
---@return string
local function as_utf8(text)
  return utf8.len(text) and text or sqtt.escape.terminal(text)
end

---@param ... sqtt.ProtobufField
---@return sqtt.ProtobufField[]
local function packet(...)
  return { { TRACE_PACKET, { { PACKET.sequence, 1 }, ... } } }
end

---@param bytes string Whole packets, compressed.
---@return string
local function wrapped(bytes)
  return encode { { TRACE_PACKET, { { PACKET.compressed, bytes } } } }
end

---@class perfetto.Writer
---@field out file*
---@field pending string[]
---@field size integer
---@field ids table<integer, { ids: table<string, integer>, count: integer }>
local Writer = {}
Writer.__index = Writer

function Writer:flush()
  if self.pending[1] then
    self.out:write(wrapped(sqtt.gzip(table.concat(self.pending), LEVEL)))
  end
  self.pending, self.size = {}, 0
end

---@param bytes string
function Writer:add(bytes)
  self.pending[#self.pending + 1], self.size = bytes, self.size + #bytes
  if self.size >= BATCH_BYTES then
    self:flush()
  end
end

---@param kind integer
---@return fun(text: string): integer # gives an id, and defines it at its first use
function Writer:interner(kind)
  local known = self.ids[kind] or { ids = {}, count = 0 }
  self.ids[kind] = known
  return function(text)
    if not known.ids[text] then
      known.count = known.count + 1
      known.ids[text] = known.count
      local entry = { kind, { { 1, known.count }, { 2, as_utf8(tostring(text)) } } }
      self:add(encode(packet({ PACKET.flags, NEEDS_STATE }, { PACKET.interned, { entry } })))
    end
    return known.ids[text]
  end
end

---Writes an event for each row.
---@param rows sqtt.Table
---@param time sqtt.ProtobufField
---@param event sqtt.ProtobufField[]
---@param by_depth? boolean Shallow ones first.
---@return integer # how many
function Writer:events(rows, time, event, by_depth)
  local held, deepest = {}, 0
  event[#event + 1] = { EVENT.track, column = "track" }
  local message = packet({ PACKET.flags, NEEDS_STATE }, time, { PACKET.event, event })
  local count = encode_rows(rows, message, function(bytes, depth)
    if depth == 0 then
      self:flush() -- the ids that it uses
      self.out:write(wrapped(bytes))
      return
    end
    held[depth], deepest = held[depth] or {}, math.max(deepest, depth)
    table.insert(held[depth], wrapped(bytes))
  end, by_depth and "depth" or nil, LEVEL)
  self:flush()
  for depth = 1, deepest do
    for _, bytes in ipairs(held[depth] or {}) do
      self.out:write(bytes)
    end
  end
  return count
end

---@param kind integer
---@param details { name: string, type: string }[]
---@param flows? string The column that holds encoded flow ids.
---@return sqtt.ProtobufField[]
function Writer:named_event(kind, details, flows)
  local event = {
    { EVENT.type, kind },
    { EVENT.name, column = "name", map = self:interner(INTERNED.names) },
    { EVENT.category, column = "category", map = self:interner(INTERNED.categories) },
    flows and { 0, column = flows },
  }
  for _, detail in ipairs(details) do
    local value = { DETAIL[detail.type], column = detail.name, element = DETAIL.integer }
    value.map = detail.type == "text" and self:interner(INTERNED.detail_texts) or nil
    local name = { DETAIL.name, self:interner(INTERNED.detail_names)(detail.name) }
    event[#event + 1] = { EVENT.detail, { name, value }, given = detail.name }
  end
  return event
end

---A wave's tracks go under its kernel, engine, CU and SIMD.
---@param timeline sqtt.Timeline
function Writer:tracks(timeline)
  local tracks, is_counter, branches = timeline:tracks(), {}, {}
  local last_id, rank = math.max(tracks:max "track" or 0, tracks:max "group" or 0), 0
  for _, track in timeline:counters():group({ by = "track" }):each "track" do
    is_counter[track] = true
  end
  local function describe(id, name, parent)
    rank = rank + 1
    local fields = { { TRACK.uuid, id }, { TRACK.name, as_utf8(name) }, { TRACK.parent, parent }, { TRACK.rank, rank } }
    fields[5] = { TRACK.ordering, EXPLICIT_ORDER }
    fields[6] = is_counter[id] and { TRACK.counter, {} } or { TRACK.merging, NEVER_MERGE }
    self:add(encode(packet { PACKET.track, fields }))
  end
  local function branch(parent, name, id)
    local key = id or parent .. name
    if not branches[key] then
      last_id = id and last_id or last_id + 1
      branches[key] = id or last_id
      describe(branches[key], name, parent)
    end
    return branches[key]
  end
  for _, track, name, group, group_name in tracks:each("track", "name", "group", "group_name") do
    local parent, places = branch(nil, group_name, group), { name:match "^(SE%d+)/([%w?/]-)/(SIMD%d+)/W" }
    for _, place in ipairs(timeline.clock and places or {}) do
      parent = branch(parent, place)
    end
    describe(track, name, parent)
  end
end

---Gives each end of each flow to the innermost slice there, in a further column.
---@param slices sqtt.Table
---@param flows sqtt.Table
---@param column string
---@return sqtt.Table
local function with_flows(slices, flows, column)
  local stored, ids = slices:sort("track", "start", "depth"), {}
  for field, place in pairs { [EVENT.flow] = { "track", "time" }, [EVENT.flow_end] = { "to_track", "to_time" } } do
    local next_slice, stops, open = stored:each("track", "start", "duration"), {}, {}
    local number, own_track, start, duration = next_slice()
    local open_track
    for _, track, time, id in flows:sort(place):each(place[1], place[2], "id") do
      while number and (own_track < track or own_track == track and start <= time) do
        open, open_track = own_track == open_track and open or {}, own_track
        open[#open + 1], stops[number] = number, start + duration
        number, own_track, start, duration = next_slice()
      end
      while open[1] and (open_track ~= track or stops[open[#open]] < time) do
        open[#open] = nil
      end
      if open[1] then
        ids[open[#open]] = ids[open[#open]] or { [EVENT.flow] = {}, [EVENT.flow_end] = {} }
        table.insert(ids[open[#open]][field], { field, id, fixed = true })
      end
    end
  end
  local number = 0
  return stored:derive(column, function()
    number = number + 1
    return ids[number] and encode(ids[number][EVENT.flow]) .. encode(ids[number][EVENT.flow_end])
  end)
end

---Perfetto sorts events by time, keeps ties in file order, and lets an end close the innermost slice. So all ends are
---written first, then the begins from the outermost in, and then whatever has no length.
---@param timeline sqtt.Timeline
---@param out file*
return function(timeline, out)
  local writer = setmetatable({ out = out, pending = {}, size = 0, ids = {} }, Writer)
  writer:add(encode(packet { PACKET.flags, STATE_CLEARED }))
  writer:tracks(timeline)
  local slices, instants, counters = timeline:slices(), timeline:instants(), timeline:counters()
  local details, flows = details_of(slices, timeline.unit), #timeline:flows() > 0 and "[flows]" or nil
  slices = flows and with_flows(slices, timeline:flows(), flows) or slices
  local long, start, time =
    slices:where { duration = { min = 1 } }, { PACKET.time, column = "start" }, { PACKET.time, column = "time" }
  local count = writer:events(long, { PACKET.time, column = "start", plus = "duration" }, { { EVENT.type, END } })
  writer:events(long, start, writer:named_event(BEGIN, details, flows), true)
  if count < #slices then
    writer:events(slices:where { duration = 0 }, start, writer:named_event(INSTANT, details, flows))
  end
  writer:events(instants, time, writer:named_event(INSTANT, details_of(instants, "ns")))
  local is_real = counters:select("value"):schema()[1].type == "real"
  writer:events(
    counters,
    time,
    { { EVENT.type, COUNTER }, { is_real and EVENT.real or EVENT.value, column = "value" } }
  )
end

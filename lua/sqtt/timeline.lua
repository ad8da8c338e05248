-- Builds a Timeline from events that name their tracks, and a Profile from a Timeline.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"
local tables = require "sqtt.table"

local timeline = {}

local COLUMNS = {
  slices = { "track", "group", "name", "category", "start", "duration", "depth" },
  instants = { "track", "group", "name", "category", "time" },
  counters = { "track", "group", "name", "time", "value" },
  flows = { "track", "group", "name", "time", "to_track", "to_group", "to_time", "id" },
}

---Copies the events, with whole numbers for their times.
---@param events table[]|sqtt.Table|nil
---@param part string
---@param times string[]
---@return table[]
local function read_events(events, part, times)
  local copies = {}
  for i, event in
    ipairs(events or {} --[[@as table[] ]])
  do
    local copy = runtime.merged(event)
    if part == "slices" and not copy.duration and copy.stop and copy.start then
      copy.duration, copy.stop = copy.stop - copy.start, nil
    end
    for _, key in ipairs(times) do
      copy[key] = type(copy[key]) == "number" and math.tointeger(copy[key]) or nil
      if not copy[key] or copy[key] < 0 or not copy.name or (part == "counters" and type(copy.value) ~= "number") then
        core.misuse(
          ("%s[%d] needs a name%s, and a whole '%s' that is not negative"):format(
            part,
            i,
            part == "counters" and ", a value" or "",
            key
          )
        )
      end
    end
    copy.name, copy.order = tostring(copy.name), i
    copies[i] = copy
  end
  return copies
end

---Gives the slice the first lane of its track in which it nests or stands alone, and its depth there.
---@param lanes integer[][] For each lane, where its open slices end.
---@param slice table
---@return integer
local function nest(lanes, slice)
  local stop, lane = slice.start + slice.duration, 0
  repeat
    lane = lane + 1
    local open = lanes[lane] or {}
    while open[1] and open[#open] <= slice.start do
      open[#open] = nil
    end
    lanes[lane] = open
  until not open[1] or stop <= open[#open]
  slice.depth = #lanes[lane]
  table.insert(lanes[lane], stop)
  return lane
end

---@param events table[]
---@param part string
---@return sqtt.Table
local function as_table(events, part)
  local details = {}
  for _, event in ipairs(events) do
    for key in pairs(event) do
      details[key] = true
    end
  end
  local columns = {}
  for i, name in ipairs(COLUMNS[part]) do
    columns[i], details[name] = name, nil
  end
  for _, name in ipairs(runtime.sorted_keys(details)) do
    columns[#columns + 1] = name
  end
  return tables.from_rows(events, columns)
end

---@param spec sqtt.TimelineEvents
---@return sqtt.Timeline
function timeline.build(spec)
  spec = runtime.check_keys(spec, { "name", "unit", "slices", "instants", "counters", "flows" })
  local name, unit = spec.name or "timeline", spec.unit or "ns"
  if unit ~= "ns" and unit ~= "cycles" then
    core.unknown("unit", tostring(unit), { "ns", "cycles" }, true)
  end
  local events = {
    slices = read_events(spec.slices, "slices", { "start", "duration" }),
    instants = read_events(spec.instants, "instants", { "time" }),
    counters = read_events(spec.counters, "counters", { "time" }),
    flows = read_events(spec.flows, "flows", { "time", "to_time" }),
  }
  local given_order = table.move(events.slices, 1, #events.slices, 1, {})
  table.sort(events.slices, function(a, b)
    if a.start ~= b.start then
      return a.start < b.start
    end
    return a.duration > b.duration or (a.duration == b.duration and a.order < b.order)
  end)

  local tracks, groups, last_id = {}, {}, 0
  ---@param event table
  ---@param lane integer
  ---@return table
  local function track_of(event, lane)
    local group_name, track_name = tostring(event.group or name), tostring(event.track or "events")
    if not groups[group_name] then
      last_id = last_id + 1
      groups[group_name] = { id = last_id, tracks = {} }
    end
    local group, key = groups[group_name], lane .. " " .. track_name
    if not group.tracks[key] then
      last_id = last_id + 1
      local shown = lane > 1 and ("%s (%d)"):format(track_name, lane) or track_name
      group.tracks[key] = { track = last_id, name = shown, group = group.id, group_name = group_name, lanes = {} }
      tracks[#tracks + 1] = group.tracks[key]
    end
    return group.tracks[key]
  end

  for _, slice in ipairs(given_order) do
    track_of(slice, 1)
  end
  local parts = {}
  for _, part in ipairs { "slices", "instants", "counters" } do
    for _, event in ipairs(events[part]) do
      event.track = event.track or part == "counters" and event.name or nil
      local track = track_of(event, part == "slices" and nest(track_of(event, 1).lanes, event) or 1)
      event.track, event.group, event.order = track.track, track.group, nil
      event.category = event.category or part ~= "counters" and "user" or nil
    end
    parts[part] = as_table(events[part], part)
  end
  for i, flow in ipairs(events.flows) do
    local from, to =
      track_of(flow, 1), track_of({ track = flow.to_track or flow.track, group = flow.to_group or flow.group }, 1)
    flow.track, flow.group, flow.to_track, flow.to_group = from.track, from.group, to.track, to.group
    flow.id, flow.order = i, nil
  end
  parts.flows = as_table(events.flows, "flows")
  parts.tracks = tables.from_rows(tracks, { "track", "name", "group", "group_name" })
  return core.timeline_from_tables(name, unit, parts)
end

---@class sqtt.Timeline
local Timeline = core.Timeline

---The time of its slices, by their nesting: with `window`, a flame graph of one stretch of time. Wave lifetimes are
---left out, since they would count the same time again.
---@return sqtt.Profile
function Timeline:stacks()
  local profile, names, open = core.profile { unit = self.unit }, {}, {}
  ---@param depth integer
  local function close_from(depth)
    for level = #open, depth + 1, -1 do
      profile:add(names, math.max(0, open[level]), 1)
      names[level], open[level] = nil, nil
    end
  end
  local slices = self:slices():where { category = { except = "sqtt.wave" }, duration = { min = 1 } }
  for _, name, duration, depth in
    slices
      :select("track", "start", "depth", "name", "duration")
      :sort("track", "start", "depth")
      :each("name", "duration", "depth")
  do
    close_from(depth)
    if open[1] then
      open[#open] = open[#open] - duration
    end
    names[#names + 1], open[#open + 1] = name, duration
  end
  close_from(0)
  return profile
end

return timeline

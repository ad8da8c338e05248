local sqtt = require "sqtt"

local quote = sqtt.escape.json

local SAMPLED = '{"type":"sampled","name":%s,"unit":"%s","startValue":0,"endValue":%d,"samples":[%s],"weights":[%s]}'
local EVENTED = '{"type":"evented","name":%s,"unit":"%s","startValue":%d,"endValue":%d,\n"events":[%s]}'
local UNITS = { ns = "nanoseconds", us = "microseconds", bytes = "bytes" }

---Numbers frame names from 0 as they are first asked for.
---@return table<string, integer> indices, string[] frames
local function frame_table()
  local frames = {}
  return setmetatable({}, {
    __index = function(indices, name)
      indices[name] = #frames
      frames[#frames + 1] = '{"name":' .. quote(name) .. "}"
      return indices[name]
    end,
  }),
    frames
end

---@param profile sqtt.Profile
---@param indices table<string, integer>
---@return string
local function sampled(profile, indices)
  local path, samples, weights = {}, {}, {}
  for _, depth, name, self in profile:nodes():each("depth", "name", "self") do
    path[depth + 1] = indices[name]
    if self > 0 then
      samples[#samples + 1], weights[#weights + 1] = "[" .. table.concat(path, ",", 1, depth + 1) .. "]", self
    end
  end
  return SAMPLED:format(
    quote(("totals (%s%s)"):format(profile.partial and "partial, " or "", profile.unit)),
    UNITS[profile.unit] or "none",
    profile:total(),
    table.concat(samples, ","),
    table.concat(weights, ",")
  )
end

---@param slices sqtt.Table Of one track, each before those inside it.
---@param indices table<string, integer>
---@return string events, integer stop
local function events_of(slices, indices)
  local events, frames, stops, last = {}, {}, {}, 0
  ---@param time number
  local function close_until(time)
    while stops[1] and stops[#stops] <= time do
      last = table.remove(stops)
      events[#events + 1] = ('{"type":"C","frame":%d,"at":%d}'):format(table.remove(frames), last)
    end
  end
  for _, name, start, duration in slices:each("name", "start", "duration") do
    close_until(start)
    frames[#frames + 1], stops[#stops + 1] = indices[name], start + duration
    events[#events + 1] = ('{"type":"O","frame":%d,"at":%d}'):format(indices[name], start)
  end
  close_until(math.huge)
  return table.concat(events, ","), last
end

---@param timeline sqtt.Timeline
---@param tracks sqtt.Table
---@param title string What comes before each track's name.
---@param indices table<string, integer>
---@param add fun(profile: string)
local function add_evented(timeline, tracks, title, indices, add)
  local slices = timeline
    :slices()
    :where({ track = tracks:values "track", duration = { min = 1 } })
    :select("track", "name", "start", "duration", "depth")
    :sort("start", "-duration", "depth")
  local numbers = tracks:values "track"
  -- Halving the tracks each time spares a pass over all slices for every one.
  local function add_between(own, first, last)
    if #own > 0 and first < last then
      local middle = (first + last) // 2
      add_between(own:where { track = table.move(numbers, first, middle, 1, {}) }, first, middle)
      add_between(own:where { track = table.move(numbers, middle + 1, last, 1, {}) }, middle + 1, last)
    elseif #own > 0 then
      local events, stop = events_of(own, indices)
      local name = quote(("%s%s %s"):format(title, tracks[first].name, tracks[first].group_name))
      add(EVENTED:format(name, UNITS[timeline.unit] or "none", own[1].start, stop, events))
    end
  end
  add_between(slices, 1, #numbers)
end

---@param input any
---@param options table
---@return sqtt.Timeline[]
local function timelines_of(input, options)
  local kind = sqtt.type(input)
  if options.by == "samples" or options.sample_kind then
    return {}
  elseif kind == "Capture" and (options.by == "commands" or #input:domains():select "domain" == 0) then
    return input:host_timeline()
  elseif kind == "Capture" or kind == "Wave" then
    input = input:timeline { unit = "cycles", instructions = options.instructions, whole_wave = options.whole_wave }
  end
  return kind == "Profile" and {} or sqtt.type(input) == "Timeline" and { input } or input
end

---@type sqtt.Report
return {
  summary = "A file for speedscope.app: the totals, then each wave in time order",
  uses = { "profile" },
  options = {
    instructions = { default = false, help = "also give each traced wave's instructions in time order" },
    max_waves = { default = 256, type = "integer", least = 0, help = "give at most this many in time order" },
  },
  one_pass = true,
  run = function(input, options, out)
    local indices, frames = frame_table()
    local count, room, left_out = 0, options.max_waves, 0
    ---@param profile string
    local function add(profile)
      out:write(count > 0 and ",\n" or "", profile)
      count = count + 1
    end

    out:write '{"$schema":"https://www.speedscope.app/file-format-schema.json",'
    out:write('"exporter":"sqttlua ', sqtt.version, '","profiles":[\n')
    local is_capture = sqtt.type(input) == "Capture" or sqtt.type(input) == "Wave"
    if is_capture or sqtt.type(input) == "Profile" then
      add(sampled(sqtt.profile_of(input, options), indices))
    end
    local timelines = room > 0 and timelines_of(input, options) or {}
    for _, timeline in ipairs(timelines) do
      local tracks = is_capture and timeline:tracks():where { kind = { except = "waves" } } or timeline:tracks()
      local taken = math.min(room, #tracks)
      room, left_out = room - taken, left_out + #tracks - taken
      if taken > 0 then
        add_evented(timeline, tracks:head(taken), timelines[2] and timeline.name .. " " or "", indices, add)
      end
    end
    if count == 0 then
      sqtt.fail "there is nothing to show: speedscope needs a Profile, or a Timeline with slices"
    elseif left_out > 0 then
      sqtt.note(
        ("%s in the totals only; choose some with the filters, or raise --max-waves"):format(
          left_out == 1 and "1 more wave is" or sqtt.format.number(left_out) .. " more waves are"
        )
      )
    end
    out:write('\n],"shared":{"frames":[\n', table.concat(frames, ",\n"), "\n]}}\n")
  end,
}

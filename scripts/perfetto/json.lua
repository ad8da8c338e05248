-- A Timeline as trace event JSON.
local details_of = require "perfetto.details"
local sqtt = require "sqtt"

local METADATA = '"ph":"M","cat":"__metadata","ts":0'
local FLOW = '"name":${name:json},"cat":"flow","id":${id},'

---@param events sqtt.Table
---@param unit string
---@return string # a template
local function arguments_of(events, unit)
  local columns = {}
  for i, detail in ipairs(details_of(events, unit)) do
    columns[i] = "#" .. detail.position
  end
  return '"args":{${' .. table.concat(columns, ",") .. ":members}}"
end

---Perfetto reads times as microseconds whatever the file says, so cycles are written as if they were nanoseconds.
---@param timeline sqtt.Timeline
---@param out file*
return function(timeline, out)
  local tracks, slices, instants = timeline:tracks(), timeline:slices(), timeline:instants()
  local on_track = '"name":${name:json},"cat":${category:json},"pid":${group},"tid":${track},'
  local wrote = false
  out:write '{"traceEvents":['
  for _, part in ipairs {
    {
      tracks:group { by = { "group", "group_name" } },
      METADATA .. ',"name":"process_name","pid":${group},"tid":0,"args":{"name":${group_name:json}}',
    },
    { tracks, METADATA .. ',"name":"thread_name","pid":${group},"tid":${track},"args":{"name":${name:json}}' },
    {
      slices,
      '"ph":"X",' .. on_track .. '"ts":${start:us},"dur":${duration:us},' .. arguments_of(slices, timeline.unit),
    },
    { instants, '"ph":"i","s":"t",' .. on_track .. '"ts":${time:us},' .. arguments_of(instants, "ns") },
    {
      timeline:counters(),
      '"ph":"C","name":${name:json},"cat":"counter","pid":${group},"tid":${track},'
        .. '"ts":${time:us},"args":{"value":${value:json}}',
    },
    { timeline:flows(), '"ph":"s",' .. FLOW .. '"pid":${group},"tid":${track},"ts":${time:us},"args":{}' },
    {
      timeline:flows(),
      '"ph":"f","bp":"e",' .. FLOW .. '"pid":${to_group},"tid":${to_track},"ts":${to_time:us},"args":{}',
    },
  } do
    wrote = part[1]:write(out, (wrote and ",\n{" or "\n{") .. part[2] .. "}", wrote and "" or ",") > 0 or wrote
  end
  local about = {
    domain = timeline.name,
    exporter = "sqttlua " .. sqtt.version,
    origin = timeline.origin,
    time = timeline.unit == "cycles" and "one cycle is shown as 1 ns" or "nanoseconds",
  }
  out:write('\n],"displayTimeUnit":"ns","otherData":', sqtt.json.encode(about), "}\n")
end

local pprof = require "common.pprof"
local sqtt = require "sqtt"

local WITH_STALL = { markers = true, regions = true, source = true, loops = true, ["code-object"] = true }
local KINDS = { ns = "time", us = "time" }
local UNITS = { ns = "nanoseconds", us = "microseconds", counts = "count", samples = "count" }
local WITH_CALLS = { markers = true, regions = true, commands = true }

---@param result pprof.Profile
---@param profile sqtt.Profile
---@param capture sqtt.Capture?
local function place_frames(result, profile, capture)
  local paths = {}
  for _, path in (capture and capture:source_paths() or sqtt.table({}, { "path" })):each "path" do
    for start in ("/" .. path):gmatch "()/" do
      local ending = path:sub(start)
      paths[ending] = paths[ending] and paths[ending] < path and paths[ending] or path
    end
  end
  function result.locate(name)
    local file, line = (name:match "^loop@%d+ %((.*)%)$" or name):match "^(.*%.%w+):(%d%d?%d?%d?%d?%d?%d?%d?)$"
    return paths[file] or file, tonumber(line) --[[@as integer]]
  end
  local entries = capture and profile.by == "markers" and capture:funcmap() or sqtt.table({}, { "name", "source" })
  for _, name, source in entries:each("name", "source") do
    local file, line = (source or ""):match "^(.-):(%d+)"
    if name and math.tointeger(tonumber(line)) then
      result:place(name, file, tonumber(line) --[[@as integer]])
    end
  end
end

---@type sqtt.Report
return {
  summary = "A profile for pprof, with cycles, stall and calls, and files and lines",
  description = "Give -o FILE, then try `go tool pprof -http=: FILE`, or -sample_index=stall.\n"
    .. "calls counts entries into scopes, or else executed instructions. A type that was not collected is left out.",
  uses = { "profile" },
  one_pass = true,
  run = function(input, options, out)
    local profile, result = sqtt.profile_of(input, options, options.shard ~= nil), pprof.new()
    local capture = sqtt.type(input) == "Capture" and WITH_STALL[profile.by] and input or nil
    local metric = options.metric ~= "cycles" and options.metric or nil
    local kind, unit = metric or KINDS[profile.unit] or profile.unit, UNITS[profile.unit] or profile.unit
    result:add(profile, "self", kind, unit)
    if
      capture
      and metric ~= "stall"
      and (profile.by ~= "markers" or (capture:domains():select("traced"):sum "traced" or 0) > 0)
    then
      local stall =
        capture:stacks { by = profile.by, metric = "stall", isa = options.isa, whole_wave = options.whole_wave }
      result:add(stall, "self", "stall", "cycles")
      if profile.by == "markers" and not (metric or options.isa) then
        sqtt.note "stall is that of the traced waves alone, while cycles and calls are of all waves with markers"
      end
    end
    local has_calls = WITH_CALLS[profile.by] or profile:total "calls" > 0
    result:add(profile, has_calls and "calls" or "hits", "calls", has_calls and "count" or "executions")
    -- A shard may have stall and nothing else.
    result.units[kind] = next(result.units) and unit or nil
    place_frames(result, profile, capture)
    out:write(result:encode())
  end,
}

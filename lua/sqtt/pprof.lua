local core = require "sqtt.core"

---Profiles to and from pprof's `profile.proto`. The bytes are not gzipped.
---@class sqtt.pprof
local pprof = {}

---One type of value.
---@class sqtt.PprofSeries
---@field name string Such as "cycles".
---@field unit string
---@field profile sqtt.Profile
---@field column? "self"|"calls"|"hits" Of its nodes; "self" by default.

---The first series is the main one, and those of one name are added up. Equal contents give equal bytes.
---@param series sqtt.PprofSeries[]
---@param locate? fun(frame: string): string?, integer? Gives a frame's file and line.
---@return string
function pprof.encode(series, locate)
  return core.write_pprof(series, locate)
end

---The series of what `encode` gave, and its frames as `name file line`. Raises an error for anything else.
---@param bytes string
---@param name? string What the error calls it.
---@return sqtt.PprofSeries[], sqtt.Table
function pprof.decode(bytes, name)
  return core.read_pprof(bytes, name)
end

return pprof

-- Gathers the series of one pprof file, and the places of its frames.
local sqtt = require "sqtt"

local LATER_TYPES = { stall = 1, calls = 2 }

---@class pprof.Profile
---@field units table<string, string> By type; only of those to write.
---@field series sqtt.PprofSeries[]
---@field places table<string, { file: string, line: integer }>
---@field locate? fun(name: string): string?, integer? Another place for each frame, asked for when it is written.
local pprof = {}
pprof.__index = pprof

---@return pprof.Profile
function pprof.new()
  return setmetatable({ units = {}, series = {}, places = {} }, pprof)
end

---A type is left out as long as it has no weight.
---@param profile sqtt.Profile
---@param column "self"|"calls"|"hits"
---@param kind string
---@param unit string
function pprof:add(profile, column, kind, unit)
  if profile:total(column) > 0 then
    self.units[kind] = unit
    table.insert(self.series, { name = kind, unit = unit, profile = profile, column = column })
  end
end

---Of several places for one name, the least is kept, whichever comes first.
---@param known { file: string, line: integer }?
---@param file string?
---@param line integer?
---@return boolean
local function comes_first(known, file, line)
  return file ~= nil and (not known or file < known.file or file == known.file and line < known.line)
end

---@param name string
---@param file string
---@param line integer
function pprof:place(name, file, line)
  if comes_first(self.places[name], file, line) then
    self.places[name] = { file = file, line = line }
  end
end

---@return string # gzipped
function pprof:encode()
  local series = table.move(self.series, 1, #self.series, 1, {})
  for kind, unit in pairs(self.units) do
    series[#series + 1] = { name = kind, unit = unit, profile = sqtt.profile() }
  end
  table.sort(series, function(a, b)
    return (LATER_TYPES[a.name] or 0) .. a.name < (LATER_TYPES[b.name] or 0) .. b.name
  end)
  return sqtt.gzip(sqtt.pprof.encode(series, function(name)
    local known, file, line = self.places[name], nil, nil
    if self.locate then
      file, line = self.locate(name)
    end
    if known and not comes_first(known, file, line) then
      return known.file, known.line
    end
    return file, line
  end))
end

---Adds a profile that `encode` wrote. Raises an error if it is anything else.
---@param bytes string Not gzipped.
---@param path? string For that error.
---@return string[] # its types, and by each its unit
function pprof:absorb(bytes, path)
  local series, frames = sqtt.pprof.decode(bytes, path)
  local kinds = {}
  for i, own in ipairs(series) do
    kinds[i], kinds[own.name], self.units[own.name] = own.name, own.unit, own.unit
    self:add(own.profile, "self", own.name, own.unit)
  end
  for _, name, file, line in frames:where({ file = { missing = false } }):each("name", "file", "line") do
    self:place(name, file, line)
  end
  return kinds
end

return pprof

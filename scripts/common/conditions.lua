-- What a build's time depends on besides its code, and whether two were measured alike.
local builds = require "common.builds"
local format = require("sqtt").format

local conditions = {}

-- How far two may differ in each, as a fraction, and what it means if they differ more.
local TOLERANCES = {
  {
    "engines",
    0,
    "%s and %s shader engines were traced. A time is that of the slowest, so more can show a longer one.",
  },
  { "gpus", 0, "%s and %s GPUs were traced. A time is that of the slowest, so more can show a longer one." },
  {
    "clock_ghz",
    0.02,
    "the clocks ran at %s and %s GHz. Memory takes more cycles at a higher clock; see the times too.",
  },
  {
    "matrix_work",
    0.05,
    "the matrix work differs: about %s and %s cycles for each engine, by the traced waves. Is it the same problem?",
  },
}

---@param build builds.Build
---@param matrix_cycles integer? Charged to the matrix unit, in its model dispatch.
---@return table<string, number?>
function conditions.of(build, matrix_cycles)
  local typical = build.typical --[[@as sqtt.Row]]
  local waves = typical.engines and typical.launched / typical.engines
  return {
    engines = typical.engines,
    gpus = build.cycles and build.gpus,
    clock_ghz = build.ns and build.ns > 0 and build.cycles / build.ns or nil,
    matrix_work = matrix_cycles and waves and math.floor(matrix_cycles / builds.model(build).traced * waves),
  }
end

---@param old table<string, number?>
---@param new table<string, number?>
---@return { what: string, before: number, after: number, text: string }[]
function conditions.differences(old, new)
  local found = {}
  for _, condition in ipairs(TOLERANCES) do
    local what, tolerance, text = table.unpack(condition)
    local before, after = old[what], new[what]
    if before and after and math.abs(after - before) > tolerance * math.max(before, after) then
      text = text:format(format.number(before), format.number(after))
      found[#found + 1] = { what = what, before = before + 0.0, after = after + 0.0, text = text }
    end
  end
  return found
end

return conditions

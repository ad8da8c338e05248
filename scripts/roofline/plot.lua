-- The roofline of one CU. Its axes are in cycles, so that it needs no clock, and holds GPUs of any size.
local bounds = require "common.bounds"
local ratio = require "common.ratio"
local sqtt = require "sqtt"
local words = require "common.bound_words"

local plot = {}

local SMALL_WIDTH, SMALL_HEIGHT = 440, 120
local MOST_DRAWN, NAME_WIDTH = 12, 44
-- Lanes that a SIMD works on in a cycle.
local LANES, RDNA_LANES = 16, 32

---@param kernels roofline.Kernel[]
---@return { name: string, standing: common.Standing }[]
local function points_of(kernels)
  local points, counts = {}, {}
  for _, kernel in ipairs(kernels) do
    local name = kernel.subject.build and kernel.subject.build.name or ""
    counts[name] = (counts[name] or 0) + 1
  end
  for _, kernel in ipairs(kernels) do
    local subject = kernel.subject
    if kernel.standing and kernel.standing.work then
      local name = sqtt.format.kernel(sqtt.escape.terminal(subject.build.name), NAME_WIDTH)
      if counts[subject.build.name] > 1 then
        name = sqtt.format.shorten(sqtt.escape.terminal(subject.title), NAME_WIDTH)
      end
      table.insert(points, { name = name, standing = kernel.standing })
      for _, part in ipairs(kernel.parts) do
        table.insert(points, { name = (kernels[2] and name .. " " or "") .. part.name, standing = part.standing })
      end
    end
  end
  return points
end

---@param roofs table[]
---@param roof table One that is within a few percent of another shares that one's line.
---@param number integer Of the point that it is above.
local function add_roof(roofs, roof, number)
  for _, other in ipairs(roofs) do
    local apart = ratio(other.level, roof.level) or ratio(other.slope, roof.slope)
    if apart and math.abs(apart - 1) < 0.03 then
      other.name = other.name .. ", " .. number
      return
    end
  end
  roof.name = ("%s, for %d"):format(roof.name, number)
  table.insert(roofs, roof)
end

---A kernel with no matrix instructions is placed by the lanes of its vector instructions.
---@param point { name: string, standing: common.Standing }
---@param number integer
---@param roofs table[] Gets those above it.
---@return table
local function place(point, number, roofs)
  local standing = point.standing
  local work, units, own = assert(standing.work), standing.units, standing.gpu
  local has_matrix = work.matrix_flops ~= 0
  local unit, each = units.matrix, ratio(work.matrix_flops, work.matrix_cycles)
  if not has_matrix then
    unit, each = units.vector, own.target and own.target.has_wgps and RDNA_LANES or LANES
  end
  if each and unit.peak then
    local level = each * unit.peak
    local name = ("%s: %s"):format(
      has_matrix and "matrix" or "vector lanes",
      sqtt.format.number(math.floor(level + 0.5))
    )
    add_roof(roofs, { level = level, name = name }, number)
  end
  if units.memory.peak then
    add_roof(
      roofs,
      { slope = units.memory.peak, name = ("memory: %.1f bytes a cycle"):format(units.memory.peak) },
      number
    )
  end
  local speed, rates = each and unit.demand and each * unit.demand, words.rates(standing)
  local name = ("%s (%s%s)"):format(point.name, standing.bound or "bound not known", rates and "; " .. rates or "")
  return { name = name, intensity = ratio(speed, units.memory.demand), speed = speed }
end

---@param rows table[]
---@param roofs table[]
---@param height integer?
---@return sqtt.Panel
local function roofline_of(rows, roofs, height)
  return sqtt.plot.points {
    rows = sqtt.table(rows, { "name", "intensity", "speed" }),
    name = "name",
    x = "intensity",
    y = "speed",
    unit = "operations for each byte requested",
    y_unit = "operations in each cycle of a traced CU",
    roofs = roofs,
    height = height,
  }
end

---@param standing common.Standing?
---@return sqtt.Figure? # the roofline alone, if the kernel has a place in it
function plot.small(standing)
  local roofs = {}
  local row = standing and standing.work and place({ name = "", standing = standing }, 1, roofs)
  if not (row and (row.intensity or 0) > 0 and roofs[1]) then
    return nil
  end
  for _, roof in ipairs(roofs) do
    roof.name = roof.name:match "^[^:]*"
  end
  row.name = "this kernel"
  return { roofline_of({ row }, roofs, SMALL_HEIGHT), title = "Roofline", width = SMALL_WIDTH }
end

---@param kernels roofline.Kernel[]
---@param assumptions string?
---@return sqtt.Figure
function plot.figure(kernels, assumptions)
  local points, rows, roofs = points_of(kernels), {}, {}
  local figure = { title = "Roofline", notes = { assumptions } }
  for i = 1, math.min(#points, MOST_DRAWN) do
    rows[i] = place(points[i], i, roofs)
    local shares = {}
    for j, name in ipairs(bounds.UNITS) do
      shares[j] = { name, points[i].standing.units[name].share }
    end
    figure[i + 1] = sqtt.plot.bars {
      rows = sqtt.table(shares, { "unit", "share" }),
      name = "unit",
      value = "share",
      percent = true,
      title = ("%d. %s: each unit against its peak"):format(i, points[i].name),
    }
  end
  figure[1] = roofline_of(rows, roofs)
  table.insert(figure.notes, "A point above the slope of memory is served by caches.")
  if #points > MOST_DRAWN then
    table.insert(
      figure.notes,
      sqtt.format.count(#points - MOST_DRAWN, "more point") .. " not drawn; choose with --kernel."
    )
  end
  return figure
end

return plot

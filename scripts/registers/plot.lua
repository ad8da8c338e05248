-- Live registers over the code, and under them its loops and spills.
local sqtt = require "sqtt"

local MOST_DRAWN, MOST_LOOPS, NAME_WIDTH = 4, 6, 70

---@param kernel registers.Kernel
---@return sqtt.Table # the lines of its largest loops, and of its spills
local function marks_of(kernel)
  local rows, is_drawn = {}, {}
  local loops = kernel.rows:where({ header = { missing = false } }):group { by = "header", size = "count" }
  for _, header in loops:sort("-size"):head(MOST_LOOPS):each "header" do
    is_drawn[header] = true
  end
  for _, line, header, is_scratch, access in kernel.rows:each("line", "header", "is_scratch", "access") do
    if is_drawn[header] then
      table.insert(rows, { "loop@" .. header, line, line + 1 })
    end
    if is_scratch then
      table.insert(rows, { access == "load" and "reloads" or "spills", line, line + 1 })
    end
  end
  return sqtt.table(rows, { "name", "from", "to" })
end

---@param kernels registers.Kernel[]
---@return sqtt.Figure
return function(kernels)
  local figure = { title = "Live registers", notes = {} }
  for i = 1, math.min(#kernels, MOST_DRAWN) do
    local kernel, rows = kernels[i], {}
    local figures = kernel.figures
    for _, line, vgprs, agprs, sgprs in kernel.rows:each("line", "live_vgprs", "live_agprs", "live_sgprs") do
      table.insert(rows, { "vector", line, vgprs })
      rows[#rows + 1] = (figures.peak_agprs or 0) > 0 and { "accumulator", line, agprs } or nil
      table.insert(rows, { "scalar", line, sgprs })
    end
    local to = kernel.rows:max "line"
    local name = sqtt.format.kernel(sqtt.escape.terminal(figures.kernel or kernel.subject.title), NAME_WIDTH)
    figure[#figure + 1] = sqtt.plot.series {
      rows = sqtt.table(rows, { "file", "line", "live" }),
      x = "line",
      y = "live",
      by = "file",
      title = name .. kernel.subject.suffix .. (figures.doubt and " (" .. figures.doubt .. ")" or ""),
      unit = "lines",
      marks = marks_of(kernel),
      y_unit = "registers",
      to = to and to + 1,
      limit = figures.vgprs and { value = figures.vgprs, name = figures.vgprs .. " vector registers allocated" },
    }
  end
  if #kernels > MOST_DRAWN then
    figure.notes[1] = sqtt.format.count(#kernels - MOST_DRAWN, "shorter kernel") .. " not drawn; choose with --kernel."
  end
  return figure
end

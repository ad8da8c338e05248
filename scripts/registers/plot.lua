-- Live registers over the code, and under them its loops and spills.
local sqtt = require "sqtt"

local MOST_DRAWN, MOST_LOOPS, NAME_WIDTH = 4, 6, 70

---@param kernel registers.Kernel
---@param from integer
---@param to integer
---@return sqtt.Panel? # a strip for each of the largest loops, and for each way of the spills
local function draw_marks(kernel, from, to)
  local rows, is_drawn, last = {}, {}, {}
  local loops = kernel.rows:where({ header = { missing = false } }):group { by = "header", size = "count" }
  local names = {}
  for _, header in loops:sort("-size"):head(MOST_LOOPS):sort("header"):each "header" do
    is_drawn[header] = "loop@" .. header
    table.insert(names, is_drawn[header])
  end
  if #kernel.rows:where { is_scratch = true } > 0 then
    table.move({ "spills", "reloads" }, 1, 2, #names + 1, names)
  end
  for _, line, header, is_scratch, access in kernel.rows:each("line", "header", "is_scratch", "access") do
    local spill = is_scratch and (access == "load" and "reloads" or "spills")
    for _, name in ipairs(names) do
      local value = (name == spill or name == is_drawn[header]) and 1 or 0
      if value ~= last[name] then
        table.insert(rows, { name, line, value })
      end
      last[name] = value
    end
  end
  local marks = sqtt.table(rows, { "name", "line", "mark" })
  return names[1]
    and sqtt.plot.series {
      rows = marks,
      x = "line",
      y = "mark",
      by = "name",
      from = from,
      to = to,
      apart = true,
      height = 10 * #names + 10,
      unit = "line",
    }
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
    local from, to = kernel.rows:min "line", kernel.rows:max "line"
    local name = sqtt.format.kernel(sqtt.escape.terminal(figures.kernel or kernel.subject.title), NAME_WIDTH)
    figure[#figure + 1] = sqtt.plot.series {
      rows = sqtt.table(rows, { "file", "line", "live" }),
      x = "line",
      y = "live",
      by = "file",
      title = name .. kernel.subject.suffix .. (figures.doubt and " (" .. figures.doubt .. ")" or ""),
      unit = "line",
      y_unit = "registers",
      to = to and to + 1,
      limit = figures.vgprs and { value = figures.vgprs, name = figures.vgprs .. " vector registers allocated" },
    }
    figure[#figure + 1] = figures.peak_vgprs and draw_marks(kernel, from, to + 1)
  end
  if #kernels > MOST_DRAWN then
    figure.notes[1] = sqtt.format.count(#kernels - MOST_DRAWN, "shorter kernel") .. " not drawn; choose with --kernel."
  end
  return figure
end

-- A figure has room for only a few domains, since each needs panels of its own.
local sqtt = require "sqtt"

local MOST_DRAWN = 6

---@param title string
---@param rows sqtt.Table With a column `domain`.
---@param add_panels fun(figure: sqtt.Figure, domain: string, prefix: string)
---@return sqtt.Figure
return function(title, rows, add_panels)
  local names = rows:group({ by = "domain" }):values()
  local figure = { title = names[1] and not names[2] and title .. ": " .. names[1] or title, notes = {} }
  for i = 1, math.min(#names, MOST_DRAWN) do
    add_panels(figure, names[i], names[2] and names[i] .. ": " or "")
  end
  if #names > MOST_DRAWN or not names[1] then
    table.insert(
      figure.notes,
      names[1] and sqtt.format.count(#names - MOST_DRAWN, "more domain") .. " not drawn; choose with --domain."
        or "There is nothing to draw: these data were not collected."
    )
  end
  return figure
end

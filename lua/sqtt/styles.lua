-- The style that a column has by its name, unless a script gives it another.
local styles = {}

local NAMES_BY_STYLE = {
  plain = "",
  share = "coverage",
  utilisation = "",
  change = "",
  identifier = "id number load code_object track group value thread pid agent dispatch correlation",
  instruction = "line from_line producer consumer",
  loop = "header parent loop",
  cause = "cause",
  address = "address base",
  source = "helper",
  kernel = "kernel",
}
local BY_ENDING = {
  share = "share",
  utilisation = "utilisation",
  source = "source",
  _line = "identifier",
  wave_id = "identifier",
}

---@type table<string, sqtt.Style>
local by_name = {}
for style, names in pairs(NAMES_BY_STYLE) do
  for name in names:gmatch "%S+" do
    by_name[name] = style
  end
end

styles.ALL = require("sqtt.runtime").sorted_keys(NAMES_BY_STYLE)

---@param name string
---@return sqtt.Style
function styles.of_name(name)
  for ending, style in pairs(BY_ENDING) do
    if name:sub(-#ending) == ending then
      return by_name[name] or style
    end
  end
  return by_name[name] or "plain"
end

return styles

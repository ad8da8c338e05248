-- The place in the user's own source that an instruction stands for. Each function takes the columns `source` and
-- `own_source`.
local sqtt = require "sqtt"

local places = { NO_SOURCE = "[no source]" }

---@param _ string?
---@param own string?
---@return string
function places.own(_, own)
  return own or places.NO_SOURCE
end

---@param chain string?
---@param own string?
---@return string? # the innermost place, if that is in a library's inlined function
function places.helper(chain, own)
  local innermost = own and sqtt.inline_chain(chain)[1]
  return innermost and innermost ~= own and not innermost:find ":[0?]$" and innermost or nil
end

---@param chain string?
---@param own string?
---@return string # such as " (gemm.hip:88, through util.h:12)"; or nothing
function places.describe(chain, own)
  local helper = places.helper(chain, own)
  local through = helper and ", through " .. sqtt.format.source(helper) or ""
  return own and (" (%s%s)"):format(sqtt.format.source(own), through) or ""
end

---@param own string?
---@return string? file, integer? line
function places.split(own)
  local file, line = (own or ""):match "^(.*):(%d+)$"
  return file, math.tointeger(tonumber(line))
end

return places

local sqtt = require "sqtt"

---Refuses an --architecture that is not known.
---@param name string?
---@return string[] # what it can stand for, as `sqtt.isa` spells them; all, without a name
return function(name)
  local named = sqtt.architectures(name)
  if not named[1] then
    local all = table.concat(sqtt.architectures(), ", ")
    sqtt.fail(("--architecture must be a target such as gfx942, or one of %s; not '%s'"):format(all, name), 2)
  end
  return named
end

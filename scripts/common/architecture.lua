local sqtt = require "sqtt"

---Refuses an --architecture that cannot be the name of one.
---@param name string?
return function(name)
  if name and not (name:find "^gfx%x+$" or name:find "^[cr]dna%d[.%d]*$") then
    sqtt.fail(("--architecture must be a target such as gfx942, or a family such as cdna3, not '%s'"):format(name), 2)
  end
end

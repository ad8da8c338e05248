---A share, which is missing if either side is, or if there is nothing to be a share of.
---@param part number?
---@param whole number?
---@return number?
return function(part, whole)
  return part and whole and whole > 0 and part / whole or nil
end

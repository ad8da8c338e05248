---@param writer fun(out: any)
---@return string # all that it wrote
return function(writer)
  local pieces = {}
  writer {
    write = function(self, ...)
      table.move({ ... }, 1, select("#", ...), #pieces + 1, pieces)
      return self
    end,
  }
  return table.concat(pieces)
end

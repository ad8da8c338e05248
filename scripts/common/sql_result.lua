---@param rows sqtt.Table What a query gave.
---@return sqtt.Result
return function(rows)
  local is_partial = rows:is_partial(rows:columns()[1])
  return {
    rows = rows,
    notes = { is_partial and "Some rows of the input are absent or damaged, so this is partial." or nil },
  }
end

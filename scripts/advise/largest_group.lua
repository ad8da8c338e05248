---Advice follows the largest group of a finding's instructions, and not its one worst instruction.
---@param instructions sqtt.Table With `share`, from the largest down.
---@param group_of fun(row: sqtt.Row): string
---@return string name, number share
---@return sqtt.Table instructions Those of that group first.
return function(instructions, group_of)
  local named = instructions:derive("group", group_of)
  local top = named:group({ by = "group", share = { "sum", "share" } }):sort("-share")[1]
  return top.group,
    top.share,
    named:where({ group = top.group }):concat(named:where { group = { except = top.group } }):collect()
end

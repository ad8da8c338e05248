---A second Profile as a tree, to be looked up beside the one that is drawn.
---@param profile sqtt.Profile
---@return table # `{ total, [name] = child }`
return function(profile)
  local path = { [0] = { profile:total() } }
  for _, depth, name, total in profile:nodes():each("depth", "name", "total") do
    path[depth + 1] = { total }
    path[depth][name] = path[depth + 1]
  end
  return path[0]
end

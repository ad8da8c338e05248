local PLACEMENT =
  { track = true, group = true, name = true, category = true, start = true, duration = true, depth = true, time = true }

---The columns of some events that a viewer shows as their details.
---@param events sqtt.Table
---@param unit string Of their Timeline; in cycles, the column `cycles` would only repeat the duration.
---@return { name: string, type: string, position: integer }[]
return function(events, unit)
  local details = {}
  for i, column in ipairs(events:schema()) do
    if not PLACEMENT[column.name] and not (unit == "cycles" and column.name == "cycles") then
      details[#details + 1] = { name = column.name, type = column.type, position = i }
    end
  end
  return details
end

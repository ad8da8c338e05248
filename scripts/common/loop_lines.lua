---The lines of a loop and of the loops inside it.
---@param capture sqtt.Capture Of one domain.
---@param wanted integer The loop's header.
---@return table<integer, true>
return function(capture, wanted)
  local parents, holds = {}, {}
  for _, header, parent in capture:loops():each("header", "parent") do
    parents[header] = parent
  end
  for _, line, header in capture:loop_lines():each("line", "header") do
    while header and header ~= wanted do
      header = parents[header]
    end
    holds[line] = header and true
  end
  return holds
end

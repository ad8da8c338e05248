---The code of the functions that ran, or all of it if none did. A domain can list thousands of other kernels.
---@param capture sqtt.Capture
---@return sqtt.Table # of `capture:code()`
return function(capture)
  local code = capture:code()
  local names = code:select("function", "hits"):where({ hits = { min = 1 } }):group { by = "function" }
  local is_known = #names > 0 and #names:where { ["function"] = { missing = true } } == 0
  return is_known and code:where { ["function"] = names:values() } or code
end

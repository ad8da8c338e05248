-- Where there are WGPs, the number of a compute unit holds its shader array and its WGP.
local ARRAY_BIT = 128

---@param capture sqtt.Capture
---@return fun(domain: string, cu: integer?): string # such as "CU3", or "SA1/WGP0"
return function(capture)
  local has_wgps = {}
  for _, domain in capture:domains():where({ has_wgps = true }):select("domain"):each() do
    has_wgps[domain] = true
  end
  return function(domain, cu)
    return cu and has_wgps[domain] and ("SA%d/WGP%d"):format(cu // ARRAY_BIT, cu % ARRAY_BIT) or "CU" .. (cu or "?")
  end
end

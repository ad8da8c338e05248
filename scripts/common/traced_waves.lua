local number = require("sqtt").format.number

---How many waves a domain has, in words. Those whose files are absent were traced all the same.
---@param domain sqtt.Row|table With `launched`, `traced` and `absent`.
---@param detail string? What follows "traced".
---@return string
return function(domain, detail)
  if domain.only_totals then
    return "none are here, only their totals"
  end
  local parts = { number(domain.launched) .. " launched" }
  parts[#parts + 1] = (domain.traced > 0 or domain.absent == 0) and number(domain.traced) .. " traced" .. (detail or "")
    or nil
  parts[#parts + 1] = domain.absent > 0 and number(domain.absent) .. " listed, files absent" or nil
  return table.concat(parts, ", ")
end

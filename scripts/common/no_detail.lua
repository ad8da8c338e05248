local count = require("sqtt").format.count

---Why a domain has no instructions although its target was reached.
---@param domain sqtt.Row With `undetailed`.
---@return string
return function(domain)
  return ("%s ran on the target CU, but instructions were not recorded: trace without --att-no-detail, and with an \z
    --att-simd-select that takes their SIMDs"):format(count(domain.undetailed, "wave"))
end

local sqtt = require "sqtt"

---The matrix instructions that ran, and whose cycles are not known.
---@param capture sqtt.Capture
---@return sqtt.Table # `opcode hits`
return function(capture)
  -- Which of them ran can take a pass over the waves, so that is asked last.
  if capture:domains():sum "unknown_matrix_rows" == 0 then
    return sqtt.table({}, { "opcode", "hits" })
  end
  local ran = capture:code({ no_facts = true }):where { class = "matrix", hits = { min = 1 } }
  return ran:where({ matrix_cycles = { missing = true } }):select("opcode", "hits")
end

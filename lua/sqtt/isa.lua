-- The instruction reference: isa/catalogue.tsv, and what the names of matrix instructions say.
local core = require "sqtt.core"

local COLUMNS =
  { "name", "architecture", "encoding", "opcode", "operands", "m", "n", "k", "blocks", "input", "output", "cycles" }
local LANES, LINE = 64, "\n([^\t\n]+)\t(%w+)\t(%d+)\t([^\t]*)\t([^\n]*)"

---@param row table
local function describe_matrix(row)
  local kind, output, m, n, k, rest = row.name:gsub("_scale", ""):match "^v_(%a+)_(%w+)_(%d+)x(%d+)x(%d+)(.*)$"
  if not kind then
    return
  end
  row.m, row.n, row.k, row.output = tonumber(m), tonumber(n), tonumber(k), output
  row.input = rest:gsub("^_%d+b", ""):gsub("_1k$", ""):gsub("^_", ""):gsub("_", "/")
  -- One instruction can work on several matrices, and its result fills all its registers in every lane.
  local values = LANES * (tonumber(row.operands:match "^vdst%[(%d+)%]") or 1) // (output == "f64" and 2 or 1)
  row.blocks = kind == "mfma" and values // (row.m * row.n) or 1
  row.cycles = core.matrix_cycles(row.name, row.architecture)
end

---@param instruction? string
---@return sqtt.Table
return function(instruction)
  local rows = {}
  local lines = instruction and core.catalogue_lines(instruction:lower():match "^%s*(%S*)")
    or assert(core.read_builtin "lua/sqtt/isa/catalogue.tsv")
  for name, encoding, opcode, operands, architectures in lines:gmatch(LINE) do
    for architecture in architectures:gmatch "%S+" do
      rows[#rows + 1] = {
        name = name,
        architecture = architecture,
        encoding = encoding,
        opcode = tonumber(opcode),
        operands = operands,
      }
      describe_matrix(rows[#rows])
    end
  end
  return core.table_from_rows(rows, #rows, COLUMNS):sort("name", "architecture", "encoding")
end

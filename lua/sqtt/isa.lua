-- The instruction reference: isa/catalogue.tsv, with what the engine knows of each mnemonic.
local core = require "sqtt.core"

local COLUMNS = {
  "name",
  "architecture",
  "encoding",
  "opcode",
  "operands",
  "m",
  "n",
  "k",
  "blocks",
  "input",
  "output",
  "cycles",
  "lane_bytes",
}
local LINE = "\n([^\t\n]+)\t(%w+)\t(%d+)\t([^\t]*)\t[^\t]*\t([^\n]*)"

---@param instruction? string
---@return sqtt.Table
return function(instruction)
  local rows = {}
  local lines = core.catalogue_lines(instruction and instruction:lower())
  for name, encoding, opcode, operands, architectures in lines:gmatch(LINE) do
    for architecture in architectures:gmatch "%S+" do
      local row = core.describe_opcode(name, architecture)
      row.name, row.architecture, row.encoding, row.opcode, row.operands =
        name, architecture, encoding, tonumber(opcode), operands
      row.input = row.input and row.input:gsub("_", "/")
      rows[#rows + 1] = row
    end
  end
  return core.table_from_rows(rows, #rows, COLUMNS):sort("name", "architecture", "encoding")
end

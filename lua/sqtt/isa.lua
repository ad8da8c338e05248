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

---@param instruction string
---@return string # its first word, without the suffixes that only choose an encoding
local function mnemonic_of(instruction)
  return (
    instruction:lower():match("%S*", instruction:find "%S"):gsub("_dpp8?$", ""):gsub("_sdwa$", ""):gsub("_e%d%d$", "")
  )
end

local catalogue = assert(core.read_builtin "lua/sqtt/isa/catalogue.tsv")

---By bytes, since `<` follows the locale.
---@param a string
---@param b string
---@return boolean
local function precedes(a, b)
  local at = 1
  while at < #a and a:byte(at) == b:byte(at) do
    at = at + 1
  end
  return a:byte(at) < (b:byte(at) or 0)
end

---@param name string
---@return string # its lines of the catalogue
local function lines_of(name)
  -- The lines are sorted by name, and a tab sorts before every letter.
  local key, low, high = name .. "\t", 1, #catalogue
  while low < high do
    local middle = (low + high) // 2
    local found = catalogue:match("^[^\n]*\n([^\t]*\t)", middle)
    if found and precedes(found, key) then
      low = middle + 1
    else
      high = middle
    end
  end
  local lines, start = {}, catalogue:find("\n", low, true)
  while start and catalogue:sub(start + 1, start + #key) == key do
    lines[#lines + 1] = catalogue:match("^\n[^\n]*", start)
    start = start + #lines[#lines]
  end
  return table.concat(lines)
end

---@param instruction? string
---@return sqtt.Table
return function(instruction)
  local rows, lines = {}, instruction and lines_of(mnemonic_of(instruction)) or catalogue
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

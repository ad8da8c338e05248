-- The main table as JSON Lines. Notes go to stderr, so that every line is a row.
local cells = require "sqtt.render.cells"
local json = require "sqtt.json"

local jsonl = {}

---@param out file*
---@param result sqtt.Result
function jsonl.write(out, result)
  local rows = result.rows or require("sqtt.table").from_rows { result.summary }
  json.write_lines(out, rows)
  cells.note_apart(rows, result)
end

return jsonl

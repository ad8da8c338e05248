-- The main table as CSV. Notes go to stderr, since CSV has no place for them.
local cells = require "sqtt.render.cells"
local core = require "sqtt.core"

local csv = {}

---@param out file*
---@param result sqtt.Result
function csv.write(out, result)
  local rows = result.rows or require("sqtt.table").from_rows { result.summary }
  local header, template = {}, {}
  for i, column in ipairs(rows:schema()) do
    header[i], template[i] = core.escape.csv(column.name), "${#" .. i .. ":csv}"
  end
  out:write(table.concat(header, ","), "\n")
  rows:write(out, table.concat(template, ",") .. "\n")
  cells.note_apart(rows, result)
end

return csv

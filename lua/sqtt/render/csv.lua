-- The main table as CSV. Notes go to stderr, since CSV has no place for them.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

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
  -- Only now, since reading the rows is what finds the damage.
  for _, column in ipairs(rows:schema()) do
    if column.partial then
      runtime.note(("column '%s' holds partial sums"):format(column.name))
    end
  end
  runtime.note_all(result.notes)
end

return csv

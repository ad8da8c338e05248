-- A result as one JSON object.
local core = require "sqtt.core"
local json = require "sqtt.json"
local runtime = require "sqtt.runtime"

local render = {}

---@param result sqtt.Result
---@return string[] # "rows.COLUMN" and "summary.NAME" for each partial sum
local function partial_sums(result)
  local names = {}
  for _, column in ipairs(result.rows and result.rows:schema() or {}) do
    names[#names + 1] = column.partial and "rows." .. column.name or nil
  end
  for _, name in ipairs(result.partial or {}) do
    names[#names + 1] = "summary." .. name
  end
  return names
end

---@param out file*
---@param result sqtt.Result
---@param left_out? table<string, integer> How many rows each table lost to --top.
function render.write(out, result, left_out)
  local nothing = require("sqtt.table").from_rows {}
  out:write '{"rows":'
  json.write(out, result.rows or nothing)
  for _, name in ipairs(runtime.sorted_keys(result.tables)) do
    out:write(",\n", core.escape.json(name), ":")
    json.write(out, result.tables[name])
  end
  out:write(',\n"summary":', next(result.summary or {}) and json.encode(result.summary) or "{}")
  out:write(',\n"partial":', json.encode(partial_sums(result)), ',\n"notes":', json.encode(result.notes))
  if left_out then
    out:write(',\n"left_out":', next(left_out) and json.encode(left_out) or "{}")
  end
  -- Last, because reading the rows is what finds the damage.
  out:write ',\n"diagnostics":'
  json.write(out, runtime.run.diagnostics and runtime.run.diagnostics() or nothing)
  out:write "}\n"
end

return render

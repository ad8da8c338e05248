-- A result as GitHub-flavoured Markdown.
local cells = require "sqtt.render.cells"
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

local markdown = {}

local escape = core.escape.markdown

---@param out file*
---@param rows sqtt.Table
local function write_table(out, rows)
  local schema, header, rule = rows:schema(), {}, {}
  for i, column in ipairs(schema) do
    header[i], rule[i] = escape(column.name), cells.is_numeric(column) and "---:" or "---"
  end
  out:write("| ", table.concat(header, " | "), " |\n| ", table.concat(rule, " | "), " |\n")
  for row in rows:rows() do
    local shown = {}
    for i, column in ipairs(schema) do
      local value = rawget(row, column.name)
      shown[i] = type(value) == "table" and table.concat(value, " ")
        or escape(cells.show(value, column.style, column.partial))
    end
    out:write("| ", table.concat(shown, " | "), " |\n")
  end
end

---@param out file*
---@param result sqtt.Result
function markdown.write(out, result)
  if result.markdown then
    return result.markdown(out, result.rows)
  elseif result.rows then
    write_table(out, result.rows)
  end
  for _, name in ipairs(runtime.sorted_keys(result.tables)) do
    out:write("\n### ", escape(name), "\n\n")
    write_table(out, result.tables[name])
  end
  for i, entry in ipairs(cells.summary(result)) do
    out:write(i == 1 and "\n" or "", "- ", escape(entry[1]), ": ", escape(entry[2]), "\n")
  end
  for _, note in ipairs(result.notes) do
    out:write("\n", escape(note), "\n")
  end
end

return markdown

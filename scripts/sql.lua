local result_of = require "common.sql_result"
local sqtt = require "sqtt"

---@param texts string[]
---@return sqtt.SqlValues
local function read_parameters(texts)
  local values = {}
  for _, text in ipairs(texts) do
    local name, value = text:match "^[:@$?]?([%w_]+)=(.*)$"
    if not name then
      sqtt.fail(("--param needs NAME=VALUE, or N=VALUE for the Nth ?, not '%s'"):format(text), 2)
    end
    values[name:find "^%d+$" and math.tointeger(name) or name] = value:match "^'(.*)'$" or tonumber(value) or value
  end
  return values
end

---@param capture sqtt.Capture
---@return sqtt.Result
local function list_tables(capture)
  return {
    rows = capture:tables(),
    text = function(out, rows)
      local last
      for _, name, column in rows:each("table", "column") do
        out:write(name ~= last and (last and "\n" or "") .. name .. ":" or "", " ", column)
        last = name
      end
      out:write "\n"
    end,
  }
end

---@param capture sqtt.Capture?
---@param query string
---@param values sqtt.SqlValues
---@return sqtt.Result
local function answer(capture, query, values)
  local ok, rows = pcall(function()
    return capture and capture:sql(query, values) or sqtt.sql(query, values)
  end)
  if not ok and sqtt.error_kind(rows) == "argument" then
    local message = tostring(rows):gsub("^.-(SQL: )", "%1")
    local hint = capture and "; `sqttlua sql --tables INPUT` lists the tables and columns"
      or "; name an input after the query"
    sqtt.fail(message .. (message:find "no such [tc]" and hint or ""), 2)
  elseif not ok then
    error(rows, 0)
  end
  return result_of(rows)
end

---@type sqtt.Report
return {
  summary = "A query of SQLite over the capture's tables",
  description = "sqttlua sql QUERY INPUT...   such as 'SELECT opcode, sum(stall) FROM instructions GROUP BY 1'\n"
    .. 'The tables go by the names of a Capture\'s methods. Put "group" and "index" in double quotes.',
  uses = { "table" },
  inputs = "none",
  options = {
    param = { default = {}, value = "NAME=VALUE", help = "bind :NAME, or the Nth ?, to a number or text; repeatable" },
    tables = { default = false, help = "list the tables and their columns, in place of a query" },
  },
  run = function(words, options)
    if type(words) ~= "table" then
      return options.tables and list_tables(words) or sqtt.fail("a Capture is queried with capture:sql(QUERY)", 2)
    elseif not words[1] then
      sqtt.fail(options.tables and "--tables needs an input" or "sql needs a query, and then its inputs", 2)
    end
    local values, inputs = read_parameters(options.param), { table.unpack(words, options.tables and 1 or 2) }
    local capture = inputs[1] and sqtt.open(inputs, sqtt.open_options(options))
    return options.tables and list_tables(capture) or answer(capture, words[1], values)
  end,
}

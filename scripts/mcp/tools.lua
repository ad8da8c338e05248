-- A tool for each declared report that gives tables, and one for SQL.
local answer_of = require "mcp.answers"
local result_of = require "common.sql_result"
local sqtt = require "sqtt"

local USUAL_TOP, MOST_TOP = 10, 500
local SQL_LIMITS = { most_rows = 100000, most_seconds = 30 }
-- An option whose value is called one of these would let a client name a file, a program or code.
local WITHHELD = { "FILE", "FOLDER", "DIR", "PATH", "PROGRAM", "REPORT", "EXPR", "CODE" }
local SHARED = { sort = true, se = true, cu = true, simd = true, dispatch = true, kernel = true, domain = true }
local TYPES = { flag = "boolean", numbers = "integer" }
local STRINGS = { type = "array", items = { type = "string" } }
local ABOUT_INPUTS = {
  merged = "Paths of captures, which are read as one.",
  separate = "Paths of captures, which are kept apart.",
  none = "The words after the report's name; mostly paths of captures.",
}
local ABOUT_SQL = "A query of SQLite over a capture's tables, such as SELECT opcode, sum(stall) FROM instructions \z
  GROUP BY 1. It has median, percentile(x, 90), stddev and REGEXP. Without a query, it lists the tables and columns."

---@class mcp.Tool
---@field listed table
---@field check fun(given: any): table?, string? The arguments, or what is wrong with them.
---@field call fun(arguments: table): string

---@param option sqtt.ListedOption
---@return boolean
local function is_offered(option)
  for _, word in ipairs(WITHHELD) do
    if option.group == "own" and (option.value or ""):find("%f[%u]" .. word .. "%f[%U]") then
      return false
    end
  end
  return option.group == "own" and option.key ~= "format" or SHARED[option.key] or option.key == "regions"
end

---@param option sqtt.ListedOption
---@return table
local function schema_of(option)
  local schema = { type = TYPES[option.type] or option.type, enum = option.choices, minimum = option.least }
  schema = (option.repeatable or option.type == "numbers") and { type = "array", items = schema } or schema
  -- The help of such a switch is of turning it off.
  schema.description = (option.default == true and "false: " or option.value and option.value .. ": " or "")
    .. (option.help or "")
  schema.default = type(option.default) ~= "table" and option.default or nil
  return schema
end

---@param value any
---@param schema table
---@return any # nil if it does not fit; one item stands for a list of it
local function fitted(value, schema)
  if schema.type == "array" then
    local list = {}
    for key, item in pairs(type(value) == "table" and value or { value }) do
      list[key] = fitted(item, schema.items)
      if list[key] == nil or type(key) ~= "number" then
        return nil
      end
    end
    return list
  elseif type(value) ~= (schema.type == "integer" and "number" or schema.type) then
    return nil
  end
  local is_allowed = not schema.enum and not (schema.minimum and value < schema.minimum)
  for _, choice in ipairs(schema.enum or {}) do
    is_allowed = is_allowed or choice == value
  end
  if not is_allowed then
    return nil
  elseif schema.type == "integer" then
    return math.tointeger(value)
  end
  return value
end

---@param name string
---@param description string
---@param properties table<string, table>
---@param call fun(arguments: table, top: integer): string
---@param folders mcp.Folders
---@return mcp.Tool
local function new_tool(name, description, properties, call, folders)
  properties.top = { type = "integer", minimum = 0, default = USUAL_TOP, description = "the most rows of each table" }
  local schema = { type = "object", properties = properties, required = { "inputs" }, additionalProperties = false }
  local annotations = { readOnlyHint = true, openWorldHint = false }
  local tool = { listed = { name = name, description = description, inputSchema = schema, annotations = annotations } }
  function tool.check(given)
    local arguments = {}
    for key, value in pairs(type(given) == "table" and given or {}) do
      if not properties[key] then
        return nil, ("%s has no argument %s"):format(name, key)
      elseif value ~= sqtt.json.null then
        arguments[key] = fitted(value, properties[key])
        if arguments[key] == nil then
          return nil, ("%s must be: %s"):format(key, sqtt.json.encode(properties[key]))
        end
      end
    end
    return (arguments.inputs or {})[1] and arguments, "inputs must name at least one"
  end
  function tool.call(arguments)
    folders:close_oldest()
    return call(arguments, math.min(arguments.top or USUAL_TOP, MOST_TOP))
  end
  return tool
end

---@param words string[]
---@param folders mcp.Folders
---@return string[]
local function resolved(words, folders)
  local paths = {}
  for i, word in ipairs(words) do
    paths[i] = folders:resolve(word)
  end
  return paths
end

---A report that takes bare words opens them itself. A word that could be no path is passed as it is.
---@param words string[]
---@param folders mcp.Folders
---@return string[]
local function checked_words(words, folders)
  local checked = {}
  for i, word in ipairs(words) do
    local is_path = word:find "[/%z]" or word == "-" or sqtt.path_kind(word) or pcall(folders.resolve, folders, word)
    checked[i] = is_path and folders:resolve(word) or word
    -- Opening it here finds any file outside that it would read.
    if is_path then
      folders:open { checked[i] }
    end
  end
  return checked
end

---@param report sqtt.ListedReport
---@param arguments table
---@param top integer
---@param folders mcp.Folders
---@return string
local function run_report(report, arguments, top, folders)
  local options, filters, captures = { top = top }, {}, {}
  local kind = type(report.inputs) == "function" and report.inputs(arguments.inputs, arguments) or report.inputs
  for _, option in ipairs(report.options) do
    local is_filter = kind ~= "none" and (option.group == "filter" or option.group == "decoding")
    local into = is_filter and filters or options
    if option.key ~= "top" then
      into[option.key] = arguments[option.key]
    end
  end
  local function open(paths)
    local capture = folders:open(paths)
    table.insert(captures, next(filters) and capture:view(filters) or capture)
    return captures[#captures]
  end
  local input = kind == "none" and checked_words(arguments.inputs, folders)
    or kind == "merged" and open(resolved(arguments.inputs, folders))
    or captures
  for _, path in ipairs(kind == "separate" and resolved(arguments.inputs, folders) or {}) do
    open { path }
  end
  return answer_of(sqtt.run(report.name, input, options), top, captures)
end

---@param report sqtt.ListedReport
---@param folders mcp.Folders
---@return mcp.Tool
local function tool_of(report, folders)
  local about = ABOUT_INPUTS[report.inputs] or ABOUT_INPUTS.merged
  local properties = { inputs = { type = "array", items = STRINGS.items, description = about } }
  for _, option in ipairs(report.options) do
    properties[option.key] = properties[option.key] or is_offered(option) and schema_of(option) or nil
  end
  local description = (report.summary or report.name)
    .. "."
    .. (report.description and "\n" .. report.description or "")
  return new_tool(report.name, description, properties, function(arguments, top)
    return run_report(report, arguments, top, folders)
  end, folders)
end

---@param folders mcp.Folders
---@return mcp.Tool
local function sql_tool(folders)
  local properties = { inputs = STRINGS, query = { type = "string" } }
  return new_tool("sql", ABOUT_SQL, properties, function(arguments, top)
    local capture = folders:open(resolved(arguments.inputs, folders))
    if not arguments.query then
      local query = 'SELECT "table", group_concat("column", \' \') AS columns FROM listed GROUP BY 1'
      return answer_of({ rows = sqtt.sql(query, { listed = capture:tables() }) }, MOST_TOP, {})
    end
    return answer_of(result_of(capture:sql(arguments.query, {}, SQL_LIMITS)), top, { capture })
  end, folders)
end

---@param folders mcp.Folders
---@return table<string|integer, mcp.Tool> # by position and by name
return function(folders)
  local tools = {}
  for _, report in ipairs(sqtt.reports()) do
    if report.gives_tables then
      tools[report.name] = report.name == "sql" and sql_tool(folders) or tool_of(report, folders)
      table.insert(tools, tools[report.name])
    end
  end
  return tools
end

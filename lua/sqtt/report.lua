-- Declared reports: checking them, running them, and writing what they return.
local core = require "sqtt.core"
local options = require "sqtt.options"
local runtime = require "sqtt.runtime"
local search = require "sqtt.search"

local report = {}

local FORMAT_OF_ENDING =
  { txt = "text", csv = "csv", json = "json", jsonl = "jsonl", md = "markdown", markdown = "markdown" }
local MOST_CHARACTERS = 600
local FORMATS = { text = true, csv = true, json = true, jsonl = true, markdown = true }
local DECLARATION_KEYS =
  { "summary", "description", "options", "run", "inputs", "uses", "writes_files", "one_pass", "streams", "name" }
local RESULT_KEYS = {
  "rows",
  "columns",
  "summary",
  "tables",
  "notes",
  "failed",
  "partial",
  "text",
  "markdown",
  "plot",
  "written",
  "left_out",
}
local RESERVED_TABLE_NAMES =
  { rows = true, summary = true, diagnostics = true, notes = true, partial = true, left_out = true }

---@param value any
---@return boolean
function report.is_declaration(value)
  return type(value) == "table"
    and not getmetatable(value)
    and (value.run ~= nil or value.options ~= nil or type(value.summary) == "string")
end

---Calls `check`, and blames the script for whatever it raises.
---@param script sqtt.internal.Script
---@param check function
---@return any
local function blaming(script, check)
  local ok, outcome = pcall(check)
  local kind = not ok and require("sqtt").error_kind(outcome)
  if kind == "memory" or kind == "interrupted" then
    error(outcome, 0)
  end
  return ok and outcome or core.fail(("%s: %s"):format(script.path or script.name, outcome), 1, "script")
end

---@param script sqtt.internal.Script
---@param declaration sqtt.Report
---@return sqtt.internal.Option[]
function report.options_of(script, declaration)
  return blaming(script, function()
    runtime.check_keys(declaration, DECLARATION_KEYS, "declaration field")
    if type(declaration.run) ~= "function" then
      core.fail "the declaration needs a function `run`"
    elseif
      type(declaration.inputs) ~= "function"
      and not ({ merged = true, separate = true, none = true })[declaration.inputs or "merged"]
    then
      core.unknown("kind of inputs", tostring(declaration.inputs), { "merged", "separate", "none" }, true)
    end
    return options.of(declaration)
  end)
end

---Loads a script only as far as is harmless. A plain one is not run, or is stopped where it first needs a capture.
---@param script sqtt.internal.Script
---@param protect fun(load: function): any, any As `pcall`.
---@return sqtt.Report? declaration, any? fault
function report.declaration_of(script, protect)
  local code, is_plain = "\n" .. script.text:gsub("%-%-[^\n]*", ""), false
  if not (code:find "\nreturn%f[%W]" and (code:find "%f[%w_]run%s*=" or code:find "%.run%s*%(")) then
    return nil
  end
  local function global(_, name)
    is_plain = is_plain or name == "capture" or name == "arg"
    return is_plain and core.fail "it is a plain script" or _G[name]
  end
  local ok, value = protect(function()
    return search.compile(script, setmetatable({}, { __index = global }))()
  end)
  return ok and report.is_declaration(value) and value or nil, not ok and not is_plain and value or nil
end

---@return sqtt.ListedReport[]
function report.list()
  search.offer_modules()
  local list = {}
  for _, name in ipairs(search.names()) do
    local script = search.report(name)
    local declaration = script and report.declaration_of(script, pcall)
    local is_valid, all = pcall(report.options_of, script, declaration)
    if declaration and is_valid then
      local own = { name = name, summary = declaration.summary, description = declaration.description, options = all }
      own.inputs = declaration.inputs or "merged"
      own.gives_tables = table.concat(declaration.uses or { "table" }):find "table" ~= nil
        and not declaration.writes_files
      table.insert(list, own)
    end
  end
  return list
end

---@param format string
---@return boolean
function report.is_table_format(format)
  return FORMATS[format] or search.format(format) ~= nil
end

---@param path string?
---@return string
function report.format_of_path(path)
  local ending = (path or ""):lower():match "%.(%w+)$" or ""
  return FORMAT_OF_ENDING[ending] or search.format(ending) and ending or "text"
end

local NEVER_WRITTEN =
  " parquet arrow feather orc avro xlsx xls ods tsv h5 hdf5 npy npz pkl pickle db sqlite yaml yml toml xml tex pdf \z
  docx pptx png jpg jpeg gif webp "
local NO_TABLES = " html htm pftrace gz zip xz zst bz2 "

---Refuses a name that promises another format than the file would have.
---@param path string?
---@param is_table boolean
function report.insist_on_own_ending(path, is_table)
  local ending = (path or ""):lower():match "%.(%w+)$"
  local is_known = ending and (NEVER_WRITTEN .. (is_table and NO_TABLES or "")):find(" " .. ending .. " ", 1, true)
  if is_known and not search.format(ending) then
    core.fail(
      ("%s: .%s is not written%s. Tables are .txt, .csv, .json, .jsonl or .md, and pictures .svg; the reports folded, \z
        speedscope, pprof, perfetto and html write their own formats"):format(
        path,
        ending,
        is_table and " of a table" or ""
      ),
      2
    )
  end
end

---@param rows any
---@return sqtt.Table
local function as_table(rows)
  local kind = runtime.type(rows)
  return kind == "Table" and rows or kind == "Profile" and rows:nodes() or require("sqtt.table").from_rows(rows)
end

---@param value any
---@return boolean
function report.is_result(value)
  local kind = runtime.type(value)
  return kind == "Table"
    or kind == "Profile"
    or (
      kind == "table"
      and not getmetatable(value)
      and (runtime.type(value.rows) == "Table" or type(value.summary) == "table" or value.failed ~= nil)
    )
end

---@param value any What `run` returned.
---@return sqtt.Result
function report.as_result(value)
  if type(value) ~= "table" or value[1] then
    return { rows = as_table(value), tables = {}, notes = runtime.type(value) == "Profile" and value.notes or {} }
  end
  local result = runtime.merged(runtime.check_keys(value, RESULT_KEYS, "result field"), { tables = {} })
  result.rows = value.rows and as_table(value.rows)
  result.notes = type(value.notes) == "string" and { value.notes } or value.notes or {}
  for name, rows in pairs(value.tables or {}) do
    result.tables[name] = as_table(rows)
    if RESERVED_TABLE_NAMES[name] then
      core.fail(("a further table cannot be named '%s'"):format(name))
    end
  end
  return result
end

---@class sqtt.internal.Layout
---@field format? string
---@field top? integer
---@field sort? string
---@field path? string Where it goes, if no format was asked for.

---@param rows sqtt.Table
---@param order string
---@return sqtt.Table
local function sorted(rows, order)
  local keys = {}
  for key in order:gmatch "[^,]+" do
    local ok, message = pcall(rows.select, rows, (key:gsub("^%-", "")))
    keys[#keys + 1] = ok and key or core.fail("--sort: " .. message, 2)
  end
  return rows:sort(keys)
end

---What a Table was before `top` cut it.
---@type table<sqtt.Table, sqtt.Table>
local uncut = setmetatable({}, { __mode = "k" })

---@param rows sqtt.Table
---@param order? string
---@param top? integer
---@return sqtt.Table
local function arranged(rows, order, top)
  local all = order and sorted(rows, order) or rows
  local kept = top and all:head(top) or all
  uncut[kept] = top and (uncut[rows] or all) or uncut[rows]
  return kept
end

---@param text string?
---@return string?
local function shorten(text)
  return text and require("sqtt.format").shorten(text, MOST_CHARACTERS)
end

---@param rows sqtt.Table
---@return sqtt.Table shortened, integer count Of the cells whose text was too long.
local function shorten_texts(rows)
  local count = 0
  rows = rows:collect()
  for _, column in ipairs(rows:schema()) do
    local before = count
    for _, text in (column.type == "text" and rows or rows:head(0)):each(column.name) do
      count = count + (text and #text > MOST_CHARACTERS and shorten(text) ~= text and 1 or 0)
    end
    rows = count > before and rows:derive(column.name, shorten, column.name) or rows
  end
  return rows, count
end

---JSON is read by programs that have little room, so there `top` holds for every table.
---@param result sqtt.Result
---@param top integer
---@return table<string, integer> # how many rows each table lost
local function cut_tables(result, top)
  local left_out = {}
  for name, rows in pairs(result.tables) do
    result.tables[name] = arranged(rows, nil, top)
  end
  local shortened = 0
  for name, rows in pairs(runtime.merged(result.tables, { rows = result.rows })) do
    local lost, short, count = #uncut[rows] - top, shorten_texts(rows)
    left_out[name], shortened = lost > 0 and lost or nil, shortened + count
    local owner = name == "rows" and result or result.tables
    owner[name] = short
  end
  if shortened > 0 then
    local note = ("With --top, texts of over %d characters, such as kernel names, are cut short."):format(
      MOST_CHARACTERS
    )
    result.notes = table.move({ note }, 1, 1, #result.notes + 1, runtime.merged(result.notes))
  end
  return left_out
end

---Emitters do not look at what `write` gives, so for a script's own kind of file this does.
---@param out table
---@return file*
local function checked(out)
  local function write(self, ...)
    local is_written, message = out:write(...)
    return not is_written and message ~= nil and core.fail("cannot write: " .. tostring(message), 1, "io") or self
  end
  return setmetatable({ write = write }, { __index = out })
end

---@param renderer sqtt.internal.Script
---@param out file*
---@param result sqtt.Result
local function render_with(renderer, out, result)
  local write = search.compile(renderer)()
  if type(write) ~= "function" then
    core.fail(renderer.path .. ": a format must return a function of the output and the result", 1, "script")
  end
  write(out, result)
end

---@param script sqtt.internal.Script
---@param value any What `run` returned.
---@param out file*
---@param layout sqtt.internal.Layout
---@return sqtt.Result
function report.write(script, value, out, layout)
  local _ <close> = core.plain_locale()
  local format = layout.format or "text"
  if format == "text" and runtime.type(value) == "Profile" and not layout.sort then
    require("sqtt.render.tree").write(out, value, layout.top)
    return {}
  end
  local result = blaming(script, function()
    return report.as_result(value)
  end)
  if result.written then
    runtime.note_all(result.notes)
    return result
  end
  local names_picture = (layout.path or ""):lower():find "%.svg$"
  if result.plot and (format == "svg" or names_picture) then
    require("sqtt.plot").write(out, result.plot())
    runtime.note_all(result.notes)
    return result
  elseif format == "svg" then
    core.fail(script.name .. " has nothing to draw, so it cannot be written as SVG", 2)
  elseif names_picture then
    runtime.note(("%s has nothing to draw, so %s is text"):format(script.name, layout.path))
  end
  -- The text renderer cuts the rows by itself, to say how many more there are.
  local top = (format ~= "text" or result.text) and layout.top or nil
  result.rows = result.rows and arranged(result.rows, layout.sort, top)
  local own = not FORMATS[format] and search.format(format)
  if own then
    render_with(own, out, result)
  elseif format == "json" then
    require("sqtt.render.json").write(out, result, top and cut_tables(result, top))
  else
    require("sqtt.render." .. format).write(out, result, layout)
  end
  return result
end

---@param script sqtt.internal.Script
---@param returned any
---@param layout sqtt.internal.Layout
---@return sqtt.Result
function report.arranged_result(script, returned, layout)
  local result = blaming(script, function()
    return report.as_result(returned)
  end)
  result.rows = result.rows and arranged(result.rows, layout.sort, layout.top)
  return result
end

---One run of a declared report, for the command, Lua, C and Python alike.
---@class sqtt.internal.Call
---@field values table Its options, with their defaults.
---@field layout sqtt.internal.Layout
---@field run fun(input: any, out: file*): any What the report returns, unless that is a file.

---@param declaration sqtt.Report
---@param list sqtt.internal.Option[]
---@param given table
---@param format string Unless one is given, or the report has a default of its own.
---@return sqtt.internal.Call
function report.call_of(declaration, list, given, format)
  local call = { values = options.with_defaults(list, given), layout = options.shared_values(list, given, "table") }
  if call.values.format == nil and not (declaration.options or {}).format then
    call.values.format = format
  end
  function call.run(input, out)
    local returned = declaration.run(input, call.values, out)
    -- `return out:write(...)` is a natural way to end an emitter.
    return not io.type(returned) and returned ~= out and returned or nil
  end
  return call
end

---@param name string
---@param value any
---@param given? table
---@param format string
---@param out file*
---@return sqtt.internal.Script, any returned, sqtt.internal.Layout
local function run_named(name, value, given, format, out)
  search.offer_modules()
  local script = search.report(tostring(name)) or core.unknown("emitter", tostring(name), search.names())
  local declaration = search.compile(script)()
  if not report.is_declaration(declaration) then
    core.misuse(("'%s' is a plain script; only a declared report can be handed a value"):format(name))
  end
  local list, keys = report.options_of(script, declaration), {}
  local is_capture = runtime.type(value) == "Capture"
  for _, option in ipairs(list) do
    if is_capture or declaration.inputs == "none" or option.group ~= "filter" and option.group ~= "decoding" then
      table.insert(keys, option.key)
    end
  end
  local call =
    report.call_of(declaration, list, runtime.merged({ output = "-" }, runtime.check_keys(given, keys)), format)
  return script, call.run(is_capture and options.narrowed(value, list, given or {}) or value, out), call.layout
end

---@param name string
---@param value any
---@param given? table
---@return sqtt.Result
function report.run(name, value, given)
  local _ <close> = core.plain_locale()
  local function refuse()
    core.fail(tostring(name) .. " writes its own output, and gives no table")
  end
  local script, returned, layout = run_named(name, value, given, "json", { write = refuse } --[[@as file*]])
  return report.arranged_result(script, returned or blaming(script, refuse), layout)
end

---@param name string
---@param value any
---@param out? file*|string
---@param given? table
---@param path? string That of `out`.
function report.emit(name, value, out, given, path)
  local _ <close> = core.plain_locale()
  if type(out) == "string" then
    return runtime.write_file(out, function(file)
      report.emit(name, value, file, given, out)
    end)
  end
  out = type(out) == "table" and checked(out) or out or io.stdout
  if FORMATS[name] or not search.report(tostring(name)) and search.format(tostring(name)) then
    local layout = runtime.merged(runtime.check_keys(given, { "top", "sort" }), { format = name })
    report.write({ name = name, text = "" }, value, out, layout)
    return
  end
  local script, returned, layout = run_named(name, value, given, "text", out)
  layout.path = not layout.format and path or nil
  if returned then
    report.write(script, returned, out, layout)
  end
end

return report

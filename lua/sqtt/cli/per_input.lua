-- --per-input: runs a report on one input at a time, and puts the results side by side.
local Session = require "sqtt.cli.session"
local arguments = require "sqtt.cli.arguments"
local core = require "sqtt.core"
local report = require "sqtt.report"
local options = require "sqtt.options"
local runtime = require "sqtt.runtime"
local sqtt = require "sqtt"

local per_input = {}

local INPUT_FAULTS = { io = true, format = true, ["no-data"] = true, failed = true }

---A report that gives up with `sqtt.fail` does so because of its input, unless it asks for another exit status.
---@param raised any
---@return boolean
local function is_fault_of_input(raised)
  local kind, status = sqtt.error_kind(raised)
  return INPUT_FAULTS[kind] and status == 1
end

---Calls `use` with each input's capture, and closes it. A shard is then a share of the inputs.
---@param session sqtt.internal.Session
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@param use fun(capture: sqtt.Capture, input: string)
local function for_each(session, list, parsed, use)
  local values = runtime.merged(parsed.values)
  local number, count = (options.for_opening(list, values).shard or "1/1"):match "(%d+)/(%d+)"
  values.shard = nil
  if not parsed.inputs[1] then
    Session.open(parsed.inputs, list, values)
  end
  local used, fault = 0, nil
  for i = math.tointeger(number), #parsed.inputs, math.tointeger(count) do
    local input = parsed.inputs[i]
    local ok, message = pcall(function()
      use(Session.open(input, list, values), input)
    end)
    session:close_captures()
    if ok then
      used = used + 1
    elseif values.keep_going and is_fault_of_input(message) then
      fault = message
      session:leave_out(("%s: %s"):format(input, message))
    else
      error(message, 0)
    end
  end
  if fault and used == 0 then
    error(fault, 0)
  end
end

---@param session sqtt.internal.Session
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@param values table
---@return sqtt.Profile # with each input as a top frame
function per_input.profile(session, list, parsed, values)
  -- Merging equal sizes keeps the work at n log n.
  local sums, count = {}, 0
  for_each(session, list, parsed, function(capture, input)
    local profile = sqtt.profile_of(capture, values, true)
    if profile:total() == 0 then
      return runtime.note(input .. " has no stacks")
    elseif sums[1] and sums[1].by ~= profile.by then
      core.fail(("%s has stacks by %s, and the others by %s; choose with --by"):format(input, profile.by, sums[1].by))
    end
    profile, count = profile:under(input), count + 1
    local carries = count
    while carries % 2 == 0 do
      profile, carries = table.remove(sums):merge(profile), carries // 2
    end
    sums[#sums + 1] = profile
  end)
  return (sums[1] or sqtt.profile()):merge(table.unpack(sums, 2))
end

---@param tables sqtt.Table[]
---@param first integer
---@param last integer
---@return sqtt.Table
local function joined(tables, first, last)
  local middle = (first + last) // 2
  return first == last and tables[first]
    or joined(tables, first, middle):concat(joined(tables, middle + 1, last)):collect()
end

---@param rows sqtt.Table
---@return sqtt.Table
local function with_input_first(rows)
  local columns = { "input" }
  for _, column in ipairs(rows:columns()) do
    columns[#columns + 1] = column ~= "input" and column or nil
  end
  return rows:select(columns)
end

---@param session sqtt.internal.Session
---@param list sqtt.internal.Option[]
---@param parsed sqtt.internal.Parsed
---@param run fun(capture: sqtt.Capture): any
---@return sqtt.Result # every table has the column `input`, and the summaries are the table `inputs`
function per_input.result(session, list, parsed, run)
  local parts, summaries, partial, notes, failures = {}, {}, {}, {}, {}
  for_each(session, list, parsed, function(capture, input)
    local returned = run(capture)
    if not returned or io.type(returned) or type(returned) == "table" and returned.written then
      arguments.refuse "--per-input needs a report that gives a table, or stacks"
    end
    local result, own = report.as_result(returned), {}
    for name, rows in pairs(runtime.merged(result.tables, { rows = result.rows })) do
      own[name] = with_input_first(rows:derive("input", function()
        return input
      end)):collect()
    end
    for name, rows in pairs(own) do
      parts[name] = parts[name] or {}
      table.insert(parts[name], rows)
    end
    local summary = { input = input }
    for name, value in pairs(result.summary or {}) do
      summary[name] = summary[name] or value ~= sqtt.json.null and type(value) ~= "table" and value or nil
    end
    summaries[#summaries + 1] = result.summary and summary
    for _, name in ipairs(result.partial or {}) do
      partial[name] = summary[name] and true or partial[name]
    end
    for _, note in ipairs(result.notes) do
      notes[#notes + 1], notes[note] = not notes[note] and note or nil, true
    end
    failures[#failures + 1] = result.failed and input .. (result.failed == true and "" or ": " .. result.failed) or nil
  end)
  local tables = {}
  for name, own in pairs(parts) do
    tables[name] = joined(own, 1, #own)
  end
  if summaries[1] then
    local inputs = with_input_first(sqtt.table(summaries))
    tables.inputs = next(partial) and inputs:as_partial(runtime.sorted_keys(partial)) or inputs
  end
  local rows = tables.rows
  tables.rows = nil
  return {
    rows = rows,
    tables = tables,
    notes = { table.unpack(notes) },
    failed = failures[1] and table.concat(failures, "; "),
  }
end

return per_input

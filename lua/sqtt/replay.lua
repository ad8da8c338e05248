-- Capture:replay and Capture:save_replay
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

local replay = {}

local KINDS = { "remove", "hide", "defer", "prefetch", "hoist", "earlier", "latency", "ideal", "resident" }
-- The least and the greatest, for the kinds that take one.
local AMOUNTS = { earlier = { 0, 1e9 }, latency = { 0, 1000 }, resident = { -1e6, 1e6 } }
local FIGURES = { "cautious", "hopeful", "limit", "noise" }
local MORE = { "recorded_cycles", "instructions", "is_sample", "spent", "fault" }
local DEFAULT_BUDGET = 400000000

---@param row table
---@return table # as the engine takes it
local function check_edit(row)
  local kind, amount, line = rawget(row, "edit"), rawget(row, "amount"), rawget(row, "line")
  if not (" " .. table.concat(KINDS, " ") .. " "):find(" " .. tostring(kind) .. " ", 1, true) then
    core.unknown("edit", tostring(kind), KINDS)
  end
  local range = AMOUNTS[kind]
  if range and not (type(amount) == "number" and amount >= range[1] and amount <= range[2]) then
    core.misuse(("the edit %s needs an amount from %g to %g"):format(kind, range[1], range[2]))
  elseif kind == "resident" and not math.tointeger(amount) then
    core.misuse "the edit resident needs a whole number of waves"
  elseif kind ~= "resident" and not (type(line) == "number" and math.tointeger(line)) then
    core.misuse(("the edit %s needs the line of an instruction"):format(kind))
  end
  return { kind, range and amount or 0, line or 0 }
end

---@param change table[]
---@return string # such as "remove=4,9+resident=4"
local function name_of(change)
  local text, last = {}, {}
  for i, edit in ipairs(change) do
    local amount = AMOUNTS[edit[1]] and ("%g"):format(edit[2]) .. (edit[1] == "resident" and "" or ":") or ""
    local is_same = edit[1] == last[1] and edit[2] == last[2] and edit[1] ~= "resident"
    text[i] = is_same and "," or (i > 1 and "+" or "") .. edit[1] .. "=" .. amount
    text[i], last = text[i] .. (edit[1] == "resident" and "" or ("%d"):format(edit[3])), edit
  end
  return text[1] and table.concat(text) or "none"
end

---@param edits sqtt.Edits
---@return table[][] changes, string[] names
local function changes_of(edits)
  if runtime.type(edits) ~= "Table" and type(edits) ~= "table" then
    core.misuse "a replay needs a Table of edits, with the columns `edit` and `line`"
  end
  local changes, names, position = {}, {}, {}
  for _, row in ipairs(edits) do
    local name = rawget(row, "change") or false
    if not position[name] then
      changes[#changes + 1], names[#changes + 1], position[name] = {}, name, #changes + 1
    end
    table.insert(changes[position[name]], check_edit(row))
  end
  changes[1] = changes[1] or {}
  for i, change in ipairs(changes) do
    names[i] = names[i] and tostring(names[i]) or name_of(change)
  end
  return changes, names
end

---@param capture sqtt.Capture
---@return sqtt.Table # `domain dispatch`
local function traced_dispatches(capture)
  return capture:kernel_times():where({ listed = { min = 1 } }):select("domain", "dispatch")
end

---@param capture sqtt.Capture
---@param edits sqtt.Edits
---@param options? table
---@return sqtt.Table
function replay.gains(capture, edits, options)
  local changes, names = changes_of(edits)
  local budget, rows = runtime.check_keys(options, { "budget" }).budget or DEFAULT_BUDGET, {}
  for _, domain, dispatch in traced_dispatches(capture):each() do
    local gains = core.replay(capture:view { domain = { domain }, dispatch = dispatch }, changes, budget)
    for i, row in ipairs(gains) do
      table.insert(rows, runtime.merged(row, { domain = domain, dispatch = dispatch, edit = names[i] }))
    end
    budget = budget - gains[1].spent
  end
  local columns = { "domain", "edit", table.unpack(FIGURES) }
  table.move({ "dispatch", table.unpack(MORE) }, 1, #MORE + 1, #columns + 1, columns)
  local styles = { cautious = "share", hopeful = "share", limit = "share", noise = "share" }
  return require("sqtt.table").from_rows(rows, columns):styled(styles)
end

---@param capture sqtt.Capture
---@param path string
---@param edits sqtt.Edits
---@param options? table
function replay.save(capture, path, edits, options)
  local changes, names = changes_of(edits)
  local reading, dispatches =
    runtime.check_keys(options, { "reading" }).reading or "cautious", traced_dispatches(capture)
  if reading ~= "cautious" and reading ~= "hopeful" then
    core.unknown("reading", tostring(reading), { "cautious", "hopeful" })
  elseif changes[2] or #dispatches ~= 1 then
    core.misuse(("a prediction is of one change to one dispatch, not of %d to %d"):format(#changes, #dispatches))
  end
  local view = capture:view { domain = { dispatches[1].domain }, dispatch = dispatches[1].dispatch }
  local rows = core.predict(view, changes, reading == "hopeful")
  require("sqtt").write_archive(path, require "sqtt.prediction"(view, rows, ("%s (%s)"):format(names[1], reading)))
end

return replay

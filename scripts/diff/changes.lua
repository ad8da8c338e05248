-- What was changed in the code of each build, and what each change cost or saved.
local builds = require "common.builds"
local edits = require "diff.edits"
local lines_of_loop = require "common.loop_lines"
local sqtt = require "sqtt"
local times = require "diff.times"

local changes = {}

local COLUMNS =
  { "kind", "text", "before_line", "after_line", "cycles", "count", "before_text", "in_main_loop", "kernel" }
local MOST_BUILDS = 4
-- More forms than this of one family are one row.
local MOST_FORMS = 2
local GROUPED_CLASSES = { wait = true, valu = true, salu = true, matrix = true }
local LOAD_COUNTERS = { vmcnt = true, loadcnt = true }

---One side's dispatch of a build.
---@class diff.Run
---@field view sqtt.Capture
---@field dispatch integer
---@field scale number What turns its charges into elapsed cycles.
---@field code diff.Instruction[]|table[]
---@field main? sqtt.Row Of `loops`.

---@class diff.RunPair
---@field key string
---@field before diff.Run
---@field after diff.Run

---@param row sqtt.Row
---@return string # the same for instructions that may share a row
local function group_of(row)
  if row.class ~= "wait" and row.access then
    return row.unit .. " " .. row.access
  end
  return GROUPED_CLASSES[row.class] and row.class or "other"
end

---@param run diff.Run
---@param has_loop boolean Both sides have a main loop.
local function list_code(run, has_loop)
  local code = run.view:code():where { line = { missing = false } }
  local holds = has_loop and lines_of_loop(run.view, run.main.header) or {}
  local first, last = math.huge, 0
  for line in pairs(holds) do
    first, last = math.min(first, line), math.max(last, line)
  end
  run.code = {}
  for row in code:select("line", "text", "opcode", "mnemonic", "class", "unit", "access", "limits", "hits"):rows() do
    local own = { line = row.line, text = row.text, shape = edits.shape_of(row), group = group_of(row) }
    own.family = (row.access or row.class == "wait" or row.class == "matrix") and own.group or row.mnemonic or ""
    own.part, own.hits, own.limits = row.line < first and 1 or row.line <= last and 2 or 3, row.hits or 0, row.limits
    own.leap = row.class == "branch" and row.text or nil
    table.insert(run.code, own)
  end
end

---@param capture sqtt.Capture
---@param list builds.List
---@param build builds.Build?
---@return diff.Run?
local function run_of(capture, list, build)
  local model = build and build.cycles and builds.model(build)
  if not model or model.traced == 0 or not model.launched then
    return nil
  end
  local view, typical =
    builds.view(capture, list, model.domain, { model.dispatch }, true), assert(build).typical or model
  local scale = builds.scale(typical, model.traced)
  return #view:elapsed() > 0
      and { view = view, dispatch = model.dispatch, scale = scale, main = view:loops():where({ is_main = true })[1] }
    or nil
end

---@param captures sqtt.Capture[]
---@param paired diff.Times
---@return diff.RunPair[] # of the builds whose time changed most
function changes.runs(captures, paired)
  local ranked, runs = {}, {}
  for i, pair in ipairs(paired.pairs) do
    local before, after = (pair.before or {}).cycles, (pair.after or {}).cycles
    ranked[#ranked + 1] = before and after and { i, math.abs(after - before) + 0.0 }
  end
  for _, i in sqtt.table(ranked, { "pair", "size" }):sort("-size"):head(MOST_BUILDS):each "pair" do
    local pair = paired.pairs[i]
    local before, after = run_of(captures[1], paired.before, pair.before), run_of(captures[2], paired.after, pair.after)
    runs[#runs + 1] = before and after and { key = pair.key, before = before, after = after }
  end
  return runs
end

---Waiting is charged to the access that was waited for. Where the wait itself was edited, it is the wait's.
---@param run diff.Run
---@param is_edited table<integer, true> By line.
---@return table<integer, number> # elapsed cycles, by line
local function cycles_by_line(run, is_edited)
  local cycles, waits, waited = {}, run.view:wait_sums():where { waited = { min = 1 } }, {}
  local charges = run.view:elapsed():where { line = { missing = false } }
  for _, line, spent in charges:group({ by = "line", cycles = { "sum", "cycles" } }):each() do
    cycles[line] = spent * run.scale
  end
  local blocked = charges:where({ cause = { match = "_wait$" } }):group { by = "line", blocked = { "sum", "cycles" } }
  for _, line, own in waits:each("line", "waited") do
    waited[line] = (waited[line] or 0) + own
  end
  for _, line, wait, own, all in waits:join(blocked, "line"):each("line", "wait_line", "waited", "blocked") do
    if is_edited[wait] then
      local moved = all * run.scale * own / waited[line]
      cycles[line], cycles[wait] = cycles[line] - moved, (cycles[wait] or 0) + moved
    end
  end
  return cycles
end

---@param found diff.Edit[]
---@return diff.Edit[][] # like edits together
local function group_edits(found)
  local forms, counts, groups, by_key, keys = {}, {}, {}, {}, {}
  for i, edit in ipairs(found) do
    local old, new, own = edit.old or {}, edit.new or {}, edit.new or edit.old --[[@as table]]
    local family = ("%s %s %s"):format(edit.kind, old.part == 2 or new.part == 2, own.group)
    -- A wait for memory is unlike one for LDS.
    family = family .. ((edit.old or own).limits or ""):gsub("=%d+", "")
    keys[i] = { family, ("%s\0%s\0%s"):format(family, old.shape, new.shape) }
    counts[family], forms[keys[i][2]] = (counts[family] or 0) + (forms[keys[i][2]] and 0 or 1), true
  end
  for i, edit in ipairs(found) do
    local key = keys[i][counts[keys[i][1]] > MOST_FORMS and 1 or 2]
    if not by_key[key] then
      by_key[key] = {}
      table.insert(groups, by_key[key])
    end
    table.insert(by_key[key], edit)
  end
  return groups
end

---@param group diff.Edit[]
---@param before table<integer, number>
---@param after table<integer, number>
---@return table # which stands for them by the one with the largest effect
local function row_of(group, before, after)
  local row, most = { kind = group[1].kind, count = #group, cycles = 0.0 }, -1
  for _, edit in ipairs(group) do
    local old, new = edit.old or {}, edit.new or {}
    local effect = (after[new.line] or 0) - (before[old.line] or 0)
    row.cycles = row.cycles + effect
    if math.abs(effect) > most then
      most, row.text, row.before_line, row.after_line = math.abs(effect), new.text or old.text, old.line, new.line
      row.before_text, row.in_main_loop = old.text, old.part == 2 or new.part == 2
    end
  end
  row.size = math.abs(row.cycles)
  return row
end

---@param run diff.Run
---@return integer all, integer counted How many waits of its main loop are for all loads, and for some.
local function count_load_waits(run)
  local all, counted = 0, 0
  for _, own in ipairs(run.code) do
    for counter, limit in (own.part == 2 and own.hits > 0 and own.limits or ""):gmatch "(%w+)=(%d+)" do
      if LOAD_COUNTERS[counter] then
        all, counted = all + (limit == "0" and 1 or 0), counted + (limit == "0" and 0 or 1)
      end
    end
  end
  return all, counted
end

---@param pair diff.RunPair
---@return string?
local function describe_waits(pair)
  local old_all, old_counted = count_load_waits(pair.before)
  local new_all, new_counted = count_load_waits(pair.after)
  local function waits(count, kind)
    return count == 1 and ("one %swait"):format(kind) or ("%d %swaits"):format(count, kind)
  end
  if new_all < old_all and new_counted > old_counted then
    return ("%s for all loads became %s"):format(
      waits(old_all - new_all, ""),
      waits(new_counted - old_counted, "counted ")
    )
  elseif new_all > old_all and new_counted < old_counted then
    return ("%s became %s for all loads"):format(
      waits(old_counted - new_counted, "counted "),
      waits(new_all - old_all, "")
    )
  end
  return nil
end

---@param pair diff.RunPair
---@param rows table[] Gets its changes.
local function add_changes(pair, rows)
  local has_loop, found, is_edited = pair.before.main ~= nil and pair.after.main ~= nil, {}, { {}, {} }
  list_code(pair.before, has_loop)
  list_code(pair.after, has_loop)
  for _, edit in ipairs(edits.between(pair.before.code, pair.after.code)) do
    local old, new = edit.old or {}, edit.new or {} --[[@as table]]
    found[#found + 1] = (old.hits or 0) + (new.hits or 0) > 0 and edit or nil
    is_edited[1][old.line or false], is_edited[2][new.line or false] = true, true
  end
  if found[1] then
    local is_damaged = pair.before.view:elapsed():is_partial "cycles" or pair.after.view:elapsed():is_partial "cycles"
    local before, after = cycles_by_line(pair.before, is_edited[1]), cycles_by_line(pair.after, is_edited[2])
    for _, group in ipairs(group_edits(found)) do
      rows[#rows + 1] = row_of(group, before, after)
      rows[#rows].kernel = pair.key
      rows[#rows].cycles = not is_damaged and rows[#rows].cycles or nil
    end
  end
end

---@param runs diff.RunPair[]
---@return sqtt.Table # the largest effects first
---@return string[] # what they amount to, where that has a name
function changes.of(runs)
  local rows, lines = {}, {}
  for _, pair in ipairs(runs) do
    add_changes(pair, rows)
    local waits = describe_waits(pair)
    local where = runs[2] and " of " .. times.short(pair.key) or ""
    lines[#lines + 1] = waits and ("In the main loop%s, %s."):format(where, waits)
  end
  return sqtt.table(rows, { "size", table.unpack(COLUMNS) }):sort("-size"):select(COLUMNS), lines
end

return changes

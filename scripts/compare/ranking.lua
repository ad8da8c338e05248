-- Which builds of several inputs compete, and which input wins.
local builds = require "common.builds"
local conditions = require "common.conditions"
local pairing = require "common.pairing"
local ratio = require "common.ratio"
local sqtt = require "sqtt"

local ranking = {}

local MOST_TIED = 4

---@class compare.Input
---@field input string
---@field builds builds.List
---@field rows table<builds.Build, table>
---@field cycles? integer Of what all inputs have.
---@field is_partial? boolean Likewise; or it is uncertain.

---@class compare.Ranking
---@field headline string With %s for each of `names`.
---@field names string[]
---@field best? string An input.
---@field best_cycles? integer
---@field common integer How many builds and shapes every input has.

---@param row table
---@return boolean
local function can_rank(row)
  return row.elapsed_cycles ~= nil and not row.partial and not row.uncertain
end

---Each input is paired with the first, as `diff` would pair it. What is left over competes by name and shape.
---@param inputs compare.Input[]
---@param notes string[]
---@return table[][] races, table[][] common Those that every input is in.
local function find_races(inputs, notes)
  local first, races, race_of, is_guessed = inputs[1], {}, {}, false
  local function enter(key, row)
    if not race_of[key] then
      races[#races + 1] = {}
      race_of[key] = races[#races]
    end
    table.insert(race_of[key], row)
  end
  for _, build in ipairs(first.builds) do
    enter(inputs[2] and build or "all", first.rows[build])
  end
  for i = 2, #inputs do
    for _, pair in ipairs(pairing.match(first.builds, inputs[i].builds)) do
      if pair.after then
        enter(pair.before or pair.after.name .. "\0" .. (pair.after.shape or ""), inputs[i].rows[pair.after])
      end
      is_guessed = is_guessed or first.builds[2] and (pair.rule == "rank" or pair.rule == "last")
    end
  end
  if is_guessed then
    table.insert(notes, "Some builds differ in their shape or name, and are paired by rank, or as the last ones left.")
  end
  local common = {}
  for _, build in ipairs(inputs[2] and first.builds or {}) do
    common[#common + 1] = #race_of[build] == #inputs and race_of[build] or nil
  end
  return races, common
end

---Gives each row its `change` from the fastest in its race.
---@param race table[]
---@param warnings table[]
local function run_race(race, warnings)
  local leader
  for _, row in ipairs(race) do
    leader = can_rank(row) and (not leader or row.elapsed_cycles < leader.elapsed_cycles) and row or leader
  end
  for _, row in ipairs(race) do
    row.change = can_rank(row) and ratio(row.elapsed_cycles - leader.elapsed_cycles, leader.elapsed_cycles) or nil
    for _, warning in ipairs(row.change and conditions.differences(leader.conditions, row.conditions) or {}) do
      warnings[#warnings + 1], warning.input, warning.best = warning, row.title, leader.title
    end
  end
end

---@param runners { title: string, input: string, cycles: integer?, is_partial: boolean? }[]
---@param scope string What they are ranked over.
---@return table # a compare.Ranking without `common`
local function crown(runners, scope)
  local least, leaders, has_partial = math.maxinteger, {}, false
  for _, runner in ipairs(runners) do
    has_partial = has_partial or runner.is_partial == true
    if not runner.is_partial and runner.cycles <= least then
      least, leaders = runner.cycles, runner.cycles < least and {} or leaders
      table.insert(leaders, runner)
    end
  end
  local names, rest = {}, has_partial and " Times that are partial or uncertain are not ranked." or ""
  for i = 1, math.min(#leaders, MOST_TIED) do
    names[i] = leaders[i].title
  end
  if not leaders[1] then
    return { headline = "There is no winner: every time is partial, uncertain or missing.", names = names }
  elseif leaders[2] then
    local more = #leaders > MOST_TIED and (" and %d more"):format(#leaders - MOST_TIED) or ""
    local tied = ("%s"):rep(#names, leaders[3] and ", " or " and ") .. more
    return { headline = "There is no winner: " .. tied .. " take the same time" .. scope .. "." .. rest, names = names }
  end
  return {
    headline = "%s is the fastest" .. scope .. "." .. rest,
    names = names,
    best = leaders[1].input,
    best_cycles = least,
  }
end

---@param inputs compare.Input[] Several.
---@param common table[][]
---@return table
local function rank_inputs(inputs, common)
  if not common[1] then
    return { headline = "There is no winner: no kernel is in every input.", names = {} }
  end
  local runners, has_others = {}, false
  for i, own in ipairs(inputs) do
    own.cycles, own.is_partial = 0, own.builds.lacks_some
    for _, race in ipairs(common) do
      own.cycles, own.is_partial = own.cycles + (race[i].busy_cycles or 0), own.is_partial or not can_rank(race[i])
    end
    runners[i] = { title = own.input, input = own.input, cycles = own.cycles, is_partial = own.is_partial }
    has_others = has_others or #own.builds > #common
  end
  local kernels = common[2] and ("the %d kernels"):format(#common) or "the one kernel"
  local scope = (common[2] or has_others) and (" over %s that all inputs have"):format(kernels) or ""
  return crown(runners, scope .. (has_others and "; the others are not counted" or ""))
end

---@param inputs compare.Input[]
---@param notes string[]
---@return compare.Ranking
---@return sqtt.Table # how variants differ from the fastest in what makes them comparable
function ranking.of(inputs, notes)
  local races, common = find_races(inputs, notes)
  local warnings, runners = {}, {}
  for _, race in ipairs(races) do
    if race[2] or not inputs[2] then
      run_race(race, warnings)
    end
  end
  for i, row in ipairs(not inputs[2] and races[1] or {}) do
    runners[i] = { title = row.title, input = row.input, cycles = row.elapsed_cycles, is_partial = not can_rank(row) }
  end
  local outcome = inputs[2] and rank_inputs(inputs, common) or crown(runners, "")
  outcome.common = inputs[2] and #common or #runners
  if not inputs[2] then
    local total = builds.total(inputs[1].builds)
    inputs[1].cycles, inputs[1].is_partial = total.busy, total.is_partial or total.is_uncertain
  end
  return outcome, sqtt.table(warnings, { "input", "best", "what", "before", "after", "text" })
end

return ranking

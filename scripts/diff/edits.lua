-- Finds what was added, removed, moved or changed between two listings.
local alignment = require "diff.alignment"

local edits = {}

---@class diff.Instruction
---@field line integer
---@field text string
---@field shape string
---@field family string Only instructions of one family are taken for changed forms of each other.
---@field leap? string The text of a branch, which says how far it goes.
---@field part integer 1 before the main loop, 2 in it, and 3 after it.

---@class diff.Edit
---@field kind "added"|"removed"|"moved"|"changed"
---@field old? diff.Instruction
---@field new? diff.Instruction

---An instruction without its registers, and without the addresses that it names.
---@param row sqtt.Row Of `code`.
---@return string
function edits.shape_of(row)
  if row.class == "branch" then
    return row.opcode
  end
  local operands = (row.text or "")
    :gsub("^%S+", "")
    :gsub("%f[%w_]([vsa])%[[%d:]+%]", "%1")
    :gsub("%f[%w_]([vsa])%d+%f[^%w_]", "%1")
    :gsub(" ?offset%d?:%-?%w+", "")
    :gsub("0x%x%x%x%x+", "0x")
  return (row.mnemonic or "") .. operands
end

---@param list diff.Instruction[]
---@param keeps fun(own: diff.Instruction): any
---@param first? integer
---@param last? integer
---@return diff.Instruction[]
local function filter(list, keeps, first, last)
  local kept = {}
  for i = first or 1, last or #list do
    kept[#kept + 1] = keeps(list[i]) and list[i] or nil
  end
  return kept
end

---@class diff.Matching
---@field found diff.Edit[]
---@field is_taken table<diff.Instruction, true>

---@param matching diff.Matching
---@param kind string?
---@param old diff.Instruction
---@param new diff.Instruction
local function take(matching, kind, old, new)
  matching.is_taken[old], matching.is_taken[new] = true, true
  matching.found[#matching.found + 1] = kind and { kind = kind, old = old, new = new }
end

---@param matching diff.Matching
---@param list diff.Instruction[]
---@param first? integer
---@param last? integer
---@return diff.Instruction[]
local function left_over(matching, list, first, last)
  return filter(list, function(own)
    return not matching.is_taken[own]
  end, first, last)
end

---@param matching diff.Matching
---@param old diff.Instruction[]
---@param new diff.Instruction[]
local function take_moved(matching, old, new)
  local waiting = {}
  new = left_over(matching, new)
  for i = #new, 1, -1 do
    waiting[new[i].shape] = waiting[new[i].shape] or {}
    table.insert(waiting[new[i].shape], new[i])
  end
  for _, own in ipairs(left_over(matching, old)) do
    local partner = table.remove(waiting[own.shape] or {})
    if partner then
      take(matching, "moved", own, partner)
    end
  end
end

---@param matching diff.Matching
---@param old diff.Instruction[]
---@param new diff.Instruction[]
local function take_changed(matching, old, new)
  local partners = alignment.match(old, new, "family")
  for i, own in ipairs(old) do
    if partners[i] then
      take(matching, "changed", own, new[partners[i]])
    end
  end
end

---One instruction in the very place of another is a change, even if its like went missing elsewhere.
---@param matching diff.Matching
---@param old diff.Instruction[]
---@param new diff.Instruction[]
local function match_part(matching, old, new)
  local partners = alignment.match(old, new, "shape")
  local gaps = alignment.gaps(partners, #old, #new)
  for i, j in pairs(partners) do
    take(matching, nil, old[i], new[j])
  end
  for _, gap in ipairs(gaps) do
    if gap[1] == gap[2] and gap[3] == gap[4] then
      take_changed(matching, { old[gap[1]] }, { new[gap[3]] })
    end
  end
  take_moved(matching, old, new)
  for _, gap in ipairs(gaps) do
    take_changed(matching, left_over(matching, old, gap[1], gap[2]), left_over(matching, new, gap[3], gap[4]))
  end
end

---@param old diff.Instruction[]
---@param new diff.Instruction[]
---@return boolean
local function are_equal(old, new)
  for i = 1, math.max(#old, #new) do
    if not (old[i] and new[i] and old[i].shape == new[i].shape and old[i].leap == new[i].leap) then
      return false
    end
  end
  return true
end

---The main loops are held against each other, and so are the parts around them.
---@param old diff.Instruction[]
---@param new diff.Instruction[]
---@return diff.Edit[]
function edits.between(old, new)
  local matching = { found = {}, is_taken = {} }
  -- Which loop is the main one can differ where the code does not.
  if are_equal(old, new) then
    return {}
  end
  for part = 1, 3 do
    local function is_inside(own)
      return own.part == part
    end
    match_part(matching, filter(old, is_inside), filter(new, is_inside))
  end
  take_moved(matching, old, new)
  for _, own in ipairs(left_over(matching, old)) do
    table.insert(matching.found, { kind = "removed", old = own })
  end
  for _, own in ipairs(left_over(matching, new)) do
    table.insert(matching.found, { kind = "added", new = own })
  end
  return matching.found
end

return edits

-- Lines two sequences up, by their longest common subsequence.
local alignment = {}

local BITS = 63
local FULL = (1 << BITS) - 1
-- Of the table below, in words. Stretches that need more stay unmatched.
local MOST_WORDS = 1 << 22

---A stretch of each sequence, with both ends included.
---@alias diff.Stretch { [1]: integer, [2]: integer, [3]: integer, [4]: integer }

---Hyyrö's bit-parallel form of the usual table. A bit of row i is 0 where the subsequence grows along `new`.
---@param old any[]
---@param new any[]
---@param stretch diff.Stretch
---@return integer[][]
local function fill_table(old, new, stretch)
  local first, last, from, to = table.unpack(stretch)
  local words, places, rows, none = (to - from) // BITS + 1, {}, { [first - 1] = {} }, {}
  for j = from, to do
    local own, word = places[new[j]] or {}, (j - from) // BITS + 1
    places[new[j]], own[word] = own, (own[word] or 0) | 1 << (j - from) % BITS
  end
  for word = 1, words do
    rows[first - 1][word] = FULL
  end
  for i = first, last do
    local above, row, own, carry = rows[i - 1], {}, places[old[i]] or none, 0
    for word = 1, words do
      local bits, matches = above[word], own[word] or 0
      local sum = bits + (bits & matches) + carry
      row[word], carry = (sum | bits & ~matches) & FULL, sum >> BITS
    end
    rows[i] = row
  end
  return rows
end

---@param old any[]
---@param new any[]
---@param stretch diff.Stretch
---@param partners table<integer, integer>
local function match_stretch(old, new, stretch, partners)
  local first, last, from, to = table.unpack(stretch)
  while first <= last and from <= to and old[first] == new[from] do
    partners[first], first, from = from, first + 1, from + 1
  end
  if first > last or from > to or (last - first) * ((to - from) // BITS) > MOST_WORDS then
    return
  end
  local rows = fill_table(old, new, { first, last, from, to })
  while last >= first and to >= from do
    if old[last] == new[to] then
      partners[last], last, to = to, last - 1, to - 1
    elseif rows[last][(to - from) // BITS + 1] >> (to - from) % BITS & 1 == 1 then
      to = to - 1
    else
      last = last - 1
    end
  end
end

---The stretches that are still unmatched on both sides.
---@param partners table<integer, integer>
---@param old_count integer
---@param new_count integer
---@return diff.Stretch[]
function alignment.gaps(partners, old_count, new_count)
  local gaps, first, from = {}, 1, 1
  for i = 1, old_count + 1 do
    local partner = i > old_count and new_count + 1 or partners[i]
    if partner then
      gaps[#gaps + 1] = i > first and partner > from and { first, i - 1, from, partner - 1 } or nil
      first, from = i + 1, partner + 1
    end
  end
  return gaps
end

---Matches by the first key, then what is left between those matches by the next, and so on.
---@param old table[]
---@param new table[]
---@param ... string
---@return table<integer, integer> # from a position in `old` to its partner's in `new`; they rise together
function alignment.match(old, new, ...)
  local partners = {}
  for _, key in ipairs { ... } do
    local keys = { {}, {} }
    for side, rows in ipairs { old, new } do
      for i, row in ipairs(rows) do
        keys[side][i] = row[key]
      end
    end
    for _, gap in ipairs(alignment.gaps(partners, #old, #new)) do
      match_stretch(keys[1], keys[2], gap, partners)
    end
  end
  return partners
end

return alignment

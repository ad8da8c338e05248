-- An edit moves the source lines below it. They are recognised by their text, if both captures have a copy of the file,
-- and else by their opcodes.
local alignment = require "diff.alignment"

---@param side diff.Side
---@return table<string, table> # by kernel and file: `{ item, number, text, opcodes }` in order, and `has_text`
local function files_of(side)
  local files = {}
  for _, item in pairs(side.items.lines or {}) do
    local file, number = item.name:match "^(.*):(%d+)$"
    if file and math.tointeger(number) then
      local key, text = item.kernel .. "\0" .. file, item.text
      table.sort(item.opcodes)
      files[key] = files[key] or { has_text = true }
      files[key].has_text = files[key].has_text and text ~= nil
      table.insert(
        files[key],
        { item = item, number = math.tointeger(number), text = text, opcodes = table.concat(item.opcodes, " ") }
      )
    end
  end
  for _, lines in pairs(files) do
    table.sort(lines, function(a, b)
      return a.number < b.number
    end)
  end
  return files
end

---A line that changed is taken to have moved as far as the matched line above it did, or else the one below.
---@param old table[]
---@param new table[]
---@param partners table<integer, integer>
local function match_changed(old, new, partners)
  for _, gap in ipairs(alignment.gaps(partners, #old, #new)) do
    local first, last, from, to = table.unpack(gap)
    local above = first > 1 and new[from - 1].number - old[first - 1].number or 0
    local below = last < #old and new[to + 1].number - old[last + 1].number or above
    local places = {}
    for j = from, to do
      places[new[j].number] = j
    end
    for i = first, last do
      local partner = places[old[i].number + above] or places[old[i].number + below]
      if partner and partner >= from then
        partners[i], from = partner, partner + 1
      end
    end
  end
end

---Opcodes alone can pair a line with a like one nearby. If as many lines agree where they stand, nothing moved.
---@param old table[]
---@param new table[]
---@param key string
---@param partners table<integer, integer>
---@return boolean
local function has_moved(old, new, key, partners)
  local standing, gain = {}, 0
  for _, line in ipairs(new) do
    standing[line.number] = line[key]
  end
  for i, line in ipairs(old) do
    gain = gain + (partners[i] and 1 or 0) - (standing[line.number] == line[key] and 1 or 0)
  end
  return gain > 0
end

---Gives each line before the name that it has after, and its own as `was`.
---@param before diff.Side
---@param after diff.Side
---@return string? # a note
return function(before, after)
  local new_files, names, moved = files_of(after), {}, 0
  for key, old in pairs(files_of(before)) do
    local new = new_files[key] or {}
    local by = old.has_text and new.has_text and "text" or "opcodes"
    local partners = alignment.match(old, new, by)
    if has_moved(old, new, by, partners) then
      match_changed(old, new, partners)
      for i, line in ipairs(old) do
        names[line.item] = partners[i] and new[partners[i]].item.name or line.item.name .. " (gone)"
        moved = moved + (partners[i] and names[line.item] ~= line.item.name and 1 or 0)
      end
    end
  end
  local frames = {}
  before:rename("lines", function(item)
    item.was = names[item] and names[item] ~= item.name and item.name or nil
    frames[item.name] = item.was and names[item]
    return names[item] or item.name, item.kernel
  end)
  before.stacks = next(frames) and before.stacks:rename(frames) or before.stacks
  return moved > 0 and "Source lines that an edit moved are matched, and go by their new numbers; `was` has the old."
    or nil
end

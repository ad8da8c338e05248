-- check --archive: the manifest, with the files that it describes. It is sent to others, so it holds nothing from
-- outside the capture, and does not say where the capture lies.
local gather = require "common.gather"
local sqtt = require "sqtt"

local WITHHELD = '"[of a link that leads out of the capture, and is not packed]"'
-- JSON never holds these bytes as they are.
local MASKS, UNMASKED = { ["\\\\"] = "\1", ['\\"'] = "\2" }, { ["\1"] = "\\\\", ["\2"] = '\\"' }

---@param paths string[]
---@return integer # the length of the folder that they all lie in
local function common_length(paths)
  local folder = (paths[1] or ""):match "^.*/" or ""
  for _, path in ipairs(paths) do
    while path:sub(1, #folder) ~= folder do
      folder = folder:sub(1, -2):match "^.*/" or ""
    end
  end
  -- A trace folder keeps its name, which says which dispatch it is.
  return #(folder:match "^(.*/)[^/]+/$" or folder)
end

---@param json string
---@return string # in which every quote begins or ends a string
local function masked(json)
  return (json:gsub('\\[\\"]', MASKS))
end

---@param text string
---@return string # as it stands in masked JSON
local function spelled(text)
  return masked(sqtt.json.encode(text):sub(2, -2))
end

---@param names table<string, string> In the archive, by path.
---@return { pattern: string, new: string }[] # for each folder that the paths begin with, the longest first
local function renamings(names)
  local new_of, list = {}, {}
  for path, name in pairs(names) do
    -- The two end alike, so only their beginnings differ.
    repeat
      local old_last, new_last = path:match "[^/]*/?$", name:match "[^/]*/?$"
      local is_same = old_last == new_last and name ~= ""
      if is_same then
        path, name = path:sub(1, -#old_last - 1), name:sub(1, -#new_last - 1)
      end
    until not is_same
    new_of[path] = path ~= "" and name or nil
  end
  for old, new in pairs(new_of) do
    table.insert(
      list,
      { pattern = '([" (])' .. spelled(old):gsub("%p", "%%%0"), new = "%1" .. spelled(new):gsub("%%", "%%%%") }
    )
  end
  table.sort(list, function(a, b)
    return #a.pattern > #b.pattern or #a.pattern == #b.pattern and a.pattern < b.pattern
  end)
  return list
end

---@param manifest string
---@param names table<string, string> In the archive, by path.
---@param outside string[] Paths. A message that names one may also quote it.
---@return string
local function with_own_paths(manifest, names, outside)
  local text = masked(manifest)
  for _, path in ipairs(outside) do
    local wanted = spelled(path:match "[^/]*$")
    text = text:gsub('"[^"]*"', function(string)
      return string:find(wanted, 1, true) and WITHHELD or nil
    end)
  end
  for _, renaming in ipairs(renamings(names)) do
    text = text:gsub(renaming.pattern, renaming.new)
  end
  return (text:gsub("[\1\2]", UNMASKED))
end

---@param path string
---@param result sqtt.Result
---@param files sqtt.Table With `path` and `real_path`.
return function(path, result, files)
  local inside, outside =
    files:where { real_path = { missing = false } }, files:where { real_path = { missing = true } }
  local entries, cut, names, is_taken = { { name = "manifest.json" } }, common_length(inside:values "real_path"), {}, {}
  for _, own, real_path in inside:each("path", "real_path") do
    local name = real_path:sub(cut + 1)
    entries[#entries + 1] = not is_taken[name] and { name = name, path = own } or nil
    names[own], names[real_path], is_taken[name] = name, name, true
  end
  local described = { tables = {} }
  for key, value in pairs(result) do
    described[key] = described[key] or value
  end
  for name, rows in pairs(result.tables) do
    described.tables[name] = rows
  end
  described.tables.files = inside:select(result.tables.files:columns())
  described.tables.code_objects = result.tables.code_objects:join(inside:select "path", "path")
  local manifest = gather(function(out)
    sqtt.emit("json", described, out)
  end)
  entries[1].text = with_own_paths(manifest, names, outside:values "path")
  sqtt.write_archive(path, entries)
  if #outside > 0 then
    local left_out = sqtt.format.count(#outside, "file")
    sqtt.note(("left out %s that links lead to from the capture, such as %s"):format(left_out, outside[1].path))
  end
  sqtt.note(("wrote %s, with %s"):format(path, sqtt.format.count(#entries, "file")))
end

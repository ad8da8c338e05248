-- check --archive: the manifest, with the files that it describes.
local gather = require "common.gather"
local sqtt = require "sqtt"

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
  return #(folder:match "^(.*/)[^/]+/$" or "")
end

---@param path string
---@param result sqtt.Result
---@param files sqtt.Table
return function(path, result, files)
  local manifest = gather(function(out)
    sqtt.emit("json", result, out)
  end)
  local paths = files:values "path"
  local entries, cut, is_taken = { { name = "manifest.json", text = manifest } }, common_length(paths), {}
  for _, own in ipairs(paths) do
    local name = ("/" .. own:sub(cut + 1)):gsub("/%.%.%f[/]", "/up"):gsub("/%.%f[/]", ""):gsub("^/+", "")
    entries[#entries + 1], is_taken[name] = not is_taken[name] and { name = name, path = own } or nil, true
  end
  sqtt.write_archive(path, entries)
  sqtt.note(("wrote %s, with %s"):format(path, sqtt.format.count(#entries, "file")))
end

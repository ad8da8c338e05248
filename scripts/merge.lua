local pprof = require "common.pprof"
local sqtt = require "sqtt"

---@param path string
---@return string? # the unzipped message, if the file is a pprof profile
local function pprof_bytes(path)
  if sqtt.read_file(path, 0, 2) ~= "\31\139" then
    return nil
  end
  local bytes, fault = sqtt.gunzip(sqtt.read_file(path))
  if not bytes then
    return sqtt.fail(("%s: %s"):format(path, fault))
  end
  -- Text has no NUL, and a profile's first string is empty.
  return bytes:find "\0" and bytes or nil
end

---@param seen table<string, { what: string, path: string }> What the earlier files hold.
---@param kinds table What `absorb` gave.
---@param path string
local function insist_on_like_types(seen, kinds, path)
  for key, what in pairs { main = kinds[1], calls = kinds.calls and "calls as " .. kinds.calls } do
    seen[key] = seen[key] or { what = what, path = path }
    if seen[key].what ~= what then
      sqtt.fail(("%s holds %s, but %s holds %s"):format(path, what, seen[key].path, seen[key].what))
    end
  end
end

---@param paths string[]
---@param options table
---@param out file*
local function merge_folded(paths, options, out)
  local form = options.folded_form or "plain"
  local settings = { folded_form = form, keep_offsets = true, keep_going = options.keep_going }
  sqtt.emit("folded", sqtt.open(paths, settings), out, { counts = form == "counts" })
end

---@type sqtt.Report
return {
  summary = "Add up the folded or pprof files of several shards",
  description = "The result is that of one run without --shard. Every shard needs the same inputs and options.\n"
    .. "For the lines of folded --counts, give --folded-form counts.",
  uses = {},
  inputs = "none",
  run = function(paths, options, out)
    if type(paths) ~= "table" or not paths[1] then
      sqtt.fail("merge needs the files that folded or pprof wrote", 2)
    end
    local folded, total, first, is_given, seen, originals = {}, pprof.new(), nil, {}, {}, {}
    for _, path in ipairs(paths) do
      if is_given[path] then
        sqtt.fail(path .. " is given twice, and would be counted twice", 2)
      end
      is_given[path] = true
      local bytes = pprof_bytes(path)
      if bytes and originals[bytes] then
        sqtt.note(("%s repeats %s, and is counted once"):format(path, originals[bytes]))
      elseif bytes then
        local kinds = total:absorb(bytes, path)
        originals[bytes] = kinds[1] and path
        insist_on_like_types(seen, kinds, path)
        first = first or path
      elseif sqtt.read_file(path, 0, 1) ~= "" then
        folded[#folded + 1] = path
      end
      if first and not bytes or first and folded[1] then
        sqtt.fail(("%s is a pprof profile and %s is not; merge takes one kind"):format(first, folded[1] or path))
      end
    end
    if first then
      out:write(total:encode())
    elseif folded[1] then
      merge_folded(folded, options, out)
    else
      sqtt.fail "every file is empty: no shard had any stacks"
    end
  end,
}

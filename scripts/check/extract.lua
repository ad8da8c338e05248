-- check --extract: a section, or a range of bytes, of one code object.
local sqtt = require "sqtt"

---@param capture sqtt.Capture
---@param wanted string?
---@return sqtt.Row
local function choose_object(capture, wanted)
  local objects = capture:code_objects()
  local chosen = objects:where(
    wanted
        and (wanted:find "^%d+$" and { code_object = math.tointeger(wanted) or -1 } or { path = { contains = wanted } })
      or {}
  )
  if #chosen ~= 1 then
    sqtt.fail(
      ("--extract needs one code object, and %d of %d fit; choose with --object, by id or by a part of its \z
        path"):format(#chosen, #objects),
      2
    )
  end
  return chosen[1]
end

---@param capture sqtt.Capture
---@param options table
---@param out file*
return function(capture, options, out)
  local object = choose_object(capture, options.object)
  local offset, bytes = options.extract:match "^(%w+):(%w+)$"
  offset, bytes = math.tointeger(offset), math.tointeger(bytes)
  if not (offset and bytes) then
    local sections = capture:sections():where { path = object.path, bytes = { missing = false } }
    local section = sections:where({ name = options.extract })[1]
    if not section then
      sqtt.fail(
        ("%s has no section '%s' with contents; it has %s"):format(
          object.path,
          options.extract,
          table.concat(sections:values "name", " ")
        )
      )
    end
    offset, bytes = section.offset, section.bytes
  end
  if offset < 0 or bytes < 0 or bytes > object.bytes - offset then
    sqtt.fail(("%s has %d bytes, so there are not %d from byte %d on"):format(object.path, object.bytes, bytes, offset))
  end
  out:write(sqtt.read_file(object.path, offset, bytes))
end

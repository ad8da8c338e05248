-- wallclock on folded files, which become the recording of a process.
local sqtt = require "sqtt"

---The stacks of one thread, or of several that cannot be told apart, as the collectors wrote them.
---@class wallclock.Thread
---@field tid? integer
---@field pid? integer
---@field name? string
---@field on? sqtt.Profile Samples; absent if they were not collected.
---@field off? sqtt.Profile Microseconds.
---@field seconds? number How long it was watched, added up over its threads.

---@class wallclock.Recording
---@field [integer] wallclock.Thread
---@field pid? integer
---@field seconds? number
---@field notes string[]

---Splits a profile whose first frames name threads, as "app-12/13" or "P12;T13" do.
---@param profile sqtt.Profile
---@return { tid: integer?, pid: integer?, name: string?, profile: sqtt.Profile }[]
local function split_by_thread(profile)
  local parts, nodes, weight = {}, profile:nodes(), 0
  for _, id, root, total in nodes:where({ depth = 0 }):each("id", "name", "total") do
    local name, pid, tid = root:match "^(.*)%-(%d+)/(%d+)$"
    if tid then
      parts[#parts + 1], weight = { path = { root }, name = name, pid = pid, tid = tid }, weight + total
    end
    for _, child, own in (root:find "^P%d+$" and nodes:where { parent = id } or nodes:head(0)):each("name", "total") do
      tid = child:match "^T[%d:]-(%d+)$"
      if tid then
        parts[#parts + 1], weight = { path = { root, child }, pid = root:sub(2), tid = tid }, weight + own
      end
    end
  end
  if not parts[1] or weight < profile:total() then
    return { { profile = profile } }
  end
  for _, part in ipairs(parts) do
    part.profile, part.pid, part.tid = profile:subtree(part.path), math.tointeger(part.pid), math.tointeger(part.tid)
  end
  return parts
end

---A live run names its raw files PID-TID.on.folded, so that they can be combined again.
---@param path string
---@param options table
---@return table[]
local function read_parts(path, options)
  local profile =
    sqtt.open(path, { folded_form = options.folded_form or "plain", keep_offsets = options.keep_offsets }):stacks()
  local pid, tid = path:match "(%d+)%-(%d+)%.o[nf]+%.folded$"
  if not tid then
    return split_by_thread(profile)
  end
  local top = profile:nodes()[1]
  return { { profile = profile, pid = math.tointeger(pid), tid = math.tointeger(tid), name = top and top.name } }
end

---@param options table
---@return wallclock.Recording
return function(options)
  local recording, by_tid = { seconds = options.duration, notes = {} }, {}
  for _, side in ipairs { "on", "off" } do
    for _, path in ipairs(options[side] or {}) do
      for _, part in ipairs(read_parts(path, options)) do
        local thread = by_tid[part.tid or 0] or { tid = part.tid, pid = part.pid, seconds = options.duration }
        recording[#recording + 1], by_tid[part.tid or 0] = not by_tid[part.tid or 0] and thread or nil, thread
        thread[side], thread.name =
          thread[side] and thread[side]:merge(part.profile) or part.profile, thread.name or part.name
      end
    end
    recording.notes[#recording.notes + 1] = not options[side]
        and ("No --%s file was given, so %s-CPU time is not known."):format(side, side)
      or nil
  end
  for _, thread in ipairs(recording) do
    recording.pid = recording.pid or thread.pid
    -- A file that was given and does not mention a thread says that the thread had no such time.
    for _, side in ipairs { "on", "off" } do
      thread[side] = thread[side] or options[side] and sqtt.profile { unit = "counts" } or nil
    end
  end
  return recording
end

-- wallclock --pid: runs the collectors on a process, and keeps whatever they wrote, however it ends.
local collectors = require "wallclock.collectors"
local sqtt = require "sqtt"

local DEFAULT_SECONDS, POLL_SECONDS = 30, 0.1
-- bcc compiles before it starts, and looks up symbols after it ends.
local SLOWEST_START, SLOWEST_FINISH = 60, 30
local SIDES = { "on", "off" }

---One pair of collectors, on a thread or on the whole process.
---@class wallclock.Watch
---@field pid integer
---@field tid? integer
---@field base string Of its files.
---@field on? integer
---@field off? integer
---@field statuses table<string, integer?>

---@class wallclock.Session
---@field pid integer
---@field seconds integer
---@field folder string
---@field tools wallclock.Collectors
---@field threads table<integer, { name: string, first: number, last: number }>
---@field watches wallclock.Watch[]
---@field notes string[]
---@field watched? number

---@param path string
---@return string?
local function read_file(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a"
end

---@param pid integer
---@return table<integer, string> names, integer[] tids
local function living_threads(pid)
  local names, tids = {}, {}
  for _, tid in ipairs(sqtt.list_folder(("/proc/%d/task"):format(pid))) do
    local name, state = (read_file(("/proc/%d/task/%s/stat"):format(pid, tid)) or ""):match "%((.*)%) (%a)"
    if name and state ~= "Z" and state ~= "X" then
      names[tonumber(tid)], tids[#tids + 1] = name, tonumber(tid)
    end
  end
  return names, tids
end

---@param wanted string
---@return string
local function new_folder(wanted)
  local path, number = wanted, 1
  while sqtt.path_kind(path) do
    number = number + 1
    path = wanted .. number
  end
  sqtt.make_folder(path)
  return path
end

---@param session wallclock.Session
---@param processes sqtt.Processes
---@param tid integer?
---@param seconds integer
---@param options table
local function start_watch(session, processes, tid, seconds, options)
  local watch = { pid = session.pid, tid = tid, statuses = {} }
  watch.base = ("%s/%d%s"):format(session.folder, session.pid, tid and "-" .. tid or "")
  for _, side in ipairs(SIDES) do
    local files =
      { stdout = ("%s.%s.folded"):format(watch.base, side), stderr = ("%s.%s.log"):format(watch.base, side) }
    watch[side] = processes:start(collectors.command(session.tools, side, watch, seconds, options), files)
  end
  session.watches[#session.watches + 1] = watch
end

---@param session wallclock.Session
---@param processes sqtt.Processes
---@param must_stop boolean
---@return integer # how many collectors still run
local function poll_collectors(session, processes, must_stop)
  local running = 0
  for _, watch in ipairs(session.watches) do
    for _, side in ipairs(SIDES) do
      watch.statuses[side] = processes:status(watch[side])
      running = running + (watch.statuses[side] and 0 or 1)
      if must_stop then
        processes:interrupt(watch[side])
      end
    end
  end
  return running
end

---Notes the threads that there are now. If each has its own collectors, a new one gets them for the time that is left.
---@param session wallclock.Session
---@param processes sqtt.Processes
---@param now number
---@param is_by_thread boolean
---@param options table
---@return boolean is_alive
local function follow_threads(session, processes, now, is_by_thread, options)
  local names, tids = living_threads(session.pid)
  local left = math.floor(session.seconds - now + 0.5)
  for _, tid in ipairs(now < session.seconds and tids or {}) do
    local thread = session.threads[tid]
    if not thread and is_by_thread and left >= 1 and #session.watches < options.max_threads then
      start_watch(session, processes, tid, left, options)
    end
    session.threads[tid] = { name = names[tid], first = thread and thread.first or now, last = now + POLL_SECONDS }
  end
  return tids[1] ~= nil
end

---@param session wallclock.Session
---@param is_by_thread boolean
---@param options table
local function collect(session, is_by_thread, options)
  local processes <close> = sqtt.processes()
  if not is_by_thread then
    start_watch(session, processes, nil, session.seconds, options)
  end
  local now, is_asked, stopped_at = 0.0, false, nil
  repeat
    local is_alive = not stopped_at and follow_threads(session, processes, now, is_by_thread, options)
    local reason = not stopped_at
      and (
        is_asked and "it was interrupted"
        or not is_alive and "the process ended, so some names may be unknown"
        or now > session.seconds + SLOWEST_START and "the collectors overran"
      )
    if reason then
      stopped_at, is_asked = now, false
      session.notes[#session.notes + 1] = ("The collection stopped after %.1f s: %s."):format(now, reason)
    end
    -- A collector prints what it has on Ctrl-C. A second Ctrl-C from the user does not wait for that.
    local is_over = poll_collectors(session, processes, reason and true or false) == 0
      or is_asked
      or now > (stopped_at or now) + SLOWEST_FINISH
    sqtt.progress(
      (stopped_at or now > session.seconds) and "waiting for the collectors to finish"
        or ("collecting: %.0f of %d s; Ctrl-C stops and keeps it"):format(now, session.seconds)
    )
    now, is_asked = processes:wait(is_over and 0 or POLL_SECONDS)
  until is_over
  session.watched = math.min(stopped_at or session.seconds, session.seconds)
end

---@param session wallclock.Session
---@param watch wallclock.Watch
---@param side "on"|"off"
---@param failures table Each as an item, and as a key.
---@return sqtt.Profile?
local function read_side(session, watch, side, failures)
  local base, status = watch.base .. "." .. side, watch.statuses[side]
  local is_read, profile = pcall(function()
    return sqtt.open(base .. ".folded", { folded_form = "plain" }):stacks()
  end)
  if not is_read or status ~= 0 then
    local how = not is_read and "wrote what cannot be read"
      or status and "failed with status " .. status
      or "did not finish"
    local failure = ("%s %s: %s"):format(
      session.tools[side],
      how,
      is_read and collectors.explain(base .. ".log") or profile
    )
    failures[#failures + 1], failures[failure] = not failures[failure] and failure or nil, true
  end
  return is_read and (status == 0 or profile:total() > 0) and profile or nil
end

---@param session wallclock.Session
---@param tids integer[]
---@return number
local function seconds_watched(session, tids)
  local seconds = 0
  for _, tid in ipairs(tids) do
    local thread = session.threads[tid]
    local is_to_the_end = thread.last + 2 * POLL_SECONDS >= session.watched
    seconds = seconds + math.max(0, (is_to_the_end and session.watched or thread.last) - thread.first)
  end
  return seconds
end

---Collectors of a whole process write no thread ids, but each stack starts with its thread's name.
---@param session wallclock.Session
---@param whole wallclock.Thread
---@return wallclock.Thread[]
local function split_by_name(session, whole)
  local tids_of, all, names, parts = {}, {}, {}, {}
  for tid, thread in pairs(session.threads) do
    tids_of[thread.name], all[#all + 1] = tids_of[thread.name] or {}, tid
    table.insert(tids_of[thread.name], tid)
  end
  if not all[2] then
    whole.tid, whole.name, whole.seconds = all[1], next(tids_of), seconds_watched(session, all)
    return { whole }
  end
  local has = { on = {}, off = {} }
  for _, side in ipairs(SIDES) do
    for _, name in ipairs(whole[side] and whole[side]:nodes():where({ depth = 0 }):values "name" or {}) do
      has[side][name], tids_of[name] = true, tids_of[name] or {}
    end
  end
  for name in pairs(tids_of) do
    names[#names + 1] = name
  end
  table.sort(names)
  for i, name in ipairs(names) do
    local tids = tids_of[name]
    parts[i] =
      { pid = session.pid, tid = not tids[2] and tids[1] or nil, name = name, seconds = seconds_watched(session, tids) }
    for _, side in ipairs(SIDES) do
      parts[i][side] = has[side][name] and whole[side]:subtree { name }
        or whole[side] and sqtt.profile { unit = "counts" }
    end
  end
  session.notes[#session.notes + 1] =
    "Threads are told apart by name; --max-threads decides how many get collectors of their own."
  return parts
end

---@param session wallclock.Session
---@return wallclock.Recording
local function read_back(session)
  local recording, failures, weight, unwatched =
    { pid = session.pid, seconds = session.watched, notes = session.notes }, {}, 0, -#session.watches
  for _, watch in ipairs(session.watches) do
    local thread = { pid = session.pid, tid = watch.tid } ---@type table
    for _, side in ipairs(SIDES) do
      local stacks = read_side(session, watch, side, failures)
      rawset(thread, side, stacks)
      weight = weight + (stacks and stacks:total() or 0)
    end
    if watch.tid then
      thread.name, thread.seconds = session.threads[watch.tid].name, seconds_watched(session, { watch.tid })
    end
    local parts = watch.tid and { thread } or split_by_name(session, thread)
    table.move(parts, 1, #parts, #recording + 1, recording)
  end
  if weight == 0 then
    local cause = failures[1] or session.notes[1] or "the process neither ran nor ended a wait; try a longer --duration"
    sqtt.fail(
      ("nothing was collected: %s; the collectors' output is in %s"):format(cause:gsub("%.$", ""), session.folder)
    )
  end
  for _ in pairs(session.watches[1].tid and session.threads or {}) do
    unwatched = unwatched + 1
  end
  session.notes[#session.notes + 1] = unwatched > 0
      and ("Not collected: %s that started late or beyond --max-threads."):format(
        sqtt.format.count(unwatched, "thread")
      )
    or nil
  table.move(failures, 1, #failures, #session.notes + 1, session.notes)
  return recording
end

---@param pid integer
---@param options table
---@param prefix string?
---@return wallclock.Recording
return function(pid, options, prefix)
  local process = math.tointeger((read_file(("/proc/%d/status"):format(pid)) or ""):match "\nTgid:%s*(%d+)") or 0
  local _, tids = living_threads(process)
  if not tids[1] then
    sqtt.fail(
      ("there is no process %d, and no file of that name; another user's may be hidden without sudo"):format(pid)
    )
  elseif (options.duration or 0) % 1 ~= 0 then
    sqtt.fail("the collectors take --duration in whole seconds", 2)
  end
  ---@type wallclock.Session
  local session = {
    pid = process,
    seconds = math.floor(options.duration or DEFAULT_SECONDS),
    tools = collectors.find(options),
    folder = new_folder((prefix or ("wallclock_%d_%d"):format(process, os.time())) .. "_raw"),
    threads = {},
    watches = {},
    notes = {},
  }
  collect(session, tids[2] ~= nil and #tids <= options.max_threads, options)
  local recording = read_back(session)
  for _, note in ipairs(recording.notes) do
    sqtt.note(note)
  end
  sqtt.note("the collectors' own output is in " .. session.folder)
  return recording
end

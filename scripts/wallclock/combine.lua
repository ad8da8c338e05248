-- Puts on-CPU samples and off-CPU microseconds into one profile, and says how much of the time they cover.
local sqtt = require "sqtt"

local MILLION = 1000000
local TAGS = { on = "_[c]", off = "_[o]" }

-- A stack that starts at one of these has no process name before it.
local ENTRY_POINTS = {
  _start = true,
  __libc_start_main = true,
  __libc_start_call_main = true,
  __libc_init_first = true,
  clone = true,
  clone3 = true,
  __clone = true,
  __clone3 = true,
  start_thread = true,
  ret_from_fork = true,
  ["[unknown]"] = true,
}
local ROLES = {
  { "cuda.*evthandlr", "cuda-event" },
  { "evthandlr.*cuda", "cuda-event" },
  { "cuda", "cuda-compute" },
  { "eal%-intr", "dpdk-interrupt" },
  { "rte_mp", "dpdk-multiprocess" },
  { "telemetry", "telemetry" },
}

---@param thread wallclock.Thread
---@return string?
local function role_of(thread)
  if thread.tid and thread.tid == thread.pid then
    return "main"
  end
  local name = (thread.name or ""):lower()
  for _, rule in ipairs(ROLES) do
    if name:find(rule[1]) then
      return rule[2]
    end
  end
  return name ~= "" and name:gsub("[^%w_]", "_") or thread.tid and "thread" or nil
end

---Other BPF programs are real work on the CPU, but no thread sleeps in one.
---@param side "on"|"off"
---@return fun(name: string): any
local function tracer_frames(side)
  return function(name)
    return name:find "^__traceiter_sched_switch"
      or name:find "^__bpf_trace_sched_switch"
      or (side == "off" and (name:find "^bpf_trace_run%d" or name:find "^bpf_prog_%x+" or name:find "^__bpf_trace_"))
  end
end

---@param profile sqtt.Profile
---@param side "on"|"off"
---@param options table
---@return sqtt.Profile
local function tidied(profile, side, options)
  profile = profile:prune(tracer_frames(side)):hide(function(name)
    return not options.keep_process and not ENTRY_POINTS[name]
  end, { at = "top" })
  return profile
    :rename(function(name)
      if name:find "_%[[co]%]$" then
        sqtt.note(
          "the --" .. side .. " stacks have _[c] or _[o] tags already, which are replaced; svg draws a combined file"
        )
      end
      -- eunomia's -d glues its delimiter to the last user frame.
      return name == "[hidden]" and "[no stack]"
        or name:find "[%w%]]%-$" and not name:find "operator%-$" and name:sub(1, -2)
        or name:gsub("_%[[co]%]$", "")
    end)
    :hide({ "-", "--" }, { at = "leaves" })
    :rename(function(name)
      return name .. TAGS[side]
    end, { at = "leaves" })
end

---@param first sqtt.Profile?
---@param second sqtt.Profile?
---@return sqtt.Profile?
local function sum_of(first, second)
  return first and second and first:merge(second) or first or second
end

---Equal stacks are added first, so each is rounded once.
---@param thread wallclock.Thread
---@param unit "us"|"samples"
---@param frequency integer
---@return sqtt.Profile? on, sqtt.Profile? off
local function converted(thread, unit, frequency)
  local is_time = unit == "us"
  return thread.on and thread.on:scale(is_time and MILLION or 1, unit, is_time and frequency or 1),
    thread.off and thread.off:scale(is_time and 1 or frequency, unit, is_time and 1 or MILLION)
end

---@param thread wallclock.Thread
---@param frequency integer
---@return table
local function figures_of(thread, frequency)
  local on, off = converted(thread, "us", frequency)
  local row = { thread = thread.tid, role = role_of(thread), name = thread.name }
  row.on_us, row.off_us = on and on:total(), off and off:total()
  row.total_us = (on or off) and (row.on_us or 0) + (row.off_us or 0)
  row.samples, row.on_stacks, row.off_stacks =
    thread.on and thread.on:total(), on and #on:stacks(), off and #off:stacks()
  row.coverage = row.total_us and thread.seconds and thread.seconds > 0 and row.total_us / (thread.seconds * MILLION)
    or nil
  row.verdict = row.coverage and (row.coverage < 0.5 and "low" or row.coverage > 1.5 and "high" or "reasonable")
  return row
end

local COLUMNS = {
  "thread",
  "role",
  "name",
  "on_us",
  "off_us",
  "total_us",
  "coverage",
  "verdict",
  "samples",
  "on_stacks",
  "off_stacks",
}
local VERDICTS = {
  low = "Low coverage is normal for long sleepers: a wait counts only if it begins and ends during the collection, \z
    and lasts --min-block-us.",
  high = "High coverage means several threads that could not be told apart, or a wrong --frequency or --duration.",
}

---@param whole wallclock.Thread
---@param threads wallclock.Thread[]
---@param recording wallclock.Recording
---@param options table
---@return sqtt.Result
local function analyse(whole, threads, recording, options)
  local rows, all, is_partial = {}, figures_of(whole, options.frequency), {}
  for i, thread in ipairs(threads) do
    rows[i] = figures_of(thread, options.frequency)
    is_partial.on_us, is_partial.off_us = is_partial.on_us or not thread.on, is_partial.off_us or not thread.off
  end
  is_partial.total_us = is_partial.on_us or is_partial.off_us
  local summary, partial =
    {
      frequency = options.frequency,
      duration_s = recording.seconds or sqtt.json.null,
      pid = recording.pid or sqtt.json.null,
    }, {}
  for _, name in ipairs { "on_us", "off_us", "total_us", "coverage", "verdict", "samples" } do
    summary[name], partial[#partial + 1] = all[name] or sqtt.json.null, all[name] and is_partial[name] and name or nil
  end
  local notes = table.move(recording.notes, 1, #recording.notes, 1, {})
  notes[#notes + 1] = all.coverage
      and "Coverage is the total over the time watched, for each thread: under 50% is low, and over 150% high."
    or "Coverage needs the length of the collection: give --duration."
  notes[#notes + 1] = VERDICTS[all.verdict]

  ---@param out file*
  ---@param shown sqtt.Table
  local function text(out, shown)
    for _, line in ipairs { { "On-CPU time", "on_us" }, { "Off-CPU time", "off_us" }, { "Total time", "total_us" } } do
      local time, mark = all[line[2]], is_partial[line[2]] and "≥" or ""
      out:write(
        ("%-14s%s\n"):format(
          line[1],
          time and ("%s%.3f s  (%s µs)"):format(mark, time / MILLION, sqtt.format.number(time)) or "—"
        )
      )
    end
    out:write(
      ("%-14s%s\n"):format(
        "Coverage",
        all.coverage and ("%s%.1f%%, %s"):format(is_partial.total_us and "≥" or "", 100 * all.coverage, all.verdict)
          or "—"
      )
    )
    out:write(("%-14s%s at %d Hz\n"):format("Samples", sqtt.format.number(all.samples), options.frequency))
    out:write(recording.seconds and ("%-14s%.4g s\n"):format("Duration", recording.seconds) or "")
    out:write(recording.pid and ("%-14s%d\n"):format("Process", recording.pid) or "")
    if threads[2] or threads[1].tid then
      out:write "\n"
      sqtt.emit("text", shown, out, { top = #shown })
    end
  end
  return {
    rows = sqtt.table(rows, COLUMNS):sort("-total_us", "thread"),
    summary = summary,
    partial = partial,
    notes = notes,
    text = text,
  }
end

---@param thread wallclock.Thread
---@param options table
---@return sqtt.Profile
local function combined(thread, options)
  return sum_of(converted(thread, options.unit, options.frequency)) or sqtt.profile { unit = options.unit }
end

---@param threads wallclock.Thread[]
---@param title string
---@param recording wallclock.Recording
---@param options table
---@return wallclock.Subject
local function subject_of(threads, title, recording, options)
  local whole = {} ---@type wallclock.Thread
  for _, thread in ipairs(threads) do
    whole.on, whole.off = sum_of(whole.on, thread.on), sum_of(whole.off, thread.off)
    whole.seconds = thread.seconds and (whole.seconds or 0) + thread.seconds
  end
  local profile = combined(whole, options)
  return {
    stacks = function()
      local lost = options.unit == "samples"
          and whole.off
          and #whole.off:stacks() - #select(2, converted(whole, "samples", options.frequency)):stacks()
        or 0
      if lost > 0 then
        sqtt.note(
          ("left out %s of under half a sample; --unit us loses none"):format(sqtt.format.count(lost, "off-CPU stack"))
        )
      end
      return profile, title
    end,
    analysis = function()
      return analyse(whole, threads, recording, options)
    end,
    is_empty = profile:total() == 0,
    parts = {},
  }
end

---@param recording wallclock.Recording
---@param options table
---@return wallclock.Subject
return function(recording, options)
  for _, thread in ipairs(recording) do
    thread.on, thread.off =
      thread.on and tidied(thread.on, "on", options), thread.off and tidied(thread.off, "off", options)
  end
  local process, is_taken = subject_of(recording, "On-CPU and off-CPU time", recording, options), {}
  if process.is_empty then
    sqtt.fail "there are no stacks to show: the input has no samples and no waits"
  end
  for i, thread in ipairs(recording[2] and recording or {}) do
    local role = role_of(thread) or "others"
    local part = subject_of(
      { thread },
      thread.tid and ("Thread %d (%s)"):format(thread.tid, role) or "Threads: " .. role,
      recording,
      options
    )
    part.name = thread.tid and ("thread_%d_%s"):format(thread.tid, role) or "threads_" .. role
    part.name = is_taken[part.name] and part.name .. "_" .. i or part.name
    process.parts[#process.parts + 1], is_taken[part.name] = not part.is_empty and part or nil, true
  end
  return process
end

-- wallclock on a thread trace: running and waiting cycles.
local sqtt = require "sqtt"

---@param capture sqtt.Capture
---@return sqtt.Result
local function per_wave(capture)
  local states = capture:instructions():group {
    by = { "domain", "wave" },
    running = { "sum", "running" },
    waiting = { "sum", "waiting" },
    cycles = { "sum", "cycles" },
  }
  local rows = capture
    :waves()
    :where({ traced = true })
    :select("domain", "wave", "kernel", "duration")
    :join(states, { "domain", "wave" }, { keep_unmatched = true })
    :derive({
      coverage = function(row)
        return row.cycles and row.duration and row.duration > 0 and row.cycles / row.duration or nil
      end,
      waiting_share = function(row)
        return row.waiting and row.cycles > 0 and row.waiting / row.cycles or nil
      end,
    })
    :select("domain", "wave", "kernel", "running", "waiting", "waiting_share", "cycles", "duration", "coverage")
  local summary = { waves = #rows } ---@type table<string, any>
  local partial, notes = {}, capture:instruction_gaps()
  local lacks_files = (capture:domains():sum "absent" or 0) > 0
  for _, column in ipairs { "running", "waiting", "cycles", "duration" } do
    local sum = rows:sum(column)
    summary[column] = sum or sqtt.json.null
    local is_partial = sum and (lacks_files or #rows:where { [column] = { missing = true } } > 0)
    partial[#partial + 1] = is_partial and column or nil
  end
  notes[#notes + 1] =
    "running = latency - stall and waiting = stall + idle, but a barrier and s_endpgm only wait. coverage is their \z
      sum over the wave's lifetime. It can pass 100%, since an instruction can overlap the next or end after its wave."
  return { rows = rows, summary = summary, partial = partial, notes = notes }
end

---@param capture sqtt.Capture
---@param options table
---@return wallclock.Subject
return function(capture, options)
  local profile
  return {
    stacks = function()
      profile = profile
        or sqtt.profile_of(
          capture,
          { by = options.by, isa = options.isa, whole_wave = options.whole_wave, states = true }
        )
      return profile, "Running and waiting, by " .. profile.by
    end,
    analysis = function()
      return per_wave(capture)
    end,
    parts = {},
  }
end

local sqtt = require "sqtt"

local FORMAT_OF_ENDING = { folded = "folded", svg = "svg", txt = "text", csv = "csv", json = "json", md = "markdown" }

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
  notes[#notes + 1] = "running = latency - stall, waiting = stall + idle, and coverage is their sum over the \z
    wave's lifetime. It can pass 100%, since an instruction can overlap the next or end after its wave."
  return { rows = rows, summary = summary, partial = partial, notes = notes }
end

---@type sqtt.Report
return {
  summary = "Running and waiting cycles in one flame graph, with waiting split by cause",
  description = "Stacks end in running_[c], or in a cause such as memory wait_[o]. They are under marker scopes\n"
    .. "if there are any, else under source lines, else under loops. Table formats give a row for each wave.\n"
    .. "An -o with no known ending is a prefix: PREFIX.folded, PREFIX.svg and PREFIX.txt are written.",
  uses = {},
  writes_files = true,
  options = {
    by = { shared = true },
    isa = { shared = true, help = "add instructions above the states" },
    whole_wave = { shared = true, help = "run scopes that were never left to the wave's end" },
    format = {
      choices = { "folded", "svg", "text", "csv", "json", "markdown" },
      help = "by default the ending of -o, else folded",
    },
    sort = { shared = true },
    top = { shared = true },
  },
  run = function(capture, options, out)
    local profile
    ---@param format string
    ---@param target file*|string
    local function write(format, target)
      if format ~= "folded" and format ~= "svg" then
        return sqtt.emit(format, per_wave(capture), target, { top = options.top, sort = options.sort })
      end
      profile = profile
        or sqtt.profile_of(
          capture,
          { by = options.by, isa = options.isa, whole_wave = options.whole_wave, states = true }
        )
      sqtt.emit(
        format,
        profile,
        target,
        format == "svg" and { title = "Running and waiting, by " .. profile.by } or nil
      )
    end

    local path = options.output ~= "-" and options.output
    local format = options.format or FORMAT_OF_ENDING[(path or ".folded"):lower():match "%.(%a+)$"]
    if format then
      return write(format, path or out)
    end
    for _, ending in ipairs { "folded", "svg", "txt" } do
      write(FORMAT_OF_ENDING[ending], path .. "." .. ending)
      sqtt.note(("wrote %s.%s"):format(path, ending))
    end
  end,
}

-- The data of the trace workspace, for one domain.
local COLOURS = require "common.cause_colours"
local choose_waves = require "html.detail"
local cu_names = require "common.cu_names"
local sqtt = require "sqtt"

local MOST_BINS, ALL_BINS = 400, 4000
local ACTIVITY_CLASSES = { "any", "matrix", "valu", "vmem", "lds" }
local WAVE = { "wave", "wave_id", "se", "cu", "simd", "slot", "start", "stop", "traced", "records" }

---@param ... string Columns; one with a + is stored as its changes.
---@return table[]
local function fields(...)
  local list = {}
  for i, name in ipairs { ... } do
    list[i] = { column = name:match "[%w_]+", delta = name:find "^%+" and true }
  end
  return list
end

---@param code sqtt.Table
---@return sqtt.Table # the entries of the ISA reference, by the `mnemonic` that the code has
local function reference_of(code)
  local entries = {}
  for _, opcode in code:where({ opcode = { missing = false } }):group({ by = "opcode" }):each() do
    for entry in sqtt.isa(opcode):rows() do
      entries[#entries + 1], entry.mnemonic = entry, opcode
    end
  end
  local columns = { "mnemonic", "name", "architecture", "encoding", "opcode", "operands", "m", "n", "k", "cycles" }
  return sqtt.table(entries, columns)
end

---@param capture sqtt.Capture
---@param code sqtt.Table
---@return sqtt.Table # with the column `samples`; of one kind, since the two are never added
local function with_samples(capture, code)
  local samples = capture:samples()
  local own = samples:where { kind = samples:group({ by = "kind" }):values()[1] or "" }
  local keys = { "code_object", "address" }
  return code:join(own:group { by = keys, samples = { "sum", "samples" } }, keys, { keep_unmatched = true })
end

-- The dispatches of a domain share its code.
---@type table<html.Store, table<string, sqtt.Table>>
local flows_by_store = setmetatable({}, { __mode = "k" })

---@param capture sqtt.Capture
---@param store html.Store
---@param domain string
---@param code sqtt.Table
---@return sqtt.Table # `consumer producer`, among the instructions that ran
local function flows_of(capture, store, domain, code)
  local ran, known =
    code:where({ hits = { min = 1 }, line = { missing = false } }):values "line", flows_by_store[store] or {}
  flows_by_store[store], known[domain] =
    known, known[domain] or capture:dataflow():group { by = { "consumer", "producer" } }
  return ran[1] and known[domain]:where { consumer = ran, producer = ran } or known[domain]:head(0)
end

---What the page has only of the chosen waves.
---@param capture sqtt.Capture
---@param store html.Store
---@param chosen sqtt.Conditions
---@param cause table A field.
---@return table
local function detail_of(capture, store, chosen, cause)
  local stays, spans = capture:barriers(), fields("+wave_id", "+start", "cycles", "+line", "late_wave_id")
  local arrivals = stays:where({ is_last = true }):select("group", "arrived"):rename { arrived = "last_arrived" }
  spans[#spans + 1] = cause
  return {
    executed = store:put_columns(
      capture:instructions():where(chosen),
      fields("+wave_id", "+line", "+time", "duration", "stall", "idle", "cycles")
    ),
    retired = store:put_columns(
      capture:dependencies():where(chosen):where { wait_time = { missing = false } },
      fields("+wave_id", "+line", "+time", "+wait_line", "+wait_time")
    ),
    stays = store:put_columns(
      stays:where(chosen):join(arrivals, "group", { keep_unmatched = true }),
      fields("+wave_id", "+arrived", "+released", "+last_wave_id", "+last_arrived")
    ),
    spans = store:put_columns(capture:elapsed_spans():where(chosen), spans),
    scopes = capture:scopes():where(chosen):select("wave_id", "name", "start", "stop", "depth"),
    iterations = capture:iterations():where(chosen):group {
      by = "header",
      cycles = { "max", "cycles" },
      start = { "max_by", "start", "cycles" },
      wave_id = { "max_by", "wave_id", "cycles" },
    },
  }
end

---What the page has of all waves, in steps of time.
---@param capture sqtt.Capture
---@param store html.Store
---@param waves sqtt.Table
---@param cause table A field.
---@return table
local function overview_of(capture, store, waves, cause)
  local place = { "se", "cu", "simd" }
  local simds =
    waves:where({ traced = true }):group { by = place, start = { "min", "start" }, stop = { "max", "stop" } }
  local bins, step = math.max(1, math.min(MOST_BINS, ALL_BINS // math.max(#simds, 1))), 1
  for _, start, stop in simds:each("start", "stop") do
    step = math.max(step, start and stop and (stop - start) // bins + 1 or 1)
  end
  local charges = capture
    :elapsed_spans({ step = step })
    :group { by = { "se", "cu", "simd", "bin", "cause" }, cycles = { "sum", "cycles" } }
  return {
    step = step,
    charges = store:put_columns(charges, { cause, table.unpack(fields("se", "cu", "simd", "+bin", "cycles")) }),
    activity = capture
      :activity({ bins = bins })
      :where({ class = ACTIVITY_CLASSES })
      :select("se", "cu", "simd", "class", "start", "stop", "busy"),
    residency = store:put_columns(capture:occupancy { per = "cu" }, fields("se", "cu", "+time", "duration", "+waves")),
  }
end

---@param capture sqtt.Capture Of one domain.
---@param store html.Store
---@param budget integer Of instructions and marker records.
---@return table? data, integer left_out, integer spent
return function(capture, store, budget)
  local waves = capture:waves():select("kernel", "instructions", table.unpack(WAVE)):collect()
  local code = capture:code()
  if #waves:where { start = { missing = false } } == 0 then
    return nil, 0, 0
  end
  local longest = capture:elapsed_spans():group {
    by = { "line", "cause" },
    total = { "sum", "cycles" },
    cycles = { "max", "cycles" },
    wave_id = { "max_by", "wave_id", "cycles" },
  }
  local ids, left_out, spent = choose_waves(waves, longest, budget)
  local causes = {}
  local cause = {
    column = "cause",
    map = function(name)
      local number = causes[name] or #causes + 1
      causes[number], causes[name] = name, number
      return number
    end,
  }
  local names, cu_name, domain = {}, cu_names(capture), capture:domains():select("domain", "absent")[1]
  for _, cu in waves:group({ by = "cu" }):each() do
    names[tostring(cu or "null")] = cu_name(domain.domain, cu)
  end
  local kernels, number = waves:group { by = "kernel" }, -1
  kernels = kernels:derive("kernel_number", function()
    number = number + 1
    return number
  end)
  local data = {
    waves = waves:join(kernels, "kernel"):select("kernel_number", table.unpack(WAVE)),
    kernels = kernels,
    main_loop = capture:loops():where({ is_main = true }):sort("-inside"):values("header")[1],
    absent = domain.absent,
    cu_names = names,
    chains = capture:inline_chains():select("line", "location"):join(code:select "line", "line"),
    code = with_samples(capture, code):select(
      "line",
      "text",
      "opcode",
      "class",
      "hits",
      "cycles",
      "stall",
      "samples",
      "live_vgprs"
    ),
    loads = code:where({ access = "load", unit = { "memory", "scratch" } }):select("line", "bytes"),
    flows = store:put_columns(flows_of(capture, store, domain.domain, code), fields("+consumer", "+producer")),
    is_partial = code:is_partial "cycles",
    reference = reference_of(code),
    sources = capture:sources():select("path", "number", "text"),
    longest = longest,
    detailed = ids,
    detail = detail_of(capture, store, left_out > 0 and { wave_id = ids[1] and ids or -1 } or {}, cause),
    overview = overview_of(capture, store, waves, cause),
    causes = causes,
    colours = COLOURS,
  }
  return data, left_out, spent
end

-- The data of the trace workspace, for one domain.
local Store = require "html.store"
local cu_names = require "common.cu_names"
local sqtt = require "sqtt"

local MOST_ACTIVITY_BINS, ACTIVITY_ROWS = 400, 6000
local ACTIVITY_CLASSES = { "any", "matrix", "valu", "vmem", "lds" }

---Traced waves come first, engine by engine in the order of their launches, so that what is kept ran together.
---@param waves sqtt.Table
---@param budget integer
---@return string[] labels, integer left_out, integer spent
local function choose_waves(waves, budget)
  local labels, left_out, spent = {}, 0, 0
  for _, label, instructions, records in waves:sort("-traced", "se", "start"):each("wave", "instructions", "records") do
    local cost = (instructions or 0) + (records or 0)
    if cost > 0 and spent + cost <= budget then
      labels[#labels + 1], spent = label, spent + cost
    elseif cost > 0 then
      left_out = left_out + 1
    end
  end
  return labels, left_out, spent
end

---@param instructions sqtt.Table
---@param labels string[]
---@return string bytes, integer count
local function encode_instructions(instructions, labels)
  local numbers, count = {}, 0
  for i, label in ipairs(labels) do
    numbers[label] = i
  end
  local message = {
    {
      1,
      column = "wave",
      map = function(label)
        return numbers[label]
      end,
    },
  }
  for i, column in ipairs { "line", "time", "duration", "stall", "idle" } do
    message[i + 1] = { i + 1, column = column }
  end
  local bytes = Store.gather(function(out)
    count = sqtt.protobuf.encode_rows(instructions, message, function(chunk)
      out:write(chunk)
    end)
  end)
  return bytes, count
end

---@param code sqtt.Table
---@return sqtt.Table
local function reference_of(code)
  local entries = {}
  for _, opcode in code:where({ opcode = { missing = false } }):group({ by = "opcode" }):each() do
    for entry in sqtt.isa(opcode):rows() do
      entries[#entries + 1], entry.mnemonic = entry, opcode
    end
  end
  return sqtt.table(entries, { "mnemonic", "architecture", "encoding", "opcode", "operands", "m", "n", "k", "cycles" })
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

---@param capture sqtt.Capture Of one domain.
---@param store html.Store
---@param budget integer Of instructions and marker records.
---@param with_source boolean
---@return table? data, integer left_out, integer spent
return function(capture, store, budget, with_source)
  local waves = capture
    :waves()
    :select("wave", "se", "cu", "simd", "slot", "kernel", "start", "stop", "traced", "instructions", "records")
    :collect()
  if #waves:where { start = { missing = false } } == 0 then
    return nil, 0, 0
  end
  local labels, left_out, spent = choose_waves(waves, budget)
  local chosen = left_out > 0 and { wave = labels[1] and labels or "" } or {}
  local executed, count = encode_instructions(capture:instructions():where(chosen), labels)
  local code = capture:code():collect()
  local simds = #waves:where({ traced = true }):group { by = { "se", "cu", "simd" } }
  local names, cu_name, domain = {}, cu_names(capture), capture:domains():select("domain")[1].domain
  for _, cu in waves:group({ by = "cu" }):each() do
    names[tostring(cu or "null")] = cu_name(domain, cu)
  end
  local bins = math.max(1, math.min(MOST_ACTIVITY_BINS, ACTIVITY_ROWS // math.max(simds, 1)))
  return {
    waves = waves,
    cu_names = names,
    chains = capture:inline_chains():select("line", "location"),
    detailed = labels,
    executed = store:put(executed),
    executed_count = count,
    code = with_samples(capture, code):select(
      "line",
      "text",
      "source",
      "opcode",
      "class",
      "hits",
      "cycles",
      "stall",
      "samples"
    ),
    is_partial = code:is_partial "cycles",
    reference = reference_of(code),
    links = capture:wait_links():select("line", "load", "load_text", "count"),
    scopes = capture:scopes():where(chosen):select("wave", "name", "start", "stop", "depth"),
    activity = capture
      :activity({ bins = bins })
      :where({ class = ACTIVITY_CLASSES })
      :select("se", "cu", "simd", "class", "start", "stop", "busy"),
    residency = capture:occupancy({ per = "cu" }):select("se", "cu", "time", "duration", "waves"),
    sources = with_source and capture:sources():select("path", "number", "text") or sqtt.table({}, { "path" }),
  },
    left_out,
    spent
end

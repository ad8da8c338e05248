-- Decodes the raw files of a folder again, and holds the two against each other.
local sqtt = require "sqtt"

local count, number = sqtt.format.count, sqtt.format.number

-- Early folders round launches down to 8 cycles, and decoders disagree by 4 on a wave's end.
local TOLERANCE = 8
local PLACE = { "se", "cu", "simd", "slot", "instance" }

---@param folder sqtt.Table
---@param raw sqtt.Table
---@param keys string[]
---@param differ fun(row: sqtt.Row): string? Given a row of both, in which those of `raw` end in `_right`.
---@return integer count, string? example
local function differences(folder, raw, keys, differ)
  local found, example = 0, nil
  for row in folder:join(raw, keys, { keep_unmatched = true }):rows() do
    local fault = differ(row)
    found, example = found + (fault and 1 or 0), example or fault
  end
  local extra = #raw - #raw:join(folder, keys)
  return found + extra, example or extra > 0 and ("the folder lacks %s of them"):format(number(extra)) or nil
end

---@param row sqtt.Row
---@param what string
---@param figures string[]
---@param tolerance integer
---@return string?
local function first_difference(row, what, figures, tolerance)
  for _, figure in ipairs(figures) do
    local own, other = row[figure], row[figure .. "_right"]
    if own and not (other and math.abs(own - other) <= tolerance) then
      return ("%s has %s %s in the folder, and %s in the raw trace"):format(what, figure, number(own), number(other))
    end
  end
end

---@param capture sqtt.Capture
---@return sqtt.Table
local function waves_of(capture)
  return capture:waves():select("wave", "start", "stop", "records", table.unpack(PLACE)):collect()
end

---Decoders before 0.1.7 gave barriers and `s_endpgm` other rows, which also move a scaled matrix instruction's end.
---@param capture sqtt.Capture
---@return sqtt.Table
local function code_of(capture)
  return capture
    :code({ from = 0 })
    :where({ hits = { min = 1 }, class = { except = "barrier" }, opcode = { missing = false } })
    :where(function(row)
      return row.kind ~= "end"
    end)
    :select("code_object", "address", "opcode", "kind", "hits", "latency", "stall")
    :collect()
end

---@param row sqtt.Row
---@return string?
local function instruction_differs(row)
  local what = ("%s at 0x%x"):format(row.opcode, row.address or 0)
  return first_difference(row, what, { "hits", "stall", row.kind ~= "scaled" and "latency" or nil }, 0)
end

---@param capture sqtt.Capture Of one domain, which is read from its folder.
---@param domain sqtt.Row
---@param add fun(status: string, check: string, detail: string)
return function(capture, domain, add)
  local raw = capture:view { from_raw = true }
  local own = raw:domains():select("generation", "code_rows")[1]
  if not own.generation then
    return add("note", "raw-trace", "its raw files cannot be read, so the folder is not held against them")
  end
  local is_whole = domain.raw_files >= domain.engines
  local folder = is_whole and capture or capture:view { se = raw:waves():group({ by = "se" }):values() }
  local comparisons = {}
  if domain.launched then
    comparisons[1] = {
      "wave",
      differences(waves_of(folder), waves_of(raw), PLACE, function(row)
        return first_difference(row, row.wave, { "start", "stop" }, TOLERANCE)
          or first_difference(row, row.wave, { "records" }, 0)
      end),
    }
  end
  if domain.layout ~= "V2" and (domain.code_rows or 0) > 0 and (own.code_rows or 0) > 0 then
    comparisons[#comparisons + 1] =
      { "instruction", differences(code_of(folder), code_of(raw), { "code_object", "address" }, instruction_differs) }
  end
  local is_known = { name = { except = capture:diagnostics({ so_far = true }):values "name" } }
  for row in
    raw:diagnostics({ so_far = true }):where({ name = { "packet-loss", "damaged-trace" } }):where(is_known):rows()
  do
    add("lost", row.name, ("%s (%s; the first: %s)"):format(row.message, number(row.count), row.example or "not known"))
  end
  for _, comparison in ipairs(comparisons) do
    local noun, found, example = table.unpack(comparison)
    add(
      found > 0 and "contradictory" or "ok",
      "raw-trace",
      found > 0 and ("the folder differs from the raw trace on %s: %s"):format(count(found, noun), example)
        or ("the folder equals the raw trace on every %s%s"):format(
          noun,
          noun == "instruction" and " but barriers and s_endpgm, on which decoders differ" or ""
        )
    )
  end
end

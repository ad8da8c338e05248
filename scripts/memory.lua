local sqtt = require "sqtt"

local SITE = { "code_object", "id", "kind", "source" }

---The list that AMD's sqtt_memory_trace.py exports. Both tables come in the same order, one with a row for each lane.
---@param capture sqtt.Capture
---@param out file*
local function export(capture, out)
  local next_lane = capture:accesses():each("lane", "address")
  out:write "["
  for i, kind, id, time, cu, simd, slot, source, lanes in
    capture:access_patterns():each("kind", "id", "time", "cu", "simd", "slot", "source", "active_lanes")
  do
    local mask, addresses = 0, {}
    local spelling = (kind:find "^lds_" or kind:find "^ds_") and "0x%08x" or "0x%016x"
    for _ = 1, lanes do
      local _, lane, address = next_lane()
      mask, addresses[#addresses + 1] = mask | 1 << lane, address and spelling:format(address)
    end
    local access = { kind = kind, marker_id = id, time = time, cu = cu, simd = simd, wave = slot, source = source }
    access.exec_mask, access.active_lanes, access.addresses = ("0x%016x"):format(mask), lanes, addresses
    out:write(i > 1 and ",\n" or "\n", sqtt.json.encode(access))
  end
  out:write "\n]\n"
end

---@type sqtt.Report
return {
  summary = "Each traced access site: active lanes, stride, cache lines and LDS bank conflicts",
  uses = { "table" },
  options = {
    access_bytes = { default = 4, choices = { 1, 2, 4, 8, 12, 16 }, help = "what each lane reads or writes" },
    banks = { choices = { 16, 32, 64 }, type = "integer", help = "of LDS (default: 32 on gfx942, 64 on gfx950)" },
    cache_line = { default = 128, choices = { 32, 64, 128, 256 }, help = "in bytes" },
    export = { value = "FILE", help = "also write every access, in the JSON of AMD's sqtt_memory_trace.py" },
  },
  run = function(capture, options)
    local accesses = capture:access_patterns {
      access_bytes = options.access_bytes,
      cache_line = options.cache_line,
      banks = options.banks,
    }
    local spec = { by = { "stride", table.unpack(SITE) }, accesses = "count", lanes = { "sum", "active_lanes" } }
    spec.lines, spec.needed, spec.ways = { "sum", "lines" }, { "sum", "needed" }, { "sum", "bank_ways" }
    spec.modelled, spec.worst = { "count", "bank_ways" }, { "max", "bank_ways" }
    local by_stride = accesses:group(spec)
    for _, column in ipairs { "accesses", "lanes", "lines", "needed", "ways", "modelled" } do
      spec[column] = { "sum", column }
    end
    spec.by, spec.worst = SITE, { "max", "worst" }
    spec.stride = { "max_by", "stride", "accesses", where = { stride = { missing = false } } }
    local sites = by_stride
      :group(spec)
      :derive({
        active_lanes = function(row)
          return row.lanes / row.accesses
        end,
        bank_ways = function(row)
          return row.ways and row.ways / row.modelled
        end,
        needed_share = function(row)
          return row.lines and row.needed / row.lines
        end,
      })
      :rename({ worst = "worst_bank_ways" })
      :select(
        "id",
        "kind",
        "source",
        "accesses",
        "active_lanes",
        "stride",
        "lines",
        "needed",
        "needed_share",
        "bank_ways",
        "worst_bank_ways",
        "code_object"
      )
      :sort("-lines", "-bank_ways")

    if options.export then
      sqtt.write_file(options.export, function(file)
        export(capture, file)
      end)
    end
    if #sites == 0 then
      local note = "There is no address trace. Compile with -DAMD_SQTT_MARKER_ENABLE=1 \z
        -fpass-plugin=PATH/libsqtt-marker.so and SQTT_TRACE_ADDRESSES=memory,lds in the environment, then run \z
        rocprofv3 --att."
      note = sites:is_partial "accesses" and "No access is left whole, since some records were lost." or note
      return { rows = sites, summary = { accesses = sqtt.json.null }, notes = { note } }
    end
    local notes = {
      "active_lanes is a mean, and stride the commonest step from lane to lane, in bytes. lines counts the \z
        cache lines that each access touched, and needed the fewest that could hold its bytes.",
      ("The trace has no sizes: this assumes %d bytes for each lane (--access-bytes) and lines of %d bytes \z
        (--cache-line)."):format(options.access_bytes, options.cache_line),
    }
    if #sites:where { kind = { match = "^lds_" } } > 0 then
      notes[3] = sites:max "bank_ways"
          and "bank_ways is a model, not a measurement: the most different words that lanes served together \z
            want from one bank."
        or "The number of LDS banks of this GPU is not known; --banks gives it to the model of conflicts."
    end
    local partial = { capture:domains():max "records_partial" and "accesses" or nil }
    return { rows = sites, summary = { accesses = sites:sum "accesses" }, partial = partial, notes = notes }
  end,
}

-- The files of a trace folder that holds a replayed dispatch, in the layout that rocprofv3 writes.
local core = require "sqtt.core"
local json = require "sqtt.json"

local FOLDER, MARK = "ui_output_prediction/", "[prediction] "
-- Any two instants would do to give the clock's rate.
local REFERENCE_HZ, CLOCK_TICKS = 100000000, 100000000

---@class sqtt.internal.Listing
---@field rows table[] Of code.json.
---@field by_line table<integer, table>
---@field variants table<string, table> Waits with other counts, by their line and text.
---@field last_line integer

---@param capture sqtt.Capture
---@return sqtt.internal.Listing
local function listing_of(capture)
  local listing, label = { rows = {}, by_line = {}, variants = {}, last_line = 0 }, nil
  for row in capture:code():where({ line = { missing = false } }):rows() do
    local place = { row.code_object or 0, row.address or 0 }
    if row["function"] and row["function"] ~= label then
      label = row["function"]
      table.insert(listing.rows, { "; " .. MARK .. label, 0, 0, "", place[1], place[2], 0, 0, 0, 0 })
    end
    listing.by_line[row.line] = { row.text, 0, row.line, row.source or "", place[1], place[2], 0, 0, 0, 0 }
    table.insert(listing.rows, listing.by_line[row.line])
    listing.last_line = math.max(listing.last_line, row.line)
  end
  return listing
end

---A wait with other counts is a new row, after the last, with the place of the line that it stands for.
---@param listing sqtt.internal.Listing
---@param line integer
---@param text string?
---@return table
local function code_row(listing, line, text)
  local row, key = listing.by_line[line], text and line .. text
  if key and not listing.variants[key] then
    listing.last_line = listing.last_line + 1
    listing.variants[key] = { text, 0, listing.last_line, row[4], row[5], row[6], 0, 0, 0, 0 }
    table.insert(listing.rows, listing.variants[key])
  end
  return listing.variants[key] or row
end

---@param rows sqtt.Table As the engine gives them.
---@param listing sqtt.internal.Listing Gets their totals.
---@return table<integer, { start: integer, stop: integer, text: string }> # by wave_id
local function replayed_waves(rows, listing)
  local waves, wave, pieces = {}, nil, {}
  local function finish()
    if wave then
      wave.text, pieces = table.concat(pieces, ","), {}
    end
  end
  for _, id, launch, time, stall, duration, category, line, text in rows:each() do
    if not waves[id] then
      finish()
      wave = { start = launch, stop = launch }
      waves[id] = wave
    end
    ---@cast wave table
    local row = code_row(listing, line, text)
    row[7], row[8], row[9] = row[7] + 1, row[8] + duration, row[9] + stall
    row[10], wave.stop = row[10] + math.max(0, time - wave.stop), math.max(wave.stop, time + duration)
    pieces[#pieces + 1] = ("[%d,%d,%d,%d,%d]"):format(time, category, stall, duration, row[3])
  end
  finish()
  return waves
end

---@param recorded sqtt.Table Of `waves`.
---@param replayed table<integer, table>
---@return number # the traced CUs' predicted span, over their recorded one
local function shrinkage(recorded, replayed)
  local rows = {}
  for _, id, se, start, stop in recorded:each("wave_id", "se", "start", "stop") do
    rows[#rows + 1] = replayed[id] and { se, start, stop, replayed[id].stop }
  end
  local spans = require("sqtt.table").from_rows(rows, { "se", "start", "stop", "new" })
  spans = spans:group { by = "se", start = { "min", "start" }, stop = { "max", "stop" }, new = { "max", "new" } }
  return (spans:sum "new" - spans:sum "start") / math.max(1, spans:sum "stop" - spans:sum "start")
end

---The other waves shrink alike. Each wave takes the first free slot of its SIMD, since more may now be resident.
---@param recorded sqtt.Table
---@param replayed table<integer, table>
---@return table[] # in the order of their launch
local function place_waves(recorded, replayed)
  local waves, origins, slots, factor = {}, {}, {}, shrinkage(recorded, replayed)
  for _, se, start in recorded:group({ by = "se", start = { "min", "start" } }):each() do
    origins[se] = start
  end
  for i, id, se, cu, simd, start, stop in recorded:each("wave_id", "se", "cu", "simd", "start", "stop") do
    local function shrunk(time)
      return origins[se] + math.floor((time - origins[se]) * factor + 0.5)
    end
    waves[i] = replayed[id] or { start = shrunk(start), stop = shrunk(stop) }
    waves[i].se, waves[i].cu, waves[i].simd, waves[i].order = se, cu, simd, i
  end
  table.sort(waves, function(a, b)
    return a.start < b.start or a.start == b.start and a.order < b.order
  end)
  for _, wave in ipairs(waves) do
    local key = ("%d %d %d"):format(wave.se, wave.cu, wave.simd)
    slots[key], wave.slot = slots[key] or {}, 0
    while (slots[key][wave.slot] or 0) > wave.start do
      wave.slot = wave.slot + 1
    end
    slots[key][wave.slot] = wave.stop
  end
  return waves
end

---@param tree table
---@param ... integer
---@return table # the table under those keys, which is made if need be
local function branch(tree, ...)
  for _, key in ipairs { ... } do
    tree[tostring(key)] = tree[tostring(key)] or {}
    tree = tree[tostring(key)]
  end
  return tree
end

---@param capture sqtt.Capture Of one dispatch.
---@param rows sqtt.Table Its predicted instructions.
---@param edit string
---@return table[] # for `sqtt.write_archive`
return function(capture, rows, edit)
  local recorded = capture:waves():select("wave_id", "se", "cu", "simd", "start", "stop", "kernel")
  recorded = recorded:where({ start = { missing = false }, stop = { missing = false } }):collect()
  local listing, ghz, files = listing_of(capture), capture:domains():select("clock_ghz")[1].clock_ghz, {}
  if #rows == 0 then
    core.fail("the edit leaves no instruction to predict", 2)
  end
  local manifest = { gfxip = 9, version = "3.0.0", sqttlua_prediction = edit, wave_filenames = {} }
  local occupancy = { dispatches = { ["0"] = "0 / 0x0", ["1"] = MARK .. (recorded[1].kernel or "") } }
  local clock = { metadata = { descriptor = "[gfx_clock, realtime_clock]", frequency = REFERENCE_HZ } }
  local function add(name, text)
    table.insert(files, { name = FOLDER .. name, text = text })
  end
  for _, wave in ipairs(place_waves(recorded, replayed_waves(rows, listing))) do
    local launches = branch(occupancy, wave.se)
    table.insert(launches, { wave.start, wave.cu, wave.simd, wave.slot, 1, 1 })
    table.insert(launches, { wave.stop, wave.cu, wave.simd, wave.slot, 0, 1 })
    local later = ghz and math.floor(ghz * 1e9 * CLOCK_TICKS / REFERENCE_HZ + 0.5)
    clock["SE" .. wave.se] = clock["SE" .. wave.se]
      or ghz and { { wave.start, 0 }, { wave.start + later, CLOCK_TICKS } }
    if wave.text then
      local listed, number = branch(manifest.wave_filenames, wave.se, wave.simd, wave.slot), 0
      while listed[tostring(number)] do
        number = number + 1
      end
      local name = ("se%d_sm%d_sl%d_wv%d.json"):format(wave.se, wave.simd, wave.slot, number)
      listed[tostring(number)] = { name, wave.start, wave.stop }
      add(
        name,
        ('{"wave":{"begin":%d,"cu":%d,"end":%d,"instructions":[%s]}}'):format(wave.start, wave.cu, wave.stop, wave.text)
      )
    end
  end
  add("filenames.json", json.encode(manifest))
  add("occupancy.json", json.encode(occupancy))
  add(
    "code.json",
    json.encode {
      code = listing.rows,
      header = "ISA, _, LineNumber, Source, Codeobj, Vaddr, Hit, Latency, Stall, \z
      Idle",
    }
  )
  if ghz then
    add("realtime.json", json.encode(clock))
  end
  return files
end

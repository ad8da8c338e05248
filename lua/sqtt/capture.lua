-- The methods of Capture that are built on the native ones, and Wave.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

---@class sqtt.Capture
local Capture = core.Capture

---One wave instance. Its fields are the columns of `Capture:waves`, but `instructions` and `records` are methods. It
---keeps its capture alive, and a question about it reads only its own file and its own engine's records.
---@class sqtt.Wave
---@field [string] any
local Wave = {}
core.Wave = Wave

---@type table<sqtt.Wave, { capture: sqtt.Capture, row: sqtt.Row, where: sqtt.Conditions }>
local origins = setmetatable({}, { __mode = "k" })

local wave_metatable = {
  __name = "sqtt.Wave",
  __index = function(wave, key)
    return Wave[key] or origins[wave].row[key]
  end,
}

---The capture narrowed by more filters, or read with other options. The capture itself stays as it is, and the two
---share what they have decoded. Filters add to the capture's own; any other option replaces its own. A view cannot have
---other `code_objects` or `max_unpacked_mb`. With another `no_demangle`, `keep_going`, `store_mb`, `one_pass`, `jobs`,
---`source_dir`, `library_path`, `architecture`, `cycles` or option for raw traces, it decodes for itself.
---Closing a view leaves the capture open; closing the capture closes its views.
---@param options? sqtt.OpenOptions
---@return sqtt.Capture
function Capture:view(options)
  local view, reads_for_itself = core.view(self, options)
  return reads_for_itself and runtime.watch(view, {}) or view
end

-- The engine assumes nothing that a trace does not say.
local DEFAULTS = { access_patterns = { access_bytes = 4, cache_line = 128 }, activity = { bins = 1 } }
for name, defaults in pairs(DEFAULTS) do
  local ask = Capture[name]
  Capture[name] = function(capture, options)
    local is_usable = options == nil or type(options) == "table"
    return ask(capture, is_usable and runtime.merged(defaults, options) or options)
  end
end

-- The GPU is settled when a trace is read, so a question that names another is put to a view.
for _, name in ipairs { "activity", "code", "elapsed", "late_waves", "matrix" } do
  local ask = Capture[name]
  Capture[name] = function(capture, options)
    if type(options) ~= "table" or not (options.architecture or options.cycles) then
      return ask(capture, options)
    end
    local rest = runtime.merged(options)
    rest.architecture, rest.cycles = nil, nil
    return ask(capture:view { architecture = options.architecture, cycles = options.cycles }, rest)
  end
end

---A row for each source file that the code names: `domain path`.
---@return sqtt.Table
function Capture:source_paths()
  return self:inline_chains():group { by = { "domain", "path" } }
end

---The first wave that fits, or `nil`.
---@param which string|sqtt.Conditions|sqtt.Row A label such as "SE0/CU1/SIMD2/W3#0", conditions on the columns of
---`waves`, or a row of any Table that has `wave_id`, or `domain` and `wave`.
---@return sqtt.Wave?
function Capture:wave(which)
  local conditions = type(which) == "string" and { wave = which } or which or {} --[[@as table]]
  if getmetatable(conditions) then
    local id = rawget(conditions, "wave_id")
    conditions = { domain = rawget(conditions, "domain"), wave_id = id, wave = not id and conditions.wave or nil }
  end
  local found = self:waves():where(conditions):select("domain", "se", "wave"):head(1):collect()[1]
  if not found then
    return nil
  end
  local where = runtime.merged(found)
  local row = self:waves():where(where):head(1):collect()[1]
  local wave = runtime.merged(row)
  -- The count of instructions and of records would hide the methods of those names.
  wave.instructions, wave.records = nil, nil
  origins[wave] = { capture = self, row = row, where = where }
  return setmetatable(wave, wave_metatable)
end

---Finds what a marker id means: a row of `funcmap`, or `nil`.
---@param id integer
---@param code_object? integer Needed if code objects disagree on the id.
---@return sqtt.Row?
function Capture:lookup(id, code_object)
  local entries = self:funcmap():where { id = id, code_object = code_object }
  if #entries:group { by = "symbol" } > 1 then
    core.misuse(
      ("the funcmaps disagree on id %d; give a code object, or choose among the rows of funcmap()"):format(id)
    )
  end
  return entries[1]
end

---What a query is given. A Table is known to it by its key. Any other value is bound to the parameter of that name, as
---in `:line`, or to the `?` of that position; `sqtt.json.null` is NULL.
---@alias sqtt.SqlValues table<string|integer, any>

---Runs a query of SQLite over the capture's Tables, which go by the names of their methods. It can only read. It
---also has `median`, `percentile(x, 90)` and `stddev`, as in `Table:group`, and `REGEXP`, as in `sqtt.regex`.
---@param query string
---@param values? sqtt.SqlValues
---@param limits? { most_rows?: integer, most_seconds?: integer } It fails if it would pass one.
---@return sqtt.Table
function Capture:sql(query, values, limits)
  limits = runtime.check_keys(limits, { "most_rows", "most_seconds" })
  return core.sql(self or false, query, values or {}, limits.most_rows, limits.most_seconds)
end

---A row for each column of each table that `sql` can read from this capture: `table column type`.
---@return sqtt.Table
function Capture:tables()
  local rows = {}
  for _, name in ipairs(core.table_names()) do
    local ok, own = pcall(self[name], self)
    if not ok and not (core.is_error(own) and own.kind == "no-data") then
      error(own, 0)
    end
    for _, column in ipairs(ok and own:schema() or {}) do
      rows[#rows + 1] = { name, column.name, column.type }
    end
  end
  return core.table_from_rows(rows, #rows, { "table", "column", "type" })
end

---The values of derived counters: `name se cu time value domain`. An axis that a value lacks is missing.
---@param options? sqtt.DerivedOptions
---@return sqtt.Table
function Capture:derived_counters(options)
  return require "sqtt.derived"(self, options)
end

---Changes to try in a replay. A Table has a row for each `edit` of each `line`: remove, hide, defer, prefetch, hoist,
---ideal, or with an `amount` earlier, latency or resident, which needs no line. Rows with the same `change`, a name,
---are tried together; without that column all are.
---@alias sqtt.Edits sqtt.Table|table[]

---Replays each dispatch that has traced waves, with each change: `domain edit cautious hopeful limit noise dispatch`.
---`edit` is the change's name, and the figures are fractions of the `recorded_cycles` of the traced CUs. If they are
---missing, `fault` says why. With `is_sample`, only some workgroups were replayed, of so many `instructions`. So much
---of the budget was `spent` on the dispatch.
---@param edits sqtt.Edits
---@param options? { budget?: integer } The most instructions to run in all replays, or their equal in other work.
---@return sqtt.Table
function Capture:replay(edits, options)
  return require("sqtt.replay").gains(self, edits, options)
end

---Writes the replay of the capture's one dispatch as a capture, which is marked as a prediction. The waves of the other
---CUs get the same gain.
---@param path string Of an archive: .tar.gz, .tar.xz, .tar.zst, .tar or .zip.
---@param edits sqtt.Edits One change.
---@param options? { reading?: "cautious"|"hopeful" } The first by default.
function Capture:save_replay(path, edits, options)
  require("sqtt.replay").save(self, path, edits, options)
end

---@param domain sqtt.Row
---@return string?
local function instruction_gap(domain)
  if not domain.thread_trace then
    return "it holds PC samples and no thread trace; rocprofv3 --att collects one"
  elseif domain.only_totals then
    return "only the totals of its instructions are here; all else needs its wave files, or its .att and .out files"
  elseif domain.absent > 0 then
    return "wave files are absent, so figures that need them are partial or missing"
  elseif (domain.undetailed or 0) > 0 then
    return "waves ran on the target CU, but instructions were not recorded; trace without --att-no-detail"
  elseif domain.traced == 0 and domain.traces_one_simd then
    return "no selected wave was traced instruction by instruction; on RDNA only one SIMD is, so try another \z
      --att-simd-select or --att-target-cu, or a larger launch"
  elseif domain.traced == 0 then
    return "no selected wave was traced instruction by instruction; try another --att-target-cu, \z
      a wider --att-shader-engine-mask or a larger launch"
  elseif (domain.code_rows or 0) == 0 then
    return (domain.layout == "raw" and "its code objects are not here" or "code.json lists no code")
      .. ", so instructions have no text, class or source"
  end
  return domain.layout == "V2" and "rocprofv2 records no stall; rocprofv3 --att does" or nil
end

---Why figures that need wave files may be missing or partial, and how to collect them: notes for a report.
---@return string[]
function Capture:instruction_gaps()
  local texts, domains_with = {}, {}
  for domain in
    self
      :domains()
      :select(
        "domain",
        "thread_trace",
        "traced",
        "absent",
        "code_rows",
        "layout",
        "traces_one_simd",
        "only_totals",
        "undetailed"
      )
      :rows()
  do
    local text = instruction_gap(domain)
    if text then
      texts[#texts + 1] = not domains_with[text] and text or nil
      domains_with[text] = domains_with[text] or {}
      table.insert(domains_with[text], domain.domain)
    end
  end
  for i, text in ipairs(texts) do
    local names = domains_with[text]
    texts[i] = ("%s%s: %s."):format(names[1], names[2] and (" and %d more"):format(#names - 1) or "", text)
  end
  return texts
end

---@param wave sqtt.Wave
---@param query string
---@param options? table
---@return sqtt.Table
local function own_rows(wave, query, options)
  local origin = origins[wave] or core.misuse "expected a Wave; call methods with ':'"
  return origin.capture[query](origin.capture, options):where(origin.where)
end

---Its rows of `Capture:instructions`.
---@return sqtt.Table
function Wave:instructions()
  return own_rows(self, "instructions")
end

---Its rows of `Capture:records`.
---@return sqtt.Table
function Wave:records()
  return own_rows(self, "records")
end

---Its rows of `Capture:markers`.
---@return sqtt.Table
function Wave:markers()
  return own_rows(self, "markers")
end

---Its rows of `Capture:scopes`.
---@return sqtt.Table
function Wave:scopes()
  return own_rows(self, "scopes")
end

---`Capture:stacks` for this wave alone.
---@param options? sqtt.StackOptions
---@return sqtt.Profile
function Wave:stacks(options)
  return origins[self].capture:stacks(runtime.merged(options, { where = origins[self].where }))
end

---The Timeline of this wave alone.
---@param options? sqtt.TimelineOptions
---@return sqtt.Timeline
function Wave:timeline(options)
  return origins[self].capture:timeline(runtime.merged(options, { where = origins[self].where }))[1]
end

local filters_waves = require "common.filters_waves"
local no_detail = require "common.no_detail"
local sqtt = require "sqtt"
local traced_waves = require "common.traced_waves"

local count, number, safe = sqtt.format.count, sqtt.format.number, sqtt.escape.terminal

local MOST_DOMAINS, MOST_KERNELS, KERNEL_WIDTH = 40, 8, 160
-- Columns keep their places, so those that `domains` gains come after this one.
local KERNEL_COLUMN = 23
local NO_SOURCE = "no source lines: compile with -g or -gline-tables-only"

local CONTENTS = {
  atp = "an OpenCL or HSA API trace, for timeline, dispatches and perfetto",
  ["kernel-trace"] = "a kernel trace, for dispatches, timeline and perfetto",
  ["memory-copy-trace"] = "a memory-copy trace, for timeline and perfetto",
  ["api-trace"] = "host calls, for timeline and perfetto",
  ["agent-info"] = "the GPUs of a run, for occupancy and fabric",
  ["pc-samples"] = "PC samples, for samples and svg",
  ["results-json"] = "the results of a run, of which samples and svg read the PC samples",
  rocpd = "a rocpd database, for dispatches, timeline and perfetto",
  pprof = "a pprof profile, for svg, speedscope, folded and merge",
  folded = "folded stacks, for svg, speedscope, and wallclock --on or --off",
}

---What a folder lacks, why, and how to collect it.
---@param domain sqtt.Row
---@param is_filtered boolean
---@return string[]
local function gaps_of(domain, is_filtered)
  if not domain.thread_trace then
    return {
      "no thread trace: this folder holds PC samples, for `sqttlua samples`; rocprofv3 --att collects a thread trace",
    }
  elseif domain.only_totals then
    return {
      "only totals, for hotspots, annotate, svg and diff: other reports need the wave files, or the .att files",
      domain.source_rows == 0 and NO_SOURCE or nil,
    }
  end
  local gaps = {}
  ---@param applies any
  ---@param gap string
  local function add(applies, gap)
    gaps[#gaps + 1] = applies and gap or nil
  end
  local has_no_waves = domain.traced == 0 and domain.absent == 0
  add(not domain.launched, "no occupancy.json: kernels, and the waves that share a slot, cannot be told apart")
  add(has_no_waves and is_filtered, "no traced wave passes the filters")
  add(
    has_no_waves and not is_filtered and domain.launched == 0,
    "no wave ran on the traced shader engines: try a wider --att-shader-engine-mask or a larger launch"
  )
  local is_undetailed = (domain.undetailed or 0) > 0
  add(is_undetailed, is_undetailed and "no instructions: " .. no_detail(domain) or "")
  add(
    has_no_waves and not is_filtered and not is_undetailed and domain.launched ~= 0,
    domain.traces_one_simd
        and "no instructions: on RDNA only one SIMD is traced; try another --att-simd-select or --att-target-cu, or \z
          a larger launch"
      or "no instructions: no wave landed on the target compute unit; "
        .. "try another --att-target-cu, a wider --att-shader-engine-mask or a larger launch"
  )
  add(
    domain.absent > 0,
    count(domain.absent, "wave file") .. " that filenames.json lists not found: was the folder copied whole?"
  )
  local is_raw = domain.layout == "raw"
  add(
    not has_no_waves and (domain.code_rows or 0) == 0,
    is_raw and "no code: instructions have only times and categories; put the .out files beside the .att files"
      or "no disassembly in code.json: instructions have no text"
  )
  add((domain.code_rows or 0) > 0 and domain.source_rows == 0, NO_SOURCE)
  add(domain.records_partial, "some shaderdata files are absent or unreadable, so marker totals are partial")
  add(
    not domain.records and not domain.records_partial,
    "no markers: compile with -DAMD_SQTT_MARKER_ENABLE=1 -fpass-plugin=PATH/libsqtt-marker.so"
  )
  add(
    domain.records and domain.marker_names == 0,
    "no funcmap, so markers have no names: give the code objects with --code-objects"
  )
  add(domain.layout == "V2", "no stall cycles: rocprofv2 does not record them; rocprofv3 --att does")
  add(
    not domain.clock_ghz,
    is_raw and "no clock rate: the trace has too few readings of the reference clock; times are in cycles"
      or "no clock rate: realtime.json needs ROCm 7.1; times are in cycles"
  )
  return gaps
end

---@param domain sqtt.Row
---@return [string, string|false|nil][]
local function facts_of(domain)
  local about, possible = { domain.architecture }, domain.architectures
  if possible and possible ~= table.concat(sqtt.architectures(domain.architecture or "gfx9"), " ") then
    about[#about + 1] = possible:gsub(" ", " or ") .. " by its opcodes"
  end
  about[#about + 1] = domain.layout and "layout " .. domain.layout
  about[#about + 1] = domain.thread_trace and domain.engines and count(domain.engines, "shader engine") or nil
  about[#about + 1] = domain.clock_ghz and ("%.3f GHz"):format(domain.clock_ghz)
  return {
    { "trace", about[1] and table.concat(about, ", ") },
    { "waves", domain.thread_trace and traced_waves(domain, " with instructions") },
    {
      "code",
      (domain.code_rows or 0) > 0
        and ("%s, %s with source lines"):format(count(domain.code_rows, "instruction"), number(domain.source_rows)),
    },
    {
      "markers",
      domain.records
        and ("%s, %s in funcmaps"):format(count(domain.records, "record"), count(domain.marker_names, "name")),
    },
    { "counters", domain.counters },
  }
end

---@param out file*
---@param label string
---@param text string|false|nil
local function write_line(out, label, text)
  out:write(text and ("  %-9s %s\n"):format(label, safe(text)) or "")
end

---@param out file*
---@param domain sqtt.Row
---@param kernels sqtt.Table
local function write_domain(out, domain, kernels)
  out:write(safe(domain.domain), "\n")
  for kernel in kernels:head(MOST_KERNELS):rows() do
    local name = sqtt.format.shorten(safe(kernel.kernel or "(unknown)"), KERNEL_WIDTH)
    write_line(out, "kernel", #kernels > 1 and ("%s  [%s]"):format(name, count(kernel.waves, "wave")) or name)
  end
  write_line(out, "kernel", #kernels > MOST_KERNELS and ("… and %d more"):format(#kernels - MOST_KERNELS))
  for _, fact in ipairs(facts_of(domain)) do
    write_line(out, fact[1], fact[2])
  end
end

---@param capture sqtt.Capture
---@param domain sqtt.Row
---@return sqtt.Table # `kernel waves`, as far as totals tell
local function functions_of(capture, domain)
  local ran = capture:view({ domain = { domain.domain } }):code({ no_facts = true }):where { hits = { min = 1 } }
  return ran:rename({ ["function"] = "kernel" }):group { by = "kernel", waves = { "first", "hits" } }
end

---@param out file*
---@param files sqtt.Table
local function write_files(out, files)
  for _, path, kind in files:head(MOST_DOMAINS):each("path", "kind") do
    out:write(safe(path), "\n")
    write_line(out, "holds", CONTENTS[kind])
  end
  out:write(#files > MOST_DOMAINS and "… " .. count(#files - MOST_DOMAINS, "more file") .. " left out\n" or "")
end

---@param domains sqtt.Table
---@param files sqtt.Table
---@return sqtt.Result
local function without_traces(domains, files)
  if #files == 0 then
    sqtt.fail "the inputs hold code objects but no trace folder; `sqttlua funcmap` reads those"
  end
  return {
    rows = domains,
    summary = { domains = 0, launched = sqtt.json.null, traced = sqtt.json.null, records = sqtt.json.null },
    tables = { files = files },
    notes = { "There is no thread trace here; rocprofv3 --att collects one." },
    text = function(out)
      write_files(out, files)
    end,
  }
end

---@type sqtt.Report
return {
  summary = "Which folder holds which kernel, what was collected, and what is missing",
  uses = { "table" },
  run = function(capture, options)
    local domains = capture:domains():collect()
    local files = capture:files():where({ kind = { except = { "raw-trace", "code-object" } } }):collect()
    if #domains == 0 then
      return without_traces(domains, files)
    end
    local is_filtered = filters_waves(capture.options)
    local kernels = capture
      :waves()
      :group({ by = { "domain", "kernel" }, waves = "count", traced = { "sum", "traced" } })
      :select("domain", "kernel", "waves", "traced")
      :sort("domain", "-traced", "-waves")
    local gaps, domains_with = {}, {}
    for domain in domains:rows() do
      for _, gap in ipairs(gaps_of(domain, is_filtered)) do
        gaps[#gaps + 1], domains_with[gap] = { domain.domain, gap }, (domains_with[gap] or 0) + 1
      end
    end
    local missing = sqtt.table(gaps, { "domain", "missing" })
    local main_kernels = kernels:group { by = "domain", kernel = { "first", "kernel" } }
    local summary = { domains = #domains } ---@type table<string, any>
    for _, column in ipairs { "launched", "traced", "records" } do
      summary[column] = domains:sum(column) or sqtt.json.null
    end

    ---@param out file*
    ---@param rows sqtt.Table
    local function text(out, rows)
      local shown = rows:head(options.top or MOST_DOMAINS)
      for i, domain in ipairs(shown) do
        out:write(i > 1 and "\n" or "")
        write_domain(
          out,
          domain,
          domain.only_totals and functions_of(capture, domain) or kernels:where { domain = domain.domain }
        )
        for _, gap in missing:where({ domain = domain.domain }):each "missing" do
          write_line(out, "missing", (#domains == 1 or domains_with[gap] < #domains) and gap)
        end
      end
      out:write(#shown < #domains and "\n… " .. count(#domains - #shown, "more folder") .. " left out\n" or "")
      if #domains > 1 then
        out:write(("\nAll %d folders\n"):format(#domains))
        local all = { launched = domains:sum "launched", traced = summary.traced, absent = domains:sum "absent" }
        write_line(out, "waves", traced_waves(all))
        for _, gap in missing:where({ domain = domains[1].domain }):each "missing" do
          write_line(out, "missing", domains_with[gap] == #domains and gap)
        end
      end
      out:write(#files > 0 and "\n" or "")
      write_files(out, files)
    end

    local columns = domains:columns()
    table.insert(columns, KERNEL_COLUMN, "kernel")
    local rows = domains:join(main_kernels, "domain", { keep_unmatched = true }):select(columns)
    local partial = { summary.records ~= sqtt.json.null and domains:max "records_partial" and "records" or nil }
    return {
      rows = rows,
      summary = summary,
      partial = partial,
      tables = { kernels = kernels, missing = missing, files = files },
      text = text,
    }
  end,
}

local sqtt = require "sqtt"

local INSTRUCTION = { "kind", "text", "source", "function", "code_object", "address", "line", "domain" }
local SUMS = { "samples", "issued", "stalled" }
local BARS = 20

---@param samples sqtt.Table
---@param by string[]
---@param kinds sqtt.Table
---@return sqtt.Table # with each row's share of its own kind
local function added_up(samples, by, kinds)
  local spec = { by = by }
  for _, column in ipairs(SUMS) do
    spec[column] = { "sum", column }
  end
  return samples
    :group(spec)
    :join(kinds:select("kind", "samples"), "kind")
    :derive("share", function(row)
      return row.samples / row.samples_right
    end)
    :sort("kind", "-samples")
end

---@param rows sqtt.Table
---@param reasons sqtt.Table
---@return sqtt.Figure
local function draw(rows, reasons)
  local figure = {
    title = "PC samples",
    notes = { #rows == 0 and "There is nothing to draw: no PC samples were collected." or nil },
  }
  for _, kind in rows:group({ by = "kind" }):each() do
    local own = rows:where({ kind = kind }):head(BARS):derive("label", function(row)
      return (row.text or "(undecoded)") .. (row.source and "  " .. row.source:match "[^/]*$" or "")
    end)
    table.insert(
      figure,
      sqtt.plot.bars {
        rows = own,
        name = "label",
        value = "samples",
        title = ("%s: the %d most sampled instructions"):format(kind, #own),
      }
    )
  end
  figure[#figure + 1] = #reasons > 0
      and sqtt.plot.bars { rows = reasons, name = "reason", value = "samples", title = "stochastic: why waves stalled" }
    or nil
  return figure
end

---@type sqtt.Report
return {
  summary = "PC samples by instruction, and why the waves stalled",
  description = "Host-trap and stochastic samples are never added together. For a flame graph, use svg --by samples.",
  uses = { "table" },
  options = {
    reason = { value = "NAME", help = "only samples that stalled for this reason, such as WAITCNT" },
    sample_kind = { shared = true },
    search = { value = "TEXT", help = "only rows with this in their text, source or function" },
  },
  run = function(capture, options)
    local all = capture:samples():where { kind = options.sample_kind }
    local kinds = all:group {
      by = "kind",
      samples = { "sum", "samples" },
      issued = { "sum", "issued" },
      stalled = { "sum", "stalled" },
    }
    local chosen =
      all:where({ reason = options.reason and options.reason:upper() }):where(options.search and function(row)
        return ("%s\n%s\n%s")
          :format(row.text or "", row.source or "", row["function"] or "")
          :find(options.search, 1, true)
      end or {})
    local stalls = chosen:where { reason = { missing = false } }
    local main_reasons = added_up(stalls, { "reason", table.unpack(INSTRUCTION) }, kinds):group {
      by = INSTRUCTION,
      reason = { "first", "reason" },
    }
    local rows = added_up(chosen, INSTRUCTION, kinds):join(main_reasons, INSTRUCTION, { keep_unmatched = true }):select(
      "text",
      "samples",
      "issued",
      "stalled",
      "share",
      "reason",
      "kind",
      "source",
      "function",
      "code_object",
      "address",
      "line",
      "domain"
    )
    local reasons = added_up(stalls, { "kind", "reason" }, kinds):select("reason", "samples", "share")

    local summary, partial, notes = {}, {}, {}
    for _, column in ipairs(SUMS) do
      local sum = #kinds == 1 and kinds[1][column] or nil
      summary[column], partial[#partial + 1] = sum or sqtt.json.null, sum and kinds:is_partial(column) and column or nil
    end
    summary.host_trap_samples = kinds:where({ kind = "host-trap" }):sum "samples" or sqtt.json.null
    summary.stochastic_samples = kinds:where({ kind = "stochastic" }):sum "samples" or sqtt.json.null
    for _, note in ipairs {
      {
        #kinds == 0,
        "No PC sample is among the inputs and passes the filters; rocprofv3 --pc-sampling-beta-enabled \z
          --pc-sampling-method host_trap --pc-sampling-unit time --pc-sampling-interval 1 collects them.",
      },
      {
        #kinds > 1,
        "There are both kinds of sample, so there is no total, and each share is of its own kind; --sample-kind \z
          chooses one.",
      },
      {
        summary.host_trap_samples ~= sqtt.json.null,
        "Host-trap samples do not say whether the wave issued; --pc-sampling-method stochastic does.",
      },
      {
        #rows:where { address = { missing = true } } > 0,
        "The CSV has no addresses, so equal instructions of one source line share a row.",
      },
    } do
      notes[#notes + 1] = note[1] and note[2] or nil
    end
    return {
      rows = rows,
      tables = { kinds = kinds, reasons = reasons },
      summary = summary,
      partial = partial,
      notes = notes,
      plot = function()
        return draw(rows, reasons)
      end,
    }
  end,
}

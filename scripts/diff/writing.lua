-- A comparison for people, and as stacks.
local sqtt = require "sqtt"
local times = require "diff.times"

local writing = {}

local format, null = sqtt.format, sqtt.json.null
local SHOWN_ROWS, SHOWN_CHANGES, MOST_LOOPS, MOST_WARNINGS, PERCENT_WIDTH = 12, 6, 3, 8, 7

---@param summary table
---@param partial string[]
---@return string # such as "-3.3%: 2,987,664 → 2,887,588 elapsed cycles."
local function elapsed_change(summary, partial)
  local function show(side, column, show_value)
    local value = summary[side .. column]
    local is_partial = (" " .. table.concat(partial, " ")):find(" " .. side .. "_elapsed", 1, true)
    return value ~= null and (is_partial and "≥" or "") .. show_value(value) or nil
  end
  local before, after = show("before", "_elapsed_ns", format.time), show("after", "_elapsed_ns", format.time)
  return ("%s: %s → %s elapsed cycles%s."):format(
    format.change(summary.elapsed_change),
    show("before", "_elapsed_cycles", format.number),
    show("after", "_elapsed_cycles", format.number),
    before and after and (" (%s → %s)"):format(before, after) or ""
  )
end

---@param summary table
---@return string
local function noise_of(summary)
  if summary.spread == null then
    return " There are no repeated dispatches, so the noise is not known."
  end
  return (" That is %s the noise of %s, which is the range of %s and %s."):format(
    summary.verdict:find "^[ml]" and "beyond" or "within",
    format.percent(summary.spread, 1),
    format.number(summary.before_dispatches),
    summary.after_dispatches == 1 and "1 dispatch" or format.number(summary.after_dispatches) .. " dispatches"
  )
end

---@param summary table
---@param is_partial boolean
---@return string
local function cost_change(summary, is_partial)
  local waves = summary.before_waves ~= null
      and (", of %s and %s"):format(format.number(summary.before_waves), format.count(summary.after_waves, "wave"))
    or ""
  local spread = summary.spread ~= null
      and (" That is %s the spread between waves, ±%s."):format(
        summary.verdict:find "^[ml]" and "beyond" or "within",
        format.percent(summary.spread, 1)
      )
    or ""
  return ("%s: %s → %s %s %s%s.%s%s"):format(
    format.change(summary.change ~= null and summary.change or nil),
    format.number(summary.before),
    format.number(summary.after),
    summary.metric == "cycles" and summary.unit or summary.metric .. (summary.metric == "hits" and "" or " cycles"),
    summary.per == "total" and "in all" or "per " .. summary.per,
    waves,
    spread,
    is_partial and " Some data could not be read, so the figures are partial." or ""
  )
end

---@param result sqtt.Result
---@return string
function writing.first_line(result)
  local summary, is_partial = result.summary or {}, result.partial[1] ~= nil
  if summary.per ~= "elapsed" then
    local has_time = summary.elapsed_change and summary.elapsed_change ~= null
    local time = has_time and " Elapsed time, " .. elapsed_change(summary, result.partial):gsub(" elapsed", "")
    return cost_change(summary, result.partial[1] == "before" or result.partial[1] == "after") .. (time or "")
  end
  local speed = ({ less = " It is faster.", more = " It is slower." })[summary.verdict] or ""
  if is_partial or summary.before_busy_cycles == summary.before and summary.after_busy_cycles == summary.after then
    return elapsed_change(summary, result.partial)
      .. (is_partial and " A time is partial, so the change is not known." or speed .. noise_of(summary))
  end
  local busy = summary.busy_change ~= null and summary.busy_change or 0
  return ("%s: the GPU is busy for %s → %s cycles.%s Dispatches overlap; their own times add up to %s"):format(
    format.change(summary.busy_change ~= null and summary.busy_change or nil),
    format.number(summary.before_busy_cycles),
    format.number(summary.after_busy_cycles),
    busy < 0 and " It is faster." or busy > 0 and " It is slower." or "",
    elapsed_change(summary, result.partial) .. noise_of(summary)
  )
end

---@param result sqtt.Result Of --by instruction.
---@return string[]
function writing.loop_lines(result)
  local summary, loops, lines = result.summary or {}, result.tables.iterations, {}
  for i, row in ipairs(loops and loops:head(MOST_LOOPS) or {}) do
    lines[i] = ("The main loop%s: %s → %s %s for %s, in %d → %d instructions."):format(
      #loops > 1 and " of " .. times.short(row.kernel) or "",
      format.number(row.before),
      format.number(row.after),
      summary.items_per == "elapsed" and "SIMD cycles" or summary.unit,
      row.after_iterations == 1 and "each iteration of a wave"
        or ("the same work, which is one iteration of a wave before and %.3g after"):format(row.after_iterations),
      row.before_instructions,
      row.after_instructions
    )
  end
  return lines
end

---@param side string
---@return string
function writing.prediction(side)
  return ("The trace %s is a prediction: no GPU ran it."):format(side)
end

---@param warnings sqtt.Table?
---@return string[]
function writing.warnings(warnings)
  local texts = warnings and warnings:group { by = "text" } or sqtt.table({}, { "text" })
  local lines = texts:head(MOST_WARNINGS):values "text"
  if #texts > MOST_WARNINGS then
    table.insert(lines, ("there are %d more; --format json has them all."):format(#texts - MOST_WARNINGS))
  end
  return lines
end

---@param result sqtt.Result Of a gate that did not pass.
---@return string
function writing.gate_line(result)
  return ("Gate %s: %s."):format(result.summary.gate, result.failed)
end

---@param result sqtt.Result
---@param details string[]
---@return string[] # the verdict, and the lines that qualify it
function writing.headlines(result, details)
  local lines = { writing.first_line(result) }
  for _, more in ipairs { details, writing.loop_lines(result) } do
    table.move(more, 1, #more, #lines + 1, lines)
  end
  for _, text in ipairs(writing.warnings(result.tables.warnings)) do
    lines[#lines + 1] = "Warning: " .. text
  end
  return lines
end

---@param rows sqtt.Table
---@param has_kernels boolean
---@param rounds boolean
---@return sqtt.Table
local function for_people(rows, has_kernels, rounds)
  for _, column in ipairs(rounds and { "before", "after", "delta" } or {}) do
    rows = rows:derive(column, function(value)
      return value and math.floor(value + 0.5)
    end, column)
  end
  local columns = { "name", "before", "after", "change", "delta" }
  local has = {}
  for _, column in ipairs(rows:columns()) do
    has[column] = #rows:where { [column] = { missing = false } } > 0
  end
  if has.before_line or has.after_line then
    columns = { "before_line", "after_line", "before", "after", "change", "delta", "name" }
  end
  columns[#columns + 1] = has.spread and "spread" or nil
  columns[#columns + 1] = "verdict"
  columns[#columns + 1] = has.was and "was" or nil
  columns[#columns + 1] = has.helper and "helper" or nil
  columns[#columns + 1] = has_kernels and "kernel" or nil
  local function short(column)
    return function(row)
      return row[column] and times.short(row[column])
    end
  end
  ---Text is aligned to the left, so these are padded to read as numbers.
  local function padded(column, show)
    return function(row)
      local text = show(row[column], 1)
      return (" "):rep(PERCENT_WIDTH - utf8.len(text)) .. text
    end
  end
  local change, spread = padded("change", format.change), has.spread and padded("spread", format.percent) or nil
  return rows:derive({ name = short "name", kernel = short "kernel", change = change, spread = spread }):select(columns)
end

---@param rows sqtt.Table Of `changes`.
---@return sqtt.Table
function writing.changes(rows)
  local has_kernels = #rows:group { by = "kernel" } > 1
  return rows
    :derive({
      cycles = function(row)
        return row.cycles and math.floor(row.cycles + 0.5)
      end,
      text = function(row)
        local text = row.kind == "changed" and row.before_text .. " → " .. row.text or row.text
        return text .. (row.count > 1 and (", and %d like it"):format(row.count - 1) or "")
      end,
      where = function(row)
        return row.in_main_loop and "main loop" or "elsewhere"
      end,
      kernel = function(row)
        return times.short(row.kernel)
      end,
    })
    :select { "cycles", "kind", "where", "before_line", "after_line", "text", has_kernels and "kernel" or nil }
end

---The items of a host trace are by name, so its builds are shown too where a name has several.
---@param out file*
---@param result sqtt.Result
---@param is_markdown boolean
local function write_host_builds(out, result, is_markdown)
  local all = result.summary.by == "commands" and result.tables.builds
  if not all or #all:where { kernel = { match = "%]$" } } == 0 then
    return
  end
  local rows = all:select("kernel", "before", "after", "change"):derive {
    kernel = function(row)
      return times.short(row.kernel)
    end,
    change = function(row)
      return format.change(row.change)
    end,
  }
  out:write(is_markdown and "\nThe median of each build and shape:\n\n" or "\nthe median of each build and shape:\n")
  sqtt.emit(is_markdown and "markdown" or "text", rows, out, { top = SHOWN_ROWS })
end

---@param result sqtt.Result
---@param lead string[] Its headlines.
---@param kinds string[] In the order in which to show them. The one that `result.tables` lacks is the main one.
---@param options table
---@param is_markdown boolean
---@return fun(out: file*, rows: sqtt.Table)
function writing.report(result, lead, kinds, options, is_markdown)
  local kernels = result.tables.kernels or result.summary.by == "kernel" and result.rows or {}
  return function(out, main)
    if result.failed and is_markdown then
      out:write("**", (sqtt.escape.markdown(writing.gate_line(result)):gsub(":", "**:", 1)), "\n\n")
    elseif result.failed then
      out:write(sqtt.escape.terminal(writing.gate_line(result)), "\n")
    end
    for i, line in ipairs(lead) do
      local marked = i == 1 and "**" .. line:gsub(":", "**:", 1) or "\n" .. sqtt.escape.markdown(line)
      out:write(is_markdown and marked or line, "\n")
    end
    if #(result.tables.changes or {}) > 0 then
      out:write(is_markdown and "\nWhat changed:\n\n" or "\nchanges:\n")
      local rows = writing.changes(result.tables.changes)
      sqtt.emit(is_markdown and "markdown" or "text", rows, out, { top = options.top or SHOWN_CHANGES })
    end
    for i, kind in ipairs(kinds) do
      local rows = result.tables[kind] or main
      local rounds = result.summary.items_per == "elapsed" and kind ~= "instructions"
      rows = for_people(options.top and rows:head(options.top) or rows, #kernels > 1 and kind ~= "kernels", rounds)
      local is_shown = not result.tables[kind] or kind ~= "kernels" or #kernels > 1
      if is_shown and is_markdown then
        out:write(
          "\n<details",
          i == 1 and #rows <= 2 * SHOWN_ROWS and " open" or "",
          "><summary>",
          kind,
          " (",
          #rows,
          ")</summary>\n\n"
        )
        sqtt.emit("markdown", rows, out)
        out:write "\n</details>\n"
      elseif is_shown then
        out:write("\n", kind, ":\n")
        sqtt.emit("text", rows, out, { top = options.top or kind == "instructions" and #rows or SHOWN_ROWS })
      end
    end
    write_host_builds(out, result, is_markdown)
    for _, note in ipairs(is_markdown and result.notes or {}) do
      out:write("\n", sqtt.escape.markdown(note), "\n")
    end
  end
end

---@param before sqtt.Profile
---@param after sqtt.Profile
---@param out file*
function writing.folded(before, after, out)
  local function stacks_of(profile, column)
    return profile:rename(sqtt.escape.folded):stacks():select("stack", "self"):rename { self = column }
  end
  local both = stacks_of(before, "before"):concat(stacks_of(after, "after"))
  for _, stack, new, old in
    both:group({ by = "stack", after = { "sum", "after" }, before = { "sum", "before" } }):each()
  do
    out:write(stack, " ", old or 0, " ", new or 0, "\n")
  end
end

return writing

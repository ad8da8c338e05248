-- A comparison for people, and as stacks.
local sqtt = require "sqtt"

local writing = {}

local format = sqtt.format
local SHOWN_ROWS, NAME_WIDTH, PERCENT_WIDTH = 12, 70, 7

---@param summary table
---@param is_partial boolean
---@return string
local function headline(summary, is_partial)
  local waves = summary.before_waves ~= sqtt.json.null
      and (", of %s and %s"):format(format.number(summary.before_waves), format.count(summary.after_waves, "wave"))
    or ""
  local spread = summary.spread ~= sqtt.json.null
      and (" That is %s the spread between waves, ±%s."):format(
        summary.verdict:find "^[ml]" and "beyond" or "within",
        format.percent(summary.spread, 1)
      )
    or ""
  return ("%s: %s → %s %s %s%s.%s%s"):format(
    format.change(summary.change ~= sqtt.json.null and summary.change or nil),
    format.number(summary.before),
    format.number(summary.after),
    summary.metric == "cycles" and summary.unit or summary.metric .. (summary.metric == "hits" and "" or " cycles"),
    summary.per == "total" and "in all" or "per " .. summary.per,
    waves,
    spread,
    is_partial and " Some data could not be read, so the figures are partial." or ""
  )
end

---@param rows sqtt.Table
---@param has_kernels boolean
---@return sqtt.Table
local function for_people(rows, has_kernels)
  local columns = { "name", "before", "after", "change", "delta" }
  columns[#columns + 1] = rows:max "spread" and "spread" or nil
  columns[#columns + 1] = "verdict"
  columns[#columns + 1] = has_kernels and "kernel" or nil
  local function short(column)
    return function(row)
      return row[column] and format.kernel(sqtt.escape.terminal(row[column]), NAME_WIDTH)
    end
  end
  ---Text is aligned to the left, so these are padded to read as numbers.
  local function padded(column, show)
    return function(row)
      local text = show(row[column], 1)
      return (" "):rep(PERCENT_WIDTH - utf8.len(text)) .. text
    end
  end
  local change, spread = padded("change", format.change), padded("spread", format.percent)
  return rows:derive({ name = short "name", kernel = short "kernel", change = change, spread = spread }):select(columns)
end

---@param result sqtt.Result
---@param kinds string[] The main one first.
---@param options table
---@param is_markdown boolean
---@return fun(out: file*, rows: sqtt.Table)
function writing.report(result, kinds, options, is_markdown)
  local kernels = result.tables.kernels or kinds[1] == "kernels" and result.rows or {}
  return function(out, main)
    local line = headline(result.summary, result.partial[1] ~= nil)
    out:write(is_markdown and "**" .. line:gsub(":", "**:", 1) or line, "\n")
    if is_markdown and result.failed then
      out:write("\n**Failed:** ", sqtt.escape.markdown(tostring(result.failed)), "\n")
    end
    for i, kind in ipairs(kinds) do
      local rows = i == 1 and main or result.tables[kind]
      rows = for_people(options.top and rows:head(options.top) or rows, #kernels > 1 and kind ~= "kernels")
      local is_shown = i == 1 or kind ~= "kernels" or #kernels > 1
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
        sqtt.emit("text", rows, out, { top = options.top or SHOWN_ROWS })
      end
    end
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

-- Adds up the wave files again, and holds the profiler's own totals against them.
local sqtt = require "sqtt"

local FIGURES = { "hits", "latency", "stall", "idle" }

---@param rows sqtt.Table
---@param keys string[]
---@return sqtt.Table
local function added_up(rows, keys)
  local spec = { by = keys, text = { "first", "text" } }
  for _, figure in ipairs(FIGURES) do
    spec[figure] = { "sum", figure }
  end
  return rows:group(spec)
end

---A figure that either side lacks is not compared: early layouts have no stall or idle.
---@param stated sqtt.Table
---@param counted sqtt.Table
---@param keys string[]
---@return integer count, string? example
local function differences(stated, counted, keys)
  local count, example, own = 0, nil, added_up(stated, keys)
  local figures = {}
  for _, figure in ipairs(FIGURES) do
    figures[#figures + 1] = own:max(figure) and counted:max(figure) and figure or nil
  end
  local again = added_up(counted, keys)
  local both = own:join(again, keys, { keep_unmatched = true })
  local unstated =
    again:join(own, keys, { keep_unmatched = true }):where { hits_right = { missing = true }, hits = { min = 1 } }
  local first_figure, first_number = {}, nil
  for _, figure in ipairs(figures) do
    for number, left, right in both:each(figure, figure .. "_right") do
      if (left or 0) ~= (right or 0) and not first_figure[number] then
        count, first_figure[number], first_number = count + 1, figure, math.min(first_number or number, number)
      end
    end
  end
  if first_number then
    local row, figure = both[first_number], first_figure[first_number]
    example = ("%s (%s %s) has %s %s there, and %s in the wave files"):format(
      row.text,
      keys[#keys],
      row[keys[#keys]],
      figure,
      sqtt.format.number(row[figure]),
      sqtt.format.number(row[figure .. "_right"] or 0)
    )
  end
  return count + #unstated,
    example or #unstated > 0 and ("it lacks %s"):format(unstated[1].text or "a line that was executed") or nil
end

---@param capture sqtt.Capture Of one domain.
---@param domain sqtt.Row
---@param add fun(status: string, check: string, detail: string)
---@return table[] # a row of totals for each source
return function(capture, domain, add)
  local recorded, counted = capture:recorded_totals { stats = true }, capture:code { from = 0, no_facts = true }
  local totals = { added_up(counted, {})[1] }
  rawset(totals[1], "file", "wave files")
  local is_whole = totals[1].hits and not counted:is_partial "hits"
  if domain.layout == "raw" then
    rawset(totals[1], "file", "raw trace")
    return totals
  end
  for _, file in recorded:group({ by = "file" }):sort("file"):each() do
    local stated = recorded:where({ file = file }):collect()
    totals[#totals + 1] = added_up(stated, {})[1]
    rawset(totals[#totals], "file", file)
    if is_whole then
      local count, example =
        differences(stated, counted, file == "code.json" and { "line" } or { "code_object", "address" })
      add(
        count > 0 and "contradictory" or "ok",
        "totals",
        count > 0
            and ("%s differs from the wave files on %s: %s"):format(
              file,
              sqtt.format.count(count, "instruction"),
              example
            )
          or file .. " equals the wave files on every instruction"
      )
    elseif (totals[#totals].hits or 0) > 0 and not domain.only_totals then
      local is_listed = domain.absent > 0 or domain.traced > 0
      add(
        is_listed and "note" or "lost",
        "totals",
        ("%s has totals, but %s"):format(
          file,
          is_listed and "some wave files are absent or unreadable, so they cannot be checked"
            or "filenames.json lists no wave file"
        )
      )
    end
  end
  return totals
end

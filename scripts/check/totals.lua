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
  local both = own:join(added_up(counted, keys), keys, { keep_unmatched = true })
  local unstated = added_up(counted, keys)
    :join(own, keys, { keep_unmatched = true })
    :where { hits_right = { missing = true }, hits = { min = 1 } }
  for row in both:rows() do
    for _, figure in ipairs(figures) do
      if (row[figure] or 0) ~= (row[figure .. "_right"] or 0) then
        count = count + 1
        example = example
          or ("%s (%s %s) has %s %s there, and %s in the wave files"):format(
            row.text,
            keys[#keys],
            row[keys[#keys]],
            figure,
            sqtt.format.number(row[figure]),
            sqtt.format.number(row[figure .. "_right"] or 0)
          )
        break
      end
    end
  end
  return count + #unstated,
    example or #unstated > 0 and ("it lacks %s"):format(unstated[1].text or "a line that was executed") or nil
end

---@param capture sqtt.Capture Of one domain.
---@param domain sqtt.Row
---@param add fun(status: string, check: string, detail: string)
---@return table[] # a row of totals for each source
return function(capture, domain, add)
  local recorded, counted = capture:recorded_totals { stats = true }, capture:code { from = 0 }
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

-- advise --fail-on. What could not be judged does not pass.
local percent = require("advise.facts").percent

local MOST_REASONS = 8

---@param verdict advise.Verdict
---@return string? # why no rule can be trusted with it
local function doubt_about(verdict)
  if verdict.is_prediction then
    return "it is a prediction, which no GPU ran"
  elseif not verdict.simd_cycles then
    return "there are no instructions of traced waves, or they have no stalls or no code"
  elseif verdict.is_partial then
    return "some instructions are lacking"
  elseif verdict.subject.build and verdict.subject.build.is_damaged then
    return "its trace lost data, or a file of it is empty, unreadable or cut short"
  end
  return nil
end

---@param verdict advise.Verdict
---@param limits table<string, number>
---@param exceeded string[]
---@param unjudged string[]
local function judge(verdict, limits, exceeded, unjudged)
  local title, doubt, doubts, shares = verdict.subject.title, doubt_about(verdict), {}, {}
  for _, gap in ipairs(verdict.gaps) do
    doubts[gap.rule] = gap.reason
  end
  for _, found in ipairs(verdict.findings) do
    shares[found.rule.name] = not (verdict.is_summed or verdict.is_prediction) and found.share or nil
  end
  for name, limit in pairs(limits) do
    if shares[name] and shares[name] >= limit then
      table.insert(
        exceeded,
        ("%s: %s is at %s, and fails from %s"):format(title, name, percent(shares[name]), percent(limit))
      )
    elseif doubts[name] or doubt then
      table.insert(unjudged, ("%s: %s cannot be judged: %s"):format(title, name, doubts[name] or doubt))
    end
  end
end

---@param limits table<string, number> By rule.
---@param list builds.List
---@param verdicts advise.Verdict[]
---@return ("passed"|"exceeded"|"unjudged")? gate, string? why
return function(limits, list, verdicts)
  if not next(limits) then
    return nil
  end
  local exceeded, unjudged = {}, {}
  for _, verdict in ipairs(verdicts) do
    judge(verdict, limits, exceeded, unjudged)
  end
  if list.lacks_some then
    table.insert(unjudged, "some inputs or dispatches could not be read")
  elseif not verdicts[1] then
    table.insert(unjudged, "there is no kernel to judge")
  end
  table.sort(exceeded)
  table.sort(unjudged)
  local gate = unjudged[1] and "unjudged" or exceeded[1] and "exceeded" or "passed"
  local reasons = table.move(exceeded, 1, #exceeded, #unjudged + 1, unjudged)
  local more = #reasons > MOST_REASONS and ("; and %d more"):format(#reasons - MOST_REASONS) or ""
  return gate, reasons[1] and table.concat(reasons, "; ", 1, math.min(#reasons, MOST_REASONS)) .. more
end

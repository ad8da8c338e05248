-- Gives findings the gains of their edits, within a budget that all the kernels share.
local gains = require "common.gains"

-- About a fifth of a second.
local BUDGET = 11000000
local LEAST_LEAD = 0.1

---@param found advise.Finding
---@return number? # the middle of its range
local function middle_of(found)
  return found.gain and found.gain.low and (found.gain.low + found.gain.high) / 2
end

---A replay hardly ranks small gains, so a finding passes only one that it leads by over ten points.
---@param findings advise.Finding[]
local function reorder(findings)
  for i, found in ipairs(findings) do
    local at = i
    while at > 1 and middle_of(found) and findings[at - 1].rule.kind == found.rule.kind do
      if middle_of(found) - (middle_of(findings[at - 1]) or math.huge) <= LEAST_LEAD then
        break
      end
      findings[at], at = findings[at - 1], at - 1
    end
    findings[at] = found
  end
end

---@return fun(findings: advise.Finding[], facts: advise.Facts) # for each kernel in turn, from the longest
return function()
  local budget = BUDGET
  return function(findings, facts)
    local edits, tried = {}, {}
    for _, found in ipairs(facts.is_summed and {} or findings) do
      if found.edits and not found.superseded_by then
        table.insert(tried, found)
        table.move(found.edits, 1, #found.edits, #edits + 1, edits)
      end
    end
    if not tried[1] then
      return
    end
    local rows = facts.capture:replay(edits, { budget = budget })
    for i, row in ipairs(rows) do
      tried[i].gain = gains.judge(row, tried[i].edits --[=[@as table[]]=], facts)
    end
    budget = budget - (rows:max "spent" or 0)
    reorder(findings)
  end
end

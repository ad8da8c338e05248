local sqtt = require "sqtt"

---Rounds half to even, as the lines of AMD's script do.
---@param total integer
---@param count integer
---@return integer
local function average(total, count)
  local whole, twice_rest = total // count, 2 * (total % count)
  return (twice_rest > count or (twice_rest == count and whole % 2 == 1)) and whole + 1 or whole
end

---@type sqtt.Report
return {
  summary = "Folded stacks, one on each line, for flame graph tools",
  uses = { "profile" },
  options = {
    counts = { default = false, help = "add executions and their average; flame graph tools misread such lines" },
  },
  one_pass = true,
  run = function(input, options, out)
    local profile = sqtt.profile_of(input, options, options.shard ~= nil)
    if not options.counts then
      return profile:write_folded(out)
    end
    local stacks = profile:rename(sqtt.escape.folded):stacks():sort("-self", "stack")
    for _, stack, self, hits, calls in stacks:each("stack", "self", "hits", "calls") do
      local count = hits or calls or 0
      if count == 0 then
        sqtt.fail("--counts needs a count of executions, and there is none for " .. stack)
      end
      out:write(stack, " ", self, " ", count, " ", average(self, count), "\n")
    end
  end,
}

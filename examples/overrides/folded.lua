-- A replaced built-in. With --script-dir naming this folder, `sqttlua folded` runs this file, and so does
-- `sqttlua flamegraph` for its folded lines. It leaves out the code object, whose number differs from run to run.
local sqtt = require "sqtt"

---@type sqtt.Report
return {
  summary = "Folded stacks in name order, without code objects, to compare with diff",
  uses = { "profile" },
  run = function(input, options, out)
    local profile = sqtt.profile_of(input, options):hide { match = "^code_object_%d+$" }
    profile:rename(sqtt.escape.folded):stacks():sort("stack"):write(out, "${stack} ${self}\n")
  end,
}

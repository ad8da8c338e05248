-- A custom emitter. It takes --by and the other stack options, and other scripts can hand it a Profile.
local sqtt = require "sqtt"

---@type sqtt.Report
return {
  summary = "The call tree as a Graphviz graph",
  uses = { "profile" },
  run = function(input, options, out)
    local nodes = sqtt.profile_of(input, options):nodes()
    out:write "digraph { node [shape=box]\n"
    nodes:write(out, "  n${id} [label=<${name:xml}<br/>${total}>]\n")
    nodes:where({ parent = { missing = false } }):write(out, "  n${parent} -> n${id}\n")
    out:write "}\n"
  end,
}

-- What the reports on host-side traces share.
local sqtt = require "sqtt"

local host = {}

---A row for each run that has a trace: `run path`.
---@param capture sqtt.Capture
---@return sqtt.Table
function host.traced_runs(capture)
  local files = capture:files():where { run = { missing = false }, kind = { except = "agent-info" } }
  return files:group { by = "run", path = { "first", "path" } }
end

---The runs of a capture; stops the script if it has none.
---@param capture sqtt.Capture
---@return string[]
function host.runs(capture)
  local runs = host.traced_runs(capture):values "run"
  if not runs[1] then
    sqtt.fail "there is no host-side trace among the inputs: give an .atp file, or the folder that \z
      rocprofv3 --kernel-trace --hip-trace --memory-copy-trace wrote"
  end
  return runs
end

return host

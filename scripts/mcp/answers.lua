-- A report's result as the text of an answer, which an agent's context can hold.
local gather = require "common.gather"
local sqtt = require "sqtt"

local json = sqtt.json

local MOST_BYTES = 24000

---@param result sqtt.Result
---@param top integer
---@param diagnostics table[]
---@return string
local function encode(result, top, diagnostics)
  local answer = json.decode(gather(function(out)
    sqtt.emit("json", result, out, { top = top })
  end))
  -- Those of the report are of every capture that was ever opened.
  answer.diagnostics, answer.failed = diagnostics, result.failed
  for name, value in pairs(answer) do
    answer[name] = (name == "rows" or type(value) ~= "table" or next(value)) and value or nil
  end
  return json.encode(answer)
end

---@param result sqtt.Result
---@param top integer The most rows of each table. There are fewer if the text would be too long.
---@param captures sqtt.Capture[] That it is of.
---@return string
return function(result, top, captures)
  local diagnostics = {}
  local function add_diagnostics()
    for _, capture in ipairs(captures) do
      for row in capture:diagnostics({ so_far = true }):rows() do
        table.insert(diagnostics, { name = row.name, count = row.count, message = row.message, example = row.example })
      end
    end
  end
  -- Reading the rows is what finds the damage.
  encode(result, top, diagnostics)
  add_diagnostics()
  local text = encode(result, top, diagnostics)
  while #text > MOST_BYTES and top > 0 do
    top = math.min(top - 1, top * MOST_BYTES // #text)
    text = encode(result, top, diagnostics)
  end
  if #text > MOST_BYTES then
    sqtt.fail "the answer is too long even without its rows; ask for less"
  end
  return text
end

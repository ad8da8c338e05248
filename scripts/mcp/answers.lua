-- A report's result as the text of an answer, which an agent's context can hold.
local gather = require "common.gather"
local sqtt = require "sqtt"

local json = sqtt.json

local MOST_BYTES = 24000

---@param result sqtt.Result
---@param top integer
---@param captures sqtt.Capture[]
---@return string
local function encode(result, top, captures)
  local answer = json.decode(gather(function(out)
    sqtt.emit("json", result, out, { top = top })
  end))
  -- The report's own are of every capture that was ever opened. Reading the rows has found the damage by now.
  answer.diagnostics, answer.failed = {}, result.failed
  for _, capture in ipairs(captures) do
    for row in capture:diagnostics({ so_far = true }):rows() do
      table.insert(
        answer.diagnostics,
        { name = row.name, count = row.count, message = row.message, example = row.example }
      )
    end
  end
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
  local text = encode(result, top, captures)
  while #text > MOST_BYTES and top > 0 do
    top = math.min(top - 1, top * MOST_BYTES // #text)
    text = encode(result, top, captures)
  end
  if #text > MOST_BYTES then
    sqtt.fail "the answer is too long even without its rows; ask for less"
  end
  return text
end

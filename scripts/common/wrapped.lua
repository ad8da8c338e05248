local safe = require("sqtt").escape.terminal

local WIDTH = 116

---Writes a paragraph. Text from a capture is made safe.
---@param out file*
---@param words string
---@param start? string Begins its first line, and is padded to `indent`.
---@param indent? integer
return function(out, words, start, indent)
  start, indent = start or "", indent or 0
  local line, is_fresh = start .. (" "):rep(math.max(indent - #start, #start > 0 and 1 or 0)), true
  for word in safe(words):gmatch "%S+" do
    if not is_fresh and #line + 1 + #word > WIDTH then
      out:write(line, "\n")
      line, is_fresh = (" "):rep(indent), true
    end
    line, is_fresh = line .. (is_fresh and "" or " ") .. word, false
  end
  out:write(line, "\n")
end

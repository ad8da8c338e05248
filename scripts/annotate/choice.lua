-- The part of the code that --loop and --lines choose.
local lines_of_loop = require "common.loop_lines"
local sqtt = require "sqtt"

local MOST_HEADERS = 12

---@param capture sqtt.Capture
---@param name string A header, or "main".
---@return table<string, table<integer, true>> # by domain and line
local function lines_in_loop(capture, name)
  local loops, by_domain = capture:loops():sort "-inside", {}
  for _, domain, header, is_main in loops:each("domain", "header", "is_main") do
    if not by_domain[domain] and (name == "main" and is_main or header == math.tointeger(name)) then
      by_domain[domain] = lines_of_loop(capture:view { domain = { domain } }, header)
    end
  end
  if not next(by_domain) then
    local headers = loops:group({ by = "header" }):head(MOST_HEADERS):values()
    local known = headers[1] and "loops begin at " .. table.concat(headers, ", ") or "no traced wave ran a loop"
    sqtt.fail(("--loop %s: there is no such loop; %s"):format(name, known))
  end
  return by_domain
end

---@param capture sqtt.Capture
---@param code sqtt.Table With `domain` and `line`.
---@param options { loop?: string, lines?: string }
---@return sqtt.Table
return function(capture, code, options)
  if options.lines then
    local first, last = options.lines:match "^(%d+)[.-]+(%d+)$"
    first, last = math.tointeger(first or options.lines), math.tointeger(last or options.lines)
    if not (first and last and first <= last) then
      sqtt.fail(("--lines %s: give the first and the last instruction, as in 942..1011"):format(options.lines), 2)
    end
    code = code:where { line = { min = first, max = last } }
    if #code == 0 then
      sqtt.fail(("--lines %s: the code has no instruction with such a number"):format(options.lines))
    end
  end
  if options.loop then
    local by_domain = lines_in_loop(capture, options.loop)
    code = code:where(function(row)
      return by_domain[row.domain] and by_domain[row.domain][row.line]
    end)
  end
  return code
end

-- Reads an EDIT, and finds the instructions that it names. docs/reference/replay.md has the forms.
local lines_of_loop = require "common.loop_lines"
local sqtt = require "sqtt"

local edits = {}

local KINDS = "remove hide defer prefetch hoist ideal earlier latency resident"
local TAKES_AMOUNT = { earlier = "CYCLES:", latency = "FACTOR:", resident = "WAVES" }

---One part of an EDIT.
---@class whatif.Part
---@field text string
---@field edit? string Missing if it stands for a finding's own edit.
---@field amount? number
---@field tests string[] All must hold for an instruction.

---@param text string
---@return whatif.Part
local function read_part(text)
  if text:find "^rule:" then
    return { text = text, tests = { text } }
  end
  local kind, rest = text:match "^(%l+)=(.*)$"
  if not kind or not (" " .. KINDS .. " "):find(" " .. kind .. " ", 1, true) then
    sqtt.fail(("--edit %s: expected KIND=WHICH or rule:NAME, with a kind from: %s"):format(text, KINDS), 2)
  end
  local part = { text = text, edit = kind, tests = {} }
  if TAKES_AMOUNT[kind] then
    local amount, which = rest:match(kind == "resident" and "^(.*)()$" or "^([^:]*):(.*)$")
    part.amount, rest = tonumber(amount or ""), which
    if not part.amount then
      sqtt.fail(
        ("--edit %s: expected %s=%s%s"):format(text, kind, TAKES_AMOUNT[kind], kind == "resident" and "" or "WHICH"),
        2
      )
    end
  end
  for test in kind ~= "resident" and (rest .. " & "):gmatch "(.-) & " or function() end do
    table.insert(part.tests, test ~= "" and test or sqtt.fail(("--edit %s names no instruction"):format(text), 2))
  end
  return part
end

---@param text string
---@return whatif.Part[]
function edits.read(text)
  local parts = {}
  for own in (text:gsub("%+(%l+=)", "\0%1"):gsub("%+(rule:)", "\0%1") .. "\0"):gmatch "([^\0]*)\0" do
    table.insert(parts, read_part(own))
  end
  return parts
end

---What an EDIT is held against.
---@class whatif.Kernel
---@field facts advise.Facts
---@field finding fun(rule: string): advise.Finding?

---@param lines integer[]
---@return fun(row: sqtt.Row): boolean?
local function among(lines)
  local set = {}
  for _, line in ipairs(lines) do
    set[line] = true
  end
  return function(row)
    return set[row.line]
  end
end

---@param capture sqtt.Capture
---@param name string Of a region, or of a marker scope.
---@return integer[]
local function lines_in_scope(capture, name)
  local lines, is_inside = {}, {}
  local profile = capture:stacks {
    by = capture.options.regions and "regions" or "markers",
    isa = true,
    numbered = true,
    metric = "hits",
  }
  for _, id, parent, own in profile:nodes():each("id", "parent", "name") do
    is_inside[id] = own == name or parent and is_inside[parent]
    lines[#lines + 1] = is_inside[id] and math.tointeger(tonumber(own:match "^(%d+): " or "")) or nil
  end
  return lines
end

---@param test string Such as "12", "4..9,20".
---@return fun(row: sqtt.Row): boolean
local function in_ranges(test)
  return function(row)
    for range in test:gmatch "[^,]+" do
      local first, last = range:match "^(%d+)[.-]*(%d*)$"
      if first and row.line >= tonumber(first) and row.line <= tonumber(last ~= "" and last or first) then
        return true
      end
    end
    return false
  end
end

---@param file string
---@param first number?
---@param last number?
---@return fun(row: sqtt.Row): boolean
local function from_source(file, first, last)
  return function(row)
    for _, place in ipairs(sqtt.inline_chain(row.source)) do
      local path, number = place:match "^(.*):(%d+)$"
      if
        path
        and ("/" .. path):sub(-#file - 1) == "/" .. file
        and tonumber(number) >= first
        and tonumber(number) <= last
      then
        return true
      end
    end
    return false
  end
end

---@param test string
---@param kernel whatif.Kernel
---@return fun(row: sqtt.Row): boolean?
local function compile(test, kernel)
  local facts, kind, name = kernel.facts, test:match "^(%l+)[:@](.+)$"
  local file, first, last = test:match "^([^%s\\|*]+%.%a%w*):(%d+)%-?(%d*)$"
  if kind == "loop" then
    local header = name == "main" and (facts:main_loop() or {}).header or math.tointeger(tonumber(name))
    local holds = header and lines_of_loop(facts.capture, header) or {}
    return function(row)
      return holds[row.line]
    end
  elseif kind == "region" or kind == "scope" then
    return among(lines_in_scope(facts.capture, name))
  elseif kind == "rule" then
    return among((kernel.finding(name) or {}).lines or {})
  elseif test:find "^%d[%d.,-]*$" and not test:gsub("%.%.", ""):find "%." then
    return in_ranges(test)
  elseif file then
    return from_source((file:gsub("^/", "")), tonumber(first), tonumber(last ~= "" and last or first))
  end
  local finds = sqtt.regex(test)
  return function(row)
    return finds(row.line .. " " .. row.text)
  end
end

local ONLY_FOR_ACCESSES = { hide = true, defer = true, prefetch = true, hoist = true, earlier = true, latency = true }

---@param part whatif.Part
---@param kernel whatif.Kernel
---@return table[] # for `capture:replay`; none if it matches nothing that ran
function edits.resolve(part, kernel)
  if not part.edit then
    return (kernel.finding(part.text:sub(#"rule:" + 1)) or {}).edits or {}
  elseif part.edit == "resident" then
    return { { edit = part.edit, amount = part.amount } }
  end
  local rows, ran = {}, kernel.facts:code():where { hits = { min = 1 }, line = { missing = false } }
  ran = ONLY_FOR_ACCESSES[part.edit] and ran:where { unit = { "memory", "scratch", "lds", "scalar_memory" } } or ran
  for _, test in ipairs(part.tests) do
    ran = ran:where(compile(test, kernel))
  end
  for i, line in ran:each "line" do
    rows[i] = { edit = part.edit, amount = part.amount, line = line }
  end
  return rows
end

return edits

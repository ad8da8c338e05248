-- The annotations are the source of editor completion, help() and docs/reference/lua.md, so they must be true.
local docs = require "sqtt.docs"
local runtime = require "sqtt.runtime"
local sqtt = require "sqtt"

local entries = docs.entries()

local function set_of(names)
  local set = {}
  for _, name in ipairs(names) do
    set[name] = true
  end
  return set
end

local function documented(owner)
  local names = {}
  for _, member in ipairs(entries[owner].members) do
    names[member.member] = true
    assert.is_true(#member.text > 0, member.name .. " has no description")
  end
  for _, field in ipairs(entries[owner].fields) do
    names[field.name:gsub("%?$", "")] = true
  end
  return names
end

describe("the annotations", function()
  it("list exactly the functions, methods and properties that are registered", function()
    for _, owner in ipairs {
      "sqtt",
      "sqtt.json",
      "sqtt.escape",
      "sqtt.format",
      "sqtt.plot",
      "sqtt.pprof",
      "Processes",
      "Capture",
      "Wave",
      "Table",
      "Profile",
      "Timeline",
    } do
      local registered = set_of((debug.getregistry()["sqtt." .. owner] or {}).properties or {})
      for name in pairs(docs.table_of(owner)) do
        registered[name] = not entries[owner .. "." .. name] or entries[owner .. "." .. name].kind == "function" or nil
      end
      assert.same(registered, documented(owner))
    end
  end)

  it("list exactly the native functions behind the library", function()
    for _, module in ipairs { "core", "host" } do
      local listed = {}
      for name in
        require("sqtt.core")
          .read_builtin("lua/sqtt/meta/" .. module .. ".lua")
          :match("@class sqtt.internal." .. module .. ".*")
          :gmatch "@field ([%w_]+)"
      do
        listed[name] = true
      end
      assert.same(set_of(runtime.sorted_keys(require("sqtt." .. module))), listed)
    end
  end)

  it("name every column of a capture's Tables", function()
    local capture, checked = sqtt.open "examples/capture", 0
    for _, member in ipairs(entries.Capture.members) do
      if member.returns == "Table" and member.member ~= "sql" then
        local text = member.text .. (member.text:find "wave%scolumns" and entries.Capture.text or "")
        for _, column in ipairs(capture[member.member](capture, member.member == "replay" and {} or nil):columns()) do
          assert.matches("[`%s]" .. column .. "[`%s]", text)
        end
        checked = checked + 1
      end
    end
    assert.equal(48, checked)
  end)

  it("name exactly the options that are accepted", function()
    local capture, rows = sqtt.open "examples/capture", sqtt.table { { v = 1 } }
    for class, call in pairs {
      OpenOptions = function(options)
        sqtt.open("examples/capture", options)
      end,
      StackOptions = function(options)
        capture:stacks(options)
      end,
      TimelineOptions = function(options)
        capture:timeline(options)
      end,
      CodeOptions = function(options)
        capture:code(options)
      end,
      MatrixOptions = function(options)
        capture:matrix(options)
      end,
      MemoryOptions = function(options)
        capture:access_patterns(options)
      end,
      TimelineEvents = sqtt.timeline,
      SeriesPlot = sqtt.plot.series,
      LanePlot = sqtt.plot.lanes,
      BarPlot = sqtt.plot.bars,
      GridPlot = sqtt.plot.grid,
      HistogramOptions = function(options)
        rows:histogram("v", options)
      end,
      Tests = function(tests)
        rows:where { v = tests }
      end,
    } do
      local _, message = pcall(call, { ["?"] = true })
      local accepted = {}
      for name in message:match("there are: (.*)%)"):gmatch "[%w_]+" do
        accepted[name] = true
      end
      assert.same(accepted, documented(class))
    end
  end)
end)

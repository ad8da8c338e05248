local sqtt = require "sqtt"

local EXAMPLE = "examples/capture"

describe("a Capture", function()
  it("gives the same rows lazily as stored, with or without reading less", function()
    local capture = sqtt.open(EXAMPLE)
    for _, query in ipairs { "records", "markers", "scopes", "accesses", "instructions", "waves" } do
      for _, conditions in ipairs {
        { se = 1, simd = { 0, 2 } },
        { wave = { match = "W0#0" }, cu = { max = 1 } },
        { kernel = "none" },
      } do
        local lazy, stored = capture[query](capture), capture[query](capture):collect()
        assert.equal(sqtt.json.encode(stored:where(conditions)), sqtt.json.encode(lazy:where(conditions)))
        assert.equal(#stored, #lazy)
      end
    end
  end)

  it("does not take a renamed column for a wave's", function()
    local swapped = sqtt.open(EXAMPLE):waves():rename { se = "simd", simd = "se" }
    assert.equal(16, #swapped:where { se = 3 })
  end)

  it("indexes a lazy Table in any order", function()
    local lazy = sqtt.open(EXAMPLE):records()
    local times = lazy:values "time"
    for _, i in ipairs { 3000, 1, #times, 1025, 1024 } do
      assert.equal(times[i], lazy[i].time)
    end
    assert.is_nil(lazy[#times + 1])
  end)

  it("allocates nothing in a loop over each", function()
    local scopes, used = sqtt.open(EXAMPLE):scopes(), {}
    collectgarbage "stop"
    for pass = 1, 2 do
      local before, rows = collectgarbage "count", 0
      for _ in scopes:each("name", "kernel", "cycles") do
        rows = rows + 1
      end
      used[pass] = (collectgarbage "count" - before) * 1024 / rows
    end
    collectgarbage "restart"
    assert.is_true(used[2] < 2, "bytes for each row: " .. used[2])
  end)

  it("makes one wave's parts add up", function()
    local capture = sqtt.open(EXAMPLE)
    local wave = capture:wave(capture:scopes():where({ cu = 1 }):sort("-cycles")[1])
    assert.same({ "Wave", 1 }, { sqtt.type(wave), wave.cu })
    assert.equal(wave.latency + wave.idle, wave:instructions():sum "cycles")
    assert.equal(wave.latency + wave.idle, wave:stacks({ by = "source" }):total())
    assert.equal(wave.duration, wave:stacks({ whole_wave = true }):total())
    assert.equal(wave:scopes():sum "self", wave:stacks():total())
    assert.equal(#wave:scopes() + 1, #wave:timeline():slices())
    assert.equal(#wave:markers() + 6, #wave:records(), "six tiles, each with a payload of one word")
    assert.is_nil(capture:wave "SE9/CU0/SIMD0/W0#0")
    assert.error_matches(function()
      return wave.latncy
    end, "did you mean 'latency'")
  end)

  it("looks up markers and converts cycles", function()
    local capture = sqtt.open(EXAMPLE)
    assert.same({ "setup", "multiply(float*)" }, { capture:lookup(1).name, capture:lookup(6, 2).name })
    assert.is_nil(capture:lookup(99))
    assert.same({ 500, 250, 300 }, {
      capture:nanoseconds(1000),
      capture:nanoseconds(1000, { clock_rate_ghz = 4 }),
      capture:nanoseconds(3000, { se = 1 }),
    })
    assert.is_nil(sqtt.open("tests/data/markers/nested"):nanoseconds(1000))
    assert.error_matches(function()
      sqtt.open("tests/data/markers/two-domains"):nanoseconds(1)
    end, "2 domains")
    assert.error_matches(function()
      sqtt.open("tests/data/markers/slot-reuse"):lookup(1)
    end, "disagree")
  end)
end)

describe("lifetimes", function()
  it("keeps the capture alive for a Table, a Wave, a Timeline and a loop", function()
    local records, wave = sqtt.open(EXAMPLE):records(), sqtt.open(EXAMPLE):wave { cu = 1 }
    local slices, next_scope = sqtt.open(EXAMPLE):timeline()[1]:slices(), sqtt.open(EXAMPLE):scopes():rows()
    collectgarbage()
    collectgarbage()
    assert.same(
      { 64 * 70 + 2 * 131, 6 + 6 * 29 + 6, 64 * 28, "setup" },
      { #records, #wave:instructions(), #slices, next_scope().name }
    )
  end)

  it("makes use after close an error", function()
    local capture = sqtt.open(EXAMPLE)
    local lazy, wave, timeline = capture:scopes(), capture:wave { cu = 1 }, capture:timeline()[1]
    local stored, profile = lazy:collect(), capture:stacks()
    local counted, indexed = capture:records(), capture:records()
    assert.is_true(#counted > 0 and indexed[1] ~= nil)
    assert.error_matches(function()
      for _ in capture:records():each "time" do
        capture:close()
      end
    end, "the capture is closed")
    for _, use in ipairs {
      function()
        return capture:waves()
      end,
      function()
        return #lazy
      end,
      function()
        return #counted
      end,
      function()
        return indexed[2]
      end,
      function()
        return wave:instructions()
      end,
      function()
        return timeline:slices():sum "duration"
      end,
    } do
      assert.error_matches(use, "the capture is closed")
    end
    capture:close()
    assert.equal(profile:total(), stored:sum "self")
  end)

  it("survives an object that a finalizer brings back", function()
    local revived
    setmetatable({ sqtt.open(EXAMPLE):records(), sqtt.profile() }, {
      __gc = function(self)
        revived = self
      end,
    })
    collectgarbage()
    collectgarbage()
    assert.error_matches(function()
      return #revived[1]
    end, "closed")
    assert.error_matches(function()
      return revived[2]:total()
    end, "expected a Profile")
  end)
end)

local sqtt = require "sqtt"

local function emitted(name, value, options)
  local file <close> = io.tmpfile()
  sqtt.emit(name, value, file, options)
  file:seek "set"
  return file:read "a"
end

local function timeline()
  return sqtt.timeline {
    slices = {
      { track = "queue", name = "inner", start = 10, duration = 20, bytes = 64 },
      { track = "queue", name = "outer", start = 0, stop = 100 },
      { track = "queue", name = "straddler", start = 90, duration = 30 },
    },
    instants = { { track = "queue", name = "tick", time = 50 } },
    counters = { { name = "depth", time = 5, value = 1.5 } },
  }
end

describe("a Timeline", function()
  it("nests its slices, and moves one that overlaps to another track", function()
    local slices = timeline():slices():join(timeline():tracks(), "track")
    assert.same({ "outer", "inner", "straddler" }, slices:values "name")
    assert.same({ 0, 1, 0 }, slices:values "depth")
    assert.same({ "queue", "queue", "queue (2)" }, slices:values "name_right")
  end)

  it("is cut to a window", function()
    local cut = timeline():window(30, 95)
    assert.same(
      { { "outer", "straddler" }, { 30, 90 }, { 65, 5 } },
      { cut:slices():values "name", cut:slices():values "start", cut:slices():values "duration" }
    )
    assert.same({ 1, 0 }, { #cut:instants(), #cut:counters() })
  end)

  it("refuses an event that has no time", function()
    assert.error_matches(function()
      sqtt.timeline { slices = { { name = "x", start = 1 } } }
    end, "slices%[1%] needs .*'duration'")
  end)
end)

describe("sqtt.emit", function()
  local profile = sqtt.profile({ unit = "bytes" }):add("a;b", 3):add("a", 1)

  it("hands a Profile to every emitter of stacks", function()
    assert.equal("a;b 3\na 1\n", emitted("folded", profile))
    assert.matches("<title>b\n3 bytes, 75.0%%</title>", emitted("svg", profile))
    local totals = sqtt.json.decode(emitted("speedscope", profile)).profiles[1]
    assert.same({ "bytes", { { 0 }, { 0, 1 } }, { 1, 3 } }, { totals.unit, totals.samples, totals.weights })
    assert.matches("^id,parent,depth,name", emitted("csv", profile))
  end)

  it("hands a Timeline to every emitter of times", function()
    local by_name = {}
    for _, event in ipairs(sqtt.json.decode(emitted("perfetto", timeline())).traceEvents) do
      by_name[event.name] = event
    end
    assert.same({ 0.01, 0.02, { bytes = 64 } }, { by_name.inner.ts, by_name.inner.dur, by_name.inner.args })
    assert.same({ "i", "C", 1.5 }, { by_name.tick.ph, by_name.depth.ph, by_name.depth.args.value })
    local first = sqtt.json.decode(emitted("speedscope", timeline())).profiles[1]
    assert.same({ "nanoseconds", 4, 100 }, { first.unit, #first.events, first.endValue })
  end)

  it("draws a Timeline's slices as stacks", function()
    assert.equal("outer 80\nstraddler 30\nouter;inner 20\n", emitted("folded", timeline()))
  end)

  it("hands a Table to every format, and a Capture to a report", function()
    local rows = sqtt.table({ { "x", 1000 }, { "" } }, { "s", "n" })
    assert.equal('s,n\nx,1000\n"",\n', emitted("csv", rows))
    assert.equal("s      n\nx  1,000\n       —\n", emitted("text", rows))
    assert.equal("| s | n |\n| --- | ---: |\n| x | 1,000 |\n", emitted("markdown", rows, { top = 1 }))
    assert.same({ s = "", n = sqtt.json.null }, sqtt.json.decode(emitted("json", rows)).rows[2])
    assert.matches(
      "^name,calls.*\ncompute,2,",
      emitted("scopes", sqtt.open "tests/data/markers/nested", { format = "csv" })
    )
  end)

  it("suggests the nearest emitter or option", function()
    assert.error_matches(function()
      emitted("foldde", profile)
    end, "did you mean 'folded'")
    assert.error_matches(function()
      emitted("svg", profile, { titel = "x" })
    end, "did you mean 'title'")
    assert.error_matches(function()
      emitted("svg", sqtt.table {})
    end, "got a Table")
  end)
end)

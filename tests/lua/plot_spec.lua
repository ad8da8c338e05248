local sqtt = require "sqtt"

local function drawn(panel)
  local file <close> = io.tmpfile()
  sqtt.plot.write(file, { title = "<t>", panel })
  file:seek "set"
  return file:read "a"
end

local function count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

describe("a plot", function()
  it("leaves a gap in a series where a value is missing", function()
    local rows = sqtt.table({ { 0, 1 }, { 10 }, { 20, 2 }, { 30, 2 } }, { "time", "value" })
    local picture = drawn(sqtt.plot.series { rows = rows, x = "time", y = "value" })
    assert.equal(2, count(picture:match '<path d="([^"]*)" fill="none"', "M"))
    assert.not_matches("Aggregated", picture)
    assert.matches("&lt;t&gt;", picture)
  end)

  it("does not grow with its data, says so, and keeps a spike", function()
    local rows, slices = {}, {}
    for i = 1, 50000 do
      rows[i], slices[i] = { i, i == 777 and 1000 or i % 7 }, { name = "s" .. i % 3, start = 10 * i, duration = 5 }
    end
    local series = drawn(sqtt.plot.series { rows = sqtt.table(rows, { "time", "value" }), x = "time", y = "value" })
    assert.matches(">1,000<", series)
    for _, picture in ipairs { series, drawn(sqtt.plot.lanes { timeline = sqtt.timeline { slices = slices } }) } do
      assert.matches("Aggregated", picture)
      assert.is_true(#picture < 100000)
    end
  end)

  it("carries each series' own values, stacked or not, and an axis that reaches past them", function()
    local rows = { { 0, 3, "a" }, { 5, 7, "a" }, { 0, 2, "b" }, { 10, 2, "b" } }
    for _, stacked in ipairs { false, true } do
      local spec = { x = "time", y = "value", by = "name", y_unit = "waves", stacked = stacked }
      spec.rows = sqtt.table(rows, { "time", "value", "name" })
      local picture = drawn(sqtt.plot.series(spec))
      local width = tonumber(picture:match 'data%-area="%S+ %S+ (%d+)')
      assert.equal(("0:3 %d:7 %d:"):format(width // 2, width), picture:match 'data%-name="a" data%-values="([^"]*)')
      assert.equal(("0:2 %d:"):format(width), picture:match 'data%-name="b" data%-values="([^"]*)')
      assert.matches(stacked and 'class="tick">10<' or 'class="tick">7<', picture)
      assert.matches(">waves<", picture)
    end
  end)

  it("never gives two series in one area the same colour", function()
    local rows = {}
    for i = 1, 20 do
      rows[i] = { 0, 1, i }
    end
    local spec = { rows = sqtt.table(rows, { "time", "value", "se" }), x = "time", y = "value", by = "se", to = 9 }
    assert.equal(20, count(drawn(sqtt.plot.series(spec)), "data%-area"))
    spec.stacked = true
    assert.matches('data%-name="9 others" data%-values="0:9 ', drawn(sqtt.plot.series(spec)))
  end)

  it("tells an unknown cell or bar from one of zero", function()
    local rows = sqtt.table({ { 0, 0, 5 }, { 0, 1, 0 }, { 1, 0 } }, { "se", "cu", "waves" })
    local picture = drawn(sqtt.plot.grid { rows = rows, row = "se", column = "cu", value = "waves" })
    assert.equal(2, count(picture, 'url%(#unknown%)"><title>se 1, cu %d: unknown'))
    assert.matches("se 0, cu 1: 0<", picture)
    assert.equal(1, count(drawn(sqtt.plot.bars { rows = rows, name = "cu", value = "waves" }), "—"))
  end)
end)

describe("intervals", function()
  it("have a union that counts an overlap once, and is partial if one has no end", function()
    local rows = sqtt.table({ { 5, 9 }, { 0, 6 }, { 1, 2 }, { 20, 21 }, { 30 } }, { "start", "stop" })
    local union = rows:group { length = { "union", "start", "stop" } }
    assert.same({ 10, true }, { union[1].length, union:schema()[1].partial })
  end)

  it("keep a flow only in a window that has both of its ends", function()
    local timeline = sqtt.timeline { flows = { { name = "f", track = "a", time = 1, to_track = "b", to_time = 9 } } }
    assert.same({ "a", "b" }, timeline:tracks():values "name")
    assert.same({ 1, 0 }, { #timeline:window(0, 9):flows(), #timeline:window(0, 8):flows() })
  end)
end)

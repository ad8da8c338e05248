local sqtt = require "sqtt"

local function sample()
  return sqtt.table({
    { "a", 1, 2.5, true },
    { "b", 7, nil, false },
    { "a", nil, -1, true },
    { "ab", 4, 0.5 },
  }, { "name", "n", "x", "flag" })
end

local function lists(rows)
  local all = {}
  for row in rows:rows() do
    all[#all + 1] = {}
    for i, column in ipairs(rows:columns()) do
      all[#all][i] = row[column] == nil and "-" or row[column]
    end
  end
  return all
end

local function fails(action, pattern)
  local ok, message = pcall(action)
  assert.is_false(ok)
  assert.matches("^[^:]*table_spec.lua:%d+: .*" .. pattern, message)
end

describe("a Table from Lua rows", function()
  it("takes its columns and types from the values", function()
    local schema = sqtt.table({ { b = 1, a = "x" }, { b = 0.5, c = { 1, 2 } } }):schema()
    assert.same(
      { "a", "text", "b", "real", "c", "words" },
      { schema[1].name, schema[1].type, schema[2].name, schema[2].type, schema[3].name, schema[3].type }
    )
    fails(function()
      sqtt.table { { a = 1 }, { a = "x" } }
    end, "column 'a' cannot hold the string in row 2")
    fails(function()
      sqtt.table { { 1 } }
    end, "names of their columns")
  end)

  it("gives nil for a missing cell and an error for an unknown column", function()
    local t = sample()
    assert.same({ 4, "b" }, { #t, t[2].name })
    assert.is_nil(t[3].n)
    assert.is_nil(t[5])
    assert.is_nil(t[0])
    fails(function()
      return t[1].nme
    end, "no column 'nme'; did you mean 'name'%? %(there are: name, n, x, flag%)")
    fails(function()
      t:srot "n"
    end, "did you mean 'sort'")
  end)

  it("loops past missing cells", function()
    local seen = {}
    for i, n in sample():each "n" do
      seen[i] = n or "missing"
    end
    assert.same({ 1, 7, "missing", 4 }, seen)
  end)

  it("works with no rows", function()
    local empty = sqtt.table({}, { "name", "n" })
    assert.equal(0, #empty:where({ name = { match = "x" } }):sort("name"):join(sample(), "name"))
    assert.same({ { 0, "-" } }, lists(empty:group { count = "count", sum = { "sum", "n" } }))
    assert.equal(0, #empty:histogram "n")
    assert.equal("text", empty:concat(sample()):schema()[1].type)
  end)
end)

describe("where", function()
  it("tests values, sets, ranges, patterns and absence", function()
    for expected, conditions in pairs {
      ["a a"] = { name = "a" },
      ["a ab"] = { n = { 1, 4, 4.5 } },
      ["b ab"] = { n = { min = 1.5, max = 7 } },
      ["a a ab"] = { name = { match = "^a" } },
      ["ab"] = { name = { contains = "b", except = "b" } },
      ["a"] = { n = { missing = true } },
      ["a b ab"] = { n = { missing = false } },
      ["b"] = { flag = false },
      [""] = { n = {} },
    } do
      assert.equal(expected, table.concat(sample():where(conditions):values "name", " "))
    end
    assert.same(
      { 7 },
      sample()
        :where(function(row)
          return not row.x
        end)
        :values "n"
    )
  end)

  it("refuses what could never match", function()
    fails(function()
      sample():where { n = "1" }
    end, "column 'n' is integer, and cannot be compared with a string")
    fails(function()
      sample():where { n = { mni = 1 } }
    end, "did you mean 'min'")
    fails(function()
      sample():where { name = { match = "a[" } }
    end, "malformed pattern")
  end)
end)

describe("group", function()
  it("agrees with plain Lua on random rows", function()
    math.randomseed(7)
    local rows, by_key = {}, {}
    for i = 1, 5000 do
      local row = {
        k = math.random(0, 5),
        j = ("j"):rep(math.random(2)),
        v = math.random(10) > 1 and math.random(-999, 999) or nil,
        i = i,
      }
      local key = row.k .. row.j
      rows[i], by_key[key] = row, by_key[key] or { rows = 0 }
      by_key[key].rows = by_key[key].rows + 1
      by_key[key][#by_key[key] + 1] = row.v and row
    end
    local groups = sqtt.table(rows):group {
      by = { "k", "j" },
      rows = "count",
      n = { "count", "v" },
      sum = { "sum", "v" },
      mean = { "mean", "v" },
      min = { "min", "v" },
      max = { "max", "v" },
      median = { "median", "v" },
      p90 = { "p90", "v" },
      first = { "first", "v" },
      last = { "last", "v" },
      distinct = { "distinct", "v" },
      at = { "min_by", "i", "v" },
      positive = { "count", where = { v = { min = 1 } } },
    }
    assert.equal(12, #groups)
    for group in groups:rows() do
      local own = by_key[group.k .. group.j]
      local expected = {
        k = group.k,
        j = group.j,
        rows = own.rows,
        n = #own,
        first = own[1].v,
        last = own[#own].v,
        sum = 0,
        distinct = 0,
        positive = 0,
      }
      table.sort(own, function(a, b)
        return a.v < b.v or (a.v == b.v and a.i < b.i)
      end)
      for i, row in ipairs(own) do
        expected.sum = expected.sum + row.v
        expected.distinct = expected.distinct + ((i == 1 or own[i - 1].v ~= row.v) and 1 or 0)
        expected.positive = expected.positive + (row.v > 0 and 1 or 0)
      end
      expected.mean, expected.min, expected.max, expected.at = expected.sum / #own, own[1].v, own[#own].v, own[1].i
      expected.median, expected.p90 = own[(#own + 1) // 2].v, own[(9 * #own + 9) // 10].v
      assert.same(expected, setmetatable(group, nil))
    end
  end)

  it("takes percentiles by nearest rank without rounding errors", function()
    local rows = {}
    for i = 1, 1000 do
      rows[i] = { v = 1001 - i }
    end
    local t = sqtt.table(rows)
    assert.same({ 1, 7, 70, 999, 1000 }, {
      t:percentile("v", 0),
      t:percentile("v", 0.7),
      t:percentile("v", 7),
      t:percentile("v", 99.9),
      t:percentile("v", 100),
    })
  end)

  it("keeps sums exact, marks partial ones, and never wraps", function()
    assert.equal((1 << 53) + 3, sqtt.table({ { v = (1 << 53) + 1 }, { v = 2 } }):sum "v")
    assert.is_true(sample():group({ total = { "sum", "n" } }):schema()[1].partial)
    assert.matches("≥12", tostring(sample():group { total = { "sum", "n" } }))
    fails(function()
      sqtt.table({ { v = math.maxinteger }, { v = 1 } }):sum "v"
    end, "does not fit in 64 bits")
    fails(function()
      sample():sum "name"
    end, "is text")
    fails(function()
      sample():group { m = { "medain", "n" } }
    end, "did you mean 'median'")
  end)
end)

describe("reshaping", function()
  it("sorts stably, with missing cells last", function()
    assert.same({ "b", "ab", "a", "a" }, sample():sort("-n"):values "name")
    assert.same({ { -1.0 }, { 0.5 }, { 2.5 }, { "-" } }, lists(sample():sort("x"):select "x"))
    assert.same(
      { { "b", 7 }, { "ab", 4 }, { "a", 1 }, { "a", "-" } },
      lists(sample():sort("-name", "n"):select { "name", "n" })
    )
  end)

  it("derives from the values of named columns, missing ones too", function()
    local t = sqtt.table { { a = 1, b = 5 }, { b = 7 }, { a = 4, b = 1 } }
    local function difference(b, a)
      return a and b - a
    end
    assert.same({ { 4 }, { "-" }, { -3 } }, lists(t:derive("d", difference, "b", "a"):select "d"))
  end)

  it("says which columns are partial", function()
    local t = sqtt.table({ { a = 1, b = 2 } }):as_partial "b"
    assert.same({ false, true }, { t:is_partial "a", t:is_partial "b" })
  end)

  it("derives, renames and cuts", function()
    local t = sample()
      :derive("twice", function(row)
        return row.n and 2 * row.n
      end)
      :rename { twice = "m" }
    assert.same({ { 2 }, { 14 }, { "-" } }, lists(t:select("m"):head(3)))
    assert.same(
      { "A", "B", "A", "AB" },
      sample()
        :derive({
          name = function(row)
            return row.name:upper()
          end,
        })
        :values()
    )
  end)

  it("joins every pair, and keeps unmatched rows if asked", function()
    local right = sqtt.table({ { "a", 10 }, { "a", 20 }, { "z", 30 } }, { "name", "n" })
    local left = sample():select("name", "n"):head(2)
    assert.same({ { "a", 1, 10 }, { "a", 1, 20 } }, lists(left:join(right, "name")))
    assert.same({ "b", 7, "-" }, lists(left:join(right, "name", { keep_unmatched = true }))[3])
    assert.same({ "name", "n", "n_right" }, left:join(right, "name"):columns())
  end)

  it("concatenates tables with different columns", function()
    assert.same({ { 1, "-" }, { 2, "x" } }, lists(sqtt.table({ { a = 1 } }):concat(sqtt.table { { a = 2, b = "x" } })))
  end)

  it("counts in bins that hold their lower edge", function()
    local t = sqtt.table({ { -1 }, { 0 }, { 9 }, { 10 }, { 30 } }, { "v" })
    assert.same(
      { { -10, 0, 1 }, { 0, 10, 2 }, { 10, 20, 1 }, { 20, 30, 0 }, { 30, 40, 1 } },
      lists(t:histogram("v", { width = 10 }))
    )
    assert.same({ { 8, 16, 2 }, { 16, 32, 1 } }, lists(t:where({ v = { min = 1 } }):histogram("v", { log = true })))
    assert.equal(5, t:histogram("v"):sum "count")
  end)
end)

describe("write", function()
  local function written(rows, ...)
    local file <close> = io.tmpfile()
    rows:write(file, ...)
    file:seek "set"
    return file:read "a"
  end

  it("fills a template", function()
    assert.equal('$"a" 0x1 0.001|$"b" 0x7 0.007', written(sample():head(2), "$$${name:json} ${#2:hex} ${n:us}", "|"))
    assert.equal('{"n":1,"x":2.5}{"n":7}{"x":-1}', written(sample():head(3), "{${n,x:members}}"))
    assert.equal("null,,—", written(sample():where { x = -1 }, "${n:json},${n:csv},${n:terminal}"))
    fails(function()
      written(sample(), "${name:jsno}")
    end, "did you mean 'json'")
  end)

  it("writes a member that only one row of thousands has", function()
    local rows = {}
    for i = 1, 3000 do
      rows[i] = { a = i == 2048 and 5 or nil, b = 1 }
    end
    local expected = ('{"b":1}'):rep(2047) .. '{"a":5,"b":1}' .. ('{"b":1}'):rep(952)
    assert.equal(expected, written(sqtt.table(rows, { "a", "b" }), "{${a,b:members}}"))
  end)

  it("writes text of any length", function()
    local long = ("x"):rep(300)
    assert.equal(('"%s"'):format(long):rep(2), written(sqtt.table({ { long }, { long } }, { "s" }), "${s:json}"))
  end)
end)

describe("a Table at the edges", function()
  it("refuses a bound that is not a number", function()
    for _, condition in ipairs { { min = 0 / 0 }, { max = 0 / 0 } } do
      for _, value in ipairs { 1, 1.5 } do
        assert.error_matches(function()
          return #sqtt.table({ { x = value } }):where { x = condition }
        end, "NaN")
      end
    end
  end)

  it("does not wrap a union around", function()
    local widest = sqtt.table { { from = math.mininteger + 1, to = math.maxinteger } }
    assert.error_matches(function()
      return widest:group({ n = { "union", "from", "to" } })[1]
    end, "64 bits")
  end)

  it("puts a value on the edge of a bin into that bin", function()
    local rows = {}
    for tenths = 0, 99 do
      rows[#rows + 1] = { x = tonumber(("%d.%d"):format(tenths // 10, tenths % 10)) }
    end
    local bins = sqtt.table(rows):histogram("x", { width = 0.1 })
    assert.same({ 100, 1, 1 }, { #bins, bins:min "count", bins:max "count" })
    assert.equal(0.3, bins[4].from)
  end)

  it("stops at a sink that gives nil and a message", function()
    local sink = {
      write = function()
        return nil, "disk full"
      end,
    }
    assert.error_matches(function()
      sqtt.table({ { x = 1 } }):write(sink, "${x}")
    end, "disk full")
  end)
end)

describe("a derived column", function()
  it("is computed once for each row, in order, however often it is read", function()
    local instructions, calls = sqtt.open("examples/capture"):instructions(), 0
    local numbered = instructions:derive("n", function()
      calls = calls + 1
      return calls
    end)
    local count = #instructions
    assert.equal(count * (count + 1) // 2, numbered:sum "n")
    assert.same(instructions:values "time", numbered:sort("n"):values "time")
    assert.same({ count, count - 1 }, numbered:sort("-n"):head(2):values "n")
    assert.equal(count, calls)
  end)
end)

describe("sort and then head", function()
  it("gives the first rows of the whole order, ties included", function()
    local instructions = sqtt.open("examples/capture"):instructions()
    for _, key in ipairs { "-duration", "opcode", "idle" } do
      local whole = instructions:collect():sort(key):collect()
      for _, count in ipairs { 0, 1, 1500, #whole + 1 } do
        assert.equal(sqtt.json.encode(whole:head(count)), sqtt.json.encode(instructions:sort(key):head(count)))
      end
    end
  end)
end)

describe("sqtt.run", function()
  it("applies sort and top", function()
    local capture = sqtt.open "examples/capture"
    local durations = sqtt.run("waves", capture).rows:values "duration"
    table.sort(durations)
    local rows = sqtt.run("waves", capture, { sort = "duration", top = 3 }).rows
    assert.same({ table.unpack(durations, 1, 3) }, rows:values "duration")
  end)
end)

describe("styles", function()
  local function styles_of(rows)
    local found = {}
    for _, column in ipairs(rows:schema()) do
      found[column.name] = column.style
    end
    return found
  end
  local rows = sqtt.table({ { 1200, 0.25, 0.5 } }, { "line", "hit_rate", "own_share" })

  it("follow from the names until they are given", function()
    assert.same({ line = "instruction", hit_rate = "plain", own_share = "share" }, styles_of(rows))
    local styled = rows:styled { hit_rate = "share", own_share = "plain", line = "plain" }
    assert.same({ "1,200", "25.0%", "0.500" }, { tostring(styled):match "\n *(%S+) +(%S+) +(%S+)" })
  end)

  it("stay through renaming, grouping and joining", function()
    local renamed = rows:styled({ hit_rate = "change" }):rename { hit_rate = "x" }
    assert.equal("change", styles_of(rows:join(renamed:group { by = "line", y = { "max", "x" } }, "line")).y)
  end)

  it("must exist", function()
    assert.error_matches(function()
      rows:styled { line = "shares" }
    end, "no style 'shares'")
  end)
end)

local sqtt = require "sqtt"

local function sample()
  return sqtt
    .profile()
    :add("main", 1, 1)
    :add("main;f(int)", 10, 2)
    :add("main;f(int);g", 20, 3)
    :add("main;f(int);g;f(int)", 40, 4)
    :add({ "main", "g" }, 80, 5)
    :add("other", 160, 6)
end

local function pairs_of(rows, key, value)
  local map = {}
  for _, name, number in rows:each(key, value) do
    map[name] = number
  end
  return map
end

local function stacks(profile)
  return pairs_of(profile:stacks(), "stack", "self")
end

describe("a Profile", function()
  it("walks depth first, heaviest first", function()
    local seen = {}
    for node, path in sample():walk() do
      seen[#seen + 1] = table.concat(path, ">") .. " " .. node.total
    end
    assert.same(
      { "other 160", "main 151", "main>g 80", "main>f(int) 70", "main>f(int)>g 60", "main>f(int)>g>f(int) 40" },
      seen
    )
  end)

  it("counts a recursive frame once in its total", function()
    assert.same({ other = 160, main = 151, g = 140, ["f(int)"] = 70 }, pairs_of(sample():frames(), "name", "total"))
    assert.same({ "other", "g" }, sample():top(2):values "name")
    assert.same({ "other", "main" }, sample():top(2, "total"):values "name")
  end)

  it("lists callers and callees", function()
    assert.same({ main = 80, ["f(int)"] = 60 }, pairs_of(sample():callers "g", "name", "total"))
    assert.same({ g = 80, ["f(int)"] = 70 }, pairs_of(sample():callees "main", "name", "total"))
    local recursive = sqtt.profile():add("r;r", 1):add("r;r;r", 2)
    assert.same({ r = 3 }, pairs_of(recursive:callers "r", "name", "total"))
    assert.equal(0, #sample():callers "absent")
  end)

  it("focuses", function()
    assert.same({ ["main;f(int);g"] = 20, ["main;f(int);g;f(int)"] = 40, ["main;g"] = 80 }, stacks(sample():focus "g"))
    assert.same({ g = 100, ["g;f(int)"] = 40 }, stacks(sample():focus({ match = "^g" }, { trim = true })))
    assert.same({ g = 20, ["g;f(int)"] = 40 }, stacks(sample():subtree { "main", "f(int)", "g" }))
    assert.same({ ["main;g"] = 80, ["main;f(int);g"] = 60 }, pairs_of(sample():search "g", "stack", "total"))
  end)

  it("hides frames and keeps their weight", function()
    assert.same({ main = 11, ["main;g"] = 140, other = 160 }, stacks(sample():hide "f"))
    assert.same(
      { ["[hidden]"] = 171, g = 140 },
      stacks(sample():hide(function(name)
        return name ~= "g"
      end))
    )
    assert.same({ main = 1, g = 8, other = 6 }, pairs_of(sample():hide("f"):frames(), "name", "calls"))
  end)

  it("renames, inverts, merges and scales", function()
    assert.equal(161, stacks(sample():rename { other = "main" }).main)
    assert.same({
      main = 1,
      ["f(int);main"] = 10,
      ["g;f(int);main"] = 20,
      ["f(int);g;f(int);main"] = 40,
      ["g;main"] = 80,
      other = 160,
    }, stacks(sample():invert()))
    assert.same(stacks(sample():scale(3)), stacks(sample():merge(sample(), sample())))
    assert.same({ "ns", 40 }, { sample():scale(0.5, "ns").unit, stacks(sample():scale(0.5))["main;g"] })
    assert.error_matches(function()
      sample():merge(sqtt.profile { unit = "bytes" })
    end, "cannot merge")
    assert.error_matches(function()
      sample():add("x", -1)
    end, "weight")
  end)

  it("edits only the top frames or the leaves, and prunes", function()
    local profile = sqtt.profile():add("a;b", 1):add("a;b;a", 2):add("b;a;c", 4)
    assert.same({ b = 1, ["b;a"] = 2, ["b;a;c"] = 4 }, stacks(profile:hide("a", { at = "top" })))
    assert.same({ ["a;b"] = 3, ["b;a;c"] = 4 }, stacks(profile:hide("a", { at = "leaves" })))
    assert.same({ ["a;B"] = 1, ["a;b;a"] = 2, ["b;a;c"] = 4 }, stacks(profile:rename({ b = "B" }, { at = "leaves" })))
    assert.same({ a = 3, ["[hidden]"] = 4 }, stacks(profile:prune "b"))
  end)

  it("scales by a ratio exactly", function()
    assert.equal(25, sqtt.profile():add("a", 500000):scale(49, "samples", 1000000):total())
    assert.equal((1 << 60) + 1, sqtt.profile():add("a", (1 << 60) + 1):scale(1000000, "us", 1000000):total())
  end)

  it("prints as a bounded tree", function()
    assert.matches("\n +80 +25.7%% +80 +5  ├ g\n", tostring(sample()))
    local wide = sqtt.profile()
    for i = 1, 100 do
      wide:add("f" .. i, i)
    end
    assert.matches("f71\n… 70 lighter frames left out$", tostring(wide))
  end)
end)

describe("a Profile at the edges", function()
  it("refuses a total that does not fit, and keeps the one that it had", function()
    local profile, most = sqtt.profile(), (1 << 62) - 1
    profile:add({ "a" }, most)
    assert.error_matches(function()
      profile:add({ "b" }, most)
      profile:add({ "c" }, most)
    end, "does not fit in 64 bits")
    assert.is_true(profile:total() == most or profile:total() == 2 * most)
  end)

  it("refuses a stack with a hole", function()
    local profile = sqtt.profile()
    assert.error_matches(function()
      profile:add({ "a", nil, "b" }, 1)
    end, "nil")
    assert.equal(0, profile:total())
  end)
end)

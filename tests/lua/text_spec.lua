local sqtt = require "sqtt"

describe("JSON", function()
  it("keeps integers exact and keys sorted", function()
    local text = '{"a":[9007199254740993,-1,0.1,true,null],"b":"\\"\\n\\u001bé"}'
    assert.equal(text, sqtt.json.encode(sqtt.json.decode(text)))
    assert.equal("😀\0", sqtt.json.decode '"\\ud83d\\ude00\\u0000"')
    assert.equal('[null,{"1":1,"3":3}]', sqtt.json.encode { 0 / 0, { [1] = 1, [3] = 3 } })
  end)

  it("names the byte of a fault", function()
    assert.error_matches(function()
      sqtt.json.decode("[1,]", "x.json")
    end, "^x.json.*byte 3")
    assert.error_matches(function()
      sqtt.json.decode(("["):rep(1e5))
    end, "nested")
    local circle = {}
    circle[1] = circle
    assert.error_matches(function()
      sqtt.json.encode(circle)
    end, "holds itself")
  end)
end)

describe("text", function()
  it("is escaped for each purpose", function()
    assert.equal("&lt;a b=&quot;&#39;&quot;&gt;&amp;", sqtt.escape.xml [[<a b="'">&]])
    assert.same({ "'-1", '"a,""b"""', "a" }, { sqtt.escape.csv "-1", sqtt.escape.csv 'a,"b"', sqtt.escape.csv "a" })
    assert.equal("\\x1b[2J\\x0a\u{FFFD}", sqtt.escape.terminal "\27[2J\n\255")
    assert.same({ "a:b_1.5", "a 1x" }, { sqtt.escape.folded "a;b 1.5", sqtt.escape.folded "a 1x" })
  end)

  it("is demangled, but a short label is not taken for a type", function()
    assert.same({ "scale(float*, int)", "i" }, { sqtt.demangle "_Z5scalePfi", sqtt.demangle "i" })
  end)

  it("shows numbers for people", function()
    local format = sqtt.format
    assert.same(
      { "-123,456", "999", "1,234.5", "—" },
      { format.number(-123456), format.number(999), format.number(1234.5), format.number(nil) }
    )
    assert.same(
      { "33.3%", "<0.1%", ">99.9%", "—" },
      { format.percent(1, 3), format.percent(1, 1e6), format.percent(99999, 1e5), format.percent(1, 0) }
    )
    assert.same({ "größe", "grö…" }, { format.shorten("größe", 5), format.shorten("größe", 4) })
  end)
end)

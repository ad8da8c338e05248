local sqtt = require "sqtt"

local protobuf = sqtt.protobuf

local function hex(bytes)
  return (bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

describe("protobuf", function()
  it("encodes each kind of value as the wire format defines", function()
    for expected, field in pairs {
      ["089601"] = { 1, 150 },
      ["08ffffffffffffffffff01"] = { 1, -1 },
      ["0800"] = { 1, false },
      ["09000000000000f83f"] = { 1, 1.5 },
      ["f9020700000000000000"] = { 47, 7, fixed = true },
      ["12026869"] = { 2, "hi" },
      ["1a03089601"] = { 3, { { 1, 150 } } },
      ["2203038e02"] = { 4, { 3, 270 }, packed = true },
      ["0801"] = { 0, "\8\1" },
      [""] = { 1, nil },
    } do
      assert.equal(expected, hex(protobuf.encode { field }))
    end
    assert.equal("0acb0112c801", hex(protobuf.encode({ { 1, { { 2, ("x"):rep(200) } } } }):sub(1, 6)))
  end)

  it("writes a delta as the zigzag of the change from the last cell that was there", function()
    local rows, bytes = sqtt.table({ { 3 }, { 1 }, {}, { 1 }, { 65 } }, { "a" }), nil
    protobuf.encode_rows(rows, { { 1, column = "a", delta = true } }, function(chunk)
      bytes = chunk
    end)
    assert.equal("0806" .. "0803" .. "0800" .. "088001", hex(bytes))
  end)

  it("encodes rows, without their missing cells, and asks a map once for each value", function()
    local rows, chunks, asked = sqtt.table { { a = 1, b = 2, t = "x" }, { a = 0, t = "x" } }, {}, 0
    local function map()
      asked = asked + 1
      return 9
    end
    local message = { { 1, column = "a", plus = "b" }, { 2, column = "t", map = map }, { 3, {}, given = "b" } }
    protobuf.encode_rows(rows, message, function(bytes, key)
      chunks[key] = hex(bytes)
    end, "a")
    assert.same({ { [0] = "1009", "080310091a00" }, 1 }, { chunks, asked })
  end)

  it("decodes, and gives nil for what is malformed", function()
    assert.same({ { 1, 150 }, { 2, "hi" } }, protobuf.decode "\8\150\1\18\2hi")
    assert.same({ 3, 270 }, protobuf.unpack "\3\142\2")
    for _, bytes in ipairs { "\8", "\8\150", "\18\3hi", "\0\0", "\11", "\9\0", "\8" .. ("\255"):rep(11) } do
      assert.is_nil(protobuf.decode(bytes))
    end
  end)

  it("refuses what is no message", function()
    local endless = {}
    endless[1] = { 1, endless }
    for _, field in ipairs { 1, { -1, 1 }, { 1, print }, { 1, column = "a" }, { nil, 5 }, { 1, endless } } do
      assert.has_error(function()
        protobuf.encode { field }
      end)
    end
  end)
end)

describe("base64", function()
  it("gives the test vectors of RFC 4648", function()
    for bytes, text in pairs { [""] = "", f = "Zg==", fo = "Zm8=", foo = "Zm9v", foobar = "Zm9vYmFy" } do
      assert.equal(text, sqtt.base64(bytes))
    end
  end)
end)

describe("gzip", function()
  it("round-trips, and tells of damage and of its limit", function()
    local text = ("some text "):rep(50000)
    local packed = sqtt.gzip(text)
    assert.equal(text, sqtt.gunzip(packed))
    assert.equal("", sqtt.gunzip(sqtt.gzip ""))
    assert.matches("cut short", select(2, sqtt.gunzip(packed:sub(1, -2))))
    assert.matches("more than 1000 bytes", select(2, sqtt.gunzip(packed, 1000)))
  end)
end)

describe("encode_rows with a level", function()
  it("gives the same pieces in the same order, compressed", function()
    local rows = {}
    for i = 1, 60000 do
      rows[i] = { i % 2, ("row %d "):format(i):rep(i % 20) }
    end
    local message = { { 1, { { 2, column = "text" } } } }
    local function pieces(level)
      local all = {}
      protobuf.encode_rows(sqtt.table(rows, { "key", "text" }), message, function(bytes, key)
        table.insert(all, key .. (level and sqtt.gunzip(bytes) or bytes))
      end, "key", level)
      return all
    end
    local plain = pieces()
    assert.is_true(#plain > 10)
    assert.same(plain, pieces(1))
  end)
end)

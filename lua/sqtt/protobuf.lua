local core = require "sqtt.core"

---The protobuf wire format, for emitters. A message is a list of fields, as in `{ { 1, 42 }, { 2, { { 1, "name" } } }
---}`.
---@class sqtt.protobuf
local protobuf = {}

---A field is `{ NUMBER, VALUE }`. An integer or a boolean is a varint, a float a double, a string bytes, and a list a
---message; `nil` leaves the field out. With the number 0, a string holds fields that are already encoded.
---@class sqtt.ProtobufField
---@field [integer] any
---@field fixed? boolean The integer is a fixed64.
---@field packed? boolean The list is one of integers.
---@field column? string In `encode_rows`, the value is this cell; a missing one leaves the field out.
---@field plus? string Add this column's cell to it.
---@field delta? boolean Write its change from the last cell that was written, or from 0, as a sint64.
---@field map? fun(cell: any): integer Write the positive id that this gives instead; it is asked once for each value.
---@field element? integer Each word of a payload is a message with this one field.
---@field given? string Leave this message out if that column's cell is missing.

---The bytes of a message.
---@param message sqtt.ProtobufField[]
---@return string
function protobuf.encode(message)
  return core.encode_protobuf(message)
end

---Encodes a message for every row, at C speed, and gives the number of rows.
---@param rows sqtt.Table
---@param message sqtt.ProtobufField[]
---@param sink fun(bytes: string, key: integer) Gets the bytes of whole rows, about 256 KB at a time.
---@param by? string A column of small integers; the rows of one call then have the same `key` there.
---@param gzip_level? integer The sink gets each piece as `sqtt.gzip` would give it. Other threads compress them.
---@return integer
function protobuf.encode_rows(rows, message, sink, by, gzip_level)
  return core.encode_protobuf_rows(rows, message, sink, by, gzip_level)
end

---The fields of a message, or `nil` if it is malformed. A varint is an integer, and any other value its bytes.
---@param bytes string
---@return sqtt.ProtobufField[]?
function protobuf.decode(bytes)
  return (core.decode_protobuf(bytes))
end

---The integers of a packed field, or `nil` if it is malformed.
---@param bytes string
---@return integer[]?
function protobuf.unpack(bytes)
  return (core.unpack_varints(bytes))
end

return protobuf

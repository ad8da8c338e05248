local sqtt = require "sqtt"

---An instruction if there is one of that name; otherwise all whose names hold the text, in which * is any text.
---@param query string
---@return sqtt.Table
local function search(query)
  local exact = sqtt.isa(query)
  local pattern = query:lower():gsub("%p", "%%%0"):gsub("%%%*", ".*")
  return #exact > 0 and exact
    or sqtt.isa():where { name = { match = query:find "%*" and "^" .. pattern .. "$" or pattern } }
end

---@param path string
---@param query string?
---@param options table
---@return sqtt.Table entries, sqtt.Table used
local function of_capture(path, query, options)
  local code = sqtt
    .open(path, sqtt.open_options(options))
    :code()
    :where { line = options.line, opcode = { contains = query or "" } }
  local used, entries =
    code
      :group({ by = "opcode", lines = "count", hits = { "sum", "hits" }, text = { "first", "text" } })
      :sort("-hits", "opcode"),
    {}
  if #used == 0 then
    sqtt.fail(("%s: its code has no such instruction"):format(path))
  end
  local is_taken = {}
  used = used:derive("name", function(row)
    local own = sqtt.isa(row.opcode)
    for entry in (#own > 0 and not is_taken[own[1].name] and own or own:head(0)):rows() do
      entries[#entries + 1], is_taken[entry.name] = entry, true
    end
    return #own > 0 and own[1].name or nil
  end)
  return sqtt.table(entries, sqtt.isa(""):columns()), used:select("opcode", "name", "lines", "hits", "text")
end

---@param entries sqtt.Table
---@return sqtt.Table # a row for each form of an instruction, with the architectures that have it
local function forms_of(entries)
  local forms, by_key = {}, {}
  for _, name, architecture, encoding, opcode, operands in
    entries:each("name", "architecture", "encoding", "opcode", "operands")
  do
    local key = name .. "\t" .. encoding .. "\t" .. opcode .. "\t" .. operands
    if by_key[key] then
      by_key[key][2] = by_key[key][2] .. " " .. architecture
    else
      by_key[key] = { name, architecture, encoding, opcode, operands }
      forms[#forms + 1] = by_key[key]
    end
  end
  return sqtt.table(forms, { "name", "architectures", "encoding", "opcode", "operands" })
end

---@param entries sqtt.Table
---@return sqtt.Table # a row for each matrix instruction, with its cycles on each architecture
local function compatibility_of(entries)
  local matrix, rows, by_name = entries:where { m = { missing = false } }, {}, {}
  local present = matrix:group({ by = "architecture" }):values()
  for entry in matrix:rows() do
    if not by_name[entry.name] then
      by_name[entry.name] = {
        name = entry.name,
        shape = ("%dx%dx%d"):format(entry.m, entry.n, entry.k),
        blocks = entry.blocks,
        input = entry.input,
        output = entry.output,
      }
      rows[#rows + 1] = by_name[entry.name]
      for _, architecture in ipairs(present) do
        rows[#rows][architecture] = "no"
      end
    end
    by_name[entry.name][entry.architecture] = entry.cycles and tostring(entry.cycles) or "yes"
  end
  return sqtt.table(rows, { "name", "shape", "blocks", "input", "output", table.unpack(present) })
end

---@type sqtt.Report
return {
  summary = "An instruction reference for CDNA 1 to 4 and RDNA 1 to 4: encodings, operands and matrix shapes",
  description = "The argument is an instruction, a part of a name, or a pattern such as 'ds_read*b64'.\n"
    .. "With a capture, as in `isa CAPTURE --line 12` or `isa mfma CAPTURE`, its instructions are looked up.",
  inputs = "none",
  uses = { "table" },
  options = {
    architecture = { type = "string", value = "NAME", help = "only this one, such as cdna3 or gfx942" },
    line = { type = "integer", least = 0, help = "the instruction on this line of the capture" },
  },
  run = function(words, options)
    local last = words[#words]
    local path = last and (sqtt.path_kind(last) or last:find "/") and last or nil
    local query = table.concat(words, " ", 1, #words - (path and 1 or 0))
    if not last or (options.line and not path) then
      sqtt.fail("isa needs an instruction to look up, or a capture; --line needs a capture", 2)
    end
    options.architecture = options.architecture and options.architecture:lower()
    local architectures = sqtt.architectures(options.architecture)
    if not architectures[1] then
      local text = "--architecture must be a target such as gfx942, or one of %s; not '%s'"
      sqtt.fail(text:format(table.concat(sqtt.architectures(), ", "), options.architecture), 2)
    end
    local entries, used
    if path then
      entries, used = of_capture(path, query, options)
    end
    entries = (entries or search(query)):where({ architecture = architectures }):collect()
    if #entries == 0 and not used then
      sqtt.fail(
        ("no instruction%s has '%s' in its name"):format(
          options.architecture and " of " .. options.architecture or "",
          query
        )
      )
    end
    local matrix = compatibility_of(entries)
    local notes =
      { "An operand is named by its field, with the number of its registers in brackets; RDNA's are for wave32." }
    notes[2] = #matrix > 0
        and "In the matrix table a number is the nominal cycles; f8f6f4 takes half of that if neither input is 8 \z
          bits wide."
      or nil
    return { rows = forms_of(entries), tables = { matrix = #matrix > 0 and matrix or nil, used = used }, notes = notes }
  end,
}

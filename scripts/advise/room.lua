-- Whether a kernel has the registers and LDS to keep more loads in flight.
local format = require("sqtt").format

local LANE_BYTES_OF_REGISTER = 4

---@class advise.Room
---@field fits? boolean Missing if that is not known.
---@field words string A sentence.
---@field spends "registers"|"lds"

---@param facts advise.Facts
---@param needed integer
---@return advise.Room
local function in_registers(facts, needed)
  local free, takes = (facts:limits() or {}).free_vgprs, "That takes " .. format.count(needed, "more register")
  if #facts:code():where { is_scratch = true, is_indexed = false, hits = { min = 1 } } > 0 then
    return { fits = false, words = takes .. ", and the kernel spills already.", spends = "registers" }
  elseif not free then
    return { words = takes .. "; how many are free is not known.", spends = "registers" }
  end
  local words = ("%s, and %s%d are free without losing a wave."):format(takes, free < needed and "only " or "", free)
  return { fits = free >= needed, words = words, spends = "registers" }
end

---@param facts advise.Facts
---@param wave_bytes integer
---@return advise.Room
local function in_lds(facts, wave_bytes)
  local limits = facts:limits() or {}
  if not limits.free_lds_bytes then
    local words = "That takes %s more bytes of LDS for each wave; whether they are free is not known without \z
      --kernel-trace."
    return { words = words:format(format.number(wave_bytes)), spends = "lds" }
  end
  local needed = wave_bytes * math.ceil(limits.workgroup_size / (facts.is_rdna and 32 or 64))
  local fits = limits.free_lds_bytes >= needed
  local words = "That takes %s more bytes of LDS, and %s%s are free without losing a workgroup."
  words = words:format(format.number(needed), fits and "" or "only ", format.number(limits.free_lds_bytes))
  return { fits = fits, words = words, spends = "lds" }
end

---@param facts advise.Facts
---@param lines integer[] Loads that would each need a second place to load into.
---@return advise.Room # of the two, the one that is scarcer
return function(facts, lines)
  local registers, lds_bytes = 0, 0
  for _, opcode, kind, bytes in facts:code():where({ line = lines }):each("opcode", "kind", "bytes") do
    if kind == "to_lds" then
      lds_bytes = lds_bytes + (bytes or 0)
    else
      registers = registers + math.ceil((facts.width(opcode) or 1) / LANE_BYTES_OF_REGISTER)
    end
  end
  local own = (registers > 0 or lds_bytes == 0) and in_registers(facts, registers)
  if own and (lds_bytes == 0 or own.fits == false) then
    return own
  end
  return in_lds(facts, lds_bytes)
end

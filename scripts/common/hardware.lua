-- What a compute unit has to share among its waves. On RDNA that is a WGP, with a mode for each size of wave.
local sqtt = require "sqtt"

---@class common.Hardware
---@field lds_kb? integer
---@field lds_step? integer It is handed out in multiples of so many bytes.
---@field waves_per_simd? integer
---@field simds_per_cu? integer
---@field wave_size? integer
---@field vgprs? integer Of a SIMD.
---@field vgpr_step? integer They are handed out in multiples of this.
---@field sgprs? integer Missing where every wave has its own.
---@field is_rdna? boolean

---@param lds_kb integer
---@param lds_step integer
---@return common.Hardware
local function cdna(lds_kb, lds_step)
  return {
    lds_kb = lds_kb,
    lds_step = lds_step,
    waves_per_simd = 8,
    simds_per_cu = 4,
    wave_size = 64,
    vgprs = 512,
    vgpr_step = 8,
    sgprs = 800,
  }
end

---@param vgprs integer For waves of 32 lanes.
---@return common.Hardware[]
local function rdna(vgprs)
  local modes = {}
  for i, wave_size in ipairs { 32, 64 } do
    modes[i] =
      { lds_kb = 128, lds_step = 512, waves_per_simd = 16, simds_per_cu = 4, wave_size = wave_size, is_rdna = true }
    modes[i].vgprs, modes[i].vgpr_step = vgprs // i, vgprs // 64 // i
  end
  return modes
end

local LARGE, SMALL = rdna(1536), rdna(1024)
local EITHER = { LARGE[1], LARGE[2], SMALL[1], SMALL[2] }
local OF_ARCHITECTURE = {
  cdna2 = { cdna(64, 512) },
  cdna3 = { cdna(64, 512) },
  cdna4 = { cdna(160, 1280) },
  rdna3 = EITHER,
  ["rdna3.5"] = EITHER,
  rdna4 = LARGE,
}
local OF_TARGET = {
  gfx1100 = LARGE,
  gfx1101 = LARGE,
  gfx1102 = SMALL,
  gfx1103 = SMALL,
  gfx1150 = SMALL,
  gfx1151 = LARGE,
  gfx1152 = SMALL,
  gfx1153 = SMALL,
}

---Every kind of compute unit that a GPU may have. One that is not known is an empty table.
---@param names string[] Targets or architectures.
---@param wave_size integer? Of the kernel.
---@return common.Hardware[]
return function(names, wave_size)
  local kinds = {}
  for _, name in ipairs(names) do
    for _, architecture in ipairs(sqtt.architectures(name)) do
      for _, kind in ipairs(OF_TARGET[name] or OF_ARCHITECTURE[architecture] or { {} }) do
        kinds[#kinds + 1] = not (kind.is_rdna and wave_size and kind.wave_size ~= wave_size) and kind or nil
      end
    end
  end
  return kinds[1] and kinds or { {} }
end

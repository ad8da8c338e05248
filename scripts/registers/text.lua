-- One kernel of `registers`, for people.
local live = require "common.live"
local sqtt = require "sqtt"
local write_wrapped = require "common.wrapped"

local format = sqtt.format

local MOST_GROUPS, MOST_USES = 8, 9
local PLACES = { peak = "At the peak", ["main loop"] = "At the main loop's peak", line = "At --line" }

---@param kernel registers.Kernel
---@return string?
local function describe_room(kernel)
  local figures, needs = kernel.figures, kernel.limits
  if not figures.waves_per_simd then
    return nil
  end
  local text = ("They allow %s on a SIMD"):format(format.count(figures.waves_per_simd, "wave"))
  if not figures.vgprs_for_more then
    return text .. ", which is all that it holds."
  end
  local excess = figures.vgprs + (figures.agprs or 0) - figures.vgprs_for_more
  local must_go = kernel.places[1].row.live - figures.vgprs_for_more
  text = ("%s. For one more, it may have %d: %s must go"):format(text, figures.vgprs_for_more, math.max(excess, 1))
  if must_go <= 0 and not figures.doubt then
    text = text .. ". No more than that are ever live, so tighter launch bounds may be enough"
  elseif must_go < excess then
    text = ("%s, and %d of those are live at the peak"):format(text, must_go)
  end
  local is_held = needs.lds_limit and needs.lds_limit < figures.waves_per_simd + 1
  return text .. (is_held and ". But its LDS would not let one more in." or ".")
end

---@param out file*
---@param kernel registers.Kernel
---@param top integer?
return function(out, kernel, top)
  local figures = kernel.figures
  if not figures.peak_vgprs then
    return write_wrapped(out, "Its live registers are not known.")
  end
  local rows = {}
  for name, key in pairs { vector = "vgprs", accumulator = "agprs", scalar = "sgprs" } do
    rows[#rows + 1] = figures["peak_" .. key] + (figures[key] or 0) > 0
        and { name, figures["peak_" .. key], figures[key] }
      or nil
  end
  local counts = sqtt.table(rows, { "registers", "most live", "allocated" }):sort "-registers"
  sqtt.emit("text", figures.doubt and counts:as_partial "most live" or counts, out)
  local room = describe_room(kernel)
  if room then
    write_wrapped(out, room)
  end
  for i, place in ipairs(kernel.places) do
    out:write "\n"
    if i > 1 and place.row.line == figures.peak_line and place.at == "main loop" then
      write_wrapped(out, "That is in the main loop.")
    else
      local source = place.row.own_source and " (" .. format.source(place.row.own_source) .. ")" or ""
      local uses = place.row.live > 0 and ": " .. live.largest_uses(place.groups, MOST_USES) or ""
      local text = "%s, before instruction %d%s, %d are live%s."
      write_wrapped(out, text:format(PLACES[place.at], place.row.line, source, place.row.live, uses))
      local groups = place.groups:where { file = { except = "scalar" } }
      local columns = { "registers", "use", "producers", "line", "opcode", groups:max "source" and "source" or nil }
      if place.row.live > 0 then
        sqtt.emit("text", groups:select(columns), out, { top = top or MOST_GROUPS })
      end
    end
  end
end

-- The text of a report that has a part for each build and shape.
local builds = require "common.builds"
local sqtt = require "sqtt"

local headings = { MOST_SHOWN = 8 }

local format, safe = sqtt.format, sqtt.escape.terminal

local KERNEL_WIDTH = 70

---@param subjects common.Subject[]
---@param options table A report's.
---@return integer # how many of them its output has
function headings.shown(subjects, options)
  return options.format == "text" and math.min(#subjects, headings.MOST_SHOWN) or #subjects
end

---@param out file*
---@param subjects common.Subject[] All of them.
---@param write_part fun(i: integer) Writes what follows a heading.
function headings.write(out, subjects, write_part)
  for i = 1, math.min(#subjects, headings.MOST_SHOWN) do
    local subject, build = subjects[i], subjects[i].build
    out:write(i > 1 and "\n" or "", safe(subject.title), "\n")
    if build then
      local time = build.cycles and builds.describe_repeats(build) or "its time is not known"
      out:write(format.kernel(safe(build.name), KERNEL_WIDTH), subject.suffix, ": ", time, "\n")
    end
    write_part(i)
  end
  if #subjects > headings.MOST_SHOWN then
    local rest = format.count(#subjects - headings.MOST_SHOWN, "shorter kernel")
    out:write("\n… ", rest, " left out; --kernel or --domain chooses one\n")
  end
end

return headings

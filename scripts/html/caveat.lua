local builds = require "common.builds"
local format = require("sqtt").format

---What every view of a dispatch must say.
---@param capture sqtt.Capture Of one dispatch.
---@return { mark: string, text: string }?
return function(capture)
  local domain, build = capture:domains():select("domain", "absent", "prediction")[1], builds.of(capture)[1]
  local function caveat(mark, text, ...)
    return { mark = mark, text = text:format(domain.domain, ...) }
  end
  if domain.prediction then
    return caveat("predicted", "%s is a prediction, which no GPU ran: a replay with %s.", domain.prediction)
  elseif domain.absent > 0 then
    local files = format.count(domain.absent, "wave file")
    return caveat("damaged", "%s lacks %s, so what is shown of its instructions is partial or missing.", files)
  elseif build and build.cycles and build.is_partial then
    return caveat("damaged", "The trace of %s lost data or is cut short, so what is shown is partial.")
  end
  return nil
end

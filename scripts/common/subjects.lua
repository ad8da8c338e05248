-- What a diagnosis is about: each build and shape once, by one of its dispatches.
local builds = require "common.builds"
local filters_waves = require "common.filters_waves"

---@class common.Subject
---@field domain string
---@field build? builds.Build Missing for a domain that has no dispatch, such as one of totals alone.
---@field dispatch? integer
---@field title string The domain, with the dispatch if it has several.
---@field suffix string What tells the build from others of its name.
---@field view fun(): sqtt.Capture

---@param capture sqtt.Capture
---@param list builds.List Of that capture.
---@return common.Subject[] # the longest first
return function(capture, list)
  local subjects, suffixes = {}, builds.suffixes(list)
  local function add(domain, build, dispatch)
    local subject = { domain = domain, build = build, dispatch = dispatch, suffix = suffixes[build] or "" }
    subject.title = builds.title(list, domain, dispatch)
    function subject.view()
      return builds.view(capture, list, domain, { dispatch }, true)
    end
    table.insert(subjects, subject)
  end
  for _, build in ipairs(list) do
    local model = builds.model(build)
    add(model.domain, build, model.dispatch)
  end
  -- Under a filter, a domain with no dispatch has only other waves.
  if not (list[1] and filters_waves(capture.options)) then
    for _, domain in capture:domains():select("domain"):collect():each() do
      if not list.dispatch_counts[domain] then
        add(domain)
      end
    end
  end
  return subjects
end

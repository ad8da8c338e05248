local filters_places = require "common.filters_places"

---Whether a capture's options leave out some waves of a folder, as `domain` and `shard` do not.
---@param options table
---@return boolean
return function(options)
  return filters_places(options) or (options.kernel or options.dispatch) ~= nil
end

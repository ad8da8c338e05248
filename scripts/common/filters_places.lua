---Whether a capture's options leave out some waves of a dispatch that they take.
---@param options table
---@return boolean
return function(options)
  return (options.se or options.cu or options.simd or options.slot) ~= nil
end

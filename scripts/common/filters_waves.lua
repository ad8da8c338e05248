---Whether a capture's options leave out some waves of a folder, as `domain` and `shard` do not.
---@param options table
---@return boolean
return function(options)
  return (options.se or options.cu or options.simd or options.slot or options.kernel) ~= nil
end

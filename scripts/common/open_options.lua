local NAMES = "se cu simd slot kernel domain shard code_objects no_demangle keep_going jobs max_unpacked_mb"

---The command line's filters and reading options, for a report that opens a capture itself.
---@param options table
---@return sqtt.OpenOptions
return function(options)
  local chosen = {}
  for name in NAMES:gmatch "%S+" do
    chosen[name] = options[name]
  end
  return chosen
end

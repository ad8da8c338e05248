---Whether a report that declares the format `html` is asked for it, by --format or else by the ending of -o.
---@param options table
---@return boolean
return function(options)
  return (options.format or (options.output or ""):lower():match "%.(html)$") == "html"
end

-- Which call of each scope was the slowest, and in which wave?
---@type sqtt.Report
return {
  summary = "The slowest instance of each scope",
  run = function(capture)
    return capture
      :scopes()
      :group({
        by = "name",
        median = { "median", "cycles" },
        slowest = { "max", "cycles" },
        domain = { "max_by", "domain", "cycles" },
        wave = { "max_by", "wave", "cycles" },
        start = { "max_by", "start", "cycles" },
      })
      :select("name", "median", "slowest", "domain", "wave", "start")
      :sort "-slowest"
  end,
}

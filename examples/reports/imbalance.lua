-- Do some compute units run their waves more slowly than the rest? It needs no markers.
---@type sqtt.Report
return {
  summary = "Mean wave lifetime on each compute unit, against that of the whole kernel",
  run = function(capture)
    local waves = capture:waves():where { duration = { missing = false } }
    local overall = waves:group { by = { "domain", "kernel" }, overall = { "mean", "duration" } }
    return waves
      :group({ by = { "domain", "kernel", "se", "cu" }, waves = "count", mean = { "mean", "duration" } })
      :join(overall, { "domain", "kernel" })
      :derive("ratio", function(row)
        return row.mean / row.overall
      end)
      :select("domain", "kernel", "se", "cu", "waves", "mean", "ratio")
      :sort "-ratio"
  end,
}

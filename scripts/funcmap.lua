---@type sqtt.Report
return {
  summary = "What the marker ids of each code object mean",
  description = "An INPUT can also be a code object alone.",
  uses = { "table" },
  run = function(capture, options)
    local entries = capture:funcmap()
    local note = "There is no funcmap. Code that is compiled with -DAMD_SQTT_MARKER_ENABLE=1 "
      .. "-fpass-plugin=PATH/libsqtt-marker.so has one, and rocprofv3 --att saves it in the "
      .. "*code_object_id_N.out files; --code-objects names them if they are elsewhere."
    return {
      rows = options.format == "text" and entries:select("code_object", "id", "kind", "name", "source") or entries,
      summary = { entries = #entries },
      notes = { #entries == 0 and note or nil },
    }
  end,
}

local sqtt = require "sqtt"

local COSTS = { "instructions", "latency", "stall", "idle" }
local FOR_TEXT =
  { "domain", "se", "cu", "simd", "slot", "instance", "kernel", "start", "stop", "duration", table.unpack(COSTS) }

---@type sqtt.Report
return {
  summary = "Each wave instance: where and when it ran, and what its instructions cost",
  description = "Times are cycles of the wave's own shader engine.\n"
    .. "Latency contains stall; latency + idle is the whole cost.\n"
    .. "Only waves on the target compute unit are traced instruction by instruction; the others have no costs.",
  uses = { "table" },
  options = {
    traced = { default = false, help = "only waves that have a wave file" },
  },
  one_pass = true,
  run = function(capture, options)
    local domains = capture:domains():select("absent", "has_wgps", "only_totals"):collect()
    local has_wgps, shown = domains:min "has_wgps", { table.unpack(FOR_TEXT) }
    if has_wgps then
      shown[3] = "wgp"
      table.insert(shown, 3, "shader_array")
    end
    local waves = capture:waves():where { traced = options.traced or nil }
    waves = (options.format == "text" and waves:select("traced", table.unpack(shown)) or waves):collect()
    local plan = { traced = { "count" } }
    for _, cost in ipairs(COSTS) do
      plan[cost] = { "sum", cost }
    end
    local sums = waves:where({ traced = true }):group(plan):collect()
    local totals, absent = sums[1], domains:sum "absent" or 0
    local traced = totals.traced
    local summary = { waves = #waves, traced = traced } ---@type table<string, any>
    local partial, notes = {}, {}
    for _, cost in ipairs(COSTS) do
      summary[cost] = totals[cost] or sqtt.json.null
      partial[#partial + 1] = totals[cost] and (sums:is_partial(cost) or absent > 0) and cost or nil
    end
    if domains:max "only_totals" then
      summary.waves, summary.traced = #waves > 0 and #waves or sqtt.json.null, #waves > 0 and traced or sqtt.json.null
      notes = capture:instruction_gaps()
    elseif absent > 0 then
      summary.absent = absent
      notes[1] = ("The costs are those of the traced waves; %s listed, files absent."):format(
        sqtt.format.number(absent)
      )
    elseif traced == 0 and #waves > 0 then
      notes[1] = ("No wave was traced instruction by instruction: see %s--att-target-cu and --att-shader-engine-mask \z
        of rocprofv3."):format(has_wgps and "--att-simd-select, " or "")
    elseif traced < #waves then
      notes[1] = "The costs are those of the traced waves."
    end
    if options.format == "text" then
      waves = waves:sort("-traced"):select(shown)
    end
    return { rows = waves, summary = summary, partial = partial, notes = notes }
  end,
}

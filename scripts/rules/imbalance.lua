local number = require("sqtt").format.number

-- Waves whose lengths are within this factor pass for alike.
local ALIKE = 1.25

---@type advise.Rule
return {
  summary = "The part of the kernel's time for which a CU had finished its last wave while its engine had not, as a \z
    mean over the CUs that ran any. It rests on occupancy, so it sees all CUs of the traced engines.",
  threshold = 0.1,
  kind = "shape",
  check = function(facts)
    local time = facts.kernel and facts.kernel.typical or {}
    facts.need(time.elapsed_cycles and not time.fault, "the kernel's start or end is not known")
    facts.need(not require "common.filters_places"(facts.capture.options), "only some waves were chosen")
    local waves = facts.capture:waves():where { kernel = time.kernel, launched = true }
    waves = waves:select("se", "cu", "start", "stop", "duration"):collect()
    local cus = waves:group { by = { "se", "cu" }, waves = "count", last = { "max", "stop" } }
    local engines = waves:group { by = "se", start = { "min", "start" }, stop = { "max", "stop" } }
    local tails = cus:join(engines, "se"):derive("tail", function(row)
      return (row.stop - row.last) / math.max(1, row.stop - row.start)
    end)
    local lengths = waves:group({ short = { "p10", "duration" }, long = { "p90", "duration" } })[1]
    local counts = tails:group({
      least = { "min", "waves" },
      most = { "max", "waves" },
      tail = { "mean", "tail" },
      first = { "max", "tail" },
    })[1]
    local unit, has_rest = facts.is_rdna and "WGP" or "CU", counts.most > counts.least
    -- It is the last round's fault if the CUs that ran the most waves have much shorter tails.
    local full = tails:where { waves = counts.most }
    local is_part_filled = has_rest and full:sum "tail" / #full < counts.tail / 2
    return {
      share = counts.tail,
      finding = ("a %s has nothing left to do for the last %s of the kernel's time, on average"):format(
        unit,
        facts.percent(counts.tail)
      ),
      evidence = {
        ("the first of %d is done after %s of it; each ran %s waves"):format(
          #cus,
          facts.percent(1 - counts.first),
          has_rest and number(counts.least) .. " to " .. number(counts.most) or number(counts.most)
        ),
        ("8 in 10 waves take %s to %s cycles"):format(number(lengths.short), number(lengths.long)),
      },
      figures = {
        cus = #cus,
        longest_tail = counts.first,
        least_waves = counts.least,
        most_waves = counts.most,
        short_wave = lengths.short,
        long_wave = lengths.long,
      },
      advice = is_part_filled
          and "The last round of workgroups is part-filled. Choose a grid that is a multiple of what the GPU holds \z
            at once, or smaller or persistent tiles."
        or lengths.long > ALIKE * lengths.short and "The waves differ in length. If their work does, even it out, \z
          start the longest first, or let persistent workgroups take tiles from a queue."
        or "The waves are alike, and started at different times. More work for each launch makes that matter less.",
    }
  end,
}

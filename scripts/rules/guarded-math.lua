local count = require("sqtt").format.count
local largest_group = require "advise.largest_group"
local wasted = require "advise.waste"

local FLUSHING = "-fgpu-flush-denormals-to-zero"
-- By idiom: what the instructions do, and the change that removes them, with its effect on the results.
local IDIOMS = {
  exp_denormals = {
    "scale an exponential for denormal results",
    "Call __builtin_amdgcn_exp2f, or compile with " .. FLUSHING .. ". Results below 2^-126 then become 0.",
  },
  log_denormals = {
    "scale a logarithm for denormal arguments",
    "Call __builtin_amdgcn_logf, which is to base 2, or compile with " .. FLUSHING .. ". Arguments below 2^-126 then \z
      count as 0.",
  },
  root_denormals = {
    "scale a square root for denormal arguments",
    "Call __builtin_amdgcn_sqrtf or __builtin_amdgcn_rsqf. Arguments below 2^-126 then count as 0.",
  },
  exp = {
    "give an exponential its full precision",
    "Call __builtin_amdgcn_exp2f on x * 1.442695f. The error then grows with |x|, to about |x| units in the last \z
      place, and denormal results become 0.",
  },
  sqrt = {
    "round a square root correctly",
    "Call __builtin_amdgcn_sqrtf. It is right to 1 unit in the last place, and takes denormal arguments as 0.",
  },
  division = {
    "round a division correctly",
    "Multiply by __builtin_amdgcn_rcpf of the divisor, once for all that share it, or compile with -ffast-math. That \z
      is right to about 2 units in the last place, for divisors from 2^-126 to 2^126.",
  },
  double_division = {
    "round a division of doubles correctly",
    "Divide once for all that share a divisor, and multiply, which adds one rounding. __builtin_amdgcn_rcp has no \z
      expansion, but gives only about half of the digits.",
  },
  bf16_rounding = {
    "round to bf16 with bit operations",
    "On gfx950 a cast to __bf16 is one instruction, and rounds the same. Elsewhere, keep the upper 16 bits with a \z
      shift, which rounds towards 0 and so doubles the error.",
  },
}

---@type advise.Rule
return {
  summary = "The time charged to the instructions that a compiler adds to an exponential, logarithm, square root or \z
    division, or with which it rounds to bf16. The one that does the work is not counted.",
  threshold = 0.02,
  takes_totals = true,
  check = function(facts, threshold)
    local share, all = wasted(facts, "expansion", threshold)
    if not share then
      return nil
    end
    local idiom, _, worst = largest_group(all, function(row)
      return row.idiom
    end)
    local evidence, figures, advice = {}, {}, {}
    for i, name, own, size in
      all:group({ by = "idiom", share = { "sum", "share" }, size = "count" }):sort("-share"):each()
    do
      evidence[i], figures[name .. "_share"] =
        ("%s is in %s that %s"):format(facts.percent(own), count(size, "instruction"), IDIOMS[name][1]), own
      advice[#advice + 1] = (name == idiom or own >= threshold) and IDIOMS[name][2] or nil
    end
    local one = worst:where { core_line = worst[1].core_line }
    table.insert(
      evidence,
      ("for example %d to %d, around %s"):format(
        one:min "line",
        one:max "line",
        facts.describe(assert(facts:instruction(worst[1].core_line)))
      )
    )
    return {
      share = share,
      finding = facts:of_time(share) .. " is charged to what the compiler adds to make arithmetic exact",
      evidence = evidence,
      figures = figures,
      instructions = worst,
      edits = facts.edit("remove", worst),
      advice = table.concat(advice, " "),
    }
  end,
}

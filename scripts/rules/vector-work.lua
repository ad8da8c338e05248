local MOST_KINDS = 4
-- By the column `kind`: its words, and its advice.
local KINDS = {
  accumulator = {
    "moves to and from accumulators",
    "Keep each value in one kind of register; these moves often mean too few of them.",
  },
  conversion = { "conversions", "Convert once and in pairs (v_cvt_pk_*), or keep the data in the type that is used." },
  transcendental = { "transcendentals", "Hoist or share the transcendentals, and use their fast forms." },
  lane = { "moves between lanes", "Choose a layout that needs fewer exchanges between lanes." },
  move = { "moves", "Look for copies and zeroing that the compiler could not remove." },
  select = { "compares and selects", "Take bounds checks and masks out of the common path." },
  float = { "floating-point arithmetic", "Hoist what does not change, and use packed or fused forms." },
  bit = {
    "bit operations",
    "If they round or unpack numbers, use a conversion instruction; if they make indices, work those out once.",
  },
  integer = {
    "integer and address arithmetic",
    "If they make addresses, work those out once, and use scalar bases and constant offsets.",
  },
}

---@type advise.Rule
return {
  summary = "The time in which a SIMD issued vector instructions while its matrix unit was idle (vector_issue), by \z
    their kind.",
  threshold = 0.1,
  check = function(facts, threshold)
    local share, worst = facts:charged { cause = "vector_issue" }
    if share < threshold or not worst[1] then
      return nil
    end
    local figures, parts = {}, {}
    -- A matrix instruction whose cycles are not known is charged as a vector one.
    local named = worst:derive("kind", function(kind)
      return KINDS[kind] and kind or "float"
    end, "kind")
    local kinds = named:group({ by = "kind", share = { "sum", "share" } }):sort "-share"
    for i, kind, own in kinds:each() do
      figures[kind .. "_share"] = own
      if i <= MOST_KINDS then
        parts[i] = KINDS[kind][1] .. " " .. facts.percent(own)
      end
    end
    local opcode = worst:group({ by = "opcode", share = { "sum", "share" } }):sort("-share")[1]
    local has_matrix = #facts:code():where { class = "matrix", hits = { min = 1 } } > 0
    local is_the_job = not has_matrix and kinds[1].kind == "float"
    return {
      share = share,
      finding = facts.percent(share)
        .. " of the time is charged to vector instructions"
        .. (has_matrix and ", while the matrix unit is idle" or ""),
      evidence = {
        table.concat(parts, ", "),
        ("the costliest opcode has %s; one is %s"):format(
          facts.percent(opcode.share),
          facts.describe(worst:where({ opcode = opcode.opcode })[1])
        ),
      },
      figures = figures,
      instructions = worst,
      advice = (is_the_job and "This may be the work that the kernel is for. " or "")
        .. KINDS[kinds[1].kind][2]
        .. (has_matrix and " Interleave the rest with matrix instructions, so that both units work." or ""),
    }
  end,
}

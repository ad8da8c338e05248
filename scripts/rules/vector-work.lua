local MOST_KINDS = 4
-- The first whose pattern matches the opcode: its name in the figures, its words, its advice, and the patterns.
local KINDS = {
  {
    "accumulator",
    "moves to and from accumulators",
    "Keep each value in one kind of register; these moves often mean too few of them.",
    "^v_accvgpr",
  },
  {
    "conversion",
    "conversions",
    "Convert once and in pairs (v_cvt_pk_*), or keep the data in the type that is used.",
    "^v_cvt",
    "^v_pack",
  },
  {
    "transcendental",
    "transcendentals",
    "Hoist or share the transcendentals, and use their fast forms.",
    "^v_exp",
    "^v_log",
    "^v_rcp",
    "^v_rsq",
    "^v_sqrt",
    "^v_sin",
    "^v_cos",
    "^v_div",
  },
  { "lane", "moves between lanes", "Choose a layout that needs fewer exchanges between lanes.", "lane", "_dpp" },
  {
    "move",
    "moves",
    "Look for copies and zeroing that the compiler could not remove.",
    "^v_mov",
    "^v_pk_mov",
    "^v_dual_mov",
    "^v_swap",
  },
  { "select", "compares and selects", "Take bounds checks and masks out of the common path.", "^v_cmp", "cndmask" },
  { "float", "floating-point arithmetic", "Hoist what does not change, and use packed or fused forms.", "_b?f%d" },
  {
    "bit",
    "bit operations",
    "If they round or unpack numbers, use a conversion instruction; if they make indices, work those out once.",
    "_b%d",
  },
  {
    "integer",
    "integer and address arithmetic",
    "If they make addresses, work those out once, and use scalar bases and constant offsets.",
    "",
  },
}

---@param opcode string
---@return string[]
local function kind_of(opcode)
  for _, kind in ipairs(KINDS) do
    for at = 4, #kind do
      if opcode:find(kind[at]) then
        return kind
      end
    end
  end
  return KINDS[#KINDS]
end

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
    local kinds, figures, parts = {}, {}, {}
    for _, opcode, own in worst:each("opcode", "share") do
      local kind = kind_of(opcode)
      kinds[#kinds + 1] = not figures[kind[1] .. "_share"] and kind or nil
      figures[kind[1] .. "_share"] = (figures[kind[1] .. "_share"] or 0) + own
    end
    table.sort(kinds, function(a, b)
      return figures[a[1] .. "_share"] > figures[b[1] .. "_share"]
    end)
    for i = 1, math.min(#kinds, MOST_KINDS) do
      parts[i] = kinds[i][2] .. " " .. facts.percent(figures[kinds[i][1] .. "_share"])
    end
    local opcode = worst:group({ by = "opcode", share = { "sum", "share" } }):sort("-share")[1]
    local has_matrix = #facts:code():where { class = "matrix", hits = { min = 1 } } > 0
    local is_the_job = not has_matrix and kinds[1][1] == "float"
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
        .. kinds[1][3]
        .. (has_matrix and " Interleave the rest with matrix instructions, so that both units work." or ""),
    }
  end,
}

-- The most cycles that an s_nop can ask for. One that takes longer is held up by something else.
local LONGEST = 64

---@type advise.Rule
return {
  summary = "The time charged to s_nop, which the compiler puts where an instruction would use a result too early.",
  threshold = 0.05,
  takes_totals = true,
  check = function(facts, threshold)
    local lines = { -1 }
    for _, line, hits, latency in
      facts:code():where({ kind = "padding", hits = { min = 1 } }):each("line", "hits", "latency")
    do
      lines[#lines + 1] = latency <= LONGEST * hits and line or nil
    end
    local share, worst = facts:charged { line = lines, cause = { except = "idle" } }
    if share < threshold or not worst[1] then
      return nil
    end
    local opcodes, is_nop = {}, {}
    for _, line, opcode, kind in facts:code():where({ line = { missing = false } }):each("line", "opcode", "kind") do
      opcodes[line], is_nop[line] = opcode, kind == "padding"
    end
    local after = worst:derive("before", function(line)
      repeat
        line = line - 1
      until not is_nop[line]
      return opcodes[line] or "the start"
    end, "line")
    local most = after:group({ by = "before", share = { "sum", "share" } }):sort("-share")[1]
    return {
      share = share,
      finding = facts:of_time(share) .. " is charged to s_nop",
      evidence = {
        ("%s is in those that follow %s"):format(facts.percent(most.share), most.before),
        facts:worst(worst[1]) .. ", after " .. after[1].before,
      },
      figures = { commonest_share = most.share },
      instructions = worst,
      edits = facts.edit("remove", worst),
      advice = "Put independent instructions in their place: interleave two chains of work, so that no result is \z
        used at once.",
    }
  end,
}

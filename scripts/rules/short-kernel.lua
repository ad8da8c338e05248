-- The main work is the first of these that the kernel has.
local BODIES = {
  { "its loops and matrix instructions", { header = { missing = false } }, { class = "matrix" } },
  { "its vector memory accesses", { class = { "vmem", "flat" } } },
}

---@type advise.Rule
return {
  summary = "The time charged to the kernel's instructions before and after its main work. That reaches from the \z
    first to the last of its loops and matrix instructions or, if it has none, of its vector memory accesses.",
  threshold = 0.5,
  kind = "shape",
  check = function(facts)
    facts:charges()
    local ran = facts:code():where { hits = { min = 1 }, line = { missing = false } }
    for _, body in ipairs(BODIES) do
      local lines = body[3] and ran:where(body[2]):concat(ran:where(body[3])) or ran:where(body[2])
      if #lines > 0 then
        local first, last = lines:sort("line")[1], lines:sort("-line")[1]
        -- Other functions lie before or after it in the listing only.
        local own = ran:where({ ["function"] = first["function"] }):sort "line"
        local before = facts:charged { line = { min = own[1].line, max = first.line - 1 } }
        local after = facts:charged { line = { min = last.line + 1, max = own[#own].line } }
        local share, worst = facts:charged(function(row)
          return row.line
            and row.line >= own[1].line
            and row.line <= own[#own].line
            and (row.line < first.line or row.line > last.line)
        end)
        return {
          share = share,
          finding = ("%s of the time is charged before the main work, and %s after it"):format(
            facts.percent(before),
            facts.percent(after)
          ),
          evidence = { ("the main work is instructions %d to %d: %s"):format(first.line, last.line, body[1]) },
          figures = { before_share = before, after_share = after, first_line = first.line, last_line = last.line },
          instructions = worst,
          advice = "Starting and ending cost more than the work. Give each wave more to do, or fuse the kernel with \z
            a neighbour.",
        }
      end
    end
  end,
}

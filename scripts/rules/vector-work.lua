local count = require("sqtt").format.count
local largest_group = require "advise.largest_group"
local live = require "common.live"
local unknown_matrix = require "common.unknown_matrix"

local MOST_LISTED = 4
local KINDS = {
  accumulator = "moves to and from accumulators",
  conversion = "conversions",
  transcendental = "transcendentals",
  lane = "moves between lanes",
  move = "moves",
  select = "compares and selects",
  float = "floating-point arithmetic",
  bit = "bit operations",
  integer = "integer arithmetic",
}
local PURPOSES = { address = "addresses", matrix_operand = "matrix operands", stored = "results", control = "branches" }

---@param purposes string As in `registers`.
---@return string
local function name_of(purposes)
  local names = {}
  for purpose in purposes:gmatch "%S+" do
    table.insert(names, PURPOSES[purpose])
  end
  return names[1] and table.concat(names, " and ") or "no known end"
end

---@param facts advise.Facts
---@param purposes string
---@param own sqtt.Table The instructions that have them.
---@return string
local function advice_for(facts, purposes, own)
  local kind = own:group({ by = "kind", share = { "sum", "share" } }):sort("-share")[1].kind
  local is_in_loop = 2 * (own:where({ header = { missing = false } }):sum "share" or 0) > own:sum "share"
  if purposes == "" then
    return ("What they are for is not known, since %s."):format(
      live.doubt(facts:registers()) or "their results are not used"
    )
  elseif purposes == "address" and is_in_loop then
    return "Work out each lane's offset once, before the loop, and step only a scalar base or a constant offset."
  elseif purposes == "address" then
    return "They are set-up, outside the loops. Make the sizes and strides constants of the kernel, powers of two if \z
      you can, or give each wave more data for one set of addresses."
  elseif purposes == "control" then
    return "Decide once for the whole tile, with scalar code, and keep a path without tests for the common case."
  elseif kind == "accumulator" then
    return "Keep each value in one kind of register (-mllvm -amdgpu-mfma-vgpr-form keeps accumulators in vector ones)."
  elseif purposes == "matrix_operand" then
    return "Keep the data in memory in the type and layout that the matrix instruction takes, or prepare each value \z
      once for more of them."
  end
  return "This is the work that the kernel is for, so only less of it, or packed forms of it, would be faster."
end

---@param facts advise.Facts
---@param own sqtt.Table Instructions of one purpose.
---@return string?
local function cite_chain(facts, own)
  local sums = { by = "chain_line", share = { "sum", "share" }, size = "count", last = { "max", "line" } }
  local chain = own:where({ chain_line = { missing = false } }):group(sums):sort("-share")[1]
  if not chain or chain.size == 1 then
    return facts:worst(own[1])
  end
  local members = own:where { chain_line = chain.chain_line }
  local place = members:group({ by = "own_source", share = { "sum", "share" } }):sort("-share")[1].own_source
  return ("the largest chain has %s, in %s up to %d; one is %s"):format(
    facts.percent(chain.share),
    count(chain.size, "instruction"),
    chain.last,
    facts.describe(members:where({ own_source = place or { missing = true } })[1])
  )
end

---@param facts advise.Facts
---@param rows sqtt.Table
---@param column string
---@param words fun(value: string): string
---@param figures table Gets each share.
---@return string
local function list_shares(facts, rows, column, words, figures)
  local parts = {}
  for i, value, share in rows:group({ by = column, share = { "sum", "share" } }):sort("-share"):each() do
    figures[value:gsub(" ", "_and_") .. "_share"] = value ~= "" and share or nil
    parts[#parts + 1] = i <= MOST_LISTED and share >= 0.0005 and words(value) .. " " .. facts.percent(share) or nil
  end
  return table.concat(parts, ", ")
end

---@type advise.Rule
return {
  summary = "The time in which a SIMD issued vector instructions while its matrix unit was idle (vector_issue), by \z
    what their results are for. Those of no-ops, loop-invariant and guarded-math are left out.",
  threshold = 0.1,
  takes_totals = true,
  check = function(facts, threshold)
    if facts:charged { cause = "vector_issue" } < threshold then
      return nil
    end
    local wasted = facts:waste():values "line"
    local share, all = facts:charged { cause = "vector_issue", line = wasted[1] and { except = wasted } }
    if share < threshold or not all[1] then
      return nil
    end
    -- A matrix instruction whose cycles are not known is charged as a vector one, and hides no vector work.
    local is_known = facts.is_summed or #unknown_matrix(facts.capture) == 0
    facts.need(is_known, "the cycles of a matrix instruction are not known; --cycles gives them")
    all = all:join(facts:registers():select("line", "purposes", "chain_line"), "line", { keep_unmatched = true })
    all = all:derive("kind", function(kind)
      return KINDS[kind] and kind or "float"
    end, "kind")
    local purposes, _, worst = largest_group(all, function(row)
      return row.purposes or ""
    end)
    local own, figures = worst:where { group = purposes }, {}
    local has_matrix = #facts:code():where { class = "matrix", hits = { min = 1 } } > 0
    local is_overlapped = has_matrix and own[1].header and not facts.is_summed
    return {
      share = share,
      finding = facts:of_time(share)
        .. " is charged to vector instructions"
        .. (has_matrix and not facts.is_summed and ", while the matrix unit is idle" or ""),
      evidence = {
        "they are for " .. list_shares(facts, worst, "group", name_of, figures),
        "they are " .. list_shares(facts, worst, "kind", function(kind)
          return KINDS[kind]
        end, figures),
        cite_chain(facts, own),
      },
      figures = figures,
      instructions = worst,
      edits = purposes == "address" and facts.edit("remove", own:where { header = { missing = false } }) or nil,
      advice = advice_for(facts, purposes, own)
        .. (is_overlapped and " Put what remains between matrix instructions, so that both units work." or ""),
    }
  end,
}

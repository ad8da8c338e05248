local cu_names = require "common.cu_names"
local figure_by_domain = require "common.figure"
local limits = require "common.limits"
local sqtt = require "sqtt"

local safe = sqtt.escape.terminal

-- From gfx10 on, this bit of a CU's number is its shader array.
local ARRAY_BIT, SIMDS = 128, 4
local MOST_MAPS, MOST_ENGINES = 8, 64

---@class fabric.Map
---@field domain string
---@field kernel string?
---@field engines integer[]
---@field cus integer[]
---@field cells sqtt.Table `se cu simd waves` for every SIMD of an observed CU.

---@param seen integer[] Rising.
---@param least_count integer?
---@return integer[] # those numbers and the ones below them, within each shader array
local function filled(seen, least_count)
  local highest, numbers = { [0] = math.min(least_count or 0, MOST_ENGINES) - 1 }, {}
  for _, number in ipairs(seen) do
    highest[number // ARRAY_BIT] = math.max(highest[number // ARRAY_BIT] or 0, number % ARRAY_BIT)
  end
  for array = 0, (seen[#seen] or 0) // ARRAY_BIT do
    for number = 0, highest[array] or -1 do
      numbers[#numbers + 1] = array * ARRAY_BIT + number
    end
  end
  return numbers
end

---A CU that some wave ran on was observed, so there a kernel's absence is a true 0. Any other may not even exist.
---@param rows sqtt.Table
---@param agents table<string, sqtt.Row>
---@param options table
---@return fabric.Map[] maps, integer count
local function maps_of(rows, agents, options)
  local maps, kernels =
    {}, rows:group({ by = { "domain", "kernel" }, waves = { "sum", "waves" } }):sort("domain", "-waves")
  local simds = {}
  for i, simd in ipairs(options.simd or filled(rows:group({ by = "simd" }):values(), SIMDS)) do
    simds[i] = { simd = simd }
  end
  for i, domain, kernel in kernels:head(MOST_MAPS):each("domain", "kernel") do
    local observed, agent = rows:where({ domain = domain }):group { by = { "se", "cu" } }, agents[domain]
    local own =
      rows:where({ domain = domain, kernel = kernel or { missing = true } }):select("se", "cu", "simd", "waves")
    maps[i] = {
      domain = domain,
      kernel = kernel,
      engines = filled(observed:group({ by = "se" }):values(), agent and agent.engines),
      cus = filled(observed:group({ by = "cu" }):values(), agent and agent.cus_per_array),
      cells = observed
        :join(sqtt.table(simds), {})
        :join(own, { "se", "cu", "simd" }, { keep_unmatched = true })
        :derive("waves", function(row)
          return row.waves or 0
        end),
    }
  end
  return maps, #kernels
end

---@param map fabric.Map
---@param kernels sqtt.Table
---@return string
local function needs_of(map, kernels)
  local own, parts = kernels:where({ domain = map.domain, kernel = map.kernel or { missing = true } })[1], {}
  for i, figure in ipairs {
    { "vgprs", "VGPRs" },
    { "agprs", "AGPRs" },
    { "sgprs", "SGPRs" },
    { "lds_bytes", "bytes of LDS" },
  } do
    local is_least = i < 4 and own and (own.sources or ""):find "code$"
    parts[i] = (is_least and "≥" or "") .. sqtt.format.number(own and own[figure[1]]) .. " " .. figure[2]
  end
  return table.concat(parts, ", ")
end

---@param out file*
---@param map fabric.Map
---@param cu_name fun(domain: string, cu: integer?): string
local function write_map(out, map, cu_name)
  local cells, width = {}, math.max(5, #cu_name(map.domain, map.cus[#map.cus]) + 1)
  for _, se, cu, waves in map.cells:each("se", "cu", "waves") do
    local key = se .. " " .. cu
    cells[key] = (cells[key] and cells[key] .. "/" or "") .. waves
    width = math.max(width, #cells[key] + 2)
  end
  local function write_row(label, cell_of)
    out:write(("%-5s"):format(label))
    for _, cu in ipairs(map.cus) do
      out:write((" "):rep(width - #cell_of(cu)), cell_of(cu))
    end
    out:write "\n"
  end
  write_row("", function(cu)
    return cu_name(map.domain, cu)
  end)
  for _, se in ipairs(map.engines) do
    write_row("SE" .. se, function(cu)
      return cells[se .. " " .. cu] or "?"
    end)
  end
end

---@type sqtt.Report
return {
  summary = "Which compute units and SIMDs each kernel occupied, as a map",
  description = "-o X.svg draws it. A CU on which no wave was seen is unknown: it may be idle, untraced or absent.",
  uses = { "table" },
  run = function(capture, options)
    local rows = capture:waves():where({ launched = true }):group {
      by = { "domain", "kernel", "se", "cu", "simd" },
      waves = "count",
      cycles = { "sum", "duration" },
      traced = { "sum", "traced" },
    }
    local kernels, notes = limits.of_kernels(capture)
    local damaged = capture:domains():select("domain", "absent"):where { absent = { min = 1 } }
    if #damaged > 0 then
      local names, columns = damaged:values "domain", rows:columns()
      rows = rows:join(damaged, "domain", { keep_unmatched = true }):derive("traced", function(traced, absent)
        return not absent and traced or nil
      end, "traced", "absent")
      rows = rows:select(columns)
      table.insert(
        notes,
        ("Wave files of %s are absent, so how many were traced is not known."):format(table.concat(names, ", "))
      )
    end
    local maps, map_count = maps_of(rows, limits.agents(capture), options)
    notes[#notes + 1] = #rows == 0 and "No selected wave was launched, or there is no occupancy.json; see sqttlua info."
      or nil
    notes[#notes + 1] = map_count > #maps
        and ("%s not mapped; choose with --domain or --kernel."):format(
          sqtt.format.count(map_count - #maps, "more kernel")
        )
      or nil
    local cu_name = cu_names(capture)
    local function column_name(domain, cu, simd)
      return cu_name(domain, cu):gsub("^CU", "") .. "." .. simd
    end
    local places = rows:group { by = { "domain", "se", "cu" } }
    return {
      rows = rows,
      tables = { kernels = kernels },
      summary = { waves = rows:sum "waves" or sqtt.json.null, cus = #rows > 0 and #places or sqtt.json.null },
      notes = notes,
      text = not options.sort
          and function(out)
            for _, map in ipairs(maps) do
              out:write(
                ("%s: %s\n%s\n\n"):format(
                  safe(map.domain),
                  sqtt.format.kernel(safe(map.kernel or "(unknown kernel)"), 90),
                  needs_of(map, kernels)
                )
              )
              write_map(out, map, cu_name)
              out:write "\n"
            end
            out:write(
              maps[1] and "Each cell is the waves launched on each SIMD of a CU; ? is a CU on which none was seen.\n"
                or ""
            )
          end
        or nil,
      plot = function()
        return figure_by_domain("Where waves ran", rows, function(figure, domain, prefix)
          for _, map in ipairs(maps) do
            if map.domain == domain then
              local columns, simds = {}, map.cells:group({ by = "simd" }):values()
              for _, cu in ipairs(map.cus) do
                for _, simd in ipairs(simds) do
                  columns[#columns + 1] = column_name(domain, cu, simd)
                end
              end
              local cells = map.cells:derive("cu.simd", function(row)
                return column_name(domain, row.cu, row.simd)
              end)
              local title = ("%s%s: %s"):format(
                prefix,
                sqtt.format.kernel(safe(map.kernel or "(unknown kernel)"), 60),
                needs_of(map, kernels)
              )
              table.insert(
                figure,
                sqtt.plot.grid {
                  rows = cells,
                  row = "se",
                  column = "cu.simd",
                  value = "waves",
                  row_names = map.engines,
                  column_names = columns,
                  unknown = "no wave was seen on this CU",
                  title = title,
                }
              )
            end
          end
        end)
      end,
    }
  end,
}

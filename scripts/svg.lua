local CAUSE_COLOURS = require "common.cause_colours"
local cpu_states = require "svg.cpu_states"
local difference = require "svg.difference"
local sqtt = require "sqtt"

local format, xml = sqtt.format, sqtt.escape.xml

local MARGIN, ROW, CHARACTER = 10, 18, 7.25
local HEADER, FOOTER, NOTE, SEARCH_WIDTH = 66, 48, 16, 240

local MOST_STATES = 12
local LEGEND_ITEM = '<rect x="%d" y="%d" width="12" height="12" fill="%s"/><text x="%d" y="%d">%s</text>\n'

local PAGE = [=[
<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<style>
${style}</style>
<rect width="100%" height="100%" fill="#fffdf9"/>
<text id="title" x="${margin}" y="26">${title}</text>
<text id="subtitle" x="${margin}" y="48">${subtitle}</text>
${notes}<g id="legend">${legend}</g>
<g id="controls" class="hidden">
<text id="reset" class="hidden" x="${resetX}" y="26">Reset</text><text id="matched" x="${right}" y="48"></text>
<foreignObject x="${searchX}" y="9" width="${searchWidth}" height="26"><input xmlns="http://www.w3.org/1999/xhtml"
 id="search" placeholder="Search (text or pattern)" aria-label="Search" spellcheck="false"/></foreignObject>
</g>
<text id="details" x="${margin}" y="${detailsY}"></text><text id="figures" x="${margin}" y="${figuresY}"></text>
<g id="frames" tabindex="0" data-margin="${margin}" data-width="${inner}" data-character="${character}">
${frames}</g>${gradients}
<script><![CDATA[
${script}]]></script>
</svg>
]=]

---Frames that end in _[c] are running, and those that end in _[o] are waiting.
local STATE_COLOURS = {
  ["running_[c]"] = "#f59547",
  ["on-CPU_[c]"] = cpu_states.ON,
  ["off-CPU_[o]"] = cpu_states.OFF,
}
for cause, own in pairs(CAUSE_COLOURS) do
  STATE_COLOURS[cause .. "_[o]"] = own
end
local STATE_NAMES = {}
for name in pairs(STATE_COLOURS) do
  STATE_NAMES[#STATE_NAMES + 1] = name
end

---A colour that depends on the name alone, light enough for dark text. Frames in [brackets] are grey.
---@param name string
---@param has_states boolean Then only the states are coloured, so that warm means running.
---@return string
local function colour(name, has_states)
  local hash = 2166136261
  for i = 1, #name do
    hash = (hash ~ name:byte(i)) * 16777619 & 0xFFFFFFFF
  end
  hash = (hash ~ hash >> 15) * 2246822519 >> 8
  local fixed = STATE_COLOURS[name] or CAUSE_COLOURS[name:match "^(.*)_%[[co]%]$"]
  if fixed or name:find "^%[.*%]$" or name:find "^%-%-?$" then
    return fixed or "#d6d3d1"
  elseif name:find "_%[o%]$" then
    return ("#%02x%02x%02x"):format(90 + hash % 70, 160 + (hash >> 8) % 50, 225 + (hash >> 16) % 31)
  elseif has_states and not name:find "_%[c%]$" then
    return ("#%02x%02x%02x"):format(214 + hash % 20, 210 + hash % 20, 202 + hash % 20)
  end
  return ("#%02x%02x%02x"):format(235 + hash % 21, 125 + (hash >> 8) % 100, 60 + (hash >> 16) % 60)
end

---As `fit` in the script. A source line keeps its end, since the number is what tells it from its neighbours.
---A numbered instruction keeps its start.
---@param name string
---@param pixels number
---@return string
local function label_of(name, pixels)
  name = name:gsub("_%[[co]%]$", ""):gsub("_%[[kjiw]%]$", "")
  local room = math.floor(pixels / CHARACTER)
  if utf8.len(name) <= room or room < 3 then
    return utf8.len(name) <= room and name or ""
  end
  local ending = name:sub(utf8.offset(name, 1 - room))
  return name:find ":%d+$" and not name:find "^%d+: " and (ending:find ":" and "…" .. ending or "")
    or format.shorten(name, room)
end

---@param node table
---@param profile sqtt.Profile
---@param whole integer
---@return string
local function figures(node, profile, whole)
  local text = ("%s%s %s, %s"):format(
    profile.partial and "≥" or "",
    format.number(node.total),
    profile.unit,
    format.percent(node.total, whole)
  )
  if node.self > 0 and node.self < node.total then
    text = text .. "; self " .. format.number(node.self)
  end
  if node.off then
    text = ("%s; on-CPU %s, off-CPU %s"):format(text, format.number(node.total - node.off), format.number(node.off))
  end
  local count, noun = node.calls, "call"
  if
    profile.by and not (count and (profile.by == "markers" or profile.by == "regions" or profile.by == "commands"))
  then
    count, noun = profile.unit ~= "hits" and profile.by ~= "markers" and node.all_hits or nil, "executed instruction"
  end
  return count
      and count > 0
      and ("%s; %s, average %s"):format(text, format.count(count, noun), format.number(node.total / count))
    or text
end

---Gives each node its place, counted in weight from the left, under a root that stands for everything.
---@param profile sqtt.Profile
---@param least number The weight below which a node is left out.
---@return table[] nodes, integer deepest, integer left_out
local function lay_out(profile, least)
  local nodes = { { name = "all", depth = 0, start = 0, self = 0, total = profile:total(), all_hits = 0, used = 0 } }
  local path, deepest, left_out = { [0] = nodes[1] }, 0, 0
  for _, depth, name, self, total, calls, hits in
    profile:nodes():each("depth", "name", "self", "total", "calls", "hits")
  do
    local parent = path[depth]
    local node = parent
    if total > 0 and total >= least then
      local start = parent.start + parent.used
      node = { name = name, depth = depth + 1, start = start, self = self, total = total, calls = calls }
      node.parent, node.all_hits, node.used, parent.used = parent, 0, 0, parent.used + total
      nodes[#nodes + 1], deepest = node, math.max(deepest, depth + 1)
    elseif total > 0 then
      left_out = left_out + 1
    end
    -- A node that is left out stands for nothing but its hits, which go to the nearest that is drawn.
    path[depth + 1], node.all_hits = node, node.all_hits + (hits or 0)
  end
  for i = #nodes, 2, -1 do
    nodes[i].parent.all_hits = nodes[i].parent.all_hits + nodes[i].all_hits
  end
  return nodes, deepest, left_out
end

---@param notes string[]
---@return string
local function draw_notes(notes)
  local lines = {}
  for i, note in ipairs(notes) do
    lines[i] = ('<text class="note" x="%d" y="%d">%s</text>\n'):format(MARGIN, 48 + i * NOTE, xml(note))
  end
  return table.concat(lines)
end

---@param states sqtt.Table
---@param whole integer
---@param width integer
---@param top integer
---@return string drawing, integer height
local function draw_legend(states, whole, width, top)
  local items, x, y = {}, MARGIN, top
  for i, name, total in states:each("name", "total") do
    local label = ("%s %s"):format(sqtt.escape.terminal(name):sub(1, -5), format.percent(total, whole))
    local needed = 28 + math.ceil(utf8.len(label) * CHARACTER)
    if x + needed > width then
      x, y = MARGIN, y + ROW
    end
    items[i] = LEGEND_ITEM:format(x, y, colour(name, true), x + 16, y + 10, xml(label))
    x = x + needed
  end
  return table.concat(items), items[1] and y + ROW + 4 - top or 0
end

---@param nodes table[]
---@param profile sqtt.Profile
---@param width integer Of the root.
---@param floor integer Where the root stands.
---@param has_states boolean
---@return string
local function draw_frames(nodes, profile, width, floor, has_states)
  local lines, whole = {}, nodes[1].total
  for i, node in ipairs(nodes) do
    local x, y = MARGIN + node.start / whole * width, floor - (node.depth + 1) * ROW
    local name, pixels = sqtt.escape.terminal(node.name), node.total / whole * width
    -- An instruction takes the colour of its cause.
    local cause = profile.by == "elapsed" and node.depth > 1 and name:find "^%d+: " and node.parent.name
    local class, fill =
      pixels < 3 and ' class="thin"' or "",
      node.fill or node.depth == 0 and "#e7e5e4" or colour(cause or name, has_states)
    local group = ('<g%s data-at="%d %d %d">'):format(class, node.start, node.total, node.depth)
    local title = ("<title>%s\n%s</title>"):format(xml(name), xml(node.figures or figures(node, profile, whole)))
    local box = ('<rect x="%.2f" y="%d" width="%.2f" height="%d" fill="%s"/>'):format(x, y, pixels, ROW, fill)
    local label = ('<text x="%.2f" y="%d">%s</text>'):format(x + 3, y + 13, xml(label_of(name, pixels - 5)))
    lines[i] = group .. title .. box .. label .. "</g>\n"
  end
  return table.concat(lines)
end

---@type sqtt.Report
return {
  summary = "An interactive flame graph in one SVG file",
  description = "Hover for figures, click to zoom, press / to search for text or a pattern, and Escape to reset.\n"
    .. "Without a mouse, Tab reaches the frames, the arrows move among them, and Enter zooms.",
  uses = { "profile" },
  options = {
    invert = { default = false, help = "put the innermost frames at the bottom, with their callers above" },
    min_share = { default = 0.001, least = 0, value = "PERCENT", help = "leave out frames below this share" },
    title = { type = "string", help = "the heading" },
    width = { default = 1200, type = "integer", least = 600, value = "PIXELS", help = "of the picture" },
  },
  one_pass = true,
  run = function(input, options, out)
    local before = sqtt.type(input) == "table" and input.before or nil
    local profile = sqtt.profile_of(before and before:merge(input.after) or input, options)
    local states = profile:frames():where({ name = { match = "_%[[co]%]$" } }):sort("-total", "name")
    states = before and states:head(0) or states
    local off
    if not profile.by and #states:where { name = { except = STATE_NAMES } } > 0 then
      profile, off, states = cpu_states.split(profile)
    end
    profile, off = options.invert and profile:invert() or profile, options.invert and off and off:invert() or off
    local whole, width = profile:total(), options.width
    local nodes, deepest, left_out = lay_out(profile, whole * options.min_share / 100)
    local gradients = off and cpu_states.paint(nodes, off) or ""
    local notes, inner = profile.notes, width - 2 * MARGIN
    local subtitle = ("%s%s %s in all. Width is the share of them, not time order."):format(
      profile.partial and "At least " or "",
      format.number(whole),
      profile.unit
    )
    if before then
      difference.paint(nodes, options.invert and before:invert() or before)
      subtitle, notes =
        nodes[1].figures .. ". Width is the share of both together.", { difference.NOTE, table.unpack(notes) }
    end
    notes[#notes + 1] = left_out > 0
        and format.count(left_out, "frame") .. " too narrow to draw; their callers include them"
      or nil
    local legend, legend_height = draw_legend(states:head(MOST_STATES), whole, width, HEADER - 6 + #notes * NOTE)
    local floor = HEADER + #notes * NOTE + legend_height + (deepest + 1) * ROW
    local title = xml(options.title or (profile.by and "Flame graph by " .. profile.by) or "Flame graph")

    out:write((PAGE:gsub("%${(%a+)}", {
      width = width,
      height = floor + FOOTER,
      margin = MARGIN,
      inner = inner,
      character = CHARACTER,
      right = width - MARGIN,
      searchX = width - MARGIN - SEARCH_WIDTH,
      searchWidth = SEARCH_WIDTH,
      resetX = width - 2 * MARGIN - SEARCH_WIDTH,
      detailsY = floor + 20,
      figuresY = floor + 37,
      style = sqtt.read_asset "svg/style.css",
      script = sqtt.read_asset "svg/script.js",
      title = title,
      subtitle = xml(subtitle),
      notes = draw_notes(notes),
      frames = draw_frames(nodes, profile, inner, floor, legend_height > 0),
      legend = legend,
      gradients = gradients,
    })))
  end,
}

local sqtt = require "sqtt"

local DEFAULT_PICTURE = "sqtt_flamegraph.svg"

---@type sqtt.Report
return {
  summary = "Folded stacks and an SVG, with the options of AMD's sqtt_flamegraph.py",
  description = "The SVG goes to -o if that ends in .svg, and otherwise to "
    .. DEFAULT_PICTURE
    .. ".\n"
    .. "The chosen format goes to any other -o, and otherwise to stdout.",
  uses = { "profile" },
  writes_files = true,
  options = {
    code_objects = { shared = true, short = "c", greedy = true },
    counts = { default = false, help = "print AMD's lines: stack, cycles, executions, average" },
    demangle = { default = false, short = "d", help = "accepted for compatibility: names are demangled anyway" },
    format = {
      short = "f",
      choices = { "folded", "speedscope" },
      help = "by default folded, or speedscope for -o X.speedscope.json",
    },
    show = { default = false, short = "s", help = "open the SVG" },
  },
  one_pass = true,
  run = function(input, options, out)
    local profile = sqtt.profile_of(input, options)
    local path = options.output ~= "-" and options.output or ""
    local is_picture = path:lower():find "%.svg$"
    local picture, target = is_picture and path or DEFAULT_PICTURE, not is_picture and path ~= "" and path or out
    if options.format == "speedscope" or (not options.format and path:find "%.speedscope%.json$") then
      local stacks = { by = options.by, metric = options.metric, isa = options.isa, whole_wave = options.whole_wave }
      stacks.sample_kind = options.sample_kind
      sqtt.emit("speedscope", input, target, stacks)
    else
      sqtt.emit("folded", profile, target, options.counts and { counts = true } or nil)
    end
    sqtt.emit("svg", profile, picture)
    sqtt.note("wrote " .. picture)
    if options.show then
      sqtt.view(picture)
    end
  end,
}

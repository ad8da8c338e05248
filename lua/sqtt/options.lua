-- The options that reports share, and how a report's own join them.
local core = require "sqtt.core"
local runtime = require "sqtt.runtime"

local options = {}

---@class sqtt.internal.Option: sqtt.Option
---@field key string
---@field flag string The long form, without its dashes.
---@field group string "own" for a report's own.
---@field type string
---@field takes_own_formats boolean Besides its choices.

---@type table<string, table[]>
local SHARED = {
  filter = {},
  decoding = {},
  run = {
    { "output", value = "FILE", short = "o", help = "write to this file, not to stdout" },
    { "per_input", type = "flag", help = "keep the inputs apart: as a column `input`, or as the first frame" },
    { "quiet", type = "flag", short = "q", help = "no warnings, notes or progress" },
    { "strict", type = "flag", help = "exit with status 1 if there is a warning" },
    { "script_dir", value = "FOLDER", repeatable = true, help = "look here first for reports and modules" },
    { "help", type = "flag", help = "show this help" },
  },
  table = {
    {
      "format",
      choices = { "text", "csv", "json", "jsonl", "markdown", "svg" },
      help = "by default the ending of -o, else text",
    },
    { "top", type = "integer", least = 0, help = "only the first N rows" },
    { "sort", value = "COLUMN", help = "sort by columns, as in cu,start; -COLUMN is falling" },
  },
  profile = {
    {
      "by",
      choices = { "markers", "source", "loops", "regions", "code-object", "elapsed", "purpose", "commands", "samples" },
      help = "what the frames are (default: regions, markers, source or samples)",
    },
    {
      "metric",
      choices = { "cycles", "latency", "stall", "idle", "hits" },
      help = "the weight of an instruction (default: cycles)",
    },
    { "sample_kind", choices = { "host-trap", "stochastic" }, help = "which PC samples, if there are both kinds" },
    { "isa", type = "flag", help = "add instructions as leaves" },
    { "whole_wave", type = "flag", help = "give time outside all scopes to the kernel" },
  },
}

for _, spec in ipairs(core.open_options()) do
  table.insert(SHARED[spec.group], spec)
end

options.GROUPS = { "own", "table", "profile", "filter", "decoding", "run" }

local SPEC_KEYS =
  { "default", "help", "type", "choices", "short", "alias", "value", "repeatable", "greedy", "least", "shared" }
local TYPE_OF_DEFAULT = { boolean = "flag", number = "number", string = "string", table = "string" }
local TYPES = { flag = true, integer = true, number = true, numbers = true, string = true }

---@param key string
---@param spec table
---@param group string
---@return sqtt.internal.Option
local function complete(key, spec, group)
  local option = runtime.merged(spec, { key = key, flag = spec.flag or key:gsub("_", "-"), group = group })
  option.type = spec.type or TYPE_OF_DEFAULT[type(spec.default)] or "string"
  option.repeatable = spec.repeatable or type(spec.default) == "table"
  option.takes_own_formats = key == "format" and (" " .. table.concat(spec.choices or {}, " ")):find " jsonl" ~= nil
  if not TYPES[option.type] then
    core.unknown("option type", tostring(option.type), runtime.sorted_keys(TYPES), true)
  end
  return option
end

---All the options of a report; without a declaration, of a plain script.
---@param declaration? sqtt.Report
---@return sqtt.internal.Option[]
function options.of(declaration)
  local own, list = declaration and declaration.options or {}, {}
  local used = { filter = true, decoding = true, run = true }
  for _, group in ipairs(declaration and declaration.uses or { "table", "profile" }) do
    used[group] = true
  end
  for _, key in ipairs(runtime.sorted_keys(own)) do
    if not runtime.check_keys(own[key], SPEC_KEYS, "option field").shared then
      list[#list + 1] = complete(key, own[key], "own")
    end
  end
  for _, group in ipairs(options.GROUPS) do
    for _, spec in ipairs(SHARED[group] or {}) do
      local key = spec[1]
      if own[key] and own[key].shared or (used[group] and not own[key]) then
        list[#list + 1] = complete(key, runtime.merged(spec, own[key]), group)
      end
    end
  end
  return list
end

---@param list sqtt.internal.Option[]
---@param given table
---@return table # the given values, and defaults for the rest
function options.with_defaults(list, given)
  local values = runtime.merged(given)
  for _, option in ipairs(list) do
    if values[option.key] == nil then
      values[option.key] = option.default
    end
  end
  return values
end

---Leaves out values whose names a report has taken for its own options.
---@param list sqtt.internal.Option[]
---@param values table
---@param ... string Groups.
---@return table
function options.shared_values(list, values, ...)
  local chosen = {}
  for _, group in ipairs { ... } do
    for _, option in ipairs(list) do
      if option.group == group then
        chosen[option.key] = values[option.key]
      end
    end
  end
  return chosen
end

---Those that a capture is opened with. It tells wrong usage from a bad input, before any is opened.
---@param list sqtt.internal.Option[]
---@param values table
---@return sqtt.OpenOptions
function options.for_opening(list, values)
  local chosen = options.shared_values(list, values, "filter", "decoding")
  local is_valid, fault = pcall(core.check_open_options, chosen)
  if core.is_error(fault) and fault.kind == "argument" then
    core.fail("--" .. fault.cause, 2)
  end
  return is_valid and chosen or error(fault, 0)
end

---@param capture sqtt.Capture
---@param list sqtt.internal.Option[]
---@param values table
---@return sqtt.Capture # a view, if the values ask for one
function options.narrowed(capture, list, values)
  local narrower = options.for_opening(list, values)
  return next(narrower) and capture:view(narrower) or capture
end

return options

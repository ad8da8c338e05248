-- Finds bcc's or eunomia's collectors, and knows their arguments and their failures.
local sqtt = require "sqtt"

local collectors = {}

---@class wallclock.Collectors
---@field family "bcc"|"eunomia"
---@field on string
---@field off string

-- A user's PATH often lacks the folders that these are installed in.
local FURTHER_FOLDERS = ":/usr/sbin:/usr/share/bcc/tools"

-- A bare `offcputime` counts only beside its partner: libbpf-tools has one of that name, with no folded output.
local PAIRS = {
  { family = "bcc", on = "profile-bpfcc", off = "offcputime-bpfcc" },
  { family = "eunomia", on = "oncputime", off = "offcputime" },
  { family = "bcc", on = "profile", off = "offcputime", must_be_script = true },
}

---@param path string
---@return boolean
local function is_script(path)
  local file <close> = io.open(path, "rb")
  return file ~= nil and file:read(2) == "#!"
end

---@param family string?
---@return wallclock.Collectors?
local function search(family)
  -- They run as root, so none is taken from the current folder.
  for folder in (":" .. (os.getenv "PATH" or "") .. FURTHER_FOLDERS):gmatch ":(/[^:]*)" do
    for _, pair in ipairs(PAIRS) do
      local on, off = folder .. "/" .. pair.on, folder .. "/" .. pair.off
      local are_there = sqtt.path_kind(on) == "file" and sqtt.path_kind(off) == "file"
      if are_there and (family or pair.family) == pair.family and (not pair.must_be_script or is_script(off)) then
        return { family = pair.family, on = on, off = off }
      end
    end
  end
end

---@param options table
---@return wallclock.Collectors
function collectors.find(options)
  local on, off = options.on_collector, options.off_collector
  local family = options.collectors or on and (on:find "oncputime[^/]*$" and "eunomia" or "bcc")
  local found = not (on and off) and search(family)
  if not found and not (on and off) then
    sqtt.fail "found no pair of collectors: install bcc's (apt install bpfcc-tools; elsewhere bcc-tools), or put \z
      eunomia's oncputime and offcputime on PATH, or name two with --on-collector and --off-collector"
  end
  found = found or {}
  return { family = family or found.family, on = on or found.on, off = off or found.off }
end

---@param tools wallclock.Collectors
---@param side "on"|"off"
---@param target { pid: integer, tid: integer? }
---@param seconds integer
---@param options table
---@return (string|integer)[]
function collectors.command(tools, side, target, seconds, options)
  local whom = not target.tid and "-p" or side == "on" and "-L" or "-t"
  if side == "on" then
    return { tools.on, whom, target.tid or target.pid, "-F", options.frequency, "-f", seconds }
  end
  -- eunomia's -m is documented in microseconds, but compared with nanoseconds.
  local shortest = options.min_block_us * (tools.family == "eunomia" and 1000 or 1)
  return { tools.off, whom, target.tid or target.pid, "-m", shortest, "-f", seconds }
end

local CAUSES = {
  { { "not permitted", "permission denied", "super%-user", "must be root" }, "it needs root: run sqttlua with sudo" },
  {
    { "kernel headers", "/lib/modules/", "kheaders" },
    "bcc needs this kernel's headers: apt install linux-headers-$(uname -r)",
  },
  { { "kprobe" }, "bcc's offcputime needs a kernel with CONFIG_KPROBES, and debugfs mounted" },
  { { "no module named" }, "bcc's Python module is missing: apt install python3-bpfcc" },
  {
    { "invalid option", "unrecognized" },
    "it is not bcc's or eunomia's; the offcputime of libbpf-tools has no folded output",
  },
  {
    { "not implemented", "not supported", "failed to attach", "failed to load" },
    "this kernel or container may not allow BPF; try as root on the host",
  },
}

---@param errors_path string
---@return string # its last words, and what to do if that is known
function collectors.explain(errors_path)
  local file <close> = io.open(errors_path, "rb")
  local said = file and file:read(1 << 20) or ""
  local last =
    sqtt.format.shorten(sqtt.escape.terminal(said:sub(-1000):match "([^\n]*%S)%s*$" or "it said nothing"), 200)
  for _, cause in ipairs(CAUSES) do
    for _, pattern in ipairs(cause[1]) do
      if said:lower():find(pattern) then
        return ("%s (%s)"):format(cause[2], last)
      end
    end
  end
  return last
end

return collectors

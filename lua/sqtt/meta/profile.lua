---@meta

---A call tree with whole, non-negative weights. `print(p)` shows its heaviest frames as a tree. Every method but `add`
---leaves it as it is. The fractions in a folded file are kept through every edit, and rounded for each stack by
---`scale` or when they are read.
---@class sqtt.Profile
---@field unit string What the weights count, such as "cycles".
---@field by? string What the frames are, if it comes from a capture.
---@field partial boolean Some of the weight could not be read.
---@field notes string[] What its reader should know, such as why it is empty.
local Profile = {}

---Some frames: a whole name, a list of names, tests such as `{ match = "^load" }`, or a function of the name. A single
---name also finds a demangled function without its parameters: "load" finds `load(float*)`.
---@alias sqtt.Frames string|string[]|sqtt.Tests|(fun(name: string): any)

---The sum of all weights, or of another figure of the nodes.
---@param column? "self"|"calls"|"hits"
---@return integer
function Profile:total(column) end

---A row for each node, depth first and heaviest sibling first: `id parent depth name self total calls hits recursive`.
---`calls` counts entries into a scope. `hits` counts the intervals, or the executed instructions, that make up `self`.
---@return sqtt.Table
function Profile:nodes() end

---A row for each node with weight of its own: `stack self calls hits`, with `;` between the frames.
---@return sqtt.Table
function Profile:stacks() end

---A row for each frame name: `name self total calls`. `total` counts a recursive frame once.
---@return sqtt.Table
function Profile:frames() end

---The part under one node, which becomes the only top frame.
---@param path string[] The names from a top frame down to it.
---@return sqtt.Profile
function Profile:subtree(path) end

---Puts one more frame at the start of every stack.
---@param name string
---@return sqtt.Profile
function Profile:under(name) end

---Writes a folded line for each stack, the heaviest first. It needs far less memory than `stacks`.
---@param out file*
function Profile:write_folded(out) end

---Turns each stack around, so that the frames with weight of their own are on top and their callers under them.
---@return sqtt.Profile
function Profile:invert() end

---The sum of this Profile and others of the same unit.
---@param ... sqtt.Profile
---@return sqtt.Profile
function Profile:merge(...) end

---Multiplies each weight, rounding to a whole number.
---@param factor number
---@param unit? string The new unit.
---@param divisor? integer Divides by this after multiplying; with a whole factor, that is exact.
---@return sqtt.Profile
function Profile:scale(factor, unit, divisor) end

---Adds weight to a stack of this Profile, and gives the Profile.
---@param stack string[]|string The frames from the outermost, as a list or with `;` between them.
---@param weight integer
---@param calls? integer Entries into the last frame.
---@return sqtt.Profile
function Profile:add(stack, weight, calls) end

---@meta

---The trace folders found under some inputs. Each folder is a *domain* with its own clock, and within it each shader
---engine counts cycles from its own origin: totals merge across them, times do not.
---
---Every Table about waves has the *wave columns*: `domain se cu simd slot instance kernel wave`. `instance` counts the
---waves of one slot from 0, and `wave` is a label such as `SE0/CU1/SIMD2/W3#0`, unique within its domain. A condition
---on these columns also limits which files are read.
---@class sqtt.Capture
local Capture = {}

---The command line's filters and reading options.
---@class sqtt.OpenOptions
---@field se? sqtt.Condition Only these shader engines.
---@field cu? sqtt.Condition Only these compute units.
---@field simd? sqtt.Condition Only these SIMDs.
---@field slot? sqtt.Condition Only these wave slots.
---@field wave? sqtt.Condition Another name for `slot`, as on the command line.
---@field kernel? string Only kernels with this in their name or symbol.
---@field domain? string Only domains with this in their name.
---@field code_objects? string|string[] ELF files to take funcmaps from, in place of those found.
---@field no_demangle? boolean Leave symbols as they are written.
---@field raw_clock? boolean Do not correct marker times by their packed clock.
---@field keep_going? boolean Count a damaged file as a diagnostic, and use the rest.
---@field jobs? integer Threads that read files; one per core by default.

---What the frames of a Profile are, and what weighs them.
---@class sqtt.StackOptions
---@field by? "markers"|"source"|"code-object" By default markers if any scope has time in it, else source.
---@field metric? "cycles"|"latency"|"stall"|"idle"|"hits" The weight of an instruction. Cycles are latency + idle.
---@field isa? boolean Add instructions as leaves.
---@field whole_wave? boolean Give time outside all scopes to the kernel, and run open scopes to the wave's end.
---@field where? sqtt.Conditions On the wave columns.

---What a capture's Timelines hold.
---@class sqtt.TimelineOptions
---@field instructions? boolean Add each traced wave's instructions.
---@field unit? "ns"|"cycles" By default nanoseconds if a clock rate is known. Only those are aligned across engines.
---@field clock_rate_ghz? number The shader clock, in place of the rate from realtime.json.
---@field whole_wave? boolean Run open scopes to the wave's end.
---@field where? sqtt.Conditions On the wave columns.

---A row for each trace folder: `domain path layout architecture clock_ghz counters thread_trace pc_sampling`, and the
---counts `engines launched traced absent records code_rows source_rows code_objects marker_names`. `absent` counts
---wave files that are listed and not there; `records_partial` says that a file of records is absent or unreadable.
---@return sqtt.Table
function Capture:domains() end

---A row for each wave instance: the wave columns, `start stop duration code_object`, the count of its `records`, and
---whether it is `traced` instruction by instruction. Only then does it have `instructions latency stall idle`.
---@return sqtt.Table
function Capture:waves() end

---The raw shaderdata, in file order: `time value flags` and the wave columns.
---@return sqtt.Table
function Capture:records() end

---The decoded markers, in time order within each wave: `time action name kind id source payload` and the wave columns.
---`action` is "enter", "exit", "switch" (an exit and an enter in one word) or "point"; `kind` is "function", "user",
---"point" or "unknown"; `payload` is a list of 32-bit words. An exit has no name.
---@return sqtt.Table
function Capture:markers() end

---A row for each call of a marker scope, as they close: `name start stop cycles self depth parent kind source` and the
---wave columns. `depth` starts at 0. `open` says that it was never left, and `recursive` that a scope around it has
---its name.
---@param options? { whole_wave?: boolean } Run open scopes to the wave's end, not to its last scope marker.
---@return sqtt.Table
function Capture:scopes(options) end

---A row for each active lane of each traced memory access: `time id kind source active_lanes lane address` and the
---wave columns. Buffer accesses also have `base` (descriptor plus scalar offset) and `offset`; struct buffer accesses
---have those and `index`, but no address.
---@return sqtt.Table
function Capture:accesses() end

---A row for each executed instruction of the traced waves: `time stall duration idle cycles line text source opcode
---class category` and the wave columns. `duration` contains `stall`, `idle` is the gap before it, and `cycles` is
---duration + idle. `line` is code.json's LineNumber. `class` follows from the opcode: matrix, valu, salu, smem, vmem,
---flat, lds, branch, wait, barrier, nop, message or other. `category` is the trace decoder's own, such as "jump" for a
---branch that was taken and "next" for one that was not.
---@param options? { unmatched?: boolean } Also give instructions that the decoder matched to no code.
---@return sqtt.Table
function Capture:instructions(options) end

---A row for each instruction of the disassembly: `line text source opcode class function code_object address domain`,
---and `hits latency stall idle cycles`, which are totals over all its executions: do not multiply them by `hits`.
---@param options? { where?: sqtt.Conditions } Count only these waves.
---@return sqtt.Table
function Capture:code(options) end

---A row for each entry of each funcmap: `code_object id kind name source payload_words symbol file`.
---@return sqtt.Table
function Capture:funcmap() end

---A row for each kind of damage found: `name count severity message example`. It reads the whole capture.
---@param options? { so_far?: boolean } Read nothing, and give what earlier questions came across.
---@return sqtt.Table
function Capture:diagnostics(options) end

---The call tree. If the capture lacks the data, the Profile is empty and its `notes` say how to collect it.
---@param options? sqtt.StackOptions
---@return sqtt.Profile
function Capture:stacks(options) end

---A Timeline for each domain: scopes, points, the lifetimes of waves and, if asked for, instructions.
---@param options? sqtt.TimelineOptions
---@return sqtt.Timeline[]
function Capture:timeline(options) end

---Converts a number of cycles to nanoseconds; `nil` if no clock rate is known. With `se`, `cycles` is a time on that
---engine, and the result is on a scale that the domain's engines share. Several domains need `domain`.
---@param cycles number
---@param options? { se?: integer, domain?: string, clock_rate_ghz?: number }
---@return number?
function Capture:nanoseconds(cycles, options) end

---Frees the capture now. From then on it, its waves and its lazy Tables raise an error; stored Tables and Profiles
---stay usable. `local capture <close> = sqtt.open(path)` does the same. It is never required.
function Capture:close() end

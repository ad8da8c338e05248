---@meta

---The trace folders found under some inputs. Each folder is a *domain* with its own clock, and within it each shader
---engine counts cycles from its own origin: totals merge across them, times do not.
---
---Every Table about waves has the *wave columns*: `domain se cu simd slot instance kernel wave wave_id`. `instance`
---counts the waves of one slot from 0. `wave` is a label such as `SE0/CU1/SIMD2/W3#0`, unique within its domain, and
---`wave_id` a number that is unique within the capture and its views. A condition on these columns also limits which
---files are read.
---
---The inputs can also be host-side traces and folded files. The host-side files of a process are a *run*, which like a
---domain has its own clock. Without a trace folder, a question about waves is an error that says what there is instead.
---
---A capture never changes. Instructions are decoded once, and kept for later questions.
---@class sqtt.Capture
---@field options sqtt.OpenOptions A copy of those that it was opened with. A view's own replace its capture's.
local Capture = {}

---The command line's filters and reading options.
---@class sqtt.OpenOptions
---@field se? sqtt.Condition Only these shader engines.
---@field cu? sqtt.Condition Only these compute units.
---@field simd? sqtt.Condition Only these SIMDs.
---@field slot? sqtt.Condition Only these wave slots.
---@field wave? sqtt.Condition Another name for `slot`, as on the command line.
---@field dispatch? sqtt.Condition Only these dispatches of each domain, counted from 1.
---@field kernel? string Only kernels with this in their name or symbol, or the build with this label.
---@field domain? string|string[] The domains with this whole name, or else with this in it. A list has whole names.
---@field shard? string "I/N": only every Nth domain in the order of their names, from the Ith.
---@field code_objects? string|string[] ELF files to take funcmaps and code from, in place of those found.
---@field source_dir? string|string[] Folders under which `sources` looks for the files that the capture has no copy of.
---@field library_path? string|string[] Source files with this in their path are passed over by `own_source`.
---@field architecture? string The GPU, such as "gfx950" or "cdna4". By default the code objects or opcodes say.
---@field cycles? table<string, integer>|string[] Nominal cycles of matrix instructions: by opcode, or as "OPCODE=N".
---@field own_code? boolean The tables of code list only the functions that the selected waves ran, if that is known.
---In a domain of many kernels this is far quicker.
---@field no_source? boolean Withhold the text of source files. A view cannot undo it.
---@field from_raw? boolean Decode the .att files even where there is a ui_output folder.
---@field load_address? string|string[] "ID=ADDRESS": where a code object was loaded, if a raw trace does not say.
---@field objdump? string The llvm-objdump that gives the instructions of a raw trace their operands, or "none".
---@field counter_names? string The counters of a raw trace, in their order, with commas between them.
---@field regions? sqtt.Regions Scopes that stand in for the markers.
---@field no_demangle? boolean Leave symbols as they are written.
---@field raw_clock? boolean Do not correct marker times by their packed clock.
---@field keep_going? boolean Count a damaged file as a diagnostic, and use the rest.
---@field store_mb? integer Memory for decoded instructions; 64 by default. The rest go to a file in `$TMPDIR`.
---@field one_pass? boolean Keep no decoded instructions for a later question. This is quicker for a single one.
---@field jobs? integer Threads that read files; one per core by default.
---@field folded_form? "auto"|"plain"|"before"|"after"|"counts" How the lines of a folded file end: in one number, in
---two of which the first or the second counts, or in AMD's three. Any but "auto" also takes each named file as folded.
---@field keep_offsets? boolean Leave offsets such as `+0x1c` on the frames of a folded file.
---@field max_unpacked_mb? integer How large an archive may be once unpacked.

---Scopes made from instructions, each written as for `--region`: `"NAME=FROM..TO"`, `"NAME=FILE:FIRST-LAST"` or
---`"barriers"`.
---@alias sqtt.Regions string|string[]

---Which executions `code` counts.
---@class sqtt.CodeOptions
---@field where? sqtt.Conditions On the wave columns.
---@field from? integer Only instructions whose `time` is at least this.
---@field to? integer And at most this.
---@field occurrence? integer Only that execution of each line in each wave, from 0.
---@field no_facts? boolean Leave out the columns after `own_source`, which take most of the time.

---Which waves `matrix` counts. Like `code`, `elapsed` and `activity`, it also takes `architecture` and `cycles`, and
---then asks a view that has them.
---@class sqtt.MatrixOptions
---@field where? sqtt.Conditions On the wave columns.

---How `elapsed` splits its rows.
---@class sqtt.ElapsedOptions
---@field where? sqtt.Conditions On the wave columns: count only the cycles that fall to these waves.
---@field scopes? boolean Split the rows by the capture's regions, or else by its marker scopes.
---@field regions? sqtt.Regions Split them by these.
---@field whole_wave? boolean Run open scopes to the wave's end.

---What a row of `work` is about.
---@class sqtt.WorkOptions
---@field per? "dispatch"|"cu"|"loop"|"scope" Splits each dispatch by `se` and `cu`, by the `header` of the innermost
---loop, or by the innermost `scope`. Waves can be in several loops or scopes at once, so their cycles do not add up.
---@field where? sqtt.Conditions On the wave columns.
---@field regions? sqtt.Regions The scopes, in place of the capture's regions or markers.
---@field whole_wave? boolean Run open scopes to the wave's end.

---What `access_patterns` assumes, since the trace does not say.
---@class sqtt.MemoryOptions
---@field access_bytes? integer For each lane; 4 by default.
---@field cache_line? integer In bytes; 128 by default.
---@field banks? integer Of LDS; by default 32 on gfx942, 64 on gfx950, and otherwise unknown.

---What the frames of a Profile are, and what weighs them.
---@class sqtt.StackOptions
---@field by? "markers"|"source"|"loops"|"regions"|"code-object"|"elapsed"|"purpose"|"commands"|"samples" By default the
---first that there is, of regions, markers, source, folded files, PC samples, and the nanoseconds of commands.
---@field sample_kind? "host-trap"|"stochastic" Which PC samples; needed if there are both.
---@field metric? "cycles"|"latency"|"stall"|"idle"|"hits" The weight of an instruction. Cycles are latency + idle.
---@field isa? boolean Add instructions as leaves; under markers and regions, with their source lines.
---@field numbered? boolean Put each instruction's number before its text, so that equal texts stay apart.
---@field states? boolean End each stack in `running_[c]`, `idle_[o]` or a cause of stall such as `barrier_[o]`. Without
---markers or source lines, the default is then by loops.
---@field regions? sqtt.Regions In place of the capture's.
---@field whole_wave? boolean Give time outside all scopes to the kernel, and run open scopes to the wave's end.
---@field where? sqtt.Conditions On the wave columns.

---What a capture's Timelines hold.
---@class sqtt.TimelineOptions
---@field instructions? boolean Add each traced wave's instructions.
---@field counters? boolean Add the resident waves of each engine, and the streamed counters.
---@field unit? "ns"|"cycles" By default nanoseconds if a clock rate is known. Only those are aligned across engines.
---@field clock_rate_ghz? number The shader clock, in place of the rate from realtime.json.
---@field whole_wave? boolean Run open scopes to the wave's end.
---@field regions? sqtt.Regions In place of the capture's.
---@field where? sqtt.Conditions On the wave columns.

---The definitions of derived counters, and the caps on working them out.
---@class sqtt.DerivedOptions
---@field define? string|string[] Each as `NAME = EXPRESSION`.
---@field library? string|string[] Files of such definitions.
---@field max_cells? integer Of one tensor; 8,000,000 by default.
---@field max_seconds? number For one domain; 10 by default.

---A row for each trace folder: `domain path layout architecture clock_ghz counters thread_trace pc_sampling`, and the
---counts `engines launched traced absent records code_rows source_rows code_objects marker_names`. `absent` counts
---wave files that are listed and not there; `records_partial` says that a file of records is absent or unreadable.
---`generation` is 9 for gfx942, and `architectures` lists those of `sqtt.architectures` that the opcodes allow.
---`raw_files` counts its .att files, and `layout` is "raw" if it is read from those. With `only_totals`, it has no
---waves, but only a code.json or a stats CSV. If no wave was traced, `undetailed` counts those that its raw files show
---on the target compute unit. `has_wgps` and `traces_one_simd` are as in its Target. A trace that a replay made has
---its edit as `prediction`. `unknown_matrix_rows` counts the matrix instructions whose cycles are not known.
---@return sqtt.Table
function Capture:domains() end

---A row for each wave instance: the wave columns, `start stop duration code_object`, the count of its `records`,
---whether occupancy.json has it `launched`, and whether it is `traced` instruction by instruction. Only then does it
---have `instructions latency stall idle`. On RDNA, `shader_array` and `wgp` are the two parts of `cu`. `dispatch` is as
---in `kernel_times`; `where` can name it in any query about waves.
---@return sqtt.Table
function Capture:waves() end

---The raw shaderdata, in file order: `time value flags` and the wave columns.
---@return sqtt.Table
function Capture:records() end

---The decoded markers, in time order within each wave: `time action name kind id source payload` and the wave columns.
---`action` is "enter", "exit", "switch" (an exit and an enter in one word) or "point"; `kind` is "function", "user",
---"point" or "unknown"; `payload` is a list of 32-bit words. An exit has no name.
---@param options? { regions?: sqtt.Regions } With regions, the markers that those imply, of the kind "region".
---@return sqtt.Table
function Capture:markers(options) end

---A row for each call of a marker scope, as they close: `name start stop cycles self depth parent kind source` and the
---wave columns. `depth` starts at 0. `open` says that it was never left, and `recursive` that a scope around it has
---its name.
---@param options? { whole_wave?: boolean, regions?: sqtt.Regions } `whole_wave` runs open scopes to the wave's end,
---not to its last scope marker.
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
---branch that was taken and "next" for one that was not. `running` is duration - stall and `waiting` is stall + idle,
---but a barrier and `s_endpgm` only wait. On RDNA these two and `cycles` leave out what overlaps an earlier row.
---`cause` is that of its stall, as in `elapsed`; `occurrence` counts the wave's executions of its line from 0, and
---`index` all its rows. `address` is in its code object. `loop` is the header of the innermost loop that holds it, and
---`iteration` counts from 0 at each entry into that.
---@param options? { unmatched?: boolean } Also give instructions that the decoder matched to no code.
---@return sqtt.Table
function Capture:instructions(options) end

---A row for each memory operation executed: `line time issued index text opcode class` and the wave columns. `time` is
---as in `instructions`, and `issued` is after its stall. `wait_line wait_time wait_index` are of the wait that retired
---it, if one did. `cover` is the cycles from the end of its issue to the start of that wait, and `latency_bound` those
---from its issue to the end of the wait: it took no longer. `waited` is the wait's duration for the newest operation
---that the wait retired, and 0 for the others. Scalar accesses, and on gfx9 flat ones, return in any order: while one
---is pending, what a count above 0 retires is a guess, and `is_certain` is false. `bytes` is as in `code`.
---
---A load from vector memory has more. `in_flight` counts the wave's earlier loads that no wait had retired. It has a
---`latency` if a wait for vector memory alone was held up by it for over 16 cycles. The first load after a wait that
---retired some has that wait's `gap_line`, and the `gap` from its end. If a wait for a count above 0 left it in flight,
---and one for 0 followed with no load between, `counted_line` is the first, which retired `counted_retired` operations.
---@return sqtt.Table
function Capture:dependencies() end

---Those rows added up, far faster than by `group`: `line wait_line counted_line gap_line hits waited flight domain`,
---where `flight` is of `latency_bound`. `held_cover` and `held_flight` are of the `held` times that it was its wait's
---newest. `needless` counts the times that the wait at `counted_line` retired nothing, and `idle_gaps` adds up the
---`idle` gaps before it in which the wave had no load in flight.
---@return sqtt.Table
function Capture:wait_sums() end

---A row for each stay of a wave at a barrier: `line arrived released cycles group is_last` and the wave columns. The
---stays of one `group` were released together, and `last_wave_id` came last. It is missing if that wave was not traced.
---@return sqtt.Table
function Capture:barriers() end

---A row for each location in the `source` of each instruction: `domain line depth location path number is_outermost`.
---`depth` is 0 for the innermost, and `location` is `path` and `number` with a colon between them.
---@return sqtt.Table
function Capture:inline_chains() end

---A row for each instruction of the disassembly: `line text source opcode class function code_object address domain`,
---and `hits latency stall idle cycles`, which are totals over all its executions: do not multiply them by `hits`.
---They are 0 for code that no traced wave ran, and missing if nothing was recorded. `matrix_cycles` is the nominal time
---of one execution of a known matrix instruction.
---
---The rest are its facts. `unit` is as in the causes, and `access` is load, store or atomic. `bytes` and a matrix
---instruction's `flops` are for one execution by a wave, with all its lanes. `is_scratch` holds for the scratch buffer
---of older GPUs too, and `is_indexed` says that such an access has a computed address. `base` is the first register of
---a scalar load's address or a buffer's descriptor. `counters` are the wait counters that it joins, such as "vmcnt",
---and `limits` those that it waits on, such as "vmcnt=1 lgkmcnt=0". `mnemonic` is the opcode without its encoding.
---
---`kind` is, for a vector instruction, accumulator, conversion, transcendental, lane, move, select, float, bit or
---integer. For some others it is scaled, lane, to_lds, padding, signal, meeting, end or priority. `own_source` is the
---innermost place in `source` that has a line, and is not in a library. `offset` is the constant that a scalar load
---adds to its `base`. A vector instruction's `purpose` is where its result ends up: address, matrix_operand, stored,
---control or mixed. `live_vgprs` is as in `registers`, and missing if there is any doubt.
---@param options? sqtt.CodeOptions
---@return sqtt.Table
function Capture:code(options) end

---A row for each instruction: `domain line`, the registers that it `reads` and `writes`, as in "v[0:3] s4 exec", and
---how many are live before it: `live_vgprs live_agprs live_sgprs`. `purposes` lists all that a vector instruction's
---result is for. `chain_line` is the first of those of one purpose that feed each other between two branches.
---
---A load from vector memory could be issued before `earliest_line`, with the arithmetic for its address. There it is
---`held_by` an address, store, barrier, mask, lds access or branch. Above `last_use_line` it needs other registers to
---load into. `address_line` is a load from memory or LDS that its address depends on.
---
---A `doubt`, at `doubt_line`, holds for all of a kernel. With "indirect", for a call or a computed jump, and
---"cut_short", for code that the listing lacks, the counts are lower bounds. With "indexed", "unknown_opcode" or
---"no_operands" they are missing, as they are for code that nothing leads to.
---@return sqtt.Table
function Capture:registers() end

---A row for each register that an instruction reads, and each instruction that may have written it last: `domain
---producer consumer register role`. The first two are lines; a value that the wave began with has no producer. `role`
---is operand, address, accumulator, or kept for a register that is written in part. EXEC is left out where it is
---implied.
---@return sqtt.Table
function Capture:dataflow() end

---A row for each register that is live before one instruction: `domain line register file producer use`. `file` is
---vector, accumulator or scalar. `use` is "carried" if the loop around the line never touches it, "accumulator",
---"loaded", or else its purpose.
---@param options? { line?: integer } By default the one with the most vector and accumulator registers live.
---@return sqtt.Table
function Capture:live_values(options) end

---A row for each vector instruction that the kernel could do without: `domain line text waste`. An "identity" changes
---nothing, and nothing reads the result of an "unread" one. An "invariant" one is in a loop that never changes its
---operands; moved out, it needs `held_registers` more. An "expansion" is part of an `idiom` around the instruction at
---`core_line`: exp_denormals, log_denormals, root_denormals, exp, sqrt, division, double_division or bf16_rounding.
---@return sqtt.Table
function Capture:waste() end

---A row for each instruction and cause that the traced SIMDs' time is charged to: `domain line text cause cycles
---through_barriers source own_source opcode class kernel`. Each cycle in which a SIMD held a wave counts once. Split by
---scopes, it has the innermost `scope`, and the `stack` of all with `;` between them.
---@param options? sqtt.ElapsedOptions
---@return sqtt.Table
function Capture:elapsed(options) end

---The same charges in time: a row for each stretch of a SIMD's time that has one, with `start stop cycles line cause
---text` and the wave columns, of the wave it falls to. Through a barrier, the instruction is one of `late_wave_id`.
---With a `step`, `bin` is the multiple of it at or before `start`.
---@param options? { step?: integer } Cut the rows at each multiple of so many cycles.
---@return sqtt.Table
function Capture:elapsed_spans(options) end

---A row for each dispatch: `domain dispatch kernel build shape agent elapsed_cycles elapsed_ns`. `dispatch` counts
---those of a domain from 1, `build` is a label for its code, and `agent` its GPU's handle. `shape` is the `grid` if
---a host trace gives one, with its `dispatch_id`; else it names the `waves_per_engine` of like launches. `busy_cycles`
---shares each cycle among the selected dispatches that ran in it, and `overlapped` says that another did.
---
---It `launched` waves on so many `engines`, of the selected `traced_engines`, where `launched_simds` ran a wave of the
---domain. `queued` says that a wave began after another had retired. Of its selected waves, `listed` were traced, and
---`traced` of those have their files, on so many `simds`. `fault` says why the time is too short or missing:
---"no-launches", "lost-data", "never-retired", "cut-short", "began-earlier" or "no-waves". It is `uncertain` if it has
---no dispatch record, and gaps that suggest several. So many `cus` got a wave of it. With a grid, it has its number of
---`workgroups` and their `workgroup_size`.
---@return sqtt.Table
function Capture:kernel_times() end

---A row for each dispatch with traced waves: `domain dispatch kernel`, and what so many `waves` did in so many
---`instructions`: `matrix_flops load_bytes store_bytes scratch_bytes lds_bytes`, with all lanes. Atomics are stores.
---`matrix_cycles` and `vector_cycles` are the demand on those units. A figure that an opcode does not say is missing.
---`flops_spread` and `bytes_spread` say how the waves differ: a standard deviation over the mean.
---
---So many `cus` held the waves for `cu_cycles`, and `simd_cycles` counts those for each SIMD that was watched. In
---`loading_cycles` a load was in flight. `byte_cycles` adds up each load's bytes times its cycles in flight, and
---`median_latency` is of the `timed_loads`. As `per` says, a row has `se` and `cu`, a `header`, or a `scope`.
---@param options? sqtt.WorkOptions
---@return sqtt.Table
function Capture:work(options) end

---A row for each natural loop of the edges that the traced waves took: `domain header size depth entries iterations
---parent source`, and the cycles of all instructions split into `before inside after elsewhere`. `header` and `parent`
---are lines, and `depth` starts at 0. `is_main` marks each kernel's loop with the most elapsed cycles of its own.
---Neither that nor which loops there are depends on `where`.
---@param options? { where?: sqtt.Conditions } Count only these waves.
---@return sqtt.Table
function Capture:loops(options) end

---A row for each line that is in a loop: `domain line header`, with the header of the innermost.
---@return sqtt.Table
function Capture:loop_lines() end

---A row for each iteration of each loop: `header iteration start cycles` and the wave columns. `iteration` counts from
---0 at each entry. `cycles` is the time until the header runs again or the loop is left.
---@return sqtt.Table
function Capture:iterations() end

---A row for each SIMD with traced waves: `se cu simd busy span domain`. The rest of the span is split into `memory_wait
---lds_wait barrier memory_issue valu other`. `header loop_busy loop_span` are about the main loop. `waves` counts its
---waves, `instructions` its matrix instructions, and `unknown` those of them whose cycles are not known.
---@param options? sqtt.MatrixOptions
---@return sqtt.Table
function Capture:matrix(options) end

---What the last wave to arrive was doing while a barrier starved a matrix unit: `domain line text cause cycles source`,
---with the causes of `elapsed`. The cycles add up to the column `barrier` of `matrix`.
---@param options? sqtt.MatrixOptions
---@return sqtt.Table
function Capture:late_waves(options) end

---A row for each executed line and `cause` of its stall: `line text source class hits latency blocked idle cycles
---domain`. `hidden` estimates the cycles that passed while the SIMD did other work, and `exposed` is the rest.
---`blocked` is the stall, but all of a barrier and of `s_endpgm`. The causes are those of `elapsed`.
---@param options? { where?: sqtt.Conditions } Count only these waves.
---@return sqtt.Table
function Capture:waits(options) end

---A row for each wait and memory instruction that it retired: `line load load_text load_source count recorded domain`.
---A wave whose file records no links has them reconstructed from the counters that its waits name.
---@param options? { where?: sqtt.Conditions, reconstruct?: boolean } `reconstruct` ignores the recorded links.
---@return sqtt.Table
function Capture:wait_links(options) end

---A row for each traced memory access of a wave: `time id kind source active_lanes code_object` and the wave columns.
---`stride` is the commonest step between lanes, in bytes. `lines` counts the cache lines touched, and `needed` the
---fewest that could hold those bytes. For LDS, `bank_ways` is a model of the worst conflict, with 1 for none.
---@param options? sqtt.MemoryOptions
---@return sqtt.Table
function Capture:access_patterns(options) end

---A row for each line of the source files that the profiler copied into the capture, or that are under `source_dir`:
---`domain path number text`.
---@return sqtt.Table
function Capture:sources() end

---A row for each entry of each funcmap: `code_object id kind name source payload_words symbol file`.
---@return sqtt.Table
function Capture:funcmap() end

---A row for each command on a device of a host-side trace, by run, device and start: `duration_ns operation kind name
---run device queue start stop`. `kind` is "kernel", "copy" or "other". `busy_ns` is what it adds to the union of its
---device's commands, `idle_ns` the gap before it, and `delay_ns` the time from its queueing to its start. `call
---call_start call_source thread correlation` are of the host call that queued it. A copy may have `bytes`, and a kernel
---`dispatch grid_x grid_y grid_z workgroup_x workgroup_y workgroup_z vgprs agprs sgprs lds_bytes scratch_bytes`,
---`kernel_id`, its `graph` and `node`, and the labels `build` and `shape`.
---@param options? { idle?: boolean, per_queue?: boolean } `idle` puts a row of the kind "idle" before each command, and
---leaves out those without times. `per_queue` orders them, and takes the unions, by queue.
---@return sqtt.Table
function Capture:commands(options) end

---A row for each host call and marker of a host-side trace: `name api thread start stop duration_ns run`. `api` is
---"opencl", "hsa", "hip" or "marker". From an .atp file, `id` is the function's number, `status` that of a failure,
---`group` a marker's, and `source` the call site; rocprofv3 gives `correlation`.
---@return sqtt.Table
function Capture:calls() end

---A row for each dispatch of a host-side trace that a trace folder holds: `domain agent dispatch run kernel`. A folder
---that is linked to none has one row, with the numbers in its name. `evidence` says why, or why not.
---@return sqtt.Table
function Capture:dispatch_links() end

---A row for each input file outside the trace folders: `path kind bytes run domain`. The kinds are atp, kernel-trace,
---memory-copy-trace, api-trace, agent-info, rocpd, pc-samples, results-json, folded, pprof, raw-trace and code-object.
---With `members`, a file has its `real_path`, unless a link leads to it out of the inputs.
---@param options? { members?: boolean, foreign?: boolean } `members` adds those of each trace folder: trace-file, stats
---and source. `foreign` adds, as that kind, what has a member's name and is a link out of the folder, or no regular
---file.
---@return sqtt.Table
function Capture:files(options) end

---A row for each GPU that a run describes: `run number agent architecture engines cus cus_per_array simds_per_cu
---waves_per_simd lds_kb wave_size product`. `agent` is the handle in the names of trace folders. Only a database
---has it.
---@return sqtt.Table
function Capture:agents() end

---A row for each build of each domain: `domain kernel build symbol code_object architecture`, its first `dispatch`,
---and what it needs: `vgprs agprs sgprs lds_bytes workgroup_size wave_size scratch_bytes`. `sources` says whether those
---are from the code object's notes, layout 3.1's events or the kernel trace; `code` is the highest register that an
---instruction names. `cu_mode` says that it keeps each workgroup to half a WGP, and `uses_lds` that its code
---has an instruction for LDS.
---@return sqtt.Table
function Capture:kernels() end

---A row for each code object: `code_object bytes architecture kernels functions funcmap_entries relocations path`.
---@return sqtt.Table
function Capture:code_objects() end

---A row for each section of each code object: `code_object name offset bytes path`.
---@return sqtt.Table
function Capture:sections() end

---A row for each instruction as the profiler stated it, whatever the filters: `domain file line code_object address
---text function hits latency stall idle`. `file` is "code.json" or the name of a stats CSV. A raw trace has no totals.
---@param options? { stats?: boolean } Read the stats CSV too.
---@return sqtt.Table
function Capture:recorded_totals(options) end

---A row for each change in the number of resident waves: `time waves duration wave_cycles domain se cu simd kernel
---dispatch`. A wave that never retired stays until its slot's next launch, or its engine's last event.
---@param options? { per?: "se"|"cu"|"simd"|"kernel", per_dispatch?: boolean } What is counted; by default each engine.
---A kernel's are on all engines, aligned by realtime.json or else by their first launches. `per_dispatch` counts the
---waves of each `dispatch` apart.
---@return sqtt.Table
function Capture:occupancy(options) end

---A row for each traced SIMD, class and stretch of time: `domain se cu simd class start stop busy other_simd`. `busy`
---is the union of the cycles in which the class issues; a matrix instruction counts for its nominal cycles, and the
---class "any" is the union of all. The other-SIMD records of gfx11 and later have no `simd`, and only classes of
---memory.
---@param options? { bins?: integer, where?: sqtt.Conditions } `bins` cuts each SIMD's time into
---about that many stretches; 1 by default.
---@return sqtt.Table
function Capture:activity(options) end

---A row for each value of each streamed counter: `name se cu time value bin period domain`. A period without a sample
---counted nothing. `bin` is the start of the sample's `period` on a grid that the domain's engines and banks share.
---@return sqtt.Table
function Capture:counters() end

---PC samples, added up by instruction and `reason` for stalling: `text samples issued stalled kind source function
---opcode class code_object address line`, and their `domain` or `file`. `kind` is "host-trap" or "stochastic": do not
---add the two. Only stochastic samples have `issued`, `stalled` and `reason`.
---@return sqtt.Table
function Capture:samples() end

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

---A Timeline for each run of the host-side traces: a track for each queue and host thread, and flows from calls to
---their commands. The categories are `host.call`, `host.marker`, `device.kernel`, `device.copy` and `device.other`.
---@param run? string Only this one.
---@return sqtt.Timeline[]
function Capture:host_timeline(run) end

---Converts a number of cycles to nanoseconds; `nil` if no clock rate is known. With `se`, `cycles` is a time on that
---engine, and the result is on a scale that the domain's engines share. Several domains need `domain`.
---@param cycles number
---@param options? { se?: integer, domain?: string, clock_rate_ghz?: number }
---@return number?
function Capture:nanoseconds(cycles, options) end

---Frees the capture now. From then on it, its waves and its lazy Tables raise an error; stored Tables and Profiles
---stay usable. `local capture <close> = sqtt.open(path)` does the same. It is never required.
function Capture:close() end

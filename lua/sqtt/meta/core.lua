---@meta sqtt.core
-- The native module behind the library. It is not for scripts.

---@class sqtt.internal.Output
---@field commit fun(self: sqtt.internal.Output)

---@class sqtt.internal.Tensor
---@field combine fun(self: sqtt.internal.Tensor, operation: string, other: sqtt.internal.Tensor): sqtt.internal.Tensor
---@field reduce fun(self: sqtt.internal.Tensor, reduction: string, ...: string): sqtt.internal.Tensor
---@field take fun(self: sqtt.internal.Tensor, axis: string, at: integer[], drop?: boolean): sqtt.internal.Tensor
---@field size fun(self: sqtt.internal.Tensor, axis: string): integer?
---@field rows fun(self: sqtt.internal.Tensor): sqtt.Table
---@operator sub(any): sqtt.internal.Tensor
---@operator idiv(any): sqtt.internal.Tensor
---@operator pow(any): sqtt.internal.Tensor

---@class sqtt.internal.core
---@field Tensor table
---@field tensor fun(labels: table<string, integer[]>, most_cells: integer, ...: number|sqtt.Table): sqtt.internal.Tensor
---@field matrix_cycles fun(instruction: string, architecture: string): integer?
---@field read_file fun(path: string, offset?: integer, length?: integer): string
---@field write_archive fun(file: file*, path: string, entries: table[])
---@field version string
---@field null lightuserdata
---@field escape sqtt.escape
---@field Capture table
---@field Table table
---@field Profile table
---@field Timeline table
---@field Wave table
---@field Output table
---@field Processes table
---@field processes fun(): sqtt.Processes
---@field open fun(path: string|string[], options?: table): sqtt.Capture
---@field profile fun(options?: table): sqtt.Profile
---@field table_from_rows fun(rows: table, count: integer, names: string[], rows_are_cells?: boolean): sqtt.Table
---@field with_column fun(rows: sqtt.Table, column: sqtt.Table): sqtt.Table
---@field count_bins fun(rows: sqtt.Table, column: string, edges: number[]): integer[]
---@field rename_frames fun(profile: sqtt.Profile, names: table<string, string|true>, options?: table): sqtt.Profile
---@field frame_names fun(profile: sqtt.Profile): string[]
---@field prune_frames fun(profile: sqtt.Profile, names: table<string, true>): sqtt.Profile
---@field focus_frames fun(profile: sqtt.Profile, names: table<string, true>, trim?: boolean): sqtt.Profile
---@field timeline_from_tables fun(name: string, unit: string, parts: table<string, sqtt.Table>): sqtt.Timeline
---@field demangle fun(symbol: string): string
---@field decode_json fun(text: string, name?: string): any
---@field fail fun(message: string): any Raises the message as it is.
---@field misuse fun(message: string): any Raises it with the script's file and line.
---@field unknown fun(what: string, name: string, names: string[], list_all?: boolean): any Also suggests a name.
---@field nearest fun(name: string, names: string[]): string?
---@field create_file fun(path: string): sqtt.internal.Output, file*
---@field inspect_path fun(path: string): "file"|"folder"|"other"|nil, string
---@field list_folder fun(path: string): string[]
---@field make_folder fun(path: string)
---@field list_builtins fun(): string[]
---@field read_builtin fun(path: string): string?
local core = {}

return core

---@meta sqtt.host
-- What the command line needs from the host: src/bind/host_library.c. It is not for scripts.

---@class sqtt.internal.host
---@field open_results fun(held: boolean): sqtt.internal.Output, file*
---@field open_messages fun(): sqtt.internal.Output, file*
---@field terminal_columns fun(): integer?, integer?
---@field print fun(...)
---@field print_to fun(file: file*)
---@field exit fun(status?: integer|boolean)
---@field protect fun(action: function, ...): "done"|"failed"|"exited", any
---@field read_line fun(prompt: string, complete: function): string|false|nil
---@field watch_progress fun()
---@field progress fun(line: string)
local host = {}

return host

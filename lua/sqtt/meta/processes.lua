---@meta

---Programs that a script runs, such as collectors. None outlives it: closing it, or the end of this program by any
---cause, kills them. While it is open, Ctrl-C does not end the script, but is reported by `wait`; so hold it in a
---`<close>` variable, and call `wait` often.
---@class sqtt.Processes
local Processes = {}

---Starts a program, with no shell, and gives its number in this set. Raises an error if it cannot be run.
---@param words (string|number)[] The program, which is looked for on PATH, and its arguments.
---@param options? { stdout?: string, stderr?: string } Files for its output, which is otherwise dropped.
---@return integer
function Processes:start(words, options) end

---A program's exit status, or 128 and the number of the signal that ended it; `nil` while it runs.
---@param number integer
---@return integer?
function Processes:status(number) end

---Sends Ctrl-C to a program, and to those that it started.
---@param number integer
function Processes:interrupt(number) end

---Sleeps. Gives the seconds since the set was made, and whether SIGINT, SIGTERM or SIGHUP cut the sleep short.
---@param seconds number
---@return number, boolean
function Processes:wait(seconds) end

---Kills what still runs.
function Processes:close() end

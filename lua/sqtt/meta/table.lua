---@meta

---Named, typed columns held in C. A cell that was not collected is `nil`. A Table never changes: methods give new ones.
---
---`#t` is the number of rows, `t[i]` is a row, and `print(t)` shows the first rows, aligned. The large Tables of a
---capture are *lazy*: each use makes their rows again, a few at a time. `where` with conditions, `select`,
---`rename`, `head`, `join` and `concat` keep a Table lazy; `collect` stores it.
---@class sqtt.Table
---@field [integer] sqtt.Row
---@operator len: integer
local Table = {}

---A Lua table with one row's cells, keyed by column name. Reading a column that does not exist is an error.
---@class sqtt.Row
---@field [string] any

---Tests on a cell, all of which must hold. A missing cell passes only `missing = true`.
---@class sqtt.Tests
---@field min? number|string The least value, inclusive.
---@field max? number|string The greatest value, inclusive.
---@field match? string A Lua pattern that the text must contain.
---@field contains? string Plain text that it must contain.
---@field except? any A value, or a list of values, that it must not equal.
---@field missing? boolean Whether the cell must be missing, or present.

---What a cell must be: a value, one of a list of values, or whatever passes some tests.
---@alias sqtt.Condition number|string|boolean|any[]|sqtt.Tests

---In a column of categories, such as `class` or `cause`, case does not matter and a blank stands for an underscore. A
---word that the column cannot hold gives a warning.
---
---A condition for each of some columns, as in `{ cu = 0, simd = { 0, 1 }, cycles = { min = 100 } }`.
---@alias sqtt.Conditions table<string, sqtt.Condition?>

---How `histogram` chooses its bins.
---@class sqtt.HistogramOptions
---@field bins? integer About this many, of a round width; 10 by default.
---@field width? number Of each bin.
---@field log? boolean Bins that end at powers of two.

---One column of a Table.
---@class sqtt.Column
---@field name string
---@field type "integer"|"real"|"boolean"|"text"|"words"
---@field partial boolean Its sums lack some terms; text shows them with `≥`.
---@field style sqtt.Style

---How a column's cells read in text, Markdown and the page. A `share` is a percentage, and a `change` a signed one.
---A `utilisation` is a share that has `≥` if it is partial.
---An `identifier` is a number whose digits are not grouped; `instruction` and `loop` are those that the page links to
---the trace, as it does a `cause`. A `source` loses its folders, and a `kernel` its namespaces if it is long.
---@alias sqtt.Style "plain"|"share"|"utilisation"|"change"|"address"|"source"|"kernel"|sqtt.LinkStyle

---The styles of numbers and names that stand for something.
---@alias sqtt.LinkStyle "identifier"|"instruction"|"loop"|"cause"

---Iterates over some columns, or all. Each step gives the row number and then plain values, and allocates nothing
---(but for a payload's list). This is the fast way to loop.
---@param ... string
---@return fun(): integer, any, any, any, any, any, any, any, any, any, any, any, any
function Table:each(...) end

---Iterates over the rows, each as a new Lua table.
---@return fun(): sqtt.Row
function Table:rows() end

---Keeps some rows. Conditions are tested in C; a function is called for every row at once, and its result is stored.
---@param which sqtt.Conditions|fun(row: sqtt.Row): any
---@return sqtt.Table
function Table:where(which) end

---A row for each combination of the columns in `by`, sorted by them; one row in all without `by`. Every other key names
---a column of the result, and these follow in alphabetical order. Its value is one of:
---
---- `"count"`, the number of rows
---- `{ KIND, COLUMN }`, with the kinds `count sum mean stddev min max median first last distinct`, or one like `p90`
---- `{ "percentile", COLUMN, 99.9 }`
---- `{ "max_by", COLUMN, RANKING }` or `"min_by"`: COLUMN from the first row where RANKING is greatest or least
---- `{ "union", START, STOP }`: how long the intervals between two columns last, with overlaps counted once
---
---Each can have `where = CONDITIONS`, to take only some rows. Missing cells are left out, and an aggregate of no values
---is missing. Percentiles are exact, by nearest rank, so the median of an even count is the lower middle value; they
---and `distinct` keep 8 bytes for each row. The sum of booleans counts the true ones.
---@param spec table<string, any>
---@return sqtt.Table
function Table:group(spec) end

---Sorts by some columns; `"-name"` is falling. Equal rows keep their order, and missing cells come last.
---A large Table is sorted only when it is used, and `head` of it holds no more than the top rows.
---@param ... string|string[]
---@return sqtt.Table
function Table:sort(...) end

---The first rows.
---@param count? integer 10 by default.
---@return sqtt.Table
function Table:head(count) end

---Some columns, in the order given.
---@param ... string|string[]
---@return sqtt.Table
function Table:select(...) end

---Renames columns.
---@param names table<string, string> From old name to new.
---@return sqtt.Table
function Table:rename(names) end

---Pairs each row with each row of `other` that has the same keys; missing keys match each other. `other` is stored, so
---let it be the smaller. Its columns that clash get a suffix, "_right" by default.
---@param other sqtt.Table
---@param on string|string[] The key columns, which both must have.
---@param options? { keep_unmatched?: boolean, suffix?: string } `keep_unmatched` makes it a left join.
---@return sqtt.Table
function Table:join(other, on, options) end

---Its rows, then those of `other`. A column that one of them lacks is missing in its rows.
---@param other sqtt.Table
---@return sqtt.Table
function Table:concat(other) end

---Reads a lazy Table once and stores it, at 8 bytes a cell.
---@return sqtt.Table
function Table:collect() end

---Whether the sum of a column lacks some terms, as when a file is absent or damaged. A lazy Table is read to its end
---to tell, unless it has been.
---@param column string
---@return boolean
function Table:is_partial(column) end

---Marks columns as holding partial sums. `group` does so itself for a sum over missing cells, and for any sum or count
---over a Table that lacks rows.
---@param ... string|string[]
---@return sqtt.Table
function Table:as_partial(...) end

---The names of the columns.
---@return string[]
function Table:columns() end

---Writes every row through a template, at C speed, and gives the number of rows. In the template, `${name}` is a cell
---as it is, `${#2}` the second column's, and `$$` a dollar sign. `${name:STYLE}` writes it for a purpose:
---
---- `json csv xml markdown terminal folded`: escaped as by `sqtt.escape`; use one for any text from a capture
---- `us`: nanoseconds as microseconds, with three decimals
---- `hex`: an integer in hexadecimal
---- `members`: `${a,b:members}` gives `"a":1,"b":2`, leaving out missing cells
---@param out file*|{ write: fun(self: any, text: string) }
---@param template string
---@param separator? string Written between rows.
---@return integer
function Table:write(out, template, separator) end

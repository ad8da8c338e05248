---@meta

---Text from a capture is untrusted. Each of these makes it plain text in one kind of output, and gives valid UTF-8.
---@class sqtt.escape
local escape = {}

---A JSON string, with its quotes.
---@param text string
---@return string
function escape.json(text) end

---A CSV field, quoted if need be. One that a spreadsheet would run as a formula gets a leading apostrophe.
---@param text string
---@return string
function escape.csv(text) end

---Text or an attribute's value, for XML, SVG and HTML.
---@param text string
---@return string
function escape.xml(text) end

---A cell of a Markdown table.
---@param text string
---@return string
function escape.markdown(text) end

---One line with no control characters or direction overrides; those are spelled out, as in `\x1b`.
---@param text string
---@return string
function escape.terminal(text) end

---A frame of a folded stack: `;` becomes `:`, and the space before a final number becomes `_`, since flame graph tools
---would take that number for a count.
---@param text string
---@return string
function escape.folded(text) end

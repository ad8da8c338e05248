-- What is around the data of every page.
local Store = require "html.store"
local sqtt = require "sqtt"

---@param out file*
---@param title string
---@param fill fun(store: html.Store): table Stores the views, and gives the index of them.
return function(out, title, fill)
  local parts =
    { title = sqtt.escape.xml(title), version = sqtt.version, style = sqtt.read_asset "html/page/style.css" }
  local before, after = sqtt.read_asset("html/page/page.html"):match "^(.-)%${data}(.*)$"
  out:write((before:gsub("%${(%a+)}", parts)))
  local store = Store.new(out)
  store:put_json(fill(store), "index")
  out:write(after)
end

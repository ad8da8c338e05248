-- A plain script that edits a Profile and hands it to a bundled emitter: sqttlua short-names.lua CAPTURE -o short.svg
local sqtt = require "sqtt"

local profile = capture:stacks():hide({ match = "^code_object_%d+$" }):rename(function(name)
  return (name:gsub("%b<>", ""):gsub("%b()$", ""))
end)
sqtt.emit("svg", profile, nil, { title = "Without templates and parameters" })

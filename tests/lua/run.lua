-- Runs busted inside sqttlua, so that the specs use the very build under test, sanitizers included.
rawset(_G, "arg", { [0] = "busted", "--output=TAP", table.unpack(arg) })
require "busted.runner" { standalone = false }

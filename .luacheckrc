std = "lua54"
max_line_length = 120
exclude_files = { "build", "build-*" }

files["lua/sqtt/meta"] = { unused = false, unused_args = false }
files["examples"] = { read_globals = { "capture" } }
files["tests/lua"] = { std = "+busted" }

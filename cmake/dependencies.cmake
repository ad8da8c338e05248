# The libraries that sqttlua is built on. The installed CMake package uses this file too, for the static library.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_search_module(SQTTLUA_LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua>=5.4)
pkg_check_modules(SQTTLUA_CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(SQTTLUA_ELF REQUIRED IMPORTED_TARGET libelf libdw)
pkg_check_modules(SQTTLUA_MPACK REQUIRED IMPORTED_TARGET mpack)
pkg_check_modules(SQTTLUA_SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
pkg_check_modules(SQTTLUA_ZLIB REQUIRED IMPORTED_TARGET zlib)

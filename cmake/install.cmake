# What `cmake --install` and CPack put in place. Every installed file finds the others by relative paths.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sqttlua)
set(SQTTLUA_MODULE_DIR ${CMAKE_INSTALL_LIBDIR}/lua/5.4 CACHE STRING "Where the module for a stock Lua 5.4 goes")

install(TARGETS sqttlua)
install(TARGETS sqttlua_shared sqttlua_static EXPORT sqttlua)
install(TARGETS sqttlua_module LIBRARY DESTINATION ${SQTTLUA_MODULE_DIR})

# What needs no library of the system, and so is in the portable archive too.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME documents)
install(DIRECTORY include/sqtt TYPE INCLUDE)
# The program has these compiled in; the copies are for editors and for reading.
install(DIRECTORY lua scripts DESTINATION ${CMAKE_INSTALL_DATADIR}/sqttlua)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR}
        PATTERN sqttlua.1 EXCLUDE PATTERN demo.sh EXCLUDE PATTERN __pycache__ EXCLUDE)
install(FILES README.md LICENSE TYPE DOC)
install(FILES docs/sqttlua.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cmake/completion/sqttlua.bash RENAME sqttlua DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh reads the first folder under /usr/local, and the second under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES cmake/completion/_sqttlua DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Unspecified)

install(EXPORT sqttlua NAMESPACE sqttlua:: FILE sqttlua-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(sqttlua-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/sqttlua-config.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/sqttlua-config-version.cmake
        DESTINATION ${package_folder})

set(pkgconfig_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include ${pkgconfig_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/sqttlua.pc.in sqttlua.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/sqttlua.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The sqttlua authors" CACHE STRING "The Maintainer field of the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive13 | libarchive13t64")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Turns the output of rocprofv3 --att into flame graphs, Perfetto traces and\ntables, and runs reports written in Lua.")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "liblua5.4-dev, libcjson-dev, libelf-dev, libdw-dev, libmpack-dev, libsqlite3-dev, zlib1g-dev, pkg-config, xdg-utils")
if(PROJECT_IS_TOP_LEVEL)
  include(CPack)
endif()

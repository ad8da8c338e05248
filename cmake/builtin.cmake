# Makes builtin.c: the Lua library and the bundled reports as text, and the library also as bytecode.
file(GLOB_RECURSE builtin_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} lua/*.lua lua/*.tsv
     scripts/*.lua scripts/*.js scripts/*.css scripts/*.html)

set(compiled_files "")
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(sqttlua_precompile cmake/precompile.c)
  target_link_libraries(sqttlua_precompile PRIVATE PkgConfig::SQTTLUA_LUA)
  foreach(path IN LISTS builtin_files)
    if(NOT path MATCHES "/meta/" AND path MATCHES "^lua/sqtt/(.*\\.lua)$")
      set(chunk_name "@<sqtt>/${CMAKE_MATCH_1}") # as LIBRARY_CHUNK in src/bind/bind.h
      get_filename_component(folder ${PROJECT_BINARY_DIR}/${path} DIRECTORY)
      file(MAKE_DIRECTORY ${folder})
      add_custom_command(OUTPUT ${path}c COMMAND sqttlua_precompile ${PROJECT_SOURCE_DIR}/${path} ${chunk_name} ${path}c
                         DEPENDS ${path} sqttlua_precompile COMMENT "" VERBATIM)
      list(APPEND compiled_files ${path}c)
    endif()
  endforeach()
endif()

string(JOIN "|" builtin_list ${builtin_files} ${compiled_files})
add_custom_command(
  OUTPUT builtin.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DFILES=${builtin_list} -DOUTPUT=builtin.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${builtin_files} ${compiled_files} cmake/embed.cmake
  COMMENT "Embedding the Lua sources"
  VERBATIM)

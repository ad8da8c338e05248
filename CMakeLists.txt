cmake_minimum_required(VERSION 3.21)

file(STRINGS include/sqtt/version.h version_line REGEX "define SQTT_VERSION \"")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(sqttlua VERSION ${version} LANGUAGES C DESCRIPTION "A Lua scripting host for AMD GPU thread traces")

option(SQTTLUA_TESTS "Build the tests, which need more packages: see tests/run.sh" OFF)
option(SQTTLUA_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(SQTTLUA_SANITIZERS "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
pkg_check_modules(SQTTLUA_EDIT REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(SQTTLUA_ARCHIVE REQUIRED libarchive) # only its headers: see src/base/libarchive.h
include(cmake/dependencies.cmake)
# conda-forge keeps it with the compiler's own libraries.
find_library(IBERTY_LIBRARY iberty PATHS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} NO_CMAKE_FIND_ROOT_PATH REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries that are not the system's, as in a conda environment
add_compile_definitions(_GNU_SOURCE)
# -fwrapv: sums over a hostile capture may wrap, but must not be undefined.
add_compile_options(-fwrapv -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${SQTTLUA_WARNINGS_AS_ERRORS}>:-Werror>)
# Otherwise the compiler keeps pairs of sums in vector registers, and the loops over instructions unpack them each time.
add_compile_options(-fno-tree-slp-vectorize)
if(SQTTLUA_SANITIZERS)
  add_compile_options(-fsanitize=${SQTTLUA_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${SQTTLUA_SANITIZERS})
endif()

include(cmake/builtin.cmake)

file(GLOB engine_sources CONFIGURE_DEPENDS
     src/base/*.c src/format/*.c src/isa/*.c src/trace/*.c src/source/*.c src/source/*/*.c src/analysis/*.c src/model/*.c
     src/query/*.c src/bind/*.c src/api/*.c)
add_library(sqttlua_objects OBJECT ${engine_sources} builtin.c)
target_include_directories(sqttlua_objects PUBLIC include src)
target_include_directories(sqttlua_objects SYSTEM PUBLIC ${SQTTLUA_LUA_INCLUDE_DIRS} ${SQTTLUA_ARCHIVE_INCLUDE_DIRS})
set(engine_libraries PkgConfig::SQTTLUA_CJSON PkgConfig::SQTTLUA_ELF PkgConfig::SQTTLUA_SQLITE PkgConfig::SQTTLUA_ZLIB
                     PkgConfig::SQTTLUA_MPACK Iconv::Iconv Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_libraries(sqttlua_objects PUBLIC ${engine_libraries} ${IBERTY_LIBRARY})

add_library(sqttlua_shared SHARED)
add_library(sqttlua::sqttlua ALIAS sqttlua_shared)
target_link_libraries(sqttlua_shared PRIVATE sqttlua_objects PUBLIC PkgConfig::SQTTLUA_LUA)
set_target_properties(sqttlua_shared PROPERTIES EXPORT_NAME sqttlua VERSION ${PROJECT_VERSION} SOVERSION 0)

# Hidden symbols of an archive still clash with a program's own, so its objects become one, with those made local.
add_custom_command(
  OUTPUT sqttlua.o
  COMMAND ${CMAKE_LINKER} -r -o sqttlua.o $<TARGET_OBJECTS:sqttlua_objects> ${IBERTY_LIBRARY}
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=sqtt_* --keep-global-symbol=luaopen_sqtt sqttlua.o
  DEPENDS sqttlua_objects $<TARGET_OBJECTS:sqttlua_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(sqttlua_static STATIC sqttlua.o)
add_library(sqttlua::static ALIAS sqttlua_static)
target_link_libraries(sqttlua_static PUBLIC PkgConfig::SQTTLUA_LUA PRIVATE ${engine_libraries})
set_target_properties(sqttlua_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library sqttlua_shared sqttlua_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME sqttlua)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

# For a stock interpreter, which has its own copy of Lua; linking another would give it two.
add_library(sqttlua_module MODULE)
target_link_libraries(sqttlua_module PRIVATE sqttlua_objects)
set_target_properties(sqttlua_module PROPERTIES OUTPUT_NAME sqtt PREFIX "")

foreach(library sqttlua_shared sqttlua_module)
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()

add_executable(sqttlua src/cli/main.c src/cli/line_editor.c src/cli/signals.c)
target_include_directories(sqttlua PRIVATE src)
target_link_libraries(sqttlua PRIVATE sqttlua_static PkgConfig::SQTTLUA_EDIT)

# For the Python package. Like any extension, it takes Python's functions from the process.
add_library(sqttlua_capsule MODULE EXCLUDE_FROM_ALL src/sqttlua/capsule.c)
target_include_directories(sqttlua_capsule PRIVATE include)

add_custom_target(reference
  COMMAND sqttlua -e "io.write(require('sqtt.docs').reference())" -o ${PROJECT_SOURCE_DIR}/docs/reference/lua.md
  COMMAND sqttlua svg ${PROJECT_SOURCE_DIR}/examples/capture "--title=A synthetic example" --width=900
          -o ${PROJECT_SOURCE_DIR}/docs/example.svg
  COMMAND sqttlua wallclock ${PROJECT_SOURCE_DIR}/examples/capture -o ${PROJECT_SOURCE_DIR}/docs/wallclock.svg
  COMMAND sqttlua elapsed ${PROJECT_SOURCE_DIR}/examples/capture -o ${PROJECT_SOURCE_DIR}/docs/elapsed.svg
  COMMENT "Writing the reference and the pictures in docs"
  VERBATIM)

# For cmake/portable.py.
add_executable(sqttlua_launcher EXCLUDE_FROM_ALL cmake/launcher.c)

include(cmake/install.cmake)

if(SQTTLUA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

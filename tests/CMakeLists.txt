pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's Python first, since it is the one that sees the system's packages.
find_program(SQTTLUA_PYTHON python3 HINTS /usr/bin REQUIRED)

foreach(name base scanner api allocation)
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE sqttlua_objects PkgConfig::SQTTLUA_LUA PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_link_options(test_allocation PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

file(GLOB specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lua/*_spec.lua)
foreach(spec IN LISTS specs)
  string(REPLACE "_spec.lua" "" name ${spec})
  add_test(NAME ${name} COMMAND sqttlua tests/lua/run.lua -- tests/${spec} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} report/test_*.py browser/test_*.py)
if(SQTTLUA_SANITIZERS)
  # It loads the libraries into programs that are built without sanitizers, and runs one under valgrind.
  list(REMOVE_ITEM suites report/test_install.py)
endif()
foreach(suite IN LISTS suites)
  string(REGEX REPLACE "test_|\\.py" "" name ${suite})
  add_test(NAME ${name} COMMAND ${SQTTLUA_PYTHON} -B -m unittest ${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SQTTLUA=$<TARGET_FILE:sqttlua> TIMEOUT 900
                                          SKIP_REGULAR_EXPRESSION "Ran 0 tests.*OK \\(skipped")
endforeach()
# It is the longest, so it starts first. The published captures meet the sanitizers in report/published.
set_tests_properties(browser/html PROPERTIES COST 1000)
if(SQTTLUA_SANITIZERS)
  set_property(TEST browser/html APPEND PROPERTY ENVIRONMENT SQTTLUA_TEST_DATA=)
endif()

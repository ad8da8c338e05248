pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# The system's Python first, since it is the one that sees the system's packages.
find_program(SQTTLUA_PYTHON python3 HINTS /usr/bin REQUIRED)

set(units base scanner analyses api session)
if(NOT SQTTLUA_SANITIZERS STREQUAL thread)
  list(APPEND units allocation) # slow, and on one thread
endif()
foreach(name IN LISTS units)
  add_executable(test_${name} unit/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE sqttlua_objects PkgConfig::SQTTLUA_LUA PkgConfig::CMOCKA)
  add_test(NAME unit/${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
target_sources(test_scanner PRIVATE support/scanning.c)
target_sources(test_analyses PRIVATE support/memory_source.c)
if(TARGET test_allocation)
  target_link_options(test_allocation PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
endif()

add_executable(fuzz fuzz/main.c fuzz/files.c fuzz/strings.c support/scanning.c)
target_link_libraries(fuzz PRIVATE sqttlua_objects PkgConfig::SQTTLUA_LUA)
if(SQTTLUA_SANITIZERS MATCHES fuzzer)
  target_compile_definitions(fuzz PRIVATE WITH_LIBFUZZER)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
file(GLOB corpora CONFIGURE_DEPENDS fuzz/corpus/*)
foreach(corpus IN LISTS corpora)
  get_filename_component(name ${corpus} NAME)
  file(GLOB inputs CONFIGURE_DEPENDS ${corpus}/*)
  add_test(NAME fuzz/${name} COMMAND fuzz ${inputs} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(fuzz/${name} PROPERTIES ENVIRONMENT SQTTLUA_FUZZ=${name} TIMEOUT 120)
endforeach()

file(GLOB specs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} lua/*_spec.lua)
foreach(spec IN LISTS specs)
  string(REPLACE "_spec.lua" "" name ${spec})
  add_test(NAME ${name} COMMAND sqttlua tests/lua/run.lua -- tests/${spec} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} report/test_*.py browser/test_*.py)
if(SQTTLUA_SANITIZERS)
  # These load the libraries into programs that are built without sanitizers, and one runs under valgrind.
  list(REMOVE_ITEM suites report/test_install.py report/test_release.py)
  # These test the browsers more than the engine. The published captures meet the sanitizers in report/published.
  list(REMOVE_ITEM suites browser/test_published.py browser/test_firefox.py)
endif()
if(SQTTLUA_SANITIZERS STREQUAL thread)
  list(FILTER suites INCLUDE REGEX "stack_model|markers|instructions|bad_input|compact|emitters")
endif()
foreach(suite IN LISTS suites)
  string(REGEX REPLACE "test_|\\.py" "" name ${suite})
  add_test(NAME ${name} COMMAND ${SQTTLUA_PYTHON} -B -m unittest ${suite} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "SQTTLUA=$<TARGET_FILE:sqttlua>;SQTTLUA_SANITIZERS=${SQTTLUA_SANITIZERS}"
                                          TIMEOUT 900
                                          SKIP_REGULAR_EXPRESSION "Ran 0 tests.*OK \\(skipped")
endforeach()
if(TEST browser/published)
  set_tests_properties(browser/published browser/firefox PROPERTIES COST 1000) # long, so they start early
endif()

# find_package(sqttlua) gives sqttlua::sqttlua (shared) and sqttlua::static.
include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/sqttlua-targets.cmake")

# Builds against an installed sqttlua. Add -DCMAKE_PREFIX_PATH=PREFIX if that is in an unusual place.
cmake_minimum_required(VERSION 3.21)
project(sqttlua_embedding LANGUAGES C)

find_package(sqttlua REQUIRED)
add_executable(embed embed.c)
target_link_libraries(embed PRIVATE sqttlua::sqttlua) # or sqttlua::static

/* Short names for paths. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* For each of `count` different paths, finds the shortest ending in whole components that no other has. */
bool shortest_unique_endings(const char *const *paths, size_t count, const char **endings);

/* occupancy.json: when each wave started and ended, and the names of the kernels. */
#pragma once

#include "base/reading.h"
#include "trace/index.h"

bool occupancy_read(Occupancy *occupancy, const char *path, const Reading *reading);

/* The whole C API of libsqttlua. Different sessions and hosts work on different threads at once. They share only the
 * list of temporary files, and libarchive once it is loaded. */
#ifndef SQTT_SQTT_H
#define SQTT_SQTT_H

#include "sqtt/arrow.h"
#include "sqtt/capture.h"
#include "sqtt/host.h"
#include "sqtt/lua.h"
#include "sqtt/session.h"
#include "sqtt/version.h"

#endif

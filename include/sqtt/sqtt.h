/* The whole C API of libsqttlua. The library keeps no global state: objects that come from different
 * sqtt_capture_open or sqtt_host_new calls can be used on different threads at once. */
#ifndef SQTT_SQTT_H
#define SQTT_SQTT_H

#include "sqtt/capture.h"
#include "sqtt/host.h"
#include "sqtt/lua.h"
#include "sqtt/version.h"

#endif

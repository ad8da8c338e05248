#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(sqtt_error *err, sqtt_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
    err->offset = -1;
}

void error_set_errno(sqtt_error *err, const char *path, const char *action) {
    int cause = errno;
    char scratch[128];
    error_set(err, cause == ENOMEM ? SQTT_ERROR_MEMORY : SQTT_ERROR_IO, "%s: cannot %s: %s", path, action,
              strerror_r(cause, scratch, sizeof scratch));
}

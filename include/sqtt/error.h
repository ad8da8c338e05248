/* How libsqttlua reports failure. It never prints and never exits. */
#ifndef SQTT_ERROR_H
#define SQTT_ERROR_H

#include <stdint.h>

#define SQTT_API __attribute__((visibility("default")))

#ifdef __cplusplus
#define SQTT_BEGIN_DECLARATIONS extern "C" {
#define SQTT_END_DECLARATIONS }
#else
#define SQTT_BEGIN_DECLARATIONS
#define SQTT_END_DECLARATIONS
#endif

typedef enum sqtt_status {
    SQTT_OK = 0,
    SQTT_ERROR_IO,          /* a file could not be opened, read or written */
    SQTT_ERROR_FORMAT,      /* a file is damaged, or is not what its name says */
    SQTT_ERROR_MEMORY,      /* an allocation failed, or a memory cap was reached */
    SQTT_ERROR_ARGUMENT,    /* the caller asked for something that does not exist */
    SQTT_ERROR_NO_DATA,     /* the capture lacks what the question needs */
    SQTT_ERROR_INTERRUPTED, /* sqtt_host_interrupt or sqtt_session_interrupt was called */
    SQTT_ERROR_FAILED,      /* a report gave up on its input */
    SQTT_ERROR_SCRIPT       /* a script has a fault */
} sqtt_status;

/* Filled by any function that takes one and fails. The caller owns it; nothing in it needs freeing. */
typedef struct sqtt_error {
    sqtt_status status;
    int64_t offset;     /* the byte of the file at fault, or -1 */
    char message[2048]; /* names the file and the cause; may hold text from a capture, unescaped */
} sqtt_error;

#endif

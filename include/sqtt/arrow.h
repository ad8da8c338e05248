/* Rows as a stream of Apache Arrow's C interface, whose three structures are declared here unless they are already. */
#ifndef SQTT_ARROW_H
#define SQTT_ARROW_H

#include "sqtt/capture.h"

SQTT_BEGIN_DECLARATIONS

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Fills `stream` with all the rows, wherever `rows` stands; it can outlive them. The types are int64, float64, boolean,
 * a dictionary of large UTF-8 with int32 indices for text, and a large list of uint32 for a payload. A missing cell is
 * null, and a byte that is not UTF-8 becomes U+FFFD. */
SQTT_API bool sqtt_rows_to_arrow(const sqtt_rows *rows, struct ArrowArrayStream *stream, sqtt_error *err);
/* Why a call on such a stream failed, with its kind. */
SQTT_API const sqtt_error *sqtt_arrow_error(const struct ArrowArrayStream *stream);

SQTT_END_DECLARATIONS

#endif

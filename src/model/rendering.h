/* Renders the rows of a table through a template on several threads, and gives the text back in order. */
#pragma once

#include "base/prefetch.h"
#include "model/template.h"

/* A zeroed one can be freed. It must not move once started. */
typedef struct {
    Template template; /* the caller's to build, before the start */
    Buffer separator;  /* likewise: what stands between two rows */
    Scan *scan;
    size_t next_row; /* of the scan's batch */
    int64_t count;   /* of the rows so far */
    Prefetch *prefetch;
} Rendering;

/* False if memory ran out. */
bool rendering_start(Rendering *rendering, Scan *scan);
/* Sets *text to that of some more rows, which is valid until the next call. */
Step rendering_next(Rendering *rendering, const Buffer **text, sqtt_error *err);
void rendering_free(Rendering *rendering);

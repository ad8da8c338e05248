/* Writes batches through a template. Once there are many, a second thread does that while the next are made. */
#pragma once

#include "base/chars.h"
#include "base/helper.h"
#include "model/template.h"

/* Copies of the columns that the template uses. */
typedef struct {
    Cell *cells;
    size_t count;
} Backlog;

/* A zeroed one is ready once its first two members are. It must not move. */
typedef struct {
    Template template;
    Chars separator;
    Buffer done; /* for the caller to take and empty between calls */

    size_t row_count, rendered_count;
    Backlog filling, working;
    Buffer text; /* the helper's */
    Helper helper;
} Rendering;

/* Lack of memory shows in `done`. */
void rendering_add(Rendering *rendering, const Batch *batch);
/* Makes `done` have all the rest. */
void rendering_finish(Rendering *rendering);
void rendering_free(Rendering *rendering);

/* Tables in the layout of Arrow's C interface. What these make holds nothing of the table, so any thread can free it.
 */
#pragma once

#include "model/table.h"
#include "sqtt/arrow.h"

bool arrow_schema_of(const Table *table, struct ArrowSchema *schema, sqtt_error *err);
/* The next rows of a scan of all columns, as one array of structures. */
Step arrow_next(Scan *scan, struct ArrowArray *array, sqtt_error *err);

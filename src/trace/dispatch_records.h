/* Tells which dispatch each launch belongs to, by the record that each engine keeps of each dispatch. */
#pragma once

#include "trace/index.h"

/* A zeroed one is empty. */
typedef struct {
    VEC(uint32_t) kernel_ids;  /* of each dispatch, in the order of their launch */
    uint32_t *dispatch_of_row; /* a position in that, from 1; 0 for an end, and for a start that no record claims */
} DispatchRecords;

/* False if memory ran out. */
bool dispatch_records_match(DispatchRecords *records, const Occupancy *occupancy);
void dispatch_records_free(DispatchRecords *records);

static inline uint32_t dispatch_of_row(const DispatchRecords *records, size_t row) {
    return records->dispatch_of_row ? records->dispatch_of_row[row] : 0;
}

/* When matrix instructions keep the unit busy. */
#pragma once

#include "base/intervals.h"
#include "trace/trace.h"

static inline int64_t issue_time(const Instruction *instruction) {
    return instruction->time + min_i64(instruction->stall, instruction->duration);
}

/* From its issue, for its nominal cycles, which must be known. */
static inline Interval matrix_window(const Instruction *instruction, const CodeRow *row) {
    return (Interval){issue_time(instruction), min_i64(issue_time(instruction) + row->matrix_cycles, MAX_CYCLE)};
}

/* Makes the windows of one SIMD disjoint, as its unit ran them. False if memory ran out. */
static inline bool settle_matrix_windows(Intervals *windows, const Generation *generation) {
    return generation->matrix_queues ? intervals_queue(windows) : intervals_unite(windows);
}

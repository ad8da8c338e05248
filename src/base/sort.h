/* A stable sort in linear time, so that no order of input is a bad case. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    size_t index;
} Keyed;

/* Sorts by rising key; equal keys keep their order. False if memory ran out. */
bool sort_keyed(Keyed *items, size_t count);

/* A key that orders signed integers. */
static inline uint64_t signed_key(int64_t value) {
    return (uint64_t)value ^ (UINT64_C(1) << 63);
}

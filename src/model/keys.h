/* Numbers the distinct combinations of some columns, for grouping and joining. A zeroed set has no keys. */
#pragma once

#include "model/table.h"

#define NO_KEY UINT32_MAX

typedef struct {
    int width;
    uint32_t count;
    IntMap numbers;
    VEC(Cell) cells; /* `width` for each key */
} KeySet;

/* Sets numbers[i] for each row of the batch. Without `add`, a new key gives NO_KEY. False if memory ran out. */
bool keys_number(KeySet *set, const Batch *batch, const int *columns, bool add, uint32_t *numbers);
void keys_free(KeySet *set);

/* Growable arrays. A zeroed one is empty; every operation that allocates yields false on failure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define VEC(type) \
    struct { \
        type *items; \
        size_t count, capacity; \
    }

/* Asks for huge pages if the block is large, since filling it would otherwise be mostly page faults. Gives `block`. */
void *advise_large(void *block, size_t size);
bool vec_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size);

#define vec_reserve(vec, needed) \
    (((needed) <= (vec)->capacity && (vec)->items) || \
     vec_grow((void *)&(vec)->items, &(vec)->capacity, (needed), sizeof(__typeof__(*(vec)->items))))
#define vec_push(vec, ...) (vec_reserve(vec, (vec)->count + 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))
#define vec_append(vec, from, added) \
    (vec_reserve(vec, (vec)->count + (added) + 1) && \
     (!(added) || memcpy((vec)->items + (vec)->count, from, (added) * sizeof(__typeof__(*(vec)->items)))) && \
     ((vec)->count += (added), true))
#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((void *)(vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) : (void)0)

/* A zeroed array; never NULL for a count of 0, so that NULL always means failure. */
#define new_array(type, count) ((type *)advise_large(calloc((count) + 1, sizeof(type)), ((count) + 1) * sizeof(type)))
#define new_zeroed(type) ((type *)calloc(1, sizeof(type)))

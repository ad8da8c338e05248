/* The tuple scanner: reads the large arrays of integer rows, such as [[1020,22,1],[1380,1,1]]. */
#pragma once

#include "format/json.h"

enum { TUPLE_MAX_WIDTH = 6, TUPLE_BLOCK = 256 };

typedef struct {
    int width; /* columns after these are validated and ignored */
    uint64_t most[TUPLE_MAX_WIDTH];
} TupleShape;

typedef uint64_t Tuple[TUPLE_MAX_WIDTH];

/* The state of one walk. Between calls the reader stands on the next row, unless `ended`. */
typedef struct {
    const TupleShape *shape;
    int64_t stop_offset; /* rows that start at or after this byte are left unread */
    bool ended;
} TupleScan;

/* Enters the array, which may be null. */
TupleScan tuples_open(Json *json, const TupleShape *shape);
/* Reads up to TUPLE_BLOCK rows; 0 at the end of the array, at the stop offset or after a fault. */
size_t tuples_read(Json *json, TupleScan *scan, Tuple *rows);
/* Slowly takes any valid row, with up to `count` of the numbers after the shape's, and explains any other row. Gives
 * how many of those it has. */
int tuples_read_one(Json *json, const TupleShape *shape, Tuple row, uint64_t *more, int count);
/* After that, or after an element that turns out to be a bare number: moves past one element's comma or the closing
 * bracket. */
void tuples_advance(Json *json, TupleScan *scan);

/* Grouping and aggregation, in one pass over a table. Missing cells are left out of every aggregate. */
#pragma once

#include "model/table.h"

typedef enum {
    AGGREGATE_COUNT,
    AGGREGATE_SUM,
    AGGREGATE_MEAN,
    AGGREGATE_MIN,
    AGGREGATE_MAX,
    AGGREGATE_FIRST,
    AGGREGATE_LAST,
    AGGREGATE_DISTINCT,
    AGGREGATE_PERCENTILE,
    AGGREGATE_STDDEV,
    AGGREGATE_MIN_BY,
    AGGREGATE_MAX_BY,
    AGGREGATE_UNION /* the length covered by the intervals from `column` to `ranking` */
} AggregateKind;

typedef struct {
    const Text *name;
    AggregateKind kind;
    int column;  /* NO_COLUMN to count rows */
    int ranking; /* MIN_BY and MAX_BY give `column` from the first row where this one is least or greatest */
    double percent;
    Conditions only; /* rows that fail them are left out of this aggregate */
} Aggregate;

typedef struct {
    int keys[MAX_COLUMNS];
    int key_count;
    Aggregate aggregates[MAX_COLUMNS];
    int aggregate_count;
} GroupPlan;

/* A row for each combination of keys, sorted by them. With no keys there is exactly one row. */
Table *table_group(Table *input, const GroupPlan *plan, sqtt_error *err);

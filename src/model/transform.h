/* Tables made from other tables. Columns are given by index. */
#pragma once

#include "model/table.h"

/* These are lazy. */

/* Takes the conditions, leaving the list empty. Each must name a column of the table. */
Table *table_filter(Table *input, Conditions *conditions, sqtt_error *err);
Table *table_head(Table *input, int64_t count, sqtt_error *err);
/* Of a stored table, this one is stored, and shares its cells. */
Table *table_select(Table *input, const int *columns, const Text *const *names, int count, sqtt_error *err);
/* The rows of both. A column that one lacks is missing in its rows. */
Table *table_concat(Table *first, Table *second, sqtt_error *err);

typedef struct {
    int left_keys[MAX_COLUMNS], right_keys[MAX_COLUMNS];
    int key_count;
    bool keep_unmatched;
    const Text *suffix; /* for a right column whose name the left has too */
} JoinPlan;

/* Stores `right` and streams `left`. Missing keys match each other, as they group together. */
Table *table_join(Table *left, Table *right, const JoinPlan *plan, sqtt_error *err);

/* The table with one more column, or with that column replaced. `values` is stored, and has that one column and as many
 * rows. The result is stored if `input` is, and either way goes on working when the input's capture is closed. */
Table *table_with_column(Table *input, Table *values, sqtt_error *err);

/* These read their input at once. */

typedef struct {
    int column;
    bool falling;
} SortKey;

/* Stable, with missing cells last in either direction. */
Table *table_sort(Table *input, const SortKey *keys, int count, sqtt_error *err);
/* The first rows of that, for which it holds little more than them. */
Table *table_top(Table *input, const SortKey *keys, int count, int64_t rows, sqtt_error *err);
/* Adds to counts[i] the cells from edges[i] up to edges[i + 1]; the last bin also takes its upper edge. */
bool table_count_bins(Table *input, int column, const Cell *edges, size_t bins, int64_t *counts, bool *is_partial,
                      sqtt_error *err);

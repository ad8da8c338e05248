/* A Table has named, typed columns and never changes once built. It is either stored, or lazy: then each scan
 * makes its rows anew, in batches, and only the columns that were asked for. */
#pragma once

#include "model/column.h"
#include "model/condition.h"
#include "model/vocabulary.h"

enum { MAX_COLUMNS = 64, BATCH_ROWS = 1024, NO_COLUMN = -1 };

typedef uint64_t ColumnSet;

#define ALL_COLUMNS (~(ColumnSet)0)
#define column_bit(index) ((ColumnSet)1 << (index))

typedef struct {
    const Text *name;
    const Vocabulary *vocabulary; /* all that its text can be; or NULL */
    const Text *style;            /* how its cells read, if a script has said so; or NULL */
    ColumnType type;
    bool adds_up;         /* each cell is a sum over the input, and so is too small if some of that is lost */
    bool partial;         /* that is so: each cell is a lower bound */
    bool is_from_partial; /* it was worked out from such cells, but is no bound itself; a sum of it is partial */
    bool is_untyped;      /* it was made from no values, so any type fits it */
} Column;

/* What is lost of a table's input. A source says so in its Scan, by the time that it ends. */
typedef enum {
    LACKS_ROWS = 1, /* so every sum and count over the rows is partial */
    LACKS_TERMS = 2 /* of the columns that add up */
} Gap;

/* What a lazy table reads, if that can be closed. It is closed too if its parent is. */
typedef struct Closable {
    bool is_closed;
    const struct Closable *parent;
} Closable;

static inline bool is_closed(const Closable *closable) {
    while (closable && !closable->is_closed)
        closable = closable->parent;
    return closable != NULL;
}

typedef struct Table Table;
typedef struct Scan Scan;

/* How a lazy table makes rows. Any function but `next` may be NULL. */
typedef struct {
    size_t scan_size; /* of a structure that begins with a Scan */
    bool (*open)(Scan *scan, sqtt_error *err);
    Step (*next)(Scan *scan, sqtt_error *err); /* may give an empty batch */
    void (*close)(Scan *scan);
    void (*free_state)(void *state);
} Source;

struct Table {
    size_t references;
    Context *context;
    int column_count;
    Column columns[MAX_COLUMNS];
    int64_t row_count; /* MISSING until a lazy table has been counted */
    bool lacks_rows;
    unsigned scanned_gaps; /* those that counting it met */

    const Source *source; /* NULL if stored */
    void *state;
    Table *inputs[2];
    int depth;
    const Closable *closable; /* or NULL */

    ColumnData *data[MAX_COLUMNS];
    Cell *cells[MAX_COLUMNS]; /* those of `data` */
    size_t capacity;
    size_t own_bytes; /* of the cells that it did not take from another table */
};

/* Valid until the scan's next call. Columns that were not wanted are undefined. */
typedef struct {
    size_t count;
    Cell *columns[MAX_COLUMNS];
} Batch;

struct Scan {
    Table *table;
    ColumnSet wanted;
    Conditions hints; /* borrowed: the source may, but need not, leave out rows that fail them */
    Batch batch;
    Scan *input;
    Cell *storage;
    size_t position; /* rows given before this batch */
    unsigned gaps;   /* so far, with those of its input */
    bool ended;
    bool stops_early; /* it may end before its input does */
    /* A reader that can start again lets the source save a pass by a guess. If that was wrong, the scan fails. */
    bool may_guess, guessed_wrong;
};

/* Every function that gives a Table gives a new reference, or NULL on failure. */
Table *table_new(Context *context, sqtt_error *err);
Table *table_retain(Table *table);
void table_release(Table *table);
bool table_add_column(Table *table, Column column, sqtt_error *err);
/* A stored table with no rows and the columns of `model`. */
Table *table_like(const Table *model, sqtt_error *err);
/* Makes a new table lazy. It takes `state`, and on failure is released. */
Table *table_make_lazy(Table *table, const Source *source, void *state, Table *first, Table *second, sqtt_error *err);
int table_find_column(const Table *table, const Text *name);
/* The columns that the conditions test. */
ColumnSet table_tested_columns(const Table *table, const Conditions *conditions);
/* Lists the rows of one of the table's batches that pass, and gives how many they are. */
size_t table_passing_rows(const Table *table, const Batch *batch, const Conditions *conditions, uint32_t *rows);
/* All the rows of a stored table. */
Batch table_as_batch(const Table *stored);

/* Filling a stored table. */
bool table_reserve(Table *table, size_t rows, sqtt_error *err);
/* `rows` picks rows of the batch; NULL takes the first `count`. */
bool table_append(Table *table, const Batch *batch, const uint32_t *rows, size_t count, sqtt_error *err);
/* Makes a cell independent of the batch that it came from. */
bool table_own_cell(Table *table, int column, Cell *cell, sqtt_error *err);

/* Gives a column of a table that is being built the cells of a stored table's column. */
void table_share_column(Table *table, int column, const Table *from, int from_column);
/* Marks a table that is being built. */
void table_note_gaps(Table *table, unsigned gaps);

/* The stored form, which is the table itself if it is stored. */
Table *table_collect(Table *table, sqtt_error *err);
/* The same if it has few rows; otherwise the table itself. */
Table *table_collect_if_small(Table *table, sqtt_error *err);
/* A column as far as the table has been read. */
Column table_known_column(const Table *table, int column);
bool table_count(Table *table, int64_t *count, sqtt_error *err);
/* Whether the sum of a column lacks some terms. It reads a lazy table to tell, unless that has been done. */
bool table_sum_is_partial(Table *table, int column, bool *is_partial, sqtt_error *err);

/* `hints` may be NULL. */
Scan *scan_open(Table *table, ColumnSet wanted, const Conditions *hints, sqtt_error *err);
/* STEP_MORE means that `batch` has at least one row. */
Step scan_next(Scan *scan, sqtt_error *err);
void scan_close(Scan *scan);
/* For a source: gives each wanted column of `batch` room for BATCH_ROWS. */
bool scan_allocate_batch(Scan *scan, sqtt_error *err);

static inline bool scan_wants(const Scan *scan, int column) {
    return scan->wanted & column_bit(column);
}

/* Gives `table` if `ok`; otherwise releases it. */
static inline Table *table_if(Table *table, bool ok) {
    if (ok)
        return table;
    table_release(table);
    return NULL;
}

/* SQLite over Tables. They are read-only virtual tables, and the result of a query is a stored Table. */
#pragma once

#include "model/table.h"

/* A table that a query may name. It is made only if the query does. */
typedef struct {
    const char *name;
    Table *(*make)(void *data, const char *name, sqtt_error *err);
    void *data;
} SqlTable;

typedef struct {
    const char *name; /* without its `:`, `@` or `$`; or NULL for the one at `position` */
    int position;     /* from 1 */
    ColumnType type;
    Cell value;
} SqlParameter;

typedef struct {
    Context *context;
    const char *query;
    const SqlTable *tables; /* of two with one name, the later counts */
    size_t table_count;
    const SqlParameter *parameters;
    size_t parameter_count;
    int64_t most_rows, most_seconds; /* 0 for any number */
    Buffer *warnings;                /* gets a line for each */
} SqlRequest;

Table *table_from_sql(const SqlRequest *request, sqtt_error *err);

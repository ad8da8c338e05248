/* A Table as a virtual table of SQLite. */
#pragma once

#include <sqlite3.h>

#include "model/sql.h"

/* In the declared type of a column that adds up. A result's column has it too, if it is that very column. */
#define SQL_TOTAL_MARK "TOTAL"

/* What the tables of one query share. */
typedef struct {
    const SqlRequest *request;
    unsigned gaps; /* of the rows that were read */
    /* SQLite needs row ids for an OR in a join, and for RIGHT and FULL joins. An id is a row's position, which hints
     * would change. So the first use of one gives up with `wants_row_ids`, and the query is run again without hints. */
    bool wants_row_ids, has_row_ids;
    bool has_failed;
    sqtt_error error; /* of a table, which says more than SQLite's would */
} SqlSession;

typedef struct {
    SqlSession *session;
    const SqlTable *table;
} SqlOffer;

/* Its client data is an SqlOffer. */
extern const sqlite3_module SQL_TABLE_MODULE;

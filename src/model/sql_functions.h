/* median, percentile and stddev, as Table:group defines them; and regexp. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

/* False if memory ran out. */
bool add_sql_functions(sqlite3 *database);

#include "model/sql_functions.h"

#include <math.h>

#include "base/expression.h"
#include "model/value_counts.h"

/* Whole numbers stay exact, so they are kept as such until a real one comes. */
typedef struct {
    ValueCounts whole, real;
    int64_t count;
    double percent;
    bool has_real;
} Ranked;

/* NULL is left out. Anything else that is no number is an error. */
static bool is_number(sqlite3_context *call, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        sqlite3_result_error(call, "median, percentile and stddev need numbers", -1);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_ranked(sqlite3_context *call, int count, sqlite3_value **values) {
    double percent = count == 2 ? sqlite3_value_double(values[1]) : 50;
    int percent_type = count == 2 ? sqlite3_value_numeric_type(values[1]) : SQLITE_FLOAT;
    if ((percent_type != SQLITE_INTEGER && percent_type != SQLITE_FLOAT) || percent < 0 || percent > 100) {
        sqlite3_result_error(call, "percentile needs a percentage from 0 to 100", -1);
        return;
    }
    if (!is_number(call, values[0]))
        return;
    Ranked *own = sqlite3_aggregate_context(call, sizeof *own);
    if (own) {
        own->has_real |= sqlite3_value_type(values[0]) == SQLITE_FLOAT;
        own->percent = percent;
        own->count++;
    }
    if (!own || !value_counts_add(&own->real, TYPE_REAL, real_cell(sqlite3_value_double(values[0]))) ||
        (!own->has_real && !value_counts_add(&own->whole, TYPE_INTEGER, integer_cell(sqlite3_value_int64(values[0])))))
        sqlite3_result_error_nomem(call);
}

static void give_ranked(sqlite3_context *call) {
    Ranked *own = sqlite3_aggregate_context(call, 0);
    if (!own)
        return;
    ValueCounts *values = own->has_real ? &own->real : &own->whole;
    if (!values->count || !value_counts_settle(values))
        sqlite3_result_error_nomem(call);
    else if (own->has_real)
        sqlite3_result_double(call, value_counts_percentile(values, TYPE_REAL, own->percent).real);
    else
        sqlite3_result_int64(call, value_counts_percentile(values, TYPE_INTEGER, own->percent).integer);
    free(own->whole.items);
    free(own->real.items);
}

typedef struct {
    double count, mean, squares;
} Spread;

static void add_spread(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    if (!is_number(call, values[0]))
        return;
    Spread *own = sqlite3_aggregate_context(call, sizeof *own);
    if (!own) {
        sqlite3_result_error_nomem(call);
        return;
    }
    double value = sqlite3_value_double(values[0]), step = value - own->mean;
    own->mean += step / ++own->count;
    own->squares += step * (value - own->mean);
}

static void give_spread(sqlite3_context *call) {
    const Spread *own = sqlite3_aggregate_context(call, 0);
    if (own && own->count > 1)
        sqlite3_result_double(call, sqrt(own->squares / (own->count - 1)));
}

static void free_regex(void *regex) {
    regfree(regex);
    free(regex);
}

/* (pattern, text). SQLite keeps a constant pattern compiled. */
static void find_regex(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    const char *pattern = (const char *)sqlite3_value_text(values[0]);
    const char *text = (const char *)sqlite3_value_text(values[1]);
    if (!pattern || !text)
        return;
    regex_t *kept = sqlite3_get_auxdata(call, 0), *regex = kept ? kept : new_array(regex_t, 1);
    sqtt_error err;
    if (!regex) {
        sqlite3_result_error_nomem(call);
    } else if (!kept && !regex_compile(regex, pattern, &err)) {
        sqlite3_result_error(call, err.message, -1);
        free(regex);
    } else {
        sqlite3_result_int(call, regex_finds(regex, text));
        if (!kept)
            sqlite3_set_auxdata(call, 0, regex, free_regex);
    }
}

bool add_sql_functions(sqlite3 *database) {
    int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    return !sqlite3_create_function(database, "median", 1, flags, NULL, NULL, add_ranked, give_ranked) &&
           !sqlite3_create_function(database, "percentile", 2, flags, NULL, NULL, add_ranked, give_ranked) &&
           !sqlite3_create_function(database, "stddev", 1, flags, NULL, NULL, add_spread, give_spread) &&
           !sqlite3_create_function(database, "regexp", 2, flags, NULL, find_regex, NULL, NULL);
}

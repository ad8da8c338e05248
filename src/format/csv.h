/* A CSV file of rocprofv3, also after a spreadsheet has saved it again. Columns are found by name. */
#pragma once

#include "format/text_file.h"

enum { MAX_CSV_FIELDS = 128, NO_FIELD = -1 };

typedef struct {
    TextFile *file;
    char delimiter;
    bool is_resaved; /* rocprofv3 quotes its header, and a spreadsheet does not */
    Chars line;
    Chars fields[MAX_CSV_FIELDS];
    int field_count;
    bool has_doubled_quotes;
    Buffer scratch;

    const char *const *names;
    int places[MAX_CSV_FIELDS]; /* the field of each name; or NO_FIELD */
    int header_count;
    bool has_loose_end; /* the last column is not read, and may hold delimiters without quotes */
    bool is_row_bad;
    int64_t long_times, unrounded_times;
} Csv;

/* Splits a line by whichever delimiter gives the most fields, as a header is. */
void csv_split_header(Csv *csv, Chars line);
/* Case, spaces and punctuation in names do not count, and '|' parts other spellings. NO_FIELD if the line has no such
 * field. */
int csv_find_field(const Csv *csv, const char *name);

/* Finds the header. `names` is ended by NULL; the first `required` of them must be there. csv_close is always needed.
 */
void csv_open(Csv *csv, TextFile *file, const char *const *names, int required);
void csv_close(Csv *csv);
/* Moves to the next row. One with another number of fields than the header is counted and skipped. */
bool csv_next(Csv *csv);
/* Whether every cell that was read from the row made sense. If not, the row is counted as skipped. */
bool csv_accept_row(Csv *csv);

/* `column` is a position in `names`. An absent column and an empty cell give nothing, NULL and MISSING. */
static inline Chars csv_chars(const Csv *csv, int column) {
    return csv->places[column] == NO_FIELD ? chars_of_string("") : csv->fields[csv->places[column]];
}

const Text *csv_text(Csv *csv, int column);
int64_t csv_unusual_integer(Csv *csv, int column);

static inline int64_t csv_integer(Csv *csv, int column) {
    int64_t value;
    return chars_to_integer(csv_chars(csv, column), &value) ? value : csv_unusual_integer(csv, column);
}

/* An integer too long for a spreadsheet to keep, so that its rounding is looked for. */
int64_t csv_timestamp(Csv *csv, int column);

#include "format/csv.h"

enum { MAX_BANNER_LINES = 100, SPREADSHEET_DIGITS = 15, FEWEST_TELLING_TIMES = 6 };

#define GET_THE_ORIGINAL "use the file that rocprofv3 wrote, or import such columns as text"

/* rocprofv3 does not escape quotes, so one ends a field only before a delimiter. NULL if none does. */
static const char *closing_quote(Csv *csv, const char *at, const char *end) {
    while ((at = memchr(at, '"', (size_t)(end - at)))) {
        const char *next = at + 1;
        if (next < end && *next == '"') {
            csv->has_doubled_quotes = true;
            at += 2;
            continue;
        }
        while (next < end && *next == ' ')
            next++;
        if (next == end || *next == csv->delimiter)
            return at;
        at++;
    }
    return NULL;
}

static inline const char *next_delimiter(const char *at, const char *end, char delimiter) {
    for (; at < end; at += 8) {
        uint64_t differences = load_word(at) ^ EVERY_BYTE((unsigned char)delimiter);
        uint64_t matches = (differences - EVERY_BYTE(1)) & ~differences & EVERY_BYTE(0x80);
        if (matches) {
            at += __builtin_ctzll(matches) / 8;
            break;
        }
    }
    return at < end ? at : end;
}

/* A quote that is never closed leaves no fields. */
static void split(Csv *csv, Chars line) {
    csv->line = line;
    csv->has_doubled_quotes = false;
    int count = 0;
    for (const char *at = line.start; at <= line.end && count < MAX_CSV_FIELDS; at++) {
        while (UNLIKELY(*at == ' ') && at < line.end)
            at++;
        Chars field = {at, NULL};
        if (*at == '"' && at < line.end && !(at = field.end = closing_quote(csv, ++field.start, line.end))) {
            count = 0;
            break;
        }
        at = next_delimiter(at, line.end, csv->delimiter);
        field.end = field.end ? field.end : at;
        csv->fields[count++] = field;
    }
    csv->field_count = count;
}

void csv_split_header(Csv *csv, Chars line) {
    char best = ',';
    int most = 0;
    for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
        csv->delimiter = *delimiter;
        split(csv, line);
        if (csv->field_count > most) {
            most = csv->field_count;
            best = *delimiter;
        }
    }
    csv->delimiter = best;
    split(csv, line);
}

/* The name ends at '|' too. */
static bool is_same_name(Chars field, const char *name) {
    for (const char *at = field.start; at < field.end; at++) {
        char letter = (char)(*at | 0x20);
        if (!is_digit(*at) && (letter < 'a' || letter > 'z'))
            continue;
        name += *name == '_';
        if (!*name || (*name++ | 0x20) != letter)
            return false;
    }
    return !*name || *name == '|';
}

int csv_find_field(const Csv *csv, const char *name) {
    for (int field = 0; field < csv->field_count; field++)
        if (is_same_name(csv->fields[field], name))
            return field;
    return strchr(name, '|') ? csv_find_field(csv, strchr(name, '|') + 1) : NO_FIELD;
}

static bool is_empty_row(const Csv *csv) {
    for (int field = 0; field < csv->field_count; field++)
        if (chars_length(chars_trim(csv->fields[field])))
            return false;
    return csv->field_count;
}

void csv_open(Csv *csv, TextFile *file, const char *const *names, int required) {
    *csv = (Csv){.file = file, .names = names};
    for (Chars line; !csv->header_count && file->line_number < MAX_BANNER_LINES && text_file_next(file, &line);) {
        csv_split_header(csv, line);
        if (csv->field_count > 1 && csv_find_field(csv, names[0]) != NO_FIELD)
            csv->header_count = csv->field_count;
        else if (!is_empty_row(csv) && !chars_start_with(line, "sep="))
            text_file_skip(file, line);
    }
    if (!csv->header_count) {
        file->line_number = 0;
        text_file_fail(file, "found no header with the column %s", names[0]);
        return;
    }
    csv->is_resaved = *csv->line.start != '"';
    while (!chars_length(csv->fields[csv->header_count - 1]))
        csv->header_count--;
    for (int column = 0; names[column]; column++)
        if ((csv->places[column] = csv_find_field(csv, names[column])) == NO_FIELD && column < required)
            text_file_fail(file, "the header has no column %s", names[column]);
}

void csv_close(Csv *csv) {
    if (csv->is_resaved && csv->long_times >= FEWEST_TELLING_TIMES && !csv->unrounded_times)
        tally_add_many(csv->file->reading->tally, DIAGNOSTIC_ROUNDED_TIMESTAMP, csv->long_times, "%s", csv->file->name);
    buffer_free(&csv->scratch);
}

bool csv_next(Csv *csv) {
    for (Chars line; text_file_next(csv->file, &line);) {
        split(csv, line);
        while (csv->field_count > csv->header_count && !chars_length(csv->fields[csv->field_count - 1]))
            csv->field_count--;
        csv->is_row_bad = false;
        if (is_empty_row(csv))
            continue;
        if (csv->field_count == csv->header_count || (csv->has_loose_end && csv->field_count > csv->header_count))
            return true;
        text_file_skip(csv->file, line);
    }
    return false;
}

bool csv_accept_row(Csv *csv) {
    if (csv->is_row_bad)
        text_file_skip(csv->file, csv->line);
    return !csv->is_row_bad && !csv->file->failed;
}

const Text *csv_text(Csv *csv, int column) {
    Chars field = chars_trim(csv_chars(csv, column));
    if (!chars_length(field))
        return NULL;
    if (!csv->has_doubled_quotes)
        return text_file_intern(csv->file, field);
    csv->scratch.length = 0;
    for (const char *at = field.start; at < field.end; at += at[0] == '"' && at[1] == '"' ? 2 : 1)
        buffer_add_byte(&csv->scratch, *at);
    const Text *text = intern_buffer(csv->file->reading->context, &csv->scratch);
    if (!text)
        text_file_fail_memory(csv->file);
    return text;
}

/* Takes digits off the front, adding them to *value. Gives how many, or -1 if they do not fit. */
static int take_digits(Chars *rest, int64_t *value) {
    int count = 0;
    for (; rest->start < rest->end && is_digit(*rest->start); count++) {
        if (*value > MAX_CYCLE / 10 - 1)
            return -1;
        *value = *value * 10 + (*rest->start++ - '0');
    }
    return count;
}

static bool take_any_of(Chars *rest, const char *const *marks) {
    for (; *marks; marks++)
        if (chars_start_with(*rest, *marks))
            return (rest->start += strlen(*marks));
    return false;
}

static const char *const DECIMAL_MARKS[] = {".", ",", NULL};

/* "1,234,567", "1 234" and "1234.00" */
static bool read_formatted(Chars rest, int64_t *value) {
    static const char *const group_marks[] = {",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x99", NULL};
    *value = 0;
    int leading = take_digits(&rest, value);
    char first_mark = *rest.start;
    for (Chars after = rest; leading <= 3 && *rest.start == first_mark && take_any_of(&after, group_marks);
         rest = after) {
        int64_t longer = *value;
        if (take_digits(&after, &longer) != 3)
            break;
        *value = longer;
    }
    if (take_any_of(&rest, DECIMAL_MARKS))
        while (rest.start < rest.end && *rest.start == '0')
            rest.start++;
    return leading > 0 && rest.start == rest.end;
}

/* "1.24867E+15". Sets *digits to how many were written. */
static bool read_scientific(Chars rest, int64_t *value, int *digits) {
    int64_t exponent = 0;
    *value = 0;
    int whole = take_digits(&rest, value), decimals = take_any_of(&rest, DECIMAL_MARKS) ? take_digits(&rest, value) : 0;
    if (whole <= 0 || decimals < 0 || !take_any_of(&rest, (const char *const[]){"E+", "e+", "E", "e", NULL}) ||
        take_digits(&rest, &exponent) <= 0 || rest.start < rest.end || exponent < decimals || whole + exponent > 18)
        return false;
    *digits = exponent == decimals ? SPREADSHEET_DIGITS : whole + decimals;
    for (; exponent > decimals; exponent--)
        *value *= 10;
    return true;
}

int64_t csv_unusual_integer(Csv *csv, int column) {
    Chars field = chars_trim(chars_without_prefix(csv_chars(csv, column), "'"));
    int64_t value;
    int digits;
    if (!chars_length(field))
        return MISSING;
    if (read_formatted(field, &value))
        return value;
    if (!read_scientific(field, &value, &digits))
        csv->is_row_bad = true;
    else if (digits >= SPREADSHEET_DIGITS)
        return value;
    else
        text_file_fail(csv->file, "%s is %.*s: a spreadsheet has rounded it; " GET_THE_ORIGINAL, csv->names[column],
                       CHARS_SHOWN(field));
    return MISSING;
}

int64_t csv_timestamp(Csv *csv, int column) {
    const int64_t least_long = 1000000000000000;
    int64_t time = csv_integer(csv, column), step = 1;
    for (int64_t rest = time; csv->is_resaved && rest >= least_long; rest /= 10)
        step *= 10;
    csv->long_times += step > 1;
    csv->unrounded_times += step > 1 && time % step;
    return time;
}

#include "source/folder/stats.h"

#include "format/csv.h"

bool stats_read(StatsRows *rows, const char *path, const Reading *reading) {
    enum { HITS, CODE_OBJECT, ADDRESS, INSTRUCTION, LATENCY, REQUIRED_COLUMNS, STALL = REQUIRED_COLUMNS, IDLE };
    static const char *const columns[] = {"Hitcount", "CodeObj", "Vaddr", "Instruction",
                                          "Latency",  "Stall",   "Idle",  NULL};
    TextFile text;
    Csv csv;
    text_file_open(&text, path, path, reading);
    csv_open(&csv, &text, columns, REQUIRED_COLUMNS);
    csv.has_loose_end = true;
    while (csv_next(&csv)) {
        CodeRow row = {.text = csv_text(&csv, INSTRUCTION),
                       .code_object = csv_integer(&csv, CODE_OBJECT),
                       .address = csv_integer(&csv, ADDRESS),
                       .cost = {csv_integer(&csv, HITS), csv_integer(&csv, LATENCY), csv_integer(&csv, STALL),
                                csv_integer(&csv, IDLE), 0}};
        row.code_object = row.code_object ? row.code_object : MISSING;
        if (csv_accept_row(&csv) && row.text && row.text->bytes[0] != ';' && !starts_with(row.text->bytes, "label") &&
            !vec_push(rows, row))
            text_file_fail_memory(&text);
    }
    csv_close(&csv);
    return text_file_close(&text);
}

#include "source/folder/stats.h"

#include "format/csv.h"

bool stats_read(StatsRows *rows, const char *path, bool with_labels, const Reading *reading) {
    enum { HITS, CODE_OBJECT, ADDRESS, INSTRUCTION, LATENCY, REQUIRED_COLUMNS, STALL = REQUIRED_COLUMNS, IDLE, SOURCE };
    static const char *const columns[] = {"Hitcount", "CodeObj", "Vaddr",  "Instruction", "Latency",
                                          "Stall",    "Idle",    "Source", NULL};
    TextFile text;
    Csv csv;
    text_file_open(&text, path, path, reading);
    csv_open(&csv, &text, columns, REQUIRED_COLUMNS);
    csv.has_loose_end = true;
    for (int64_t line = 0; csv_next(&csv); line++) {
        /* Early profilers do not quote it, and a path may hold commas. */
        if (csv.places[SOURCE] == csv.header_count - 1)
            csv.fields[csv.places[SOURCE]].end = csv.fields[csv.field_count - 1].end;
        CodeRow row = {.text = csv_text(&csv, INSTRUCTION),
                       .source = csv_text(&csv, SOURCE),
                       .function = NO_FUNCTION,
                       .code_object = csv_integer(&csv, CODE_OBJECT),
                       .address = csv_integer(&csv, ADDRESS),
                       .cost = {csv_integer(&csv, HITS), csv_integer(&csv, LATENCY), csv_integer(&csv, STALL),
                                csv_integer(&csv, IDLE), 0}};
        row.code_object = row.code_object ? row.code_object : MISSING;
        bool is_label = row.text && (row.text->bytes[0] == ';' || starts_with(row.text->bytes, "label"));
        /* Line 0 stands for no instruction. */
        row.line = line += !line && !is_label;
        if (csv_accept_row(&csv) && row.text && (with_labels || !is_label) && !vec_push(rows, row))
            text_file_fail_memory(&text);
    }
    csv_close(&csv);
    return text_file_close(&text);
}

#include "source/side_file.h"

#include <stdio.h>

#include "format/csv.h"
#include "source/folded/folded.h"

enum { LINES_LOOKED_AT = 100 };

#define AS_NAME(constant, name) name,
const char *const FILE_KIND_NAMES[FILE_KIND_COUNT] = {FILE_KINDS(AS_NAME)};

static Chars without_gz(const char *path) {
    Chars name = chars_of_string(path);
    name.end -= chars_end_with(name, ".gz") ? 3 : 0;
    return name;
}

bool may_be_side_file(const char *name) {
    Chars plain = without_gz(name);
    return (chars_end_with(plain, ".csv") && !starts_with(name, "stats_")) || chars_end_with(plain, ".atp") ||
           ends_with(name, ".db") || ends_with(name, "results.json");
}

FileKind kind_by_name(const char *path, size_t *prefix_length) {
    static const struct {
        const char *ending;
        FileKind kind;
    } known[] = {{".atp", FILE_ATP},
                 {"_kernel_trace.csv", FILE_KERNEL_TRACE},
                 {"_memory_copy_trace.csv", FILE_COPY_TRACE},
                 {"_api_trace.csv", FILE_API_TRACE},
                 {"_agent_info.csv", FILE_AGENTS},
                 {"_pc_sampling_host_trap.csv", FILE_PC_SAMPLES},
                 {"_pc_sampling_stochastic.csv", FILE_PC_SAMPLES},
                 {"_results.json", FILE_RESULTS},
                 {"_results.db", FILE_DATABASE}};
    Chars name = without_gz(path);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!chars_end_with(name, known[i].ending))
            continue;
        *prefix_length = chars_length(name) - strlen(known[i].ending);
        /* The name of the API, as in "_hip", belongs to the ending. */
        const char *api = known[i].kind == FILE_API_TRACE ? memrchr(path, '_', *prefix_length) : NULL;
        if (api && !strchr(api, '/'))
            *prefix_length = (size_t)(api - path);
        return known[i].kind;
    }
    return FILE_UNKNOWN;
}

bool marker_file_of(const char *path, Path *markers) {
    size_t length;
    return kind_by_name(path, &length) == FILE_ATP &&
           snprintf(markers->string, PATH_MAX, "%.*s.amdtperfmarker", (int)length, path) < PATH_MAX;
}

static FileKind kind_of_header(Chars line) {
    static const struct {
        FileKind kind;
        const char *first, *second;
    } known[] = {
        {FILE_UNKNOWN, "Counter_Name", "Kernel_Name"},      {FILE_KERNEL_TRACE, "Kernel_Name", "Start_Timestamp"},
        {FILE_KERNEL_TRACE, "Kernel_Name", "Dispatch_Id"},  {FILE_COPY_TRACE, "Direction", "Start_Timestamp"},
        {FILE_API_TRACE, "Function", "Start_Timestamp"},    {FILE_AGENTS, "Agent_Type", "Simd_Per_Cu"},
        {FILE_PC_SAMPLES, "Sample_Timestamp", "Exec_Mask"}, {FILE_PC_SAMPLES, "Sample_Timestamp", "Instruction"}};
    Csv csv = {0};
    csv_split_header(&csv, line);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (csv_find_field(&csv, known[i].first) != NO_FIELD && csv_find_field(&csv, known[i].second) != NO_FIELD)
            return known[i].kind;
    return FILE_UNKNOWN;
}

static FileKind kind_of_line(TextFile *text, Chars line) {
    if (text->line_number == 1 && chars_start_with(line, "SQLite format 3"))
        return FILE_DATABASE;
    line = chars_trim(line);
    if (chars_start_with(line, "//TraceFileVersion"))
        text_file_fail(text, "this is a CodeXL graphics trace (.atr), which cannot be read");
    if (chars_start_with(line, "TraceFileVersion=") ||
        (chars_start_with(line, "=====") && chars_end_with(line, " Output=====")))
        return FILE_ATP;
    return kind_of_header(line);
}

bool side_file_recognise(SideFile *file, Context *context, sqtt_error *err) {
    Reading reading = {.context = context, .err = err, .mount = file->mount};
    TextFile text;
    FoldedSigns signs = {0};
    bool is_binary = false;
    file->kind = FILE_UNKNOWN;
    text_file_open(&text, file->source, file->path, &reading);
    /* It is one line, which may be far too long to read as such. */
    if (chars_contain((Chars){text.at, text.at + min_size((size_t)(text.end - text.at), 64)},
                      "\"rocprofiler-sdk-tool\""))
        file->kind = FILE_RESULTS;
    for (Chars line; !file->kind && !is_binary && text.line_number < LINES_LOOKED_AT && text_file_next(&text, &line);) {
        file->kind = kind_of_line(&text, line);
        is_binary = memchr(line.start, 0, chars_length(line));
        folded_look_at(&signs, line);
    }
    bool is_empty = !text.line_number;
    text.line_number = 0;
    if (!file->kind && !is_binary && folded_is_likely(&signs))
        file->kind = FILE_FOLDED;
    else if (!file->kind)
        text_file_fail(&text, "%s",
                       is_empty                                   ? "the file is empty"
                       : !is_binary && folded_is_unfolded(&signs) ? UNFOLDED_STACKS
                                                                  : "neither a capture folder nor an ELF file, an .atp "
                                                                    "trace, a CSV or database of rocprofv3, or folded "
                                                                    "stacks");
    return text_file_close(&text);
}

#include "source/side_file.h"

#include <stdio.h>

#include "format/csv.h"
#include "source/folded/folded.h"
#include "source/foreign_file.h"
#include "source/host/readers.h"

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
    return chars_end_with(plain, ".csv") || chars_end_with(plain, ".atp") || ends_with(name, ".db") ||
           (ends_with(name, ".json") && (strstr(name, "results") || strstr(name, "code")));
}

FileKind kind_by_name(const char *path, size_t *prefix_length) {
    static const struct {
        const char *ending;
        FileKind kind;
    } known[] = {{".atp", FILE_ATP},
                 {"_kernel_trace.csv", FILE_KERNEL_TRACE},
                 {"_memory_copy_trace.csv", FILE_COPY_TRACE},
                 {"_api_trace.csv", FILE_API_TRACE},
                 {"_regions_trace.csv", FILE_API_TRACE},
                 {"_region_trace.csv", FILE_API_TRACE},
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
        const char *api = starts_with(known[i].ending, "_api") ? memrchr(path, '_', *prefix_length) : NULL;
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

static FileKind kind_of_header(const Csv *header) {
    static const struct {
        FileKind kind;
        const char *first, *second;
    } known[] = {{FILE_KERNEL_TRACE, "Kernel_Name", "Start_Timestamp|Dispatch_Id"},
                 {FILE_COPY_TRACE, "Direction", "Start_Timestamp"},
                 {FILE_API_TRACE, "Function", "Start_Timestamp"},
                 {FILE_AGENTS, "Agent_Type", "Simd_Per_Cu"},
                 {FILE_PC_SAMPLES, "Sample_Timestamp", "Exec_Mask|Instruction"},
                 {FILE_STATS, "Hitcount", "Vaddr"}};
    for (size_t i = 0; i < COUNT_OF(known) && csv_find_field(header, "Counter_Name") == NO_FIELD; i++)
        if (csv_find_field(header, known[i].first) != NO_FIELD && csv_find_field(header, known[i].second) != NO_FIELD)
            return known[i].kind;
    return FILE_UNKNOWN;
}

/* Sets *refusal, unless it is set, if the line is of a file that is known and not read. */
static FileKind kind_of_line(TextFile *text, Chars line, const char **refusal) {
    Chars trimmed = chars_trim(line);
    if (chars_start_with(trimmed, "//TraceFileVersion"))
        text_file_fail(text, "this is a CodeXL graphics trace (.atr), which cannot be read");
    if (chars_start_with(trimmed, "TraceFileVersion=") ||
        (chars_start_with(trimmed, "=====") && chars_end_with(trimmed, " Output=====")))
        return FILE_ATP;
    Csv header = {0};
    csv_split_header(&header, line);
    *refusal = *refusal ? *refusal : foreign_line(&header);
    return kind_of_header(&header);
}

static bool has_code_rows(Chars start) {
    static const char key[] = "\"code\"";
    const char *at = memmem(start.start, chars_length(start), key, strlen(key));
    for (const char *mark = ":[["; at && *mark; mark++) {
        at += *mark == ':' ? strlen(key) : 1;
        at += strspn(at, " \t\r\n");
        at = *at == *mark ? at : NULL;
    }
    return at && chars_start_with(chars_trim(start), "{");
}

/* These are not read by lines: JSON is one, which may be far too long for that. */
static FileKind kind_of_start(const char *path, Chars start) {
    static const char empty_string_field[] = {0x32, 0};
    if (chars_start_with(start, "SQLite format 3"))
        return FILE_DATABASE;
    if (chars_contain((Chars){start.start, start.start + min_size(chars_length(start), 64)},
                      "\"rocprofiler-sdk-tool\""))
        return FILE_RESULTS;
    if (chars_length(start) >= 2 &&
        (!memcmp(start.start, empty_string_field, 2) ||
         (memchr(start.start, 0, chars_length(start)) && (ends_with(path, ".pb.gz") || ends_with(path, ".pprof")))))
        return FILE_PPROF;
    return has_code_rows(start) ? FILE_CODE : FILE_UNKNOWN;
}

bool side_file_recognise(SideFile *file, Context *context, sqtt_error *err) {
    Reading reading = {.context = context, .err = err, .mount = file->mount};
    TextFile text;
    FoldedSigns signs = {0};
    bool is_binary = false;
    text_file_open(&text, file->source, file->path, &reading);
    file->kind = kind_of_start(file->path, (Chars){text.at, text.end});
    const char *refusal = foreign_start(file->path, (Chars){text.at, text.end});
    bool has_lines = !file->kind && !refusal;
    for (Chars line; has_lines && !file->kind && text.line_number < LINES_LOOKED_AT && text_file_next(&text, &line);) {
        if ((is_binary = memchr(line.start, 0, chars_length(line))))
            break;
        file->kind = kind_of_line(&text, line, &refusal);
        folded_look_at(&signs, line);
    }
    file->is_binary = is_binary;
    file->is_gzip = text.stream && !gzdirect(text.stream);
    if (!refusal && has_lines && !text.line_number)
        refusal = "the file is empty";
    text.line_number = 0;
    if (!file->kind && !is_binary && folded_is_likely(&signs))
        file->kind = FILE_FOLDED;
    else if (!file->kind && refusal)
        text_file_fail(&text, "%s", refusal);
    else if (!file->kind && !is_binary && folded_is_unfolded(&signs))
        text_file_fail(&text, UNFOLDED_STACKS);
    else if (!file->kind)
        text_file_fail(&text,
                       "neither a capture folder nor an archive, a code object, a code.json, an .att or .atp trace, "
                       "a trace of rocprofv3 as CSV or database, or folded or pprof stacks");
    if (!text_file_close(&text))
        return false;
    if (file->kind == FILE_DATABASE && !file->is_gzip && !rocpd_recognise(file, &reading))
        file->kind = FILE_UNKNOWN;
    return file->kind;
}

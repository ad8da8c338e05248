/* These go through the whole engine, so that what a parser lets in also meets the code that uses it. */
#include "fuzz.h"

#include <elf.h>
#include <ftw.h>
#include <sys/stat.h>

#include "api/session.h"
#include "base/files.h"
#include "query/query.h"
#include "source/host_runs.h"
#include "sqtt/sqtt.h"

struct FileTarget {
    const char *name;
    const char *files;     /* each gets the input */
    const char *input;     /* what is opened; "" for the capture */
    const char *questions; /* tables, options of stacks with commas between them, or "timeline" */
    bool is_raw;           /* the capture is `raw`, and not `capture` */
};

#define CODE_OBJECT "1_gfx942_code_object_id_2.out"
#define OF_MARKERS "markers scopes accesses access_patterns by=markers,whole_wave"
#define OF_HOST "commands calls agents by=commands timeline"
#define OF_ROWS "domains waves instructions code loops waits work by=elapsed"
#define OF_TOKENS OF_ROWS " records occupancy kernels counters activity timeline"

static const FileTarget FILE_TARGETS[] = {
    {"archive", "packed", "packed", .questions = "files domains"},
    {"atp", "a.atp", "a.atp", .questions = OF_HOST},
    {"code", "ui/code.json", "",
     .questions = "code funcmap kernels samples loops waits matrix by=source,isa states scopes registers dataflow "
                  "live_values waste"},
    {"csv", "1_kernel_trace.csv stats_ui.csv", "",
     .questions = OF_HOST " samples by=samples recorded_totals dispatch_links kernels"},
    {"elf", CODE_OBJECT, "", .questions = "funcmap code_objects sections kernels scopes"},
    {"folded", "stacks", "stacks", .questions = "metric=cycles"},
    {"funcmap", CODE_OBJECT, "", .questions = "funcmap " OF_MARKERS},
    {"gfx9", "listed/7_5_shader_engine_0_9.att", "listed/7_5_shader_engine_0_9.att", OF_TOKENS, true},
    {"machine_code", "compiled/7_gfx942_code_object_id_1.out", "compiled", OF_ROWS " kernels by=source,isa", true},
    {"manifest", "ui/filenames.json", "", .questions = "domains waves files counters activity scopes"},
    {"matching", "listed/ui_output_agent_5_dispatch_9/code.json listed/ui_output_agent_5_dispatch_12/code.json",
     "listed", OF_ROWS, true},
    {"occupancy", "ui/occupancy.json", "",
     .questions = "domains waves occupancy kernels by=markers,whole_wave timeline"},
    {"rdna", "listed/7_5_shader_engine_0_12.att", "listed/7_5_shader_engine_0_12.att", OF_TOKENS, true},
    {"results", "1_results.json", "1_results.json", .questions = "samples by=samples"},
    {"rocpd", "1_results.db", "1_results.db", .questions = OF_HOST},
    {"series", "ui/realtime.json ui/se0_perfcounter.json ui/other_simd_se0_0.json", "",
     .questions = "counters activity timeline"},
    {"shaderdata", "ui/shaderdata_0_0.json", "", .questions = "records waves timeline by=markers,isa " OF_MARKERS},
    {"snapshots", "ui/snapshots.json", "", .questions = "sources"},
    {"wave", "ui/se0_sm0_sl0_wv0.json", "",
     .questions =
         "waves instructions loops loop_lines iterations waits wait_links matrix activity by=loops states timeline"},
};

static Path folder;
static const char *original;

static const char *in_folder(Path *path, Chars name) {
    int length = snprintf(path->string, sizeof path->string, "%s/%.*s", folder.string, CHARS_SHOWN(name));
    insist((size_t)length < sizeof path->string);
    return path->string;
}

static int copy_entry(const char *from, const struct stat *status, int kind,
                      struct FTW *place __attribute__((unused))) {
    Path to;
    in_folder(&to, chars_without_prefix(chars_of_string(from), original));
    if (kind == FTW_D)
        return mkdir(to.string, S_IRWXU) && place->level;
    char bytes[1 << 14];
    FILE *in = fopen(from, "rb"), *out = fopen(to.string, "wb");
    insist(in && out && fwrite(bytes, 1, fread(bytes, 1, sizeof bytes, in), out) == (size_t)status->st_size);
    return fclose(in) | fclose(out);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *place __attribute__((unused))) {
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder.string, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const FileTarget *file_target_prepare(const char *name) {
    const char *parent = getenv("TMPDIR");
    insist(path_join(&folder, parent ? parent : "/tmp", "sqttlua-fuzz-XXXXXX", &(sqtt_error){0}));
    for (size_t i = 0; i < COUNT_OF(FILE_TARGETS); i++) {
        if (strcmp(name, FILE_TARGETS[i].name) != 0)
            continue;
        original = FILE_TARGETS[i].is_raw ? FUZZ_FOLDER "raw" : FUZZ_FOLDER "capture";
        insist(mkdtemp(folder.string) && !atexit(remove_folder) && !nftw(original, copy_entry, 4, 0));
        return &FILE_TARGETS[i];
    }
    return NULL;
}

/* The start of an ELF file whose last section, the funcmap, is to follow. */
static void write_elf_around(FILE *out, size_t length) {
    const struct Start {
        Elf64_Ehdr header;
        Elf64_Shdr sections[3];
        char names[16];
    } start = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                .e_version = EV_CURRENT,
                .e_shoff = sizeof(Elf64_Ehdr),
                .e_shentsize = sizeof(Elf64_Shdr),
                .e_shnum = 3,
                .e_shstrndx = 1},
               {{0},
                {.sh_type = SHT_STRTAB, .sh_offset = offsetof(struct Start, names), .sh_size = 16},
                {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = sizeof(struct Start), .sh_size = length}},
               "\0.sqtt_funcmap"};
    fwrite(&start, sizeof start, 1, out);
}

/* A few kilobytes cannot need much memory, and a refusal says which file is at fault. */
static void check_error(const sqtt_error *err) {
    insist(err->status != SQTT_ERROR_MEMORY && err->status != SQTT_ERROR_INTERRUPTED);
    insist(err->status == SQTT_OK || err->status == SQTT_ERROR_ARGUMENT || strstr(err->message, folder.string));
}

static void read_timeline(Timeline *timeline, bool is_made, sqtt_error *err) {
    for (int i = 0; is_made && i < TIMELINE_PART_COUNT; i++)
        table_release(table_collect(timeline->parts[i], err));
    timeline_clear(timeline);
}

static void read_timelines(Capture *capture, sqtt_error *err) {
    const TimelineOptions options = {.instructions = true, .counters = true};
    Timeline timeline = {0};
    if (capture->domains.count)
        read_timeline(&timeline, query_timeline(capture, capture->domains.items[0], &options, &timeline, err), err);
    for (size_t i = 0; capture_list_runs(capture, err) && i < capture->runs.count; i++)
        read_timeline(&timeline, query_host_timeline(capture, capture->runs.items[i], &timeline, err), err);
}

static void ask(sqtt_capture *capture, char *question) {
    sqtt_error err = {0};
    sqtt_rows *rows = NULL;
    if (!strcmp(question, "timeline")) {
        read_timelines(capture->capture, &err);
    } else if (!strcmp(question, "recorded_totals")) {
        rows = sqtt_capture_query(capture, question, "{\"options\": {\"stats\": true}}", &err);
    } else if (strchr(question, '=') || !strcmp(question, "states")) {
        const char *first = strsep(&question, ",");
        rows = sqtt_capture_stacks(capture, (const char *[]){first, question, NULL}, &err);
    } else {
        rows = sqtt_capture_rows(capture, question, &err);
        insist(rows || err.status != SQTT_ERROR_ARGUMENT);
    }
    while (rows && sqtt_rows_next(rows, &err))
        for (int column = 0; column < sqtt_rows_column_count(rows); column++)
            sqtt_rows_text(rows, column, &(size_t){0});
    sqtt_rows_close(rows);
    check_error(&err);
}

void file_target_run(const FileTarget *target, Chars input) {
    Path path;
    for (Chars names = chars_of_string(target->files); chars_length(names);) {
        FILE *out = fopen(in_folder(&path, chars_take_until(&names, ' ')), "wb");
        insist(out);
        if (!strcmp(target->name, "funcmap"))
            write_elf_around(out, chars_length(input));
        insist(fwrite(input.start, 1, chars_length(input), out) == chars_length(input) && !fclose(out));
    }
    sqtt_error err = {0};
    const char *options[] = {"jobs=1", "max_unpacked_mb=1", "objdump=none",
                             chars_length(input) % 2 ? "keep_going" : NULL, NULL};
    sqtt_capture *capture = sqtt_capture_open(in_folder(&path, chars_of_string(target->input)), options, &err);
    if (!capture)
        check_error(&err);
    char questions[256], *rest = questions;
    snprintf(questions, sizeof questions, "%s", target->questions);
    while (capture && rest)
        ask(capture, strsep(&rest, " "));
    sqtt_capture_close(capture);
}

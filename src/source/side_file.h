/* The files of a capture that lie outside its trace folders, and how to tell which kind one is. */
#pragma once

#include "base/reading.h"

/* X(constant, name) */
#define FILE_KINDS(X) \
    X(UNKNOWN, "unknown") \
    X(ATP, "atp") \
    X(KERNEL_TRACE, "kernel-trace") \
    X(COPY_TRACE, "memory-copy-trace") \
    X(API_TRACE, "api-trace") \
    X(AGENTS, "agent-info") \
    X(DATABASE, "rocpd") \
    X(PC_SAMPLES, "pc-samples") \
    X(RESULTS, "results-json") \
    X(FOLDED, "folded") \
    X(PPROF, "pprof") \
    X(RAW_TRACE, "raw-trace") \
    X(CODE, "code") \
    X(STATS, "stats")

#define AS_CONSTANT(constant, name) FILE_##constant,
typedef enum { FILE_KINDS(AS_CONSTANT) FILE_KIND_COUNT } FileKind;
#undef AS_CONSTANT

extern const char *const FILE_KIND_NAMES[FILE_KIND_COUNT];

typedef struct {
    FileKind kind;
    const char *path;      /* as the user knows it */
    const char *source;    /* what to open */
    const char *real_path; /* with no links in it */
    const Mount *mount;
    bool is_input;           /* and was not met in a search */
    bool is_binary, is_gzip; /* as side_file_recognise found */
} SideFile;

static inline bool is_host_trace(FileKind kind) {
    return kind >= FILE_ATP && kind <= FILE_DATABASE;
}

static inline bool holds_totals(FileKind kind) {
    return kind == FILE_CODE || kind == FILE_STATS;
}

static inline bool holds_stacks(FileKind kind) {
    return kind == FILE_FOLDED || kind == FILE_PPROF;
}

/* Whether a file that a search comes across is worth looking into. */
bool may_be_side_file(const char *name);
/* The kind that rocprofv3 gives this name, or FILE_UNKNOWN. Sets *prefix_length to what comes before its ending. */
FileKind kind_by_name(const char *path, size_t *prefix_length);
/* The file beside BASE.atp that may have its markers: BASE.amdtperfmarker. False for any other name. */
bool marker_file_of(const char *path, Path *markers);
/* Sets `kind` from the file's first lines. Fails, saying why, for a file of no known kind. */
bool side_file_recognise(SideFile *file, Context *context, sqtt_error *err);

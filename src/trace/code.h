/* The code that a trace's waves ran, with the totals that the profiler recorded for each instruction. */
#pragma once

#include "base/chars.h"
#include "base/sort.h"
#include "isa/facts.h"
#include "trace/funcmap.h"
#include "trace/samples.h"

enum { NO_ROW = -1, UNMATCHED_ROW = -2, NO_FUNCTION = -1 };

typedef struct {
    int64_t hits, latency, stall, idle; /* as the profiler counts them; each may be MISSING */
    int64_t overlap;                    /* see Instruction */
} Cost;

#define MISSING_COST ((Cost){MISSING, MISSING, MISSING, MISSING, 0})

static inline Cost costs_added(Cost a, Cost b) {
    return (Cost){a.hits + b.hits, a.latency + b.latency, a.stall + b.stall, a.idle + b.idle, a.overlap + b.overlap};
}

static inline int64_t cost_cycles(Cost cost) {
    return add_known(cost.latency, cost.idle) - cost.overlap;
}

typedef struct {
    const Text *text;
    const Text *source; /* "inner.h:7 -> outer.hip:12", or NULL */
    int64_t line;       /* the number by which executed instructions name the row */
    int64_t code_object, address;
    Cost cost;
    int32_t function;  /* or NO_FUNCTION */
    Operands operands; /* set by a source that has the encoding */

    /* Filled in when the trace is loaded. */
    Facts facts;
    int32_t matrix_cycles; /* nominal: 0 unless it is a matrix instruction, and negative if they are not known */
    const Text *opcode, *class_name, *function_name;
    const Text *own_source; /* or NULL */
} CodeRow;

/* What the loops over executed instructions ask of a row first, in one byte, so that they seldom need the row. */
enum {
    TRAIT_JOINS = 1,   /* a wait counter */
    TRAIT_WAITS = 2,   /* on one */
    TRAIT_HOLDS = 4,   /* its wave up for all its duration: a wait, a barrier, a no-op or the end */
    TRAIT_MEETS = 8,   /* it signals a barrier, or waits at one */
    TRAIT_VECTOR = 16, /* it takes the vector or the matrix unit */
    TRAIT_MATRIX = 32,
    TRAIT_ACCESS = 64
};

static inline Operands row_operands(const CodeRow *row) {
    return row->operands.are_known ? row->operands : operands_of_text(row->text->bytes);
}

/* What one execution by a wave moves, with all its lanes; or MISSING. `wave_sizes` has the lanes of the waves that run
 * each function, after one entry for the rows that are in none. */
static inline int64_t bytes_of_row(const CodeRow *row, const int *wave_sizes) {
    if (!row->facts.lane_bytes)
        return MISSING;
    return (int64_t)row->facts.lane_bytes * (row->facts.unit == UNIT_SCALAR_MEMORY ? 1 : wave_sizes[row->function + 1]);
}

static inline bool ends_wave(const CodeRow *row) {
    return row->facts.kind == KIND_END;
}

/* Takes the next location off a row's `source`, from the innermost. *rest is NULL after the last. */
bool chain_next(const char **rest, Chars *location);

/* From a label row. */
typedef struct {
    const Text *symbol;
    const Text *demangled; /* by the profiler; or NULL */
    int64_t code_object, address;
    int64_t last_address; /* of its rows; or MISSING */
} CodeFunction;

/* The PC samples on one row. */
typedef struct {
    size_t row;
    int64_t issued, stalled, reasons[STALL_REASON_COUNT];
} RowSamples;

typedef struct {
    bool present;
    bool has_all_totals;
    bool has_source;
    VEC(CodeRow) rows; /* instructions only */
    uint8_t *traits;   /* of each, once the trace is loaded; and then none, for lines that the code lacks */
    VEC(RowSamples) samples;
    VEC(CodeFunction) functions;
    IntMap function_by_symbol; /* from 1: the first with that text id */
    Keyed *function_order;     /* by code object and address */
    VEC(Funcmap) funcmaps;     /* unfinished */
    VEC(int32_t) row_by_small_line;
    IntMap row_by_large_line;
} Code;

/* For a source that fills one. Lines below `small_lines` are looked up in an array. False if memory ran out. */
bool code_map_line(Code *code, int64_t line, int32_t row, size_t small_lines);
bool code_index_functions(Code *code);
void code_clear(Code *code);

/* NULL past the last row, where analyses count the lines that the code lacks. */
static inline const CodeRow *code_row_at(const Code *code, size_t site) {
    return site < code->rows.count ? &code->rows.items[site] : NULL;
}

/* An index of `rows`; UNMATCHED_ROW if the line means "matched to no code"; NO_ROW if the code lacks it. */
static inline int32_t code_row_of_line(const Code *code, uint64_t line) {
    if (UNLIKELY(!line))
        return UNMATCHED_ROW;
    if (LIKELY(line < code->row_by_small_line.count))
        return code->row_by_small_line.items[line];
    uint64_t found = intmap_get(&code->row_by_large_line, line);
    return found ? (int32_t)((int64_t)found - 3) : NO_ROW;
}

/* The function of that code object that starts last at or before the address, or NULL. */
const CodeFunction *code_function_at(const Code *code, int64_t code_object, int64_t address);

/* The first function with that symbol, or NULL. */
static inline const CodeFunction *code_function_named(const Code *code, const Text *symbol) {
    uint64_t number = symbol ? intmap_get(&code->function_by_symbol, symbol->id) : 0;
    return number ? &code->functions.items[number - 1] : NULL;
}

#include "analysis/matrix_cycles.h"

#include <stdio.h>

/* Where the GPU may be any of several, the first that has the opcode counts. */
static const struct {
    Architecture architecture;
    int column;
} TIMED[] = {{CDNA3, 2}, {CDNA4, 3}, {CDNA2, 1}, {CDNA1, 0}, {RDNA3, 4}, {RDNA4, 5}};

typedef struct {
    const char *opcode;
    uint8_t cycles[COUNT_OF(TIMED)];
} Timing;

/* Sorted by opcode. */
static const Timing TIMINGS[] = {
#include "analysis/matrix_cycles.inc"
};

static int by_opcode(const void *opcode, const void *timing) {
    return strcmp(opcode, ((const Timing *)timing)->opcode);
}

/* Formats 0 and 1 are 8 bits wide, and 0 is the default. */
static bool has_wide_operand(const char *text, const char *modifier) {
    const char *at = strstr(text, modifier);
    int64_t format;
    return !at || !read_prefix(&at, modifier) || !read_decimal(&at, &format) || format <= 1;
}

void describe_matrix_model(MatrixModel model, Buffer *question) {
    buffer_add(question, &model.architectures, sizeof model.architectures);
    if (model.overrides && model.overrides->count)
        buffer_add(question, model.overrides->entries, (model.overrides->mask + 1) * sizeof(IntMapEntry));
}

int64_t matrix_cycles(const CodeRow *row, MatrixModel model) {
    if (row->class_id != CLASS_MATRIX)
        return 0;
    uint64_t given = model.overrides ? intmap_get(model.overrides, row->opcode->id) : 0;
    if (given)
        return (int64_t)given;
    char opcode[64];
    const char *rest = row->opcode->bytes, *encoding = strstr(rest, "_e64");
    bool is_scaled = read_prefix(&rest, "v_mfma_scale");
    snprintf(opcode, sizeof opcode, "%s%.*s", is_scaled ? "v_mfma" : "", encoding ? (int)(encoding - rest) : 56, rest);
    const Timing *timing = bsearch(opcode, TIMINGS, COUNT_OF(TIMINGS), sizeof *TIMINGS, by_opcode);
    const char *text = row->text->bytes;
    bool is_doubled = strstr(opcode, "f8f6f4") && (has_wide_operand(text, "cbsz:") || has_wide_operand(text, "blgp:"));
    for (size_t i = 0; timing && i < COUNT_OF(TIMED); i++)
        if (model.architectures >> TIMED[i].architecture & 1 && timing->cycles[TIMED[i].column])
            return timing->cycles[TIMED[i].column] * (is_doubled ? 2 : 1);
    return MISSING;
}

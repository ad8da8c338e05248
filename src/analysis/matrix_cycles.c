#include "analysis/matrix_cycles.h"

#include <stdio.h>

enum { CDNA1, CDNA2, CDNA3, CDNA4, RDNA3, RDNA4, ARCHITECTURE_COUNT, UNSURE, UNLISTED };

typedef struct {
    const char *opcode;
    uint8_t cycles[ARCHITECTURE_COUNT];
} Timing;

/* Sorted by opcode. */
static const Timing TIMINGS[] = {
#include "analysis/matrix_cycles.inc"
};

static int architecture_named(const Text *name) {
    static const struct {
        const char *prefix;
        int architecture;
    } names[] = {{"gfx908", CDNA1}, {"gfx90a", CDNA2}, {"gfx94", CDNA3}, {"gfx950", CDNA4},
                 {"gfx110", RDNA3}, {"gfx120", RDNA4}, {"cdna1", CDNA1}, {"cdna2", CDNA2},
                 {"cdna3", CDNA3},  {"cdna4", CDNA4},  {"rdna3", RDNA3}, {"rdna4", RDNA4}};
    if (!name || !strcmp(name->bytes, "gfx9"))
        return UNSURE;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(name->bytes, names[i].prefix) && !strchr(name->bytes, '.'))
            return names[i].architecture;
    return UNLISTED;
}

bool matrix_knows_architecture(const Text *architecture) {
    return architecture_named(architecture) != UNLISTED;
}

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
    uint32_t id = model.architecture ? model.architecture->id : 0;
    buffer_add(question, &id, sizeof id);
    if (model.overrides && model.overrides->count)
        buffer_add(question, model.overrides->entries, (model.overrides->mask + 1) * sizeof(IntMapEntry));
}

int64_t matrix_cycles(const CodeRow *row, MatrixModel model) {
    uint64_t given = model.overrides ? intmap_get(model.overrides, row->opcode->id) : 0;
    if (given)
        return (int64_t)given;
    char opcode[64];
    const char *rest = row->opcode->bytes, *encoding = strstr(rest, "_e64");
    bool is_scaled = read_prefix(&rest, "v_mfma_scale");
    snprintf(opcode, sizeof opcode, "%s%.*s", is_scaled ? "v_mfma" : "", encoding ? (int)(encoding - rest) : 56, rest);
    const Timing *timing = bsearch(opcode, TIMINGS, COUNT_OF(TIMINGS), sizeof *TIMINGS, by_opcode);
    int chosen = architecture_named(model.architecture);
    if (timing && chosen == UNSURE)
        chosen = timing->cycles[CDNA3] ? CDNA3 : CDNA4;
    if (!timing || chosen == UNLISTED || !timing->cycles[chosen])
        return MISSING;
    const char *text = row->text->bytes;
    bool is_doubled = strstr(opcode, "f8f6f4") && (has_wide_operand(text, "cbsz:") || has_wide_operand(text, "blgp:"));
    return timing->cycles[chosen] * (is_doubled ? 2 : 1);
}

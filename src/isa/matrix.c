#include "isa/matrix.h"

#include <stdio.h>
#include <stdlib.h>

#include "isa/catalogue.h"

/* Where the GPU may be any of several, the first that has the opcode counts. */
static const struct {
    Architecture architecture;
    int column;
} TIMED[] = {{CDNA3, 2}, {CDNA4, 3}, {CDNA2, 1}, {CDNA1, 0}, {RDNA3, 4}, {RDNA3_5, 4}, {RDNA4, 5}, {GFX1250, 6}};

typedef struct {
    const char *opcode;
    uint8_t cycles[7];
} Timing;

/* Sorted by opcode. */
static const Timing TIMINGS[] = {
#include "isa/matrix_cycles.inc"
};

static int by_opcode(const void *opcode, const void *timing) {
    return strcmp(opcode, ((const Timing *)timing)->opcode);
}

/* A scaled instruction is the plain one, after a load of its scales. */
static const char *plain_name(Chars opcode, char name[64]) {
    Chars rest = mnemonic_of(opcode), unit = chars_take_until(&rest, '_'), family = chars_take_until(&rest, '_');
    if (chars_start_with(rest, "scale"))
        chars_take_until(&rest, '_');
    snprintf(name, 64, "%.*s_%.*s", (int)(family.end - unit.start), unit.start, (int)chars_length(rest), rest.start);
    return name;
}

int64_t nominal_cycles(Chars opcode, const Operands *operands, Architectures architectures) {
    char name[64];
    const Timing *timing = bsearch(plain_name(opcode, name), TIMINGS, COUNT_OF(TIMINGS), sizeof *TIMINGS, by_opcode);
    bool is_doubled = starts_with(name, "v_mfma") && ends_with(name, "f8f6f4") && !operands->has_narrow_inputs;
    for (size_t i = 0; timing && i < COUNT_OF(TIMED); i++)
        if (architectures >> TIMED[i].architecture & 1 && timing->cycles[TIMED[i].column])
            return timing->cycles[TIMED[i].column] * (is_doubled ? 2 : 1);
    return MISSING;
}

/* The result of an MFMA fills all its registers in every lane, so they tell how many matrices it has. */
static int count_blocks(Chars opcode, const MatrixShape *shape) {
    enum { LANES = 64 };
    Chars lines = catalogue_lines(mnemonic_of(opcode));
    const char *width = memmem(lines.start, chars_length(lines), "\tvdst[", strlen("\tvdst["));
    int registers = width ? (int)strtol(width + strlen("\tvdst["), NULL, 10) : 1;
    int values = LANES * registers / (chars_are(shape->output, "f64") ? 2 : 1);
    return chars_start_with(opcode, "v_mfma") && values > shape->m * shape->n ? values / (shape->m * shape->n) : 1;
}

static bool read_side(const char **at, const char *prefix, int *side) {
    enum { LONGEST_SIDE = 256 };
    int64_t value;
    if (!read_prefix(at, prefix) || !read_decimal(at, &value) || value < 1 || value > LONGEST_SIDE)
        return false;
    *side = (int)value;
    return true;
}

/* As in v_mfma_scale_f32_32x32x64_f8f6f4 and v_mfma_f32_4x4x1_16b_f32. */
bool read_matrix_shape(Chars opcode, MatrixShape *shape) {
    Chars rest = mnemonic_of(opcode);
    chars_take_until(&rest, '_');
    chars_take_until(&rest, '_');
    if (chars_start_with(rest, "scale"))
        chars_take_until(&rest, '_');
    shape->output = chars_take_until(&rest, '_');
    if (!chars_length(rest) || !read_side(&rest.start, "", &shape->m) || !read_side(&rest.start, "x", &shape->n) ||
        !read_side(&rest.start, "x", &shape->k))
        return false;
    rest = chars_without_prefix(rest, "_");
    if (is_digit(*rest.start))
        chars_take_until(&rest, '_');
    shape->input = (Chars){rest.start, rest.end - (chars_end_with(rest, "_1k") ? strlen("_1k") : 0)};
    shape->blocks = count_blocks(opcode, shape);
    return true;
}

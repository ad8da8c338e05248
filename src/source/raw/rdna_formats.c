#include "source/raw/rdna_formats.h"

#include "source/raw/recorder.h"

/* Later lines replace earlier ones. The prefix is the token's lowest bits, highest first. */
static const struct {
    int since;
    TokenKind kind;
    const char *prefix;
    uint8_t bits, delta_low, delta_high, extra;
} SHAPES[] = {
    {10, TOKEN_PAD, "0000", 4, 0, 0, 0},          {10, TOKEN_HEADER, "0010001", 64, 0, 0, 0},
    {10, TOKEN_TIME, "1000", 8, 4, 7, 4},         {10, TOKEN_CLOCK, "0000001", 64, 0, 0, 0},
    {10, TOKEN_STATUS, "1010001", 24, 7, 15, 0},  {10, TOKEN_START, "01100", 32, 5, 6, 0},
    {10, TOKEN_LONG_START, "11100", 48, 5, 6, 0}, {10, TOKEN_END, "10101", 20, 5, 7, 0},
    {10, TOKEN_OP, "010", 20, 4, 6, 0},           {10, TOKEN_VECTOR, "011", 12, 3, 5, 0},
    {10, TOKEN_QUICK, "1101", 12, 4, 6, 0},       {10, TOKEN_QUICK_SET, "00100", 24, 5, 7, 0},
    {10, TOKEN_READY, "10100", 24, 5, 7, 0},      {10, TOKEN_TARGET, "0100001", 64, 8, 10, 0},
    {10, TOKEN_DATA32, "00110", 52, 5, 7, 0},     {10, TOKEN_DATA8, "10110", 28, 5, 7, 0},
    {10, TOKEN_WRITE, "1001", 64, 4, 6, 0},       {10, TOKEN_LAUNCH, "1110001", 64, 7, 9, 0},
    {10, TOKEN_TIME, "01100001", 24, 8, 10, 0}, /* a pipeline event */
    {10, TOKEN_TIME, "11100001", 32, 8, 10, 0}, /* a long one */
    {10, TOKEN_TIME, "00101", 20, 5, 7, 0},     /* an allocation */
    {10, TOKEN_TIME, "0110001", 64, 7, 8, 0},   /* usage counters */
    {10, TOKEN_TIME, "1110", 8, 4, 5, 0},       /* completions, which tinygrad records */
    {10, TOKEN_TIME, "1111", 8, 4, 5, 0},         {11, TOKEN_CLOCK, "0000001", 48, 0, 0, 0},
    {11, TOKEN_TIME, "0110001", 48, 7, 8, 0},     {12, TOKEN_CLOCK, "0000001", 64, 0, 0, 0},
    {12, TOKEN_LONG_START, "11100", 40, 5, 6, 0}, {12, TOKEN_OP, "010", 20, 3, 5, 0},
    {12, TOKEN_TARGET, "0100001", 72, 8, 10, 0},  {12, TOKEN_UNDEFINED, "0110", 4, 0, 0, 0},
    {12, TOKEN_DATA32, "0000110", 56, 7, 9, 0},   {12, TOKEN_DATA8, "1000110", 32, 7, 9, 0},
    {12, TOKEN_TIME, "1100110", 24, 7, 9, 0}, /* lane counts */
    {12, TOKEN_TIME, "010110", 48, 6, 8, 0},      {12, TOKEN_TIME, "00101", 24, 5, 7, 0},
};

void make_token_shapes(TokenShape shapes[256], int generation) {
    for (int byte = 0; byte < 256; byte++)
        shapes[byte] = (TokenShape){.kind = TOKEN_UNDEFINED, .nibbles = 1};
    for (size_t i = 0; i < COUNT_OF(SHAPES) && SHAPES[i].since <= generation; i++) {
        uint32_t mask = SHAPES[i].delta_low ? bits(UINT64_MAX, SHAPES[i].delta_low, SHAPES[i].delta_high) : 0;
        for (long byte = strtol(SHAPES[i].prefix, NULL, 2); byte < 256; byte += 1 << strlen(SHAPES[i].prefix))
            shapes[byte] =
                (TokenShape){(uint8_t)SHAPES[i].kind, SHAPES[i].bits / 4, SHAPES[i].delta_low, SHAPES[i].extra, mask};
    }
}

enum { GFX10 = 1, GFX11 = 2, GFX12 = 4, LATER = GFX11 | GFX12, ALL = GFX10 | LATER };
/* Each further code of a run costs one cycle more, unless it is LEVEL or DOUBLING. DOUBLE multiplies by the cost of
 * double precision. */
enum { LEVEL = 1, DOUBLING = 2, DOUBLE = 4, OTHER_SIMD = 8 };

static const struct {
    uint8_t generations, first, last, category, cycles, flags;
} OPERATIONS[] = {
    {ALL, 0, 0, SALU, 1, 0},
    {ALL, 1, 2, SMEM, 1, LEVEL},
    {ALL, 3, 3, JUMP, 1, 0},
    {ALL, 4, 4, NEXT, 1, 0},
    {ALL, 5, 5, SALU, 1, 0},
    {ALL, 7, 7, SALU, 1, 0},
    {ALL, 8, 8, CONTEXT, 1, 0},
    {ALL, 9, 9, MESSAGE, 1, 0},
    {GFX10 | GFX12, 10, 10, VALU, 1, 0},
    {GFX11, 10, 10, VALU, 1, DOUBLE},
    {ALL, 11, 11, VALU, 4, 0},
    {GFX10, 12, 14, VALU, 1, DOUBLING | DOUBLE},
    {LATER, 12, 14, VALU, 1, DOUBLING},
    {GFX10, 15, 15, VALU, 16, DOUBLE},
    {GFX11, 15, 15, VALU, 1, DOUBLE},
    {GFX12, 15, 15, VALU, 16, 0},
    {GFX10, 16, 17, VALU, 1, LEVEL | DOUBLE},
    {GFX11, 16, 17, VALU, 1, LEVEL},
    {ALL, 18, 18, VALU, 1, 0},
    {GFX10, 30, 34, FLAT, 1, 0},
    {GFX10, 35, 35, VMEM, 1, 0},
    {GFX10, 36, 40, VMEM, 1, 0},
    {LATER, 28, 32, FLAT, 2, 0},
    {LATER, 33, 34, VMEM, 1, 0},
    {LATER, 35, 40, VMEM, 1, 0},
    {ALL, 41, 41, LDS, 1, 0},
    {ALL, 42, 46, LDS, 1, 0},
    {ALL, 47, 48, VMEM, 1, 0},
    {ALL, 49, 54, VMEM, 1, 0},
    {ALL, 55, 66, VMEM, 1, 0},
    {ALL, 68, 71, VMEM, 1, 0},
    {ALL, 72, 78, VMEM, 2, 0},
    {LATER, 80, 84, LDS, 1, OTHER_SIMD},
    {LATER, 85, 89, FLAT, 2, OTHER_SIMD},
    {GFX11, 90, 101, VMEM, 1, OTHER_SIMD},
    {ALL, 103, 104, BVH, 8, 0},
    {ALL, 105, 106, BVH, 11, 0},
    {ALL, 110, 111, LDS, 1, LEVEL},
    {GFX10 | GFX11, 112, 113, SALU, 1, LEVEL},
    {LATER, 114, 114, SALU, 1, 0},
    {LATER, 115, 116, VALU, 1, 0},
    {GFX11, 118, 118, LDS, 6, 0},
    {GFX12, 118, 118, BVH, 6, 0},
    {LATER, 119, 119, LDS, 6, OTHER_SIMD},
    {GFX12, 120, 120, LDS, 10, OTHER_SIMD},
    {GFX12, 121, 121, BVH, 10, 0},
    {GFX12, 122, 122, MESSAGE, 1, 0},
    {GFX12, 135, 137, SALU, 1, LEVEL},
    {GFX12, 138, 138, MESSAGE, 1, 0},
    {GFX12, 140, 143, VALU, 8, DOUBLING},
    {GFX12, 146, 147, VALU, 1, LEVEL | DOUBLE},
    {GFX12, 150, 151, SMEM, 1, LEVEL},
    {GFX12, 152, 152, SALU, 3, 0},
    {GFX12, 153, 153, VALU, 1, 0},
    {GFX12, 155, 155, SALU, 2, 0},
    {GFX12, 156, 156, SALU, 5, 0},
    {GFX12, 188, 221, VMEM, 1, OTHER_SIMD},
    {GFX12, 222, 255, VMEM, 1, 0},
};

void make_operations(Operation operations[256], int generation, uint64_t header) {
    enum { SLOW_DOUBLE = 147 };
    uint32_t exponent = bits(header, 28, generation == 10 ? 31 : 30);
    memset(operations, 0, 256 * sizeof *operations);
    for (size_t i = 0; i < COUNT_OF(OPERATIONS); i++) {
        uint32_t flags = OPERATIONS[i].flags, cycles = OPERATIONS[i].cycles;
        if (!(OPERATIONS[i].generations >> (generation - 10) & 1))
            continue;
        cycles <<= flags & DOUBLE && exponent ? exponent - 1 : 0;
        for (int code = OPERATIONS[i].first; code <= OPERATIONS[i].last; code++) {
            operations[code] = (Operation){cycles, OPERATIONS[i].category, flags & OTHER_SIMD};
            cycles += flags & DOUBLING ? cycles : !(flags & LEVEL);
        }
    }
    operations[SLOW_DOUBLE].cycles <<= bits(header, 33, 35);
}

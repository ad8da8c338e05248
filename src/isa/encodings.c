#include "isa/encodings.h"

#include "base/bits.h"

enum { GFX9 = 1 << 9, GFX10 = 1 << 10, GFX11 = 1 << 11, GFX12 = 1 << 12 };
enum { RDNA = GFX10 | GFX11 | GFX12, ALL = GFX9 | RDNA };

/* The first that fits decides. */
static const struct {
    Format format;
    unsigned generations;
    uint32_t mask, value;
    uint8_t low, high; /* the opcode's bits */
    uint8_t size;      /* without a literal */
} LAYOUTS[] = {
    {FORMAT_VOP1, GFX12, 0xFE000000, 0x7E000000, 9, 15, 4},
    {FORMAT_VOP1, ALL, 0xFE000000, 0x7E000000, 9, 16, 4},
    {FORMAT_VOPC, ALL, 0xFE000000, 0x7C000000, 17, 24, 4},
    {FORMAT_VOP2, ALL, 0x80000000, 0, 25, 30, 4},
    {FORMAT_SOPP, ALL, 0xFF800000, 0xBF800000, 16, 22, 4},
    {FORMAT_SOPC, ALL, 0xFF800000, 0xBF000000, 16, 22, 4},
    {FORMAT_SOP1, ALL, 0xFF800000, 0xBE800000, 8, 15, 4},
    {FORMAT_SOPK, ALL, 0xF0000000, 0xB0000000, 23, 27, 4},
    {FORMAT_SOP2, ALL, 0xC0000000, 0x80000000, 23, 29, 4},
    {FORMAT_VOP3P, GFX9, 0xFF800000, 0xD3800000, 16, 22, 8},
    {FORMAT_VOP3, GFX9, 0xFC000000, 0xD0000000, 16, 25, 8},
    {FORMAT_VINTRP, GFX9, 0xFC000000, 0xD4000000, 16, 17, 4},
    {FORMAT_VOP3, RDNA, 0xFC000000, 0xD4000000, 16, 25, 8},
    {FORMAT_VOP3P, GFX10, 0xFC000000, 0xCC000000, 16, 22, 8},
    {FORMAT_VOP3P, RDNA, 0xFF000000, 0xCC000000, 16, 22, 8},
    {FORMAT_VINTERP, RDNA, 0xFF000000, 0xCD000000, 16, 22, 8},
    {FORMAT_LDSDIR, GFX11, 0xFF000000, 0xCE000000, 20, 21, 4},
    {FORMAT_VDSDIR, GFX12, 0xFF000000, 0xCE000000, 20, 21, 4},
    {FORMAT_VINTRP, GFX10, 0xFC000000, 0xC8000000, 16, 17, 4},
    {FORMAT_VOPD, RDNA, 0xFC000000, 0xC8000000, 22, 25, 8},
    {FORMAT_SMEM, GFX9, 0xFC000000, 0xC0000000, 18, 25, 8},
    {FORMAT_SMEM, GFX12, 0xFC000000, 0xF4000000, 13, 18, 8},
    {FORMAT_SMEM, RDNA, 0xFC000000, 0xF4000000, 18, 25, 8},
    {FORMAT_DS, GFX9, 0xFC000000, 0xD8000000, 17, 24, 8},
    {FORMAT_VDS, GFX12, 0xFC000000, 0xD8000000, 18, 25, 8},
    {FORMAT_DS, RDNA, 0xFC000000, 0xD8000000, 18, 25, 8},
    {FORMAT_FLAT, GFX9 | GFX10, 0xFC00C000, 0xDC000000, 18, 24, 8},
    {FORMAT_SCRATCH, GFX9 | GFX10, 0xFC00C000, 0xDC004000, 18, 24, 8},
    {FORMAT_GLOBAL, GFX9 | GFX10, 0xFC000000, 0xDC000000, 18, 24, 8},
    {FORMAT_FLAT, GFX11, 0xFC030000, 0xDC000000, 18, 24, 8},
    {FORMAT_SCRATCH, GFX11, 0xFC030000, 0xDC010000, 18, 24, 8},
    {FORMAT_GLOBAL, GFX11, 0xFC000000, 0xDC000000, 18, 24, 8},
    {FORMAT_VFLAT, GFX12, 0xFF000000, 0xEC000000, 14, 21, 12},
    {FORMAT_VSCRATCH, GFX12, 0xFF000000, 0xED000000, 14, 21, 12},
    {FORMAT_VGLOBAL, GFX12, 0xFF000000, 0xEE000000, 14, 21, 12},
    {FORMAT_VBUFFER, GFX12, 0xFC000000, 0xC4000000, 14, 21, 12},
    {FORMAT_VIMAGE, GFX12, 0xFC000000, 0xD0000000, 14, 21, 12},
    {FORMAT_VSAMPLE, GFX12, 0xFC000000, 0xE4000000, 14, 21, 12},
    {FORMAT_MUBUF, GFX9, 0xFC000000, 0xE0000000, 18, 24, 8},
    {FORMAT_MUBUF, GFX10 | GFX11, 0xFC000000, 0xE0000000, 18, 25, 8},
    {FORMAT_MTBUF, GFX10, 0xFC000000, 0xE8000000, 16, 18, 8},
    {FORMAT_MTBUF, GFX9 | GFX11, 0xFC000000, 0xE8000000, 15, 18, 8},
    {FORMAT_MIMG, GFX9 | GFX10, 0xFC000000, 0xF0000000, 18, 24, 8},
    {FORMAT_MIMG, GFX11, 0xFC000000, 0xF0000000, 18, 25, 8},
    {FORMAT_EXP, GFX9, 0xFC000000, 0xC4000000, 0, 0, 8},
    {FORMAT_EXP, RDNA, 0xFC000000, 0xF8000000, 0, 0, 8},
    {NO_FORMAT, ALL, 0, 0, 0, 0, 4},
};

static bool is_among(uint32_t value, const uint8_t *list) {
    return strchr((const char *)list, (int)value) && value && value <= UINT8_MAX;
}

static bool takes_a_word(uint32_t source, int generation) {
    return source == LITERAL || source == DPP || (generation <= 10 && source == SDWA) ||
           (generation >= 10 && (source == DPP8 || source == DPP8_FI));
}

static bool has_extra_word(Encoded encoded, int generation) {
    /* The multiply-adds that always have a constant. */
    static const uint8_t with_constant[][7] = {{23, 24, 36, 37}, {32, 33, 44, 45, 55, 56}, {44, 45, 55, 56}};
    uint32_t first = encoded.words[0], second = encoded.words[1], opcode = encoded.opcode;
    bool has_literal = bits(first, 0, 7) == LITERAL, is_new = generation > 10;
    switch (encoded.format) {
    case FORMAT_VOP1:
    case FORMAT_VOPC:
        return takes_a_word(bits(first, 0, 8), generation);
    case FORMAT_VOP2:
        return takes_a_word(bits(first, 0, 8), generation) ||
               is_among(opcode, with_constant[is_new ? 2 : generation - 9]);
    case FORMAT_SOP1: /* s_sendmsg_rtn has a message in place of its source */
        return has_literal && !(is_new && (opcode == 76 || opcode == 77));
    case FORMAT_SOPC:
        return has_literal || bits(first, 8, 15) == LITERAL;
    case FORMAT_SOP2:
        return has_literal || bits(first, 8, 15) == LITERAL || (is_new && (opcode == 69 || opcode == 70));
    case FORMAT_SOPK: /* s_setreg_imm32_b32 */
        return opcode == (is_new ? 19 : 11U + (unsigned)generation);
    case FORMAT_VOP3:
    case FORMAT_VOP3P:
        return generation > 9 && (bits(second, 0, 8) == LITERAL || bits(second, 9, 17) == LITERAL ||
                                  bits(second, 18, 26) == LITERAL || (is_new && takes_a_word(bits(second, 0, 8), 11)));
    case FORMAT_VOPD:
        return bits(first, 0, 8) == LITERAL || bits(second, 0, 8) == LITERAL || opcode - 1 < 2 ||
               bits(first, 17, 21) - 1 < 2;
    default:
        return encoded.format == FORMAT_MIMG && generation == 11 && first & 1;
    }
}

Encoded take_apart(const uint32_t *words, int generation) {
    enum { LOAD_SCALES = 0xD3AC };
    if (generation == 9 && words[0] >> 16 == LOAD_SCALES && (words[2] >> 16) - LOAD_SCALES - 1 < 2)
        return (Encoded){FORMAT_VOP3PX2, bits(words[2], 16, 22), 16, words};
    __typeof__(*LAYOUTS) *layout = LAYOUTS;
    while (!(layout->generations >> generation & 1) || (words[0] & layout->mask) != layout->value)
        layout++;
    Encoded encoded = {layout->format, layout->high ? bits(words[0], layout->low, layout->high) : 0, layout->size,
                       words};
    encoded.size += has_extra_word(encoded, generation) ? 4 : 0;
    if (generation == 10 && encoded.format == FORMAT_MTBUF)
        encoded.opcode |= bits(words[1], 21, 21) << 3;
    if (generation == 10 && encoded.format == FORMAT_MIMG) {
        encoded.opcode |= bits(words[0], 0, 0) << 7;
        encoded.size += 4 * bits(words[0], 1, 2);
    }
    return encoded;
}

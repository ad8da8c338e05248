/* Takes an instruction apart without a disassembler: its format, its opcode and its size. */
#pragma once

#include "base/chars.h"

enum { LONGEST_INSTRUCTION_WORDS = 5 };

/* X(name in the catalogue, what its mnemonics begin with) */
// clang-format off
#define FORMATS(X) \
    X(SOP1, "s") X(SOP2, "s") X(SOPC, "s") X(SOPK, "s") X(SOPP, "s") X(SMEM, "s") X(VOP1, "v") X(VOP2, "v") \
    X(VOPC, "v") X(VOP3, "v") X(VOP3P, "v") X(VOP3PX2, "v_mfma_scale") X(VOPD, "v_dual") X(VINTRP, "v") \
    X(VINTERP, "v") X(DS, "ds") X(VDS, "ds") X(LDSDIR, "lds") X(VDSDIR, "ds") X(FLAT, "flat") X(VFLAT, "flat") \
    X(SCRATCH, "scratch") X(VSCRATCH, "scratch") X(GLOBAL, "global") X(VGLOBAL, "global") X(MUBUF, "buffer") \
    X(MTBUF, "tbuffer") X(VBUFFER, "buffer") X(MIMG, "image") X(VIMAGE, "image") X(VSAMPLE, "image") \
    X(EXP, "exp")
// clang-format on

#define AS_CONSTANT(name, prefix) FORMAT_##name,
typedef enum { FORMATS(AS_CONSTANT) NO_FORMAT } Format;
#undef AS_CONSTANT

/* What else than a register the first source of a vector instruction can be. */
enum { DPP8 = 233, DPP8_FI = 234, SDWA = 249, DPP = 250, LITERAL = 255 };

typedef struct {
    Format format;
    uint32_t opcode, size;
    const uint32_t *words;
} Encoded;

/* `words` has LONGEST_INSTRUCTION_WORDS. */
Encoded take_apart(const uint32_t *words, int generation);

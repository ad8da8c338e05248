#include "isa/idioms.h"

#include <stdlib.h>

#include "isa/catalogue.h"
#include "isa/patterns.h"

const char *const IDIOM_NAMES[NO_IDIOM] = {"exp_denormals", "log_denormals", "root_denormals",  "exp",
                                           "sqrt",          "division",      "double_division", "bf16_rounding"};

static const OpcodeRule PARTS[] = {
    {PART_CLASS_TEST, "v_cmp_class_f32 v_cmp_u_f32 v_cmp_o_f32"},
    {PART_GUARD, "v_cmp_gt_f32 v_cmp_lt_f32 v_cmp_ngt_f32 v_cmp_nlt_f32"},
    {PART_SELECT, "*cndmask_b"},
    {PART_EXP, "v_exp_f32"},
    {PART_LOG, "v_log_f32"},
    {PART_ROOT, "v_sqrt_f32 v_rsq_f32"},
    {PART_RECIPROCAL, "v_rcp_f32 v_rcp_f64"},
    {PART_DIVISION_START, "v_div_scale"},
    {PART_DIVISION_STEP, "v_div_fmas *_fma_f32 *_fmac_f32 *_mul_f32 v_fma_f64 v_fmac_f64 v_mul_f64"},
    {PART_DIVISION_END, "v_div_fixup_f32 v_div_fixup_f64"},
    {PART_ROUNDING_BIT, "v_bfe_u32"},
    {PART_ROUNDING_SUM, "v_add3_u32"},
    {PART_MOVE, "*_mov_b32"},
    {PART_OTHER, NULL},
};

/* The floats at which LLVM's expansions take another way. */
static const struct {
    uint32_t constant;
    IdiomPart core;
    Idiom idiom;
} GUARDS[] = {
    {0xC2FC0000, PART_EXP, IDIOM_EXP_DENORMALS},   /* -126 */
    {0xC2AEAC50, PART_EXP, IDIOM_EXP_DENORMALS},   /* ln 2^-126 */
    {0x42B17218, PART_EXP, IDIOM_EXP},             /* ln 2^128 */
    {0x00800000, PART_LOG, IDIOM_LOG_DENORMALS},   /* 2^-126 */
    {0x00800000, PART_ROOT, IDIOM_ROOT_DENORMALS}, /* the same */
    {0x0F800000, PART_ROOT, IDIOM_SQRT},           /* 2^-96 */
};

/* The operands after the result: `=` is the result's own register, `*` anything, and the rest stand for themselves. */
static const struct {
    const char *mnemonics, *operands;
} IDENTITIES[] = {
    {"v_mov_b32$ v_mov_b64$ v_accvgpr_mov_b32$", "="},
    {"v_bfi_b32$", "* = ="},
    {"v_cndmask_b32$", "= = *"},
    {"v_and_b32$ v_or_b32$ v_min_u32$ v_max_u32$ v_min_i32$ v_max_i32$", "= ="},
    {"v_or_b32$ v_xor_b32$ v_add_u32$ v_add_nc_u32$ v_lshlrev_b32$ v_lshrrev_b32$ v_ashrrev_i32$ v_subrev_u32$", "0 ="},
    {"v_or_b32$ v_xor_b32$ v_add_u32$ v_add_nc_u32$ v_sub_u32$ v_sub_nc_u32$", "= 0"},
    {"v_and_b32$", "-1 ="},
    {"v_mul_lo_u32$", "= 1"},
    {"v_mul_lo_u32$", "1 ="},
};

IdiomPart idiom_part_of(Chars operation) {
    Chars rest = operation;
    IdiomPart part = (IdiomPart)first_that_fits(PARTS, chars_take_until(&rest, ' '));
    return part == PART_ROUNDING_BIT && !chars_end_with(operation, ", 16, 1") ? PART_OTHER : part;
}

uint32_t literal_of(Chars operation) {
    const char *at = memmem(operation.start, chars_length(operation), " 0x", strlen(" 0x"));
    return at ? (uint32_t)strtoul(at, NULL, 16) : 0;
}

Idiom idiom_guarded_by(uint32_t constant, IdiomPart core) {
    for (size_t i = 0; i < COUNT_OF(GUARDS); i++)
        if (GUARDS[i].constant == constant && GUARDS[i].core == core)
            return GUARDS[i].idiom;
    return NO_IDIOM;
}

bool is_guard_constant(uint32_t constant) {
    for (size_t i = 0; i < COUNT_OF(GUARDS); i++)
        if (GUARDS[i].constant == constant)
            return true;
    return false;
}

static bool are_equal(Chars a, Chars b) {
    return chars_length(a) == chars_length(b) && !memcmp(a.start, b.start, chars_length(a));
}

/* A modifier after the last operand would change what it does. */
static bool operands_fit(Chars operands, Chars pattern) {
    Chars result = take_operand(&operands), operand = result;
    while (chars_length(pattern)) {
        Chars wanted = chars_take_until(&pattern, ' ');
        operand = take_operand(&operands);
        if (!chars_are(wanted, "*") && !are_equal(operand, chars_are(wanted, "=") ? result : wanted))
            return false;
    }
    return chars_length(result) && operand.end == operands.end;
}

bool changes_nothing(Chars operation) {
    Chars opcode = chars_take_until(&operation, ' ');
    for (size_t i = 0; !opcode_fits(opcode, "*_dpp *_sdwa") && i < COUNT_OF(IDENTITIES); i++)
        if (operands_fit(operation, chars_of_string(IDENTITIES[i].operands)) &&
            opcode_fits(mnemonic_of(opcode), IDENTITIES[i].mnemonics))
            return true;
    return false;
}

bool may_keep_bits(Chars operation) {
    return opcode_fits(chars_take_until(&operation, ' '), "*_f16 *_b16 *_i16 *_u16 *_bf16 *_fp8 *_bf8 *_sdwa");
}

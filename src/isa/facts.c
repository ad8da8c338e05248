#include "isa/facts.h"

#include "isa/matrix.h"
#include "isa/patterns.h"

const char *const CLASS_NAMES[CLASS_COUNT] = {"matrix", "valu", "salu",    "smem", "vmem",    "flat", "lds",
                                              "branch", "wait", "barrier", "nop",  "message", "other"};
const char *const UNIT_NAMES[UNIT_COUNT] = {"scratch", "memory", "lds", "scalar_memory", "vector", "other"};
const char *const ACCESS_NAMES[NO_ACCESS] = {"load", "store", "atomic"};
const char *const KIND_NAMES[NO_KIND] = {
    "accumulator", "conversion", "transcendental", "lane",    "move",   "select",  "float", "bit",
    "integer",     "scaled",     "to_lds",         "padding", "signal", "meeting", "end",   "priority"};

static const OpcodeRule CLASSES[] = {
    {CLASS_MATRIX, "v_mfma v_smfma v_wmma_f v_wmma_b v_wmma_i v_wmma_scale v_swmma"},
    {CLASS_VALU, "v_"},
    {CLASS_LDS, "ds_ lds_"},
    {CLASS_FLAT, "flat_"},
    {CLASS_VMEM, "global_ buffer_ tbuffer_ scratch_ image_ tensor_ cluster_"},
    {CLASS_WAIT, "s_wait"},
    {CLASS_BARRIER, "s_barrier"},
    {CLASS_NOP, "s_nop s_sleep s_delay_alu s_monitor_sleep"},
    {CLASS_BRANCH, "s_branch s_cbranch s_setpc s_swappc s_call s_set_pc s_swap_pc s_add_pc"},
    {CLASS_SMEM, "s_load s_store s_buffer_ s_scratch_ s_atomic s_dcache s_memtime s_memrealtime s_prefetch s_atc_probe "
                 "s_gl1_inv"},
    {CLASS_MESSAGE, "s_endpgm s_sendmsg s_ttracedata s_trap"},
    {CLASS_SALU, "s_"},
    {CLASS_OTHER, NULL},
};

static const OpcodeRule VECTOR_KINDS[] = {
    {KIND_ACCUMULATOR, "v_accvgpr"},
    {KIND_CONVERSION, "v_cvt v_pack"},
    {KIND_TRANSCENDENTAL, "v_exp v_log v_rcp v_rsq v_sqrt v_sin v_cos v_tanh v_div"},
    {KIND_LANE, "*lane *_dpp"},
    {KIND_MOVE, "v_mov v_pk_mov v_dual_mov v_swap"},
    {KIND_SELECT, "v_cmp *cndmask"},
    {KIND_FLOAT, "*_f16 *_f32 *_f64 *_bf16 *_bf8"},
    {KIND_BIT, "*_b16 *_b32 *_b64"},
    {KIND_INTEGER, NULL},
};

static const OpcodeRule OTHER_KINDS[] = {
    {KIND_SCALED, "v_mfma_scale v_wmma_scale"},
    {KIND_LANE, "ds_permute ds_bpermute ds_swizzle"},
    {KIND_TO_LDS, "*_load_lds *_to_lds"},
    {KIND_PADDING, "s_nop$"},
    {KIND_SIGNAL, "s_barrier_signal"},
    {KIND_MEETING, "s_barrier$ s_barrier_wait$"},
    {KIND_END, "s_endpgm"},
    {KIND_PRIORITY, "s_setprio"},
    {NO_KIND, NULL},
};

static const OpcodeRule ACCESSES[] = {
    {NO_ACCESS, "*prefetch *_unknown_ ds_permute ds_bpermute ds_swizzle ds_nop ds_gws ds_bvh image_get image_bvh"},
    {ACCESS_ATOMIC, "*atomic *xchg *cmpst"},
    {ACCESS_STORE, "*store ds_write"},
    {ACCESS_LOAD, "*load ds_read image_sample image_gather"},
    {ACCESS_ATOMIC, "ds_"},
    {NO_ACCESS, NULL},
};

/* Where the opcode has no size, the descriptor or a mask has it. */
static const OpcodeRule SIZES[] = {
    {0, "*_block"}, /* unknown: M0 says which registers move */
    {0, "image_ tensor_"},
    {8, "*format_d16_xyzw *d16_format_xyzw"},
    {6, "*format_d16_xyz *d16_format_xyz"},
    {4, "*format_d16_xy *d16_format_xy"},
    {2, "*format_d16 *d16_format *d16_hi_format"},
    {16, "*format_xyzw"},
    {12, "*format_xyz"},
    {8, "*format_xy"},
    {16, "*_b128 *dwordx4"},
    {64, "*_b512 *dwordx16"},
    {32, "*_b256 *dwordx8"},
    {12, "*_b96 *dwordx3"},
    {8, "*_b64 *_u64 *_i64 *_f64 *x2"},
    {4, "*_b32 *_pk_"},
    {2, "*short *_b16 *_u16 *_i16"},
    {1, "*byte *_b8 *_u8 *_i8"},
    {4, NULL},
};

static Unit unit_of(InstructionClass class_id, Chars opcode) {
    switch (class_id) {
    case CLASS_VMEM:
    case CLASS_FLAT:
        return chars_start_with(opcode, "scratch_") ? UNIT_SCRATCH : UNIT_MEMORY;
    case CLASS_LDS:
        return UNIT_LDS;
    case CLASS_SMEM:
        return UNIT_SCALAR_MEMORY;
    case CLASS_MATRIX:
    case CLASS_VALU:
        return UNIT_VECTOR;
    default:
        return UNIT_OTHER;
    }
}

static uint8_t lane_bytes_of(Chars opcode) {
    bool has_two_places = opcode_fits(opcode, "ds_read2 ds_write2 ds_wrxchg2 *_2addr");
    return (uint8_t)(first_that_fits(SIZES, opcode) * (has_two_places ? 2 : 1));
}

InstructionClass class_of_opcode(Chars opcode) {
    return (InstructionClass)first_that_fits(CLASSES, opcode);
}

Facts facts_of_opcode(Chars opcode, const Generation *generation) {
    Facts facts = {.class_id = class_of_opcode(opcode), .access = NO_ACCESS};
    facts.unit = unit_of(facts.class_id, opcode);
    facts.kind = (InstructionKind)first_that_fits(facts.class_id == CLASS_VALU ? VECTOR_KINDS : OTHER_KINDS, opcode);
    if (facts.unit < UNIT_VECTOR)
        facts.access = (Access)first_that_fits(ACCESSES, opcode);
    if (facts.access != NO_ACCESS)
        facts.lane_bytes = lane_bytes_of(opcode);
    MatrixShape shape;
    if (facts.class_id == CLASS_MATRIX && read_matrix_shape(opcode, &shape))
        facts.flops = 2 * shape.m * shape.n * shape.k * shape.blocks;
    if (chars_contain(opcode, "saveexec"))
        facts.mask_lanes = chars_end_with(opcode, "_b64") ? 64 : 32;
    facts.counters = counters_joined(opcode, facts.class_id, facts.access == ACCESS_STORE, generation);
    return facts;
}

void facts_add_operands(Facts *facts, Chars opcode, const Operands *operands, const Generation *generation) {
    if (operands->mask_lanes)
        facts->mask_lanes = operands->mask_lanes;
    if (operands->goes_to_lds)
        facts->kind = KIND_TO_LDS;
    /* An atomic is a load only if it returns the old value. */
    if (facts->access == ACCESS_ATOMIC && !operands->returns)
        facts->counters = counters_joined(opcode, facts->class_id, true, generation);
    if (facts->class_id == CLASS_WAIT)
        facts->counters = counters_awaited(opcode, operands, generation);
}

bool may_access_scratch_buffer(const Facts *facts, const Operands *operands) {
    return facts->class_id == CLASS_VMEM && facts->access != NO_ACCESS && operands->base == 0;
}

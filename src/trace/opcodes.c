#include "trace/opcodes.h"

const char *const CLASS_NAMES[CLASS_COUNT] = {"matrix", "valu", "salu",    "smem", "vmem",    "flat", "lds",
                                              "branch", "wait", "barrier", "nop",  "message", "other"};

/* The first prefix that fits decides. */
static const struct {
    const char *prefix;
    InstructionClass class_id;
} CLASSES[] = {
    {"v_mfma", CLASS_MATRIX},
    {"v_smfma", CLASS_MATRIX},
    {"v_wmma", CLASS_MATRIX},
    {"v_swmma", CLASS_MATRIX},
    {"v_", CLASS_VALU},
    {"ds_", CLASS_LDS},
    {"lds_", CLASS_LDS},
    {"flat_", CLASS_FLAT},
    {"global_", CLASS_VMEM},
    {"buffer_", CLASS_VMEM},
    {"tbuffer_", CLASS_VMEM},
    {"scratch_", CLASS_VMEM},
    {"image_", CLASS_VMEM},
    {"tensor_", CLASS_VMEM},
    {"cluster_", CLASS_VMEM},
    {"s_wait", CLASS_WAIT},
    {"s_barrier", CLASS_BARRIER},
    {"s_nop", CLASS_NOP},
    {"s_sleep", CLASS_NOP},
    {"s_delay_alu", CLASS_NOP},
    {"s_branch", CLASS_BRANCH},
    {"s_cbranch", CLASS_BRANCH},
    {"s_setpc", CLASS_BRANCH},
    {"s_swappc", CLASS_BRANCH},
    {"s_call", CLASS_BRANCH},
    {"s_set_pc", CLASS_BRANCH},
    {"s_swap_pc", CLASS_BRANCH},
    {"s_load", CLASS_SMEM},
    {"s_store", CLASS_SMEM},
    {"s_buffer_", CLASS_SMEM},
    {"s_scratch_", CLASS_SMEM},
    {"s_atomic", CLASS_SMEM},
    {"s_dcache", CLASS_SMEM},
    {"s_memtime", CLASS_SMEM},
    {"s_memrealtime", CLASS_SMEM},
    {"s_prefetch", CLASS_SMEM},
    {"s_atc_probe", CLASS_SMEM},
    {"s_gl1_inv", CLASS_SMEM},
    {"s_endpgm", CLASS_MESSAGE},
    {"s_sendmsg", CLASS_MESSAGE},
    {"s_ttracedata", CLASS_MESSAGE},
    {"s_trap", CLASS_MESSAGE},
    {"s_", CLASS_SALU},
    {"", CLASS_OTHER},
};

bool classify_instruction(Context *context, CodeRow *row) {
    const char *opcode = row->text->bytes + strspn(row->text->bytes, " \t");
    size_t kind = 0;
    while (!starts_with(opcode, CLASSES[kind].prefix))
        kind++;
    row->opcode = intern(context, opcode, strcspn(opcode, " \t"));
    row->class_id = CLASSES[kind].class_id;
    row->ends_wave = starts_with(opcode, "s_endpgm");
    row->class_name = intern_string(context, CLASS_NAMES[row->class_id]);
    return row->opcode && row->class_name;
}

bool awaits_workgroup(const CodeRow *row) {
    return !strcmp(row->opcode->bytes, "s_barrier") || !strcmp(row->opcode->bytes, "s_barrier_wait");
}

const char *const CATEGORY_NAMES[CATEGORY_COUNT] = {"none", "smem", "salu",  "vmem",    "flat",    "lds", "valu",
                                                    "jump", "next", "immed", "context", "message", "bvh"};

InstructionClass class_of_category(uint32_t category) {
    static const InstructionClass classes[] = {CLASS_OTHER, CLASS_SMEM, CLASS_SALU,   CLASS_VMEM,  CLASS_FLAT,
                                               CLASS_LDS,   CLASS_VALU, CLASS_BRANCH, CLASS_BRANCH};
    return category < COUNT_OF(classes) ? classes[category] : CLASS_OTHER;
}

#include "decode/opcodes.h"

/* The first prefix that fits decides. */
static const struct {
    const char *prefix, *class_name;
} CLASSES[] = {
    {"v_mfma", "matrix"},
    {"v_smfma", "matrix"},
    {"v_wmma", "matrix"},
    {"v_swmma", "matrix"},
    {"v_", "valu"},
    {"ds_", "lds"},
    {"lds_", "lds"},
    {"flat_", "flat"},
    {"global_", "vmem"},
    {"buffer_", "vmem"},
    {"tbuffer_", "vmem"},
    {"scratch_", "vmem"},
    {"image_", "vmem"},
    {"tensor_", "vmem"},
    {"s_wait", "wait"},
    {"s_barrier", "barrier"},
    {"s_nop", "nop"},
    {"s_sleep", "nop"},
    {"s_delay_alu", "nop"},
    {"s_branch", "branch"},
    {"s_cbranch", "branch"},
    {"s_setpc", "branch"},
    {"s_swappc", "branch"},
    {"s_call", "branch"},
    {"s_set_pc", "branch"},
    {"s_swap_pc", "branch"},
    {"s_load", "smem"},
    {"s_store", "smem"},
    {"s_buffer_", "smem"},
    {"s_scratch_", "smem"},
    {"s_atomic", "smem"},
    {"s_dcache", "smem"},
    {"s_memtime", "smem"},
    {"s_memrealtime", "smem"},
    {"s_prefetch", "smem"},
    {"s_endpgm", "message"},
    {"s_sendmsg", "message"},
    {"s_ttracedata", "message"},
    {"s_trap", "message"},
    {"s_", "salu"},
    {"", "other"},
};

bool classify_instruction(Context *context, CodeRow *row) {
    const char *opcode = row->text->bytes + strspn(row->text->bytes, " \t");
    size_t kind = 0;
    while (!starts_with(opcode, CLASSES[kind].prefix))
        kind++;
    row->opcode = intern(context, opcode, strcspn(opcode, " \t"));
    row->class_name = intern_string(context, CLASSES[kind].class_name);
    return row->opcode && row->class_name;
}

const char *category_name(uint32_t category, bool is_v2) {
    enum { FIRST_DIFFERENT = 10 };
    static const char *const names[CATEGORY_COUNT] = {"none", "smem", "salu",  "vmem",    "flat",    "lds", "valu",
                                                      "jump", "next", "immed", "context", "message", "bvh"};
    static const char *const v2_names[] = {"branch", "getpc", "setpc", "swappc", "lane-io", "pc-info", "wave-end"};
    if (category >= CATEGORY_COUNT)
        return NULL;
    return is_v2 && category >= FIRST_DIFFERENT ? v2_names[category - FIRST_DIFFERENT] : names[category];
}

#include "isa/categories.h"

#include "isa/patterns.h"

const char *const CATEGORY_NAMES[CATEGORY_COUNT] = {"none", "smem", "salu",  "vmem",    "flat",    "lds", "valu",
                                                    "jump", "next", "immed", "context", "message", "bvh"};

InstructionClass class_of_category(uint32_t category) {
    static const InstructionClass classes[] = {CLASS_OTHER, CLASS_SMEM, CLASS_SALU,   CLASS_VMEM,  CLASS_FLAT,
                                               CLASS_LDS,   CLASS_VALU, CLASS_BRANCH, CLASS_BRANCH};
    return category < COUNT_OF(classes) ? classes[category] : CLASS_OTHER;
}

#define NEED_NO_UNIT \
    "s_nop s_sleep s_wakeup s_sendmsg s_setprio s_setkill s_sethalt s_trap s_endpgm s_icache_inv s_incperf s_decperf " \
    "s_ttrace s_unknown_sopp "
#define SCALAR_MEMORY "s_load s_store s_buffer s_atomic s_atc s_scratch s_dcache s_memrealtime s_unknown_smem "
#define VECTOR_MEMORY "buffer_ tbuffer_ global_ scratch_ image_"

static const OpcodeRule GFX9_RULES[] = {{BRANCH, "*branch"},
                                        {SCALED, "v_mfma_scale_"},
                                        {VALU, "v_"},
                                        {BARRIER_ENTRY, "s_barrier"},
                                        {IMMED, NEED_NO_UNIT "s_waitcnt s_setvskip"},
                                        {SMEM, SCALAR_MEMORY},
                                        {SALU, "s_"},
                                        {VMEM, VECTOR_MEMORY},
                                        {FLAT, "flat_"},
                                        {LDS, "ds_"},
                                        {SILENT, NULL}};

static const OpcodeRule RDNA_RULES[] = {
    {BRANCH, "*branch"},
    {VALU, "v_"},
    {SILENT, "s_delay s_wait_alu s_wait_dep s_set_vgpr buffer_nop"},
    {SALU, "s_setprio_inc"},
    {IMMED, NEED_NO_UNIT "s_wait s_set_inst s_inst_prefetch s_version s_barrier s_clause s_monitor"},
    {SMEM, SCALAR_MEMORY "s_prefetch"},
    {SALU, "s_"},
    {FLAT, "flat_"},
    {LDS, "ds_ lds_"},
    {BVH, "image_bvh"},
    {VMEM, VECTOR_MEMORY " cluster_ tensor_ dds_"},
    {UNKNOWN_KIND, NULL}};

static uint16_t plain_fits_of(uint8_t kind) {
    static const uint32_t others[NO_CODE] = {
        [BRANCH] = 1 << JUMP | 1 << NEXT, [BARRIER_ENTRY] = 1 << IMMED, [IMMED] = 1 << MESSAGE, [VMEM] = 1 << FLAT};
    return (uint16_t)(others[kind] | (kind < UNTYPED ? 1U << kind : 0));
}

RowFit row_fit_of(Chars opcode, const Generation *generation) {
    RowFit fit = {.kind = (uint8_t)first_that_fits(generation->number == 9 ? GFX9_RULES : RDNA_RULES, opcode),
                  .is_waitcnt = chars_start_with(opcode, "s_waitcnt"),
                  .ends_wave = chars_start_with(opcode, "s_endpgm"),
                  .may_be_mute = generation->number >= 12 && chars_start_with(opcode, "s_barrier_wait")};
    if (generation->number >= 12 && chars_start_with(opcode, "ds_bvh"))
        fit.kind = BVH;
    fit.is_landmark = fit.kind == BRANCH ||
                      ((fit.is_waitcnt || chars_contain(opcode, "_load_")) && !chars_contain(opcode, "scratch_"));
    fit.plain_fits = fit.may_be_mute ? 0 : plain_fits_of(fit.kind);
    /* AMD's decoder takes it for scalar arithmetic, and loses its place. */
    if (chars_are(opcode, "s_memtime"))
        fit.plain_fits |= 1 << SMEM;
    return fit;
}

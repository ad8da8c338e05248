#include "isa/counters.h"

#include "isa/facts.h"
#include "isa/patterns.h"

#define BIT(counter) ((uint16_t)(1U << COUNTER_##counter))

static const char *const NAMES[COUNTER_COUNT] = {"bvhcnt",  "expcnt",    "samplecnt", "kmcnt", "storecnt",
                                                 "loadcnt", "tensorcnt", "asynccnt",  "dscnt"};
static const char *const OLDER_NAMES[COUNTER_COUNT] = {
    [COUNTER_EXPORT] = "expcnt", [COUNTER_STORE] = "vscnt", [COUNTER_LOAD] = "vmcnt", [COUNTER_DS] = "lgkmcnt"};

const char *wait_counter_name(Counter counter, const Generation *generation) {
    return generation->has_split_counters || !OLDER_NAMES[counter] ? NAMES[counter] : OLDER_NAMES[counter];
}

static uint16_t vector_counter(Chars opcode, bool only_writes, const Generation *generation) {
    if (opcode_fits(opcode, "buffer_gl"))
        return 0;
    if (generation->has_split_counters) {
        if (opcode_fits(opcode, "*_bvh"))
            return BIT(BVH);
        if (opcode_fits(opcode, "tensor_load tensor_store"))
            return BIT(TENSOR);
        if (opcode_fits(opcode, "*_async_"))
            return BIT(ASYNC);
        if (opcode_fits(opcode, "image_sample image_gather image_msaa"))
            return BIT(SAMPLE);
    }
    return generation->has_store_counter && (only_writes || opcode_fits(opcode, "global_wb tensor_")) ? BIT(STORE)
                                                                                                      : BIT(LOAD);
}

static uint16_t lds_counter(Chars opcode) {
    if (opcode_fits(opcode, "*param_load *ds_direct"))
        return BIT(EXPORT);
    return opcode_fits(opcode, "*_async_") ? BIT(ASYNC) : BIT(DS);
}

CounterFacts counters_joined(Chars opcode, int class_id, bool only_writes, const Generation *generation) {
    uint16_t scalar = generation->has_split_counters ? BIT(SCALAR) : BIT(DS);
    if (opcode_fits(opcode, "*_prefetch"))
        return (CounterFacts){0};
    switch (class_id) {
    case CLASS_SMEM:
        return (CounterFacts){.joins = scalar, .returns_out_of_order = true};
    case CLASS_LDS:
        return (CounterFacts){.joins = lds_counter(opcode)};
    case CLASS_VMEM:
        return (CounterFacts){.joins = vector_counter(opcode, only_writes, generation)};
    case CLASS_FLAT:
        return (CounterFacts){.joins = BIT(DS) | vector_counter(opcode, only_writes, generation),
                              .returns_out_of_order = !generation->flat_keeps_order};
    default:
        break;
    }
    if (opcode_fits(opcode, "s_sendmsg s_get_barrier_state s_barrier_signal_isfirst s_barrier_leave$"))
        return (CounterFacts){.joins = scalar, .counts_twice = opcode_fits(opcode, "s_sendmsg_rtn")};
    return (CounterFacts){.joins = opcode_fits(opcode, "exp$ export$") ? BIT(EXPORT) : 0};
}

static void add_limit(CounterFacts *facts, Counter counter, int32_t limit) {
    if (limit == NO_COUNT)
        return;
    facts->waits_on |= (uint16_t)(1U << counter);
    facts->limits[counter] = (uint8_t)limit;
}

CounterFacts counters_awaited(Chars opcode, const Operands *operands, const Generation *generation) {
    enum { FIELD_MASK = 63, FIRST_FIELD_SHIFT = 8 };
    CounterFacts facts = {.waits_on = chars_are(opcode, "s_wait_idle") ? (1 << COUNTER_COUNT) - 1 : 0};
    add_limit(&facts, COUNTER_LOAD, operands->vmcnt);
    add_limit(&facts, COUNTER_EXPORT, operands->expcnt);
    add_limit(&facts, COUNTER_DS, operands->lgkmcnt);
    /* gfx12 still takes the older form, in which one count is of LDS and of scalar memory. */
    if (generation->has_split_counters)
        add_limit(&facts, COUNTER_SCALAR, operands->lgkmcnt);
    int32_t immediate = operands->immediate < 0 ? 0 : operands->immediate;
    bool has_two_fields = chars_end_with(opcode, "cnt_dscnt");
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const char *older = OLDER_NAMES[counter];
        bool is_named = older && chars_end_with(opcode, older);
        is_named |= chars_start_with(opcode, "s_wait_") && chars_contain(opcode, NAMES[counter]);
        if (is_named && has_two_fields)
            add_limit(&facts, counter, immediate >> (counter == COUNTER_DS ? 0 : FIRST_FIELD_SHIFT) & FIELD_MASK);
        else if (is_named)
            add_limit(&facts, counter, immediate < NO_COUNT ? immediate : NO_COUNT - 1);
    }
    return facts;
}

void spell_wait(Buffer *text, int vmcnt, int lgkmcnt) {
    enum { MOST_VMCNT = 63, MOST_LGKMCNT = 15 };
    buffer_add_string(text, "s_waitcnt");
    if (vmcnt != NO_COUNT || lgkmcnt == NO_COUNT)
        buffer_format(text, " vmcnt(%d)", vmcnt < MOST_VMCNT ? vmcnt : MOST_VMCNT);
    if (lgkmcnt != NO_COUNT)
        buffer_format(text, " lgkmcnt(%d)", lgkmcnt < MOST_LGKMCNT ? lgkmcnt : MOST_LGKMCNT);
}

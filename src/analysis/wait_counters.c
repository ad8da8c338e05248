#include "analysis/wait_counters.h"

const char *const CAUSE_NAMES[CAUSE_COUNT] = {"memory wait", "LDS wait", "barrier", "memory issue",
                                              "VALU",        "matrix",   "other",   "ending"};

#define BIT(counter) ((uint16_t)(1U << COUNTER_##counter))

enum { SPLIT_STORES = 10, SPLIT_ALL = 12 }; /* the generations that brought more counters */

/* Vector memory comes before LDS and scalar memory. */
static const int SLOWNESS[COUNTER_COUNT] = {
    [COUNTER_EXPORT] = 0, [COUNTER_SCALAR] = 1, [COUNTER_DS] = 2,     [COUNTER_STORE] = 3, [COUNTER_BVH] = 4,
    [COUNTER_SAMPLE] = 4, [COUNTER_LOAD] = 4,   [COUNTER_TENSOR] = 4, [COUNTER_ASYNC] = 4};

static void add_limit(CounterRule *rule, Counter counter, unsigned long limit) {
    rule->waits_on |= (uint16_t)(1U << counter);
    rule->limits[counter] = (uint8_t)min_size(limit, UINT8_MAX);
}

static unsigned long last_operand(const char *text) {
    const char *space = strrchr(text, ' ');
    return space ? strtoul(space + 1, NULL, 0) : 0;
}

static void read_wait(CounterRule *rule, const char *opcode, const char *text, int generation) {
    static const struct {
        const char *name;
        Counter counter;
    } names[] = {{"vmcnt", COUNTER_LOAD},       {"vscnt", COUNTER_STORE},   {"lgkmcnt", COUNTER_DS},
                 {"expcnt", COUNTER_EXPORT},    {"loadcnt", COUNTER_LOAD},  {"storecnt", COUNTER_STORE},
                 {"dscnt", COUNTER_DS},         {"_kmcnt", COUNTER_SCALAR}, {"samplecnt", COUNTER_SAMPLE},
                 {"tensorcnt", COUNTER_TENSOR}, {"bvhcnt", COUNTER_BVH},    {"asynccnt", COUNTER_ASYNC}};
    enum { FIELD_MASK = 63, FIRST_FIELD_SHIFT = 8 };
    bool is_packed = strstr(opcode, "cnt_dscnt") != NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *at = strstr(text, names[i].name);
        if (!at)
            continue;
        at += strlen(names[i].name);
        unsigned long limit = *at == '(' ? strtoul(at + 1, NULL, 0) : last_operand(text);
        if (is_packed)
            limit = limit >> (names[i].counter == COUNTER_DS ? 0 : FIRST_FIELD_SHIFT) & FIELD_MASK;
        add_limit(rule, names[i].counter, limit);
    }
    if (!strcmp(opcode, "s_wait_idle"))
        rule->waits_on = (1 << COUNTER_COUNT) - 1;
    else if (!strcmp(opcode, "s_waitcnt") && !rule->waits_on && !last_operand(text))
        rule->waits_on = BIT(LOAD) | BIT(DS) | BIT(EXPORT);
    rule->cause = rule->waits_on & ~(BIT(DS) | BIT(EXPORT)) ? CAUSE_MEMORY_WAIT
                  : rule->waits_on & BIT(DS)                ? CAUSE_LDS_WAIT
                                                            : CAUSE_OTHER;
    /* gfx12 still takes the older form, in which one count is of LDS and of scalar memory. */
    if (generation >= SPLIT_ALL && !strcmp(opcode, "s_waitcnt") && rule->waits_on & BIT(DS))
        add_limit(rule, COUNTER_SCALAR, rule->limits[COUNTER_DS]);
}

/* An atomic is a load only if it returns the old value. */
static bool only_writes(const char *opcode, const char *text) {
    return strstr(opcode, "store") || starts_with(opcode, "global_wb") ||
           (strstr(opcode, "atomic") && !strstr(text, " glc") && !strstr(text, "TH_ATOMIC_RETURN") &&
            !strstr(text, "_RT_RETURN") && !strstr(text, "_NT_RETURN"));
}

static uint16_t vector_counter(const char *opcode, bool is_store, int generation) {
    if (strstr(opcode, "_prefetch") || starts_with(opcode, "buffer_gl"))
        return 0;
    if (generation >= SPLIT_ALL) {
        if (strstr(opcode, "_bvh"))
            return BIT(BVH);
        if (starts_with(opcode, "tensor_"))
            return BIT(TENSOR);
        if (strstr(opcode, "_async_"))
            return BIT(ASYNC);
        if (starts_with(opcode, "image_sample") || starts_with(opcode, "image_gather") ||
            starts_with(opcode, "image_msaa"))
            return BIT(SAMPLE);
    }
    return is_store ? BIT(STORE) : BIT(LOAD);
}

static bool gets_an_answer(const char *opcode) {
    return starts_with(opcode, "s_sendmsg") || starts_with(opcode, "s_get_barrier_state") ||
           starts_with(opcode, "s_barrier_signal_isfirst") || !strcmp(opcode, "s_barrier_leave");
}

static CounterRule rule_of(const CodeRow *row, int generation) {
    const char *opcode = row->opcode->bytes, *text = row->text->bytes;
    uint16_t scalar = generation >= SPLIT_ALL ? BIT(SCALAR) : BIT(DS);
    CounterRule rule = {
        .repeats = 1, .is_store = generation >= SPLIT_STORES && only_writes(opcode, text), .cause = CAUSE_MEMORY_ISSUE};
    switch (row->class_id) {
    case CLASS_WAIT:
        read_wait(&rule, opcode, text, generation);
        break;
    case CLASS_SMEM:
        rule.queues = rule.unorders = scalar;
        break;
    case CLASS_LDS:
        rule.queues = strstr(opcode, "param_load") || strstr(opcode, "ds_direct") ? BIT(EXPORT) : BIT(DS);
        break;
    case CLASS_VMEM:
        rule.queues = vector_counter(opcode, rule.is_store, generation);
        break;
    case CLASS_FLAT:
        rule.is_flat = !strstr(opcode, "_prefetch");
        *(generation == 9 ? &rule.unorders : &rule.queues) =
            rule.is_flat ? BIT(DS) | (rule.is_store ? BIT(STORE) : BIT(LOAD)) : 0;
        break;
    default:
        rule.cause = row->ends_wave                   ? CAUSE_ENDING
                     : row->class_id == CLASS_BARRIER ? CAUSE_BARRIER
                     : row->class_id == CLASS_VALU    ? CAUSE_VALU
                     : row->class_id == CLASS_MATRIX  ? CAUSE_MATRIX
                                                      : CAUSE_OTHER;
        rule.queues = gets_an_answer(opcode)                                ? scalar
                      : !strcmp(opcode, "exp") || !strcmp(opcode, "export") ? BIT(EXPORT)
                                                                            : 0;
        rule.repeats = generation >= SPLIT_STORES && starts_with(opcode, "s_sendmsg_rtn") ? 2 : 1;
    }
    return rule;
}

static Awaited awaited_of(InstructionClass class_id) {
    if (class_id == CLASS_VMEM || class_id == CLASS_FLAT)
        return AWAITED_VECTOR;
    return class_id == CLASS_LDS ? AWAITED_LDS : class_id == CLASS_SMEM ? AWAITED_SCALAR : AWAITED_NOTHING;
}

static void keep_order(CounterRule *rule) {
    rule->queues |= rule->unorders;
    rule->unorders = 0;
    rule->is_flat = false;
}

bool wait_tracker_start(WaitTracker *tracker, const Trace *trace, Retiring retiring) {
    const Code *code = &trace->code;
    int generation = trace->index.generation == MISSING ? 9 : (int)trace->index.generation;
    *tracker = (WaitTracker){.rules = new_array(CounterRule, code->rows.count)};
    for (size_t i = 0; tracker->rules && i < code->rows.count; i++) {
        CounterRule rule = rule_of(&code->rows.items[i], generation);
        if (retiring == RETIRE_IN_ORDER)
            keep_order(&rule);
        rule.awaited = (uint8_t)awaited_of(code->rows.items[i].class_id);
        rule.has_effect = rule.queues | rule.unorders | rule.waits_on;
        rule.is_simple = __builtin_popcount(rule.queues) == 1 && rule.repeats == 1 &&
                         !(rule.unorders | rule.waits_on) && !rule.is_flat;
        tracker->has_queued_flat |= rule.is_flat && rule.queues;
        tracker->rules[i] = rule;
    }
    return tracker->rules != NULL;
}

void wait_tracker_begin_wave(WaitTracker *tracker) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        tracker->queues[counter].count = 0;
    tracker->flat[0].count = tracker->flat[1].count = tracker->unordered = 0;
    tracker->flat_lead[0] = tracker->flat_lead[1] = 0;
}

void wait_tracker_free(WaitTracker *tracker) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        vec_free(&tracker->queues[counter]);
    vec_free(&tracker->flat[0]);
    vec_free(&tracker->flat[1]);
    vec_free(&tracker->retired);
    free(tracker->rules);
    *tracker = (WaitTracker){0};
}

static inline void retire(WaitTracker *tracker, Operations *queue, size_t kept) {
    Operations *retired = &tracker->retired;
    if (queue->count <= kept)
        return;
    size_t count = queue->count - kept;
    if (UNLIKELY(!vec_reserve(retired, retired->count + count))) {
        tracker->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        retired->items[retired->count + i] = queue->items[i];
    retired->count += count;
    queue->count = kept;
    if (kept)
        memmove(queue->items, queue->items + count, kept * sizeof *queue->items);
}

/* A flat access is in two queues, and is retired by the first that it leaves. */
static void drop_retired_flat(WaitTracker *tracker, size_t first, int direction) {
    Operations *retired = &tracker->retired;
    size_t kept = first;
    for (size_t i = first; i < retired->count; i++) {
        const CounterRule *rule = &tracker->rules[retired->items[i].row];
        if (!rule->is_flat || (tracker->flat_lead[rule->is_store] += direction) * direction > 0)
            retired->items[kept++] = retired->items[i];
    }
    retired->count = kept;
}

/* Flat stores alone do not explain a wait on LDS, so they stay pending. */
static void hold_back_flat_stores(WaitTracker *tracker, size_t first) {
    Operations *retired = &tracker->retired;
    for (size_t i = first; i < retired->count; i++)
        if (!tracker->rules[retired->items[i].row].is_flat || !tracker->rules[retired->items[i].row].is_store)
            return;
    for (size_t i = first; i < retired->count; i++)
        tracker->failed |= !vec_push(&tracker->flat[1], retired->items[i]);
    retired->count = first;
}

static inline void wait_on(WaitTracker *tracker, Counter counter, uint8_t limit) {
    uint16_t bit = (uint16_t)(1U << counter);
    if (!limit)
        tracker->unordered &= (uint16_t)~bit;
    if (tracker->unordered & bit)
        return;
    size_t before = tracker->retired.count;
    if (counter == COUNTER_LOAD || counter == COUNTER_DS || counter == COUNTER_STORE)
        retire(tracker, &tracker->flat[counter == COUNTER_STORE], 0);
    size_t first_queued = tracker->retired.count;
    retire(tracker, &tracker->queues[counter], limit);
    if (UNLIKELY(tracker->has_queued_flat)) {
        drop_retired_flat(tracker, first_queued, counter == COUNTER_DS ? -1 : 1);
        if (counter == COUNTER_DS)
            hold_back_flat_stores(tracker, first_queued);
    }
    if (counter == COUNTER_DS && tracker->retired.count > before)
        retire(tracker, &tracker->flat[1], 0);
}

static Cause cause_of_wait(const WaitTracker *tracker, Cause otherwise) {
    const Cause causes[] = {otherwise, CAUSE_MEMORY_WAIT, CAUSE_LDS_WAIT, CAUSE_MEMORY_WAIT};
    int64_t slowest = AWAITED_NOTHING;
    for (size_t i = 0; i < tracker->retired.count; i++)
        slowest = max_i64(slowest, tracker->rules[tracker->retired.items[i].row].awaited);
    return causes[slowest];
}

Cause wait_tracker_apply(WaitTracker *tracker, int32_t row) {
    const CounterRule *rule = &tracker->rules[row];
    tracker->unordered |= rule->unorders;
    Operation operation = {row, tracker->tag};
    if (rule->is_flat && rule->unorders)
        tracker->failed |= !vec_push(&tracker->flat[rule->is_store], operation);
    for (unsigned rest = rule->queues; rest; rest &= rest - 1)
        for (int i = 0; i < rule->repeats; i++)
            tracker->failed |= !vec_push(&tracker->queues[__builtin_ctz(rest)], operation);
    if (!rule->waits_on)
        return rule->cause;
    int slowest = 0;
    for (unsigned rest = rule->waits_on; rest; rest &= rest - 1) {
        Counter counter = (Counter)__builtin_ctz(rest);
        size_t before = tracker->retired.count;
        wait_on(tracker, counter, rule->limits[counter]);
        if (tracker->retired.count > before && SLOWNESS[counter] >= slowest) {
            tracker->awaited = *vec_last(&tracker->retired);
            slowest = SLOWNESS[counter];
        }
    }
    return cause_of_wait(tracker, rule->cause);
}

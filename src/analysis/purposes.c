#include "analysis/purposes.h"

#include "base/disjoint_sets.h"

const char *const PURPOSE_NAMES[NO_PURPOSE] = {"address", "matrix_operand", "stored", "control", "mixed"};

/* A spill only puts a value aside, so it counts as a store only if the value has no other end. */
enum { END_SPILLED = 1 << PURPOSE_MIXED };

typedef struct {
    Dataflow *flow;
    VEC(uint32_t) changed;
} Spreading;

static bool add_ends(Spreading *spreading, uint32_t id, unsigned ends) {
    Value *value = &spreading->flow->values.items[id];
    if (!(ends & ~value->ends))
        return true;
    value->ends |= (uint8_t)ends;
    return vec_push(&spreading->changed, id);
}

/* Whether what it reads goes on into its result. */
static bool computes(const Facts *facts) {
    return facts->class_id == CLASS_VALU || facts->class_id == CLASS_SALU || facts->kind == KIND_LANE;
}

static unsigned end_of_use(const Facts *facts, const RegisterUse *use) {
    if (use->role == ROLE_WRITE)
        return is_exec(use->number) ? 1 << PURPOSE_CONTROL : 0;
    if (use->role == ROLE_IMPLIED || use->role == ROLE_KEPT || computes(facts))
        return 0;
    if (use->role == ROLE_ADDRESS)
        return 1 << PURPOSE_ADDRESS;
    if (facts->class_id == CLASS_MATRIX)
        return 1 << PURPOSE_MATRIX_OPERAND;
    if (facts->unit == UNIT_SCRATCH)
        return END_SPILLED;
    return facts->unit < UNIT_VECTOR ? 1 << PURPOSE_STORED : 1 << PURPOSE_CONTROL;
}

static bool pass_back(Spreading *spreading, const Code *code, Value value) {
    Dataflow *flow = spreading->flow;
    if (value.origin == ORIGIN_MERGED)
        for (const uint32_t *source = &flow->sources.items[value.first_source]; *source != NO_VALUE; source++)
            if (!add_ends(spreading, *source, value.ends))
                return false;
    uint8_t *ends = &flow->rows[value.row].ends[value.half];
    if (value.origin != ORIGIN_WRITTEN || !(value.ends & ~*ends))
        return true;
    *ends |= value.ends;
    bool passes_all = computes(&code->rows.items[value.row].facts);
    FOR_USES (use, flow, value.row) {
        bool passes = use->role == ROLE_KEPT || (passes_all && use->role < ROLE_IMPLIED);
        if (passes && use->half == value.half && !add_ends(spreading, use->value, *ends))
            return false;
    }
    return true;
}

bool find_purposes(Dataflow *flow, const Code *code) {
    Spreading spreading = {.flow = flow};
    bool ok = true;
    for (size_t row = 0; ok && row < flow->row_count; row++)
        if (is_followed(flow, row))
            FOR_USES (use, flow, row)
                ok = ok && add_ends(&spreading, use->value, end_of_use(&code->rows.items[row].facts, use));
    while (ok && spreading.changed.count)
        ok = pass_back(&spreading, code, flow->values.items[spreading.changed.items[--spreading.changed.count]]);
    vec_free(&spreading.changed);
    return ok;
}

Purpose purpose_of_ends(unsigned ends) {
    if (ends == END_SPILLED)
        return PURPOSE_STORED;
    ends &= ~(unsigned)END_SPILLED;
    if (!ends)
        return NO_PURPOSE;
    return ends & (ends - 1) ? PURPOSE_MIXED : (Purpose)__builtin_ctz(ends);
}

Purpose purpose_of_row(const Dataflow *flow, const Code *code, size_t row) {
    if (code->rows.items[row].facts.class_id != CLASS_VALU)
        return NO_PURPOSE;
    return purpose_of_ends(flow->rows[row].ends[0] | flow->rows[row].ends[1]);
}

int32_t *find_chains(const Dataflow *flow, const Code *code) {
    int32_t *chains = new_array(int32_t, flow->row_count);
    if (!chains)
        return NULL;
    sets_start(chains, flow->row_count);
    for (size_t row = 0; row < flow->row_count; row++) {
        Purpose purpose = purpose_of_row(flow, code, row);
        if (purpose == NO_PURPOSE)
            continue;
        FOR_USES (use, flow, row) {
            const Value *value = &flow->values.items[use->value];
            if (use->role < ROLE_IMPLIED && value->origin == ORIGIN_WRITTEN &&
                block_at(&flow->graph, (size_t)value->row) == block_at(&flow->graph, row) &&
                purpose_of_row(flow, code, (size_t)value->row) == purpose)
                sets_join(chains, (int32_t)row, value->row);
        }
    }
    for (size_t row = 0; row < flow->row_count; row++)
        chains[row] = chains[chains[row]];
    return chains;
}

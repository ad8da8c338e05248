#include "analysis/pieces.h"

/* The states of the gap before an instruction, of its stall, and of the rest. */
typedef struct CuttingRule {
    int32_t matrix_cycles; /* negative if they are not known */
    uint8_t gap, stall, rest;
} CuttingRule;

typedef enum { SCRATCH, MEMORY, LDS, SCALAR_MEMORY, VECTOR, OTHER, UNIT_COUNT } Unit;

/* The states before this one have a cause for each unit. */
enum { UNIT_STATES = STATE_BARRIER };

#define OF_UNIT(unit) unit "_issue", unit "_stall", unit "_wait"
const char *const ELAPSED_CAUSE_NAMES[ELAPSED_CAUSE_COUNT] = {
    OF_UNIT("scratch"), OF_UNIT("memory"), OF_UNIT("lds"), OF_UNIT("scalar_memory"),
    OF_UNIT("vector"),  OF_UNIT("other"),  "barrier",      "idle",
    "ending",           "matrix",          "unknown"};

static Unit unit_of(const CodeRow *row) {
    switch (row->class_id) {
    case CLASS_VMEM:
    case CLASS_FLAT:
        return starts_with(row->opcode->bytes, "scratch_") ? SCRATCH : MEMORY;
    case CLASS_LDS:
        return LDS;
    case CLASS_SMEM:
        return SCALAR_MEMORY;
    case CLASS_MATRIX:
    case CLASS_VALU:
        return VECTOR;
    default:
        return OTHER;
    }
}

int culprit_cause(Culprit culprit, const Code *code) {
    const CodeRow *row = culprit_row(culprit, code);
    int state = (int)culprit_state(culprit);
    if (!row)
        return ELAPSED_CAUSE_COUNT - 1;
    return (state < UNIT_STATES ? (int)unit_of(row) : UNIT_COUNT - 1) * UNIT_STATES + state;
}

static CuttingRule rule_of(const CodeRow *row, MatrixModel model) {
    if (row->ends_wave)
        return (CuttingRule){0, STATE_ENDING, STATE_ENDING, STATE_ENDING};
    switch (row->class_id) {
    case CLASS_WAIT:
        return (CuttingRule){0, STATE_IDLE, STATE_WAIT, STATE_WAIT};
    case CLASS_BARRIER:
        return (CuttingRule){0, STATE_IDLE, STATE_BARRIER, STATE_BARRIER};
    case CLASS_NOP:
        return (CuttingRule){0, STATE_IDLE, STATE_STALL, STATE_STALL};
    default:
        return (CuttingRule){(int32_t)max_i64(matrix_cycles(row, model), -1), STATE_IDLE, STATE_STALL, STATE_ISSUE};
    }
}

bool cutter_start(Cutter *cutter, Trace *trace, const WaveList *waves, MatrixModel model, ScopePlan plan,
                  ScopeTree *tree, sqtt_error *err) {
    const Code *code = &trace->code;
    *cutter = (Cutter){.code = code, .rules = new_array(CuttingRule, code->rows.count + 1)};
    if (!cutter->rules || !wait_tracker_start(&cutter->waits, trace, RETIRE_IN_ORDER))
        return fail_memory(err);
    for (size_t i = 0; i < code->rows.count; i++)
        cutter->rules[i] = rule_of(&code->rows.items[i], model);
    cutter->rules[code->rows.count] = (CuttingRule){0, STATE_IDLE, STATE_STALL, STATE_ISSUE};
    return scope_walk_start(&cutter->scopes, trace, waves, plan, tree, err);
}

/* Gives the new last piece. It writes in any case, since a branch here is hard to predict. */
static inline Piece *extend(Piece *last, int64_t *reached, int64_t stop, Culprit culprit) {
    last[1] = (Piece){stop, culprit};
    last += stop > *reached;
    *reached = max_i64(*reached, stop);
    return last;
}

static uint32_t scope_of(Cutter *cutter, Instruction instruction) {
    return scope_walk_step(&cutter->scopes, &instruction);
}

bool cutter_cut(Cutter *cutter, const TracedWave *traced, Pieces *pieces) {
    enum { MOST_PER_INSTRUCTION = 3, AT_THE_ENDS = 2 };
    InstructionWalk walk = traced->instructions;
    if (!vec_reserve(pieces, MOST_PER_INSTRUCTION * (size_t)(walk.end - walk.next) + AT_THE_ENDS) ||
        !scope_walk_begin_wave(&cutter->scopes, traced->wave))
        return false;
    wait_tracker_begin_wave(&cutter->waits);
    cutter->windows.count = 0;
    const uint32_t unlisted = (uint32_t)cutter->code->rows.count;
    int64_t reached = walk.reached;
    Piece *last = pieces->items;
    *last = (Piece){reached, culprit_of(unlisted, STATE_IDLE, NO_SCOPE)};
    for (Instruction at; next_execution(&walk, &at);) {
        if (UNLIKELY(at.row == UNMATCHED_ROW))
            continue;
        uint32_t row = at.row < 0 ? unlisted : (uint32_t)at.row, scope = scope_of(cutter, at);
        if (UNLIKELY(scope == SCOPE_FAILED))
            return false;
        CuttingRule rule = cutter->rules[row];
        last = extend(last, &reached, at.time, culprit_of(row, rule.gap, scope));
        cutter->waits.tag = scope;
        wait_tracker_step(&cutter->waits, &at);
        if (cutter->waits.retired.count) {
            row = (uint32_t)cutter->waits.awaited.row;
            scope = cutter->waits.awaited.tag;
        }
        int64_t issue = at.time + min_i64(at.stall, at.duration);
        last = extend(last, &reached, rule.stall == rule.rest ? reached : issue, culprit_of(row, rule.stall, scope));
        last = extend(last, &reached, at.time + at.duration, culprit_of(row, rule.rest, scope));
        if (LIKELY(!rule.matrix_cycles))
            continue;
        cutter->met_unknown_matrix |= rule.matrix_cycles < 0;
        MatrixWindow window = {issue, issue + rule.matrix_cycles, culprit_of(row, STATE_MATRIX, scope), traced->wave};
        if (rule.matrix_cycles > 0 && !vec_push(&cutter->windows, window))
            return false;
    }
    *++last = (Piece){INT64_MAX, culprit_of(unlisted, STATE_ISSUE, NO_SCOPE)};
    pieces->count = (size_t)(last + 1 - pieces->items);
    return !cutter->waits.failed;
}

void cutter_free(Cutter *cutter) {
    free(cutter->rules);
    wait_tracker_free(&cutter->waits);
    scope_walk_free(&cutter->scopes);
    vec_free(&cutter->windows);
}

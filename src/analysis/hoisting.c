#include "analysis/hoisting.h"

const char *const HOLD_NAMES[HOLD_COUNT] = {"address", "store", "barrier", "mask", "lds", "branch"};

/* These keep the time linear in the code. */
enum { MOST_ROWS = 1024, MOST_VALUES = 256 };

static bool is_address_of(const RegisterUse *use) {
    return use->role == ROLE_ADDRESS || use->role == ROLE_READ;
}

static int32_t find_address_load(const Dataflow *flow, const Code *code, int32_t row, ValueSearch *search) {
    value_search_begin(search, flow);
    FOR_USES (use, flow, row)
        if (is_address_of(use))
            value_search_add(search, use->value);
    const Value *value;
    int32_t latest = NO_ROW;
    for (int count = 0; count < MOST_VALUES && (value = value_search_next(search, flow)); count++) {
        const Facts *facts = &code->rows.items[value->row].facts;
        if (value->origin != ORIGIN_WRITTEN || facts->unit == UNIT_SCALAR_MEMORY || facts->unit == UNIT_SCRATCH)
            continue;
        if (facts->access != NO_ACCESS) {
            latest = value->row > latest ? value->row : latest;
            continue;
        }
        FOR_USES (use, flow, value->row)
            if (use->role < ROLE_IMPLIED)
                value_search_add(search, use->value);
    }
    return latest;
}

/* HOLD_COUNT if the load can pass it. */
static Hold hold_of_facts(const Facts *load, const Facts *other) {
    if (other->class_id == CLASS_BARRIER)
        return HELD_BY_BARRIER;
    if (other->unit == UNIT_MEMORY && (other->access == ACCESS_STORE || other->access == ACCESS_ATOMIC))
        return HELD_BY_STORE;
    return load->kind == KIND_TO_LDS && other->class_id == CLASS_LDS ? HELD_BY_LDS : HOLD_COUNT;
}

/* Arithmetic that makes a needed register moves with the load, and then its own operands are needed. */
static Hold hold_of_registers(const Dataflow *flow, const Facts *facts, int32_t row, bool *is_needed) {
    bool makes_needed = false;
    FOR_USES (use, flow, row) {
        if (use->role == ROLE_WRITE && is_exec(use->number))
            return HELD_BY_MASK;
        makes_needed |= use->role == ROLE_WRITE && is_needed[use->number];
    }
    if (!makes_needed)
        return HOLD_COUNT;
    if (facts->unit < UNIT_VECTOR || facts->class_id == CLASS_MATRIX)
        return HELD_BY_ADDRESS;
    FOR_USES (use, flow, row)
        if (use->role == ROLE_WRITE)
            is_needed[use->number] = false;
    FOR_USES (use, flow, row)
        is_needed[use->number] |= use->role < ROLE_IMPLIED;
    return HOLD_COUNT;
}

Hoisting hoisting_of(const Dataflow *flow, const Code *code, int32_t row, ValueSearch *search) {
    Hoisting found = {row, HELD_BY_BRANCH, NO_ROW, find_address_load(flow, code, row, search)};
    bool is_needed[REGISTER_COUNT] = {0}, is_loaded[REGISTER_COUNT] = {0};
    FOR_USES (use, flow, row) {
        is_needed[use->number] |= is_address_of(use);
        is_loaded[use->number] |= use->role == ROLE_WRITE;
    }
    for (int32_t first = block_at(&flow->graph, (size_t)row)->first; found.earliest > first; found.earliest--) {
        int32_t before = found.earliest - 1;
        const Facts *facts = &code->rows.items[before].facts;
        Hold hold = row - before > MOST_ROWS ? HELD_BY_BRANCH : hold_of_facts(&code->rows.items[row].facts, facts);
        if (hold != HOLD_COUNT || (hold = hold_of_registers(flow, facts, before, is_needed)) != HOLD_COUNT) {
            found.hold = hold;
            break;
        }
        FOR_USES (use, flow, before)
            if (is_loaded[use->number] && found.last_use == NO_ROW)
                found.last_use = before;
    }
    return found;
}

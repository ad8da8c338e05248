#include "model/condition.h"

enum { VERDICT_FAILS = 1, VERDICT_PASSES };

Condition *conditions_add(Conditions *conditions, const Text *column, ColumnType type) {
    Condition *condition = column && conditions->count < MAX_CONDITIONS ? new_zeroed(Condition) : NULL;
    if (!condition)
        return NULL;
    *condition = (Condition){.column = column, .type = type, .least = MISSING_CELL, .most = MISSING_CELL};
    return conditions->items[conditions->count++] = condition;
}

void conditions_free(Conditions *conditions) {
    while (conditions->count) {
        Condition *condition = conditions->items[--conditions->count];
        intmap_free(&condition->allowed);
        intmap_free(&condition->excluded);
        intmap_free(&condition->verdicts);
        if (condition->matcher)
            condition->matcher->free(condition->matcher);
        free(condition->fault);
        free(condition);
    }
}

bool conditions_check(const Conditions *conditions, sqtt_error *err) {
    for (size_t i = 0; i < conditions->count; i++) {
        if (conditions->items[i]->has_failed && !conditions->items[i]->fault)
            return fail_memory(err);
        if (conditions->items[i]->fault) {
            *err = *conditions->items[i]->fault;
            return false;
        }
    }
    return true;
}

static bool search(Condition *condition, const Text *text) {
    const Text *fragment = condition->fragment;
    if (fragment && !memmem(text->bytes, text->length, fragment->bytes, fragment->length))
        return false;
    if (!condition->matcher)
        return true;
    sqtt_error error;
    Step outcome = condition->matcher->match(condition->matcher, text, &error);
    condition->has_failed |= outcome == STEP_FAILED;
    if (outcome == STEP_FAILED && !condition->fault && (condition->fault = malloc(sizeof error)))
        *condition->fault = error;
    return outcome == STEP_MORE;
}

static bool text_passes(Condition *condition, const Text *text) {
    uint64_t verdict = intmap_get(&condition->verdicts, text->id);
    if (!verdict) {
        verdict = search(condition, text) ? VERDICT_PASSES : VERDICT_FAILS;
        (void)intmap_put(&condition->verdicts, text->id, verdict); /* only a cache */
    }
    return verdict == VERDICT_PASSES;
}

static inline bool passes(Condition *condition, Cell cell) {
    if (is_missing(cell) || condition->wants_missing)
        return is_missing(cell) && condition->wants_missing;
    return !condition->is_impossible &&
           (!condition->has_allowed || intmap_get(&condition->allowed, (uint64_t)cell.integer)) &&
           !intmap_get(&condition->excluded, (uint64_t)cell.integer) &&
           (is_missing(condition->least) || cell_compare(condition->type, cell, condition->least) >= 0) &&
           (is_missing(condition->most) || cell_compare(condition->type, cell, condition->most) <= 0) &&
           (!(condition->fragment || condition->matcher) || text_passes(condition, cell.text));
}

/* Whether it lets the cells pass whose bits lie between two numbers, and no others. Most conditions do. */
static bool is_range(const Condition *condition, int64_t *least, int64_t *most) {
    bool has_bounds = !is_missing(condition->least) || !is_missing(condition->most);
    if (condition->wants_missing || condition->is_impossible || condition->excluded.count || condition->fragment ||
        condition->matcher || (has_bounds && (condition->type != TYPE_INTEGER || condition->has_allowed)))
        return false;
    *least = max_i64(condition->least.integer, MISSING + 1);
    *most = is_missing(condition->most) ? INT64_MAX : condition->most.integer;
    for (size_t i = 0; condition->allowed.count == 1 && i <= condition->allowed.mask; i++)
        if (condition->allowed.entries[i].value)
            *least = *most = (int64_t)condition->allowed.entries[i].key;
    return *least <= *most && *least != MISSING && (!condition->has_allowed || condition->allowed.count == 1);
}

size_t condition_narrow(Condition *condition, const Cell *cells, uint32_t *rows, size_t count) {
    size_t kept = 0;
    int64_t least, most;
    if (is_range(condition, &least, &most)) {
        for (size_t i = 0; i < count; i++) {
            rows[kept] = rows[i];
            kept += (uint64_t)cells[rows[i]].integer - (uint64_t)least <= (uint64_t)most - (uint64_t)least;
        }
        return kept;
    }
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += passes(condition, cells[rows[i]]);
    }
    return kept;
}

bool conditions_allow(const Conditions *conditions, const char *column, Cell cell) {
    for (size_t i = 0; i < conditions->count; i++)
        if (!strcmp(conditions->items[i]->column->bytes, column) && !passes(conditions->items[i], cell))
            return false;
    return true;
}

bool conditions_mention(const Conditions *conditions, const char *column) {
    for (size_t i = 0; i < conditions->count; i++)
        if (!strcmp(conditions->items[i]->column->bytes, column))
            return true;
    return false;
}

/* Tests on the cells of one column. */
#pragma once

#include "model/cell.h"

/* Says whether a text fits a pattern: STEP_MORE if it does, STEP_END if not. */
typedef struct Matcher {
    Step (*match)(struct Matcher *self, const Text *text, sqtt_error *err);
    void (*free)(struct Matcher *self);
} Matcher;

/* A cell passes when it passes every part that is set. */
typedef struct {
    const Text *column;
    ColumnType type;
    bool wants_missing; /* then only missing cells pass; otherwise none does */
    bool is_impossible; /* a bound lies beyond every value */
    bool has_allowed;
    IntMap allowed, excluded; /* keyed by the cell's bits */
    Cell least, most;         /* inclusive; missing for no bound */
    const Text *fragment;
    Matcher *matcher;
    IntMap verdicts; /* each distinct text is searched once */
    bool has_failed;
    sqtt_error *fault; /* the matcher's first error, if there was memory for it */
} Condition;

enum { MAX_CONDITIONS = 64 };

/* All must hold. */
typedef struct {
    Condition *items[MAX_CONDITIONS];
    size_t count;
} Conditions;

/* Appends a condition that every present cell passes. NULL if there is no room. */
Condition *conditions_add(Conditions *conditions, const Text *column, ColumnType type);
void conditions_free(Conditions *conditions);
/* Fails if a pattern turned out to be malformed. */
bool conditions_check(const Conditions *conditions, sqtt_error *err);

/* Keeps those of `rows` whose cell passes, and gives how many they are. */
size_t condition_narrow(Condition *condition, const Cell *cells, uint32_t *rows, size_t count);
/* Whether a row with that value in that column could pass. */
bool conditions_allow(const Conditions *conditions, const char *column, Cell cell);
bool conditions_mention(const Conditions *conditions, const char *column);

#include "analysis/liveness.h"

/* Each round takes away the needless merges of one more level of loops. Any that are left do no harm. */
enum { MOST_ROUNDS = 8 };

/* A use, and its row. */
typedef struct {
    uint32_t use;
    int32_t row;
} Mention;

/* A value; or, if negative, the complement of a block, for whatever is merged at its start. */
typedef int64_t Holding;

/* What is known of the register in hand. Each mark holds that register's number + 1 if it applies. */
typedef struct {
    uint16_t written, live_in, live_out;
    uint32_t last_value; /* that the block writes */
    uint32_t initial;    /* of an entry */
    Holding at_start;
} BlockState;

typedef struct {
    Dataflow *flow;
    const Block *blocks;
    BlockState *states;
    int32_t *live_blocks; /* those that it is live into; first a stack, and then in order */
    size_t live_count;
    uint16_t number, mark;
} Follower;

/* NO_VALUE if memory ran out. */
static uint32_t add_value(Follower *follower, int32_t row, Origin origin, uint8_t half) {
    Value value = {.row = row, .number = follower->number, .origin = origin, .half = half};
    return vec_push(&follower->flow->values, value) ? (uint32_t)follower->flow->values.count - 1 : NO_VALUE;
}

static void mark_live_in(Follower *follower, int32_t block) {
    if (follower->states[block].live_in != follower->mark)
        follower->live_blocks[follower->live_count++] = block;
    follower->states[block].live_in = follower->mark;
}

static bool add_writes(Follower *follower, const Mention *mention, const Mention *end) {
    for (; mention < end; mention++) {
        RegisterUse *use = &follower->flow->uses.items[mention->use];
        int32_t block = follower->flow->graph.block_of_row[mention->row];
        BlockState *state = &follower->states[block];
        if (use->role == ROLE_WRITE) {
            state->written = follower->mark;
            if ((use->value = state->last_value = add_value(follower, mention->row, ORIGIN_WRITTEN, use->half)) ==
                NO_VALUE)
                return false;
        } else if (state->written != follower->mark) {
            mark_live_in(follower, block);
        }
    }
    return true;
}

static void spread_liveness(Follower *follower) {
    const int32_t *before = follower->flow->graph.before;
    while (follower->live_count) {
        const Block *block = &follower->blocks[follower->live_blocks[--follower->live_count]];
        for (uint32_t at = block->first_before; at < block[1].first_before; at++) {
            follower->states[before[at]].live_out = follower->mark;
            if (follower->states[before[at]].written != follower->mark)
                mark_live_in(follower, before[at]);
        }
    }
}

/* At first, each block that the register is live into is taken to merge it. */
static bool list_live_blocks(Follower *follower) {
    for (int32_t i = 0; i < (int32_t)block_count(&follower->flow->graph); i++) {
        BlockState *state = &follower->states[i];
        if (state->live_in != follower->mark)
            continue;
        follower->live_blocks[follower->live_count++] = i;
        state->at_start = ~(Holding)i;
        state->initial = NO_VALUE;
        if (follower->blocks[i].is_entry &&
            (state->initial = add_value(follower, follower->blocks[i].first, ORIGIN_INITIAL, 0)) == NO_VALUE)
            return false;
    }
    return true;
}

static Holding held_at_start(BlockState *states, int32_t block) {
    Holding held = states[block].at_start;
    while (held < 0 && states[~held].at_start != held)
        held = states[~held].at_start;
    for (Holding next = ~(Holding)block; next < 0 && next != held;) {
        Holding after = states[~next].at_start;
        states[~next].at_start = held;
        next = after;
    }
    return held;
}

static Holding held_at_end(Follower *follower, int32_t block) {
    const BlockState *state = &follower->states[block];
    return state->written == follower->mark ? state->last_value : held_at_start(follower->states, block);
}

/* A merge is needless if all that comes to it, apart from itself, is one value. */
static bool drop_if_needless(Follower *follower, int32_t block) {
    BlockState *state = &follower->states[block];
    Holding own = ~(Holding)block, only = state->initial == NO_VALUE ? own : state->initial;
    for (uint32_t at = follower->blocks[block].first_before; at < follower->blocks[block + 1].first_before; at++) {
        Holding coming = held_at_end(follower, follower->flow->graph.before[at]);
        if (coming != own && only != own && coming != only)
            return false;
        only = coming == own ? only : coming;
    }
    state->at_start = only;
    return only != own;
}

static bool add_source(Dataflow *flow, uint32_t value) {
    flow->values.items[value].is_read = flow->values.items[value].is_bound = true;
    return vec_push(&flow->sources, value);
}

static bool add_sources(Follower *follower, Value *merged) {
    Dataflow *flow = follower->flow;
    int32_t block = flow->graph.block_of_row[merged->row];
    merged->first_source = (uint32_t)flow->sources.count;
    if (follower->states[block].initial != NO_VALUE && !add_source(flow, follower->states[block].initial))
        return false;
    for (uint32_t at = follower->blocks[block].first_before; at < follower->blocks[block + 1].first_before; at++)
        if (!add_source(flow, (uint32_t)held_at_end(follower, flow->graph.before[at])))
            return false;
    return vec_push(&flow->sources, NO_VALUE);
}

static bool add_merges(Follower *follower) {
    const int32_t *first = follower->live_blocks, *end = first + follower->live_count;
    bool has_dropped = true;
    for (int round = 0; has_dropped && round < MOST_ROUNDS; round++) {
        has_dropped = false;
        for (const int32_t *block = first; block < end; block++)
            if (follower->states[*block].at_start == ~(Holding)*block)
                has_dropped |= drop_if_needless(follower, *block);
    }
    size_t first_merged = follower->flow->values.count;
    for (const int32_t *block = first; block < end; block++) {
        Holding *held = &follower->states[*block].at_start;
        if (*held == ~(Holding)*block &&
            (*held = add_value(follower, follower->blocks[*block].first, ORIGIN_MERGED, 0)) == NO_VALUE)
            return false;
    }
    for (size_t i = first_merged; i < follower->flow->values.count; i++)
        if (!add_sources(follower, &follower->flow->values.items[i]))
            return false;
    return true;
}

static bool add_lifetime(Dataflow *flow, Lifetime lifetime) {
    if (lifetime.last < lifetime.first)
        return true;
    Lifetime *previous = flow->lifetimes.count ? vec_last(&flow->lifetimes) : NULL;
    if (!previous || previous->value != lifetime.value || previous->last + 1 != lifetime.first)
        return vec_push(&flow->lifetimes, lifetime);
    previous->last = lifetime.last;
    return true;
}

/* Gives each read in the block its value. */
static bool walk_block(Follower *follower, int32_t block, const Mention **next, const Mention *end) {
    Dataflow *flow = follower->flow;
    const BlockState *state = &follower->states[block];
    Lifetime held = {follower->blocks[block].first, -1, NO_VALUE};
    if (state->live_in == follower->mark)
        held.value = (uint32_t)held_at_start(follower->states, block);
    for (; *next < end && (*next)->row <= follower->blocks[block].last; ++*next) {
        RegisterUse *use = &flow->uses.items[(*next)->use];
        if (use->role == ROLE_WRITE) {
            if (!add_lifetime(flow, held))
                return false;
            held = (Lifetime){(*next)->row + 1, -1, use->value};
            continue;
        }
        Value *value = &flow->values.items[use->value = held.value];
        value->is_read = true;
        value->is_bound |= use->role == ROLE_KEPT;
        value->is_accumulated |= use->role == ROLE_ACCUMULATED;
        held.last = (*next)->row;
    }
    if (state->live_out == follower->mark)
        held.last = follower->blocks[block].last;
    return add_lifetime(flow, held);
}

static bool follow_register(Follower *follower, const Mention *mention, const Mention *end) {
    follower->live_count = 0;
    if (!add_writes(follower, mention, end))
        return false;
    spread_liveness(follower);
    if (!list_live_blocks(follower) || !add_merges(follower))
        return false;
    for (size_t live = 0; mention < end || live < follower->live_count;) {
        int32_t block = mention < end ? follower->flow->graph.block_of_row[mention->row] : INT32_MAX;
        if (live < follower->live_count && follower->live_blocks[live] <= block)
            block = follower->live_blocks[live++];
        if (!walk_block(follower, block, &mention, end))
            return false;
    }
    return true;
}

/* Sorts the uses by register. ends[n] is where those of register n end. */
static void list_mentions(Dataflow *flow, Mention *mentions, uint32_t *ends) {
    for (size_t row = 0; row < flow->row_count; row++)
        if (is_followed(flow, row))
            FOR_USES (use, flow, row)
                ends[use->number + 1]++;
    for (int number = 1; number <= REGISTER_COUNT; number++)
        ends[number] += ends[number - 1];
    for (size_t row = 0; row < flow->row_count; row++)
        if (is_followed(flow, row))
            FOR_USES (use, flow, row)
                mentions[ends[use->number]++] = (Mention){(uint32_t)(use - flow->uses.items), (int32_t)row};
}

static void count_live(Dataflow *flow) {
    for (const Lifetime *own = flow->lifetimes.items; own < flow->lifetimes.items + flow->lifetimes.count; own++) {
        RegisterFile file = file_of_register(flow->values.items[own->value].number);
        if (file == FILE_SPECIAL)
            continue;
        flow->rows[own->first].live[file]++;
        flow->rows[own->last + 1].live[file]--;
    }
    for (size_t row = 1; row < flow->row_count; row++)
        for (int file = 0; file < FILE_SPECIAL; file++)
            flow->rows[row].live[file] += flow->rows[row - 1].live[file];
}

bool follow_registers(Dataflow *flow, Context *context, sqtt_error *err) {
    size_t blocks = flow->graph.blocks.count;
    Follower follower = {
        flow, flow->graph.blocks.items, new_array(BlockState, blocks), new_array(int32_t, blocks), 0, 0, 0};
    Mention *mentions = new_array(Mention, flow->uses.count);
    uint32_t ends[REGISTER_COUNT + 1] = {0};
    bool ok =
        (follower.states && follower.live_blocks && mentions && vec_reserve(&flow->lifetimes, 1)) || fail_memory(err);
    if (ok)
        list_mentions(flow, mentions, ends);
    for (uint32_t number = 0, first = 0; ok && number < REGISTER_COUNT; first = ends[number++]) {
        follower.number = (uint16_t)number;
        follower.mark = (uint16_t)(number + 1);
        if (first < ends[number] && !follow_register(&follower, mentions + first, mentions + ends[number]))
            ok = fail_memory(err);
        ok = ok && context_proceed(context, err);
    }
    if (ok)
        count_live(flow);
    free(follower.states);
    free(follower.live_blocks);
    free(mentions);
    return ok;
}

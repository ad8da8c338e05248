#include "analysis/costs.h"

#include "analysis/parts.h"
#include "analysis/wait_counters.h"

/* The whole, and each part. */
typedef struct {
    const CostPlan *plan;
    int32_t unlisted; /* the site of lines that the code lacks */
    ScopeWalk *scopes;
    CostSums sums;
    WaitTracker waits;
    int64_t *seen; /* this wave's executions of each site; NULL unless one occurrence is wanted */
    bool has_read_some;
} Adding;

/* Adds the part of an instruction that lies from `start` to `stop`. */
static inline void add_part(Cost *cost, const Instruction *instruction, int64_t start, int64_t stop) {
    int64_t time = instruction->time, from = max_i64(start, time);
    cost->hits += start <= time && time < stop;
    cost->idle += max_i64(0, min_i64(stop, time) - max_i64(start, time - instruction->idle));
    cost->latency += max_i64(0, min_i64(stop, time + instruction->duration) - from);
    cost->overlap += max_i64(0, min_i64(stop, time + instruction->overlap) - from);
    cost->stall += max_i64(0, min_i64(stop, time + instruction->stall) - from);
}

/* An instruction that spans a marker is cut there, so each scope gets just the cycles that passed inside it. */
static bool add_by_time(Adding *adding, Instruction instruction, int32_t site, Cause cause) {
    const ScopeChanges *changes = adding->scopes->wave_changes;
    int64_t last = instruction.time + max_i64(instruction.duration - 1, 0);
    scope_walk_seek(adding->scopes, instruction.time - instruction.idle);
    for (size_t at = adding->scopes->change;; at++) {
        int64_t stop = at + 1 < changes->count ? changes->items[at + 1].time : INT64_MAX;
        CostEntry *entry = cost_entry(&adding->sums, changes->items[at].node, site, cause);
        if (!entry)
            return false;
        add_part(&entry->cost, &instruction, changes->items[at].time, stop);
        if (stop > last)
            return true;
    }
}

static inline int32_t site_of(const Adding *adding, const Instruction *instruction) {
    if (LIKELY(instruction->row >= 0))
        return instruction->row;
    int32_t site = adding->plan->flow ? flow_site(adding->plan->flow, instruction) : -1;
    return site < 0 ? adding->unlisted : site;
}

static bool is_chosen(Adding *adding, Instruction at) {
    CostScope scope = adding->plan->executions;
    if (adding->seen && (adding->seen[site_of(adding, &at)] += !at.continues) - 1 != scope.occurrence)
        return false;
    return !scope.is_timed || (at.time >= scope.from && at.time <= scope.to);
}

/* By value, so that the caller's instruction can stay in registers. */
static uint32_t region_node(Adding *adding, Instruction instruction) {
    return scope_walk_follow(adding->scopes, &instruction);
}

/* Inlined for each value of `is_plain`, so that the commonest question pays for no other. */
static inline __attribute__((always_inline)) bool add_instructions(Adding *adding, InstructionWalk walk,
                                                                   bool is_plain) {
    const CostPlan plan = is_plain ? (CostPlan){0} : *adding->plan;
    for (Instruction at; plan.as_states ? next_execution(&walk, &at) : next_instruction(&walk, &at);) {
        bool chooses = plan.executions.is_timed || plan.executions.is_one_occurrence;
        if (at.row == UNMATCHED_ROW || (chooses && !is_chosen(adding, at)))
            continue;
        Cause cause = plan.as_states ? wait_tracker_cause(&adding->waits, at.row) : CAUSE_UNKNOWN;
        if (plan.as_states)
            make_states(&at, walk.rows);
        if (plan.scopes.under_markers) {
            at.stall = min_i64(at.stall, at.duration);
            if (!add_by_time(adding, at, site_of(adding, &at), cause))
                return false;
            continue;
        }
        uint32_t scope = plan.scopes.regions ? region_node(adding, at) : NO_SCOPE;
        CostEntry *entry = scope == SCOPE_FAILED ? NULL : cost_entry(&adding->sums, scope, site_of(adding, &at), cause);
        if (!entry)
            return false;
        cost_add(&entry->cost, &at);
    }
    return !adding->waits.failed;
}

static bool follows_scopes(const CostPlan *plan) {
    return plan->scopes.under_markers || plan->scopes.regions;
}

static bool is_plain(const CostPlan *plan) {
    return !follows_scopes(plan) && !plan->as_states && !plan->executions.is_timed &&
           !plan->executions.is_one_occurrence;
}

static bool add_wave(void *data, const TracedWave *traced) {
    Adding *adding = data;
    adding->has_read_some |= traced->is_read;
    if (is_plain(adding->plan))
        return add_instructions(adding, traced->instructions, true);
    Instruction at;
    for (InstructionWalk walk = traced->instructions; adding->seen && next_instruction(&walk, &at);)
        adding->seen[site_of(adding, &at)] = 0;
    wait_tracker_begin_wave(&adding->waits, traced->instructions.rows);
    if (follows_scopes(adding->plan))
        scope_walk_begin_wave(adding->scopes, traced->wave);
    return add_instructions(adding, traced->instructions, false);
}

static bool start_adding(Adding *adding) {
    const CostPlan *plan = adding->plan;
    size_t sites = (plan->flow ? plan->flow->sites.count : (size_t)adding->unlisted) + 1;
    if (plan->executions.is_one_occurrence && !adding->seen && !(adding->seen = new_array(int64_t, sites)))
        return false;
    return cost_sums_start(&adding->sums, sites);
}

static void free_adding(void *data) {
    Adding *adding = data;
    cost_sums_free(&adding->sums);
    wait_tracker_free(&adding->waits);
    free(adding->seen);
}

static bool add_some_waves(const void *shared, const WaveList *waves, void *scratch, void *data, sqtt_error *err) {
    const Adding *whole = shared;
    Adding *part = data;
    ScopeWalk own_walk = *whole->scopes;
    part->plan = whole->plan;
    part->unlisted = whole->unlisted;
    part->scopes = &own_walk;
    bool ok =
        (start_adding(part) || fail_memory(err)) && waves_read(own_walk.trace, waves, scratch, add_wave, part, err);
    part->scopes = NULL;
    return ok;
}

static bool merge_part(void *shared, const WaveList *waves, void *data, sqtt_error *err) {
    Adding *whole = shared;
    const Adding *part = data;
    (void)waves;
    whole->has_read_some |= part->has_read_some;
    return cost_sums_absorb(&whole->sums, &part->sums) || fail_memory(err);
}

/* Parts read from the store, and cannot share the tree that regions grow. */
static bool add_waves(Adding *adding, Trace *trace, const WaveList *waves, bool *is_partial, sqtt_error *err) {
    static const PartWork work = {sizeof(WaveScratch), sizeof(Adding),    add_some_waves,
                                  merge_part,          wave_scratch_free, free_adding};
    if (!start_adding(adding))
        return fail_memory(err);
    if (trace->domain->decoding->one_pass || adding->plan->scopes.regions)
        return waves_visit(trace, waves, 0, add_wave, adding, is_partial, err);
    return waves_store(trace, waves, is_partial, err) &&
           run_parts(trace, waves, part_of_simd, &work, adding, false, err);
}

static bool read_waves(Costs *costs, Trace *trace, const WaveList *waves, const CostPlan *plan, sqtt_error *err) {
    ScopeWalk scopes = {0};
    Adding adding = {plan, (int32_t)trace->code.rows.count, &scopes, .seen = NULL};
    const WaveList *scoped = follows_scopes(plan) ? waves : &(WaveList){0};
    bool ok = scope_walk_start(&scopes, trace, scoped, plan->scopes, &costs->scopes, err) &&
              add_waves(&adding, trace, waves, &costs->base.is_partial, err);
    costs->base.is_partial |= scopes.lacks_records;
    costs->is_known = adding.has_read_some;
    costs->entries = adding.sums.entries;
    adding.sums.entries = (CostEntries){0};
    for (size_t i = 0; i < costs->entries.count; i++) {
        const CostEntry *entry = &costs->entries.items[i];
        Cost *row = &costs->rows[min_i64(entry->site, adding.unlisted)];
        *row = costs_added(*row, entry->cost);
    }
    free_adding(&adding);
    scope_walk_free(&scopes);
    return ok;
}

static bool any_is_absent(const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++)
        if (!waves->items[i]->is_traced)
            return true;
    return false;
}

static void take_totals(Costs *costs, const Trace *trace, const WaveList *waves) {
    const Code *code = &trace->code;
    costs->base.is_partial = !code->has_all_totals;
    /* The totals do not say what overlaps. */
    if (trace->generation->durations_overlap && waves->count && !any_is_absent(waves))
        return;
    /* When no wave was traced, the profiler lists the code with totals of zero. */
    for (size_t i = 0; i < code->rows.count; i++)
        costs->is_known |= code->rows.items[i].cost.hits > 0;
    for (size_t i = 0; costs->is_known && i < code->rows.count; i++)
        costs->rows[i] = code->rows.items[i].cost;
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    const CostPlan *plan = request;
    Costs *costs = result;
    size_t count = trace->code.rows.count + 1;
    if (!(costs->rows = new_array(Cost, count)))
        return fail_memory(err);
    if (plan->may_take_totals)
        take_totals(costs, trace, waves);
    if (!costs->is_known && !read_waves(costs, trace, waves, plan, err))
        return false;
    for (size_t i = 0; (!costs->is_known || !trace->index.has.stalls) && i < count; i++) {
        if (!costs->is_known)
            costs->rows[i] = MISSING_COST;
        else
            costs->rows[i].stall = MISSING;
    }
    costs->base.bytes = count * sizeof(Cost) + costs->entries.capacity * sizeof(CostEntry) +
                        costs->scopes.nodes.capacity * sizeof(ScopeNode);
    return true;
}

static void describe(const void *request, Buffer *question) {
    const CostPlan *plan = request;
    CostScope scope = plan->executions;
    const int64_t parts[] = {plan->may_take_totals, plan->as_states, scope.is_timed ? scope.from : MISSING,
                             scope.is_timed ? scope.to : MISSING, scope.is_one_occurrence ? scope.occurrence : MISSING};
    buffer_add(question, parts, sizeof parts);
    describe_scope_plan(&plan->scopes, question);
    if (plan->flow && plan->flow->unlisted.count)
        describe_result(&plan->flow->base, question);
}

static void free_costs(Result *result) {
    Costs *costs = (Costs *)result;
    vec_free(&costs->scopes.nodes);
    vec_free(&costs->entries);
    free(costs->rows);
}

const Costs *costs_of(Trace *trace, const WaveList *waves, const CostPlan *plan, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Costs), describe, compute, free_costs};
    bool has_totals = (trace->code.has_all_totals || trace->index.has.only_totals) && trace->index.has.thread_trace;
    CostPlan own = *plan;
    own.may_take_totals &= has_totals && is_plain(plan);
    return analyse(&analysis, trace, waves, &own, err);
}

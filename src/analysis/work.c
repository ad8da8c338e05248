#include "analysis/work.h"

#include "analysis/dependencies.h"
#include "analysis/matrix_windows.h"
#include "analysis/parts.h"
#include "analysis/work_tallies.h"

enum { SIMDS_PER_CU = 4, VECTOR_CYCLES_OF_MATRIX = 4 };

typedef struct {
    const Trace *trace;
    const WaveList *waves;
    const WorkPlan *plan;
    ScopeWalk *scopes;
    WorkTallies on_cu, in_all;
    IntMap counted_simds; /* on the compute unit in hand: by dispatch, a bit for each SIMD */
    Work *work;
} Counting;

typedef struct {
    WorkTallies tallies;
    WaitSums waits;
    bool met_unmatched;
} SimdWork;

/* Counts one SIMD at a time. */
typedef struct {
    const Counting *counting;
    SimdWork *simd;
    ScopeWalk *scopes;
    WaveScratch scratch;
    Dependencies dependencies;
} Worker;

static int64_t memory_bytes(const WorkRow *row) {
    return row->figures[WORK_LOAD_BYTES] + row->figures[WORK_STORE_BYTES];
}

/* Settles what the last wave that was in it added. */
static void close_wave(WorkTally *tally) {
    double flops = (double)(tally->row.figures[WORK_MATRIX_FLOPS] - tally->flops_before);
    double bytes = (double)(memory_bytes(&tally->row) - tally->bytes_before);
    tally->row.squared_flops += flops * flops;
    tally->row.squared_bytes += bytes * bytes;
    tally->flops_before = tally->row.figures[WORK_MATRIX_FLOPS];
    tally->bytes_before = memory_bytes(&tally->row);
}

/* Which loop or scope an instruction is in; 0 for none, and SCOPE_FAILED if memory ran out. */
static inline uint32_t part_of(Worker *worker, Instruction at) {
    const WorkPlan *plan = worker->counting->plan;
    if (plan->split == WORK_PER_LOOP)
        return (uint32_t)(plan->flow->sites.items[flow_site(plan->flow, &at)].loop + 1);
    return scope_walk_step(worker->scopes, &at);
}

/* NULL if memory ran out. */
static WorkTally *enter_part(Worker *worker, const Wave *wave, uint32_t part) {
    const WorkPlan *plan = worker->counting->plan;
    if (part == SCOPE_FAILED)
        return NULL;
    WorkRow naming = {.dispatch = wave->dispatch, .on_cu = plan->split == WORK_PER_CU ? wave : NULL, .header = MISSING};
    if (plan->split == WORK_PER_LOOP && part)
        naming.header = plan->flow->loops.items[part - 1].header;
    if (plan->split == WORK_PER_SCOPE) {
        /* The scopes of one name are one row, wherever they were called. */
        naming.scope = worker->scopes->tree->nodes.items[part].name;
        part = naming.scope ? (uint32_t)naming.scope->id + 1 : 0;
    }
    WorkTally *tally = work_tally(&worker->simd->tallies, (uint64_t)wave->dispatch << 32 | part, &naming);
    if (tally && tally->wave != wave) {
        close_wave(tally);
        tally->wave = wave;
        tally->row.figures[WORK_WAVES]++;
    }
    return tally;
}

static WorkFigure figure_of_access(const Facts *facts) {
    if (facts->unit == UNIT_SCRATCH)
        return WORK_SCRATCH_BYTES;
    if (facts->unit == UNIT_LDS)
        return WORK_LDS_BYTES;
    return facts->access == ACCESS_LOAD ? WORK_LOAD_BYTES : WORK_STORE_BYTES;
}

/* A negative amount is not known. */
static inline void add_figure(WorkTally *tally, WorkFigure figure, int64_t amount) {
    if (LIKELY(amount >= 0))
        tally->row.figures[figure] += amount;
    else
        tally->unknown |= 1U << figure;
}

static bool add_flight(WorkTally *tally, const Dependency *load) {
    if (load->bytes == MISSING)
        tally->unknown |= 1U << WORK_BYTE_CYCLES;
    if (load->latency_bound == MISSING || load->latency_bound < 0)
        return true;
    int64_t byte_cycles;
    if (__builtin_mul_overflow(max_i64(load->bytes, 0), load->latency_bound, &byte_cycles))
        byte_cycles = INT64_MAX;
    tally->row.figures[WORK_BYTE_CYCLES] = add_capped(tally->row.figures[WORK_BYTE_CYCLES], byte_cycles);
    if (load->latency != MISSING && !vec_push(&tally->latencies, load->latency))
        return false;
    return intervals_add(&tally->loading, load->issued, min_i64(load->issued + load->latency_bound, MAX_CYCLE));
}

static inline bool add_vector_work(WorkTally *tally, const Instruction *at, const CodeRow *row, bool is_matrix) {
    int64_t start = issue_time(at), stop = at->time + at->duration;
    if (is_matrix) {
        add_figure(tally, WORK_MATRIX_CYCLES, row->matrix_cycles);
        add_figure(tally, WORK_MATRIX_FLOPS, row->facts.flops ? row->facts.flops : MISSING);
        stop = start + VECTOR_CYCLES_OF_MATRIX;
    }
    return intervals_add(&tally->vector, start, min_i64(stop, MAX_CYCLE));
}

/* Inlined for each value of `has_parts`, so that the commonest question pays for no other. */
static inline __attribute__((always_inline)) bool count_wave(Worker *worker, const TracedWave *traced, bool has_parts) {
    const Dependency *next_access = worker->dependencies.found.items;
    WorkTally *tally = NULL;
    uint32_t part = 0;
    InstructionWalk walk = traced->instructions;
    int64_t entered = walk.reached;
    Instruction at;
    for (int64_t reached = walk.reached; next_execution(&walk, &at); reached = walk.reached) {
        if (UNLIKELY(at.row < 0))
            worker->simd->met_unmatched = true;
        if (UNLIKELY(at.row == UNMATCHED_ROW))
            continue;
        uint32_t own = has_parts ? part_of(worker, at) : 0;
        if (UNLIKELY(!tally || own != part)) {
            if (tally && !intervals_add(&tally->held, entered, reached))
                return false;
            if (!(tally = enter_part(worker, traced->wave, part = own)))
                return false;
            entered = reached;
        }
        tally->row.figures[WORK_INSTRUCTIONS]++;
        unsigned traits = at.row < 0 ? 0 : walk.traits[at.row];
        if (traits & TRAIT_VECTOR && !add_vector_work(tally, &at, &walk.rows[at.row], traits & TRAIT_MATRIX))
            return false;
        if (!(traits & (TRAIT_ACCESS | TRAIT_JOINS)))
            continue;
        const CodeRow *row = &walk.rows[at.row];
        if (traits & TRAIT_ACCESS && row->facts.unit != UNIT_SCALAR_MEMORY)
            add_figure(tally, figure_of_access(&row->facts), bytes_of_row(row, worker->dependencies.wave_sizes));
        if (!accesses_memory(row))
            continue;
        if (is_vector_load(row) && !add_flight(tally, next_access))
            return false;
        next_access++;
    }
    return !tally || intervals_add(&tally->held, entered, min_i64(walk.reached, MAX_CYCLE));
}

static bool take_wave(void *data, const TracedWave *traced) {
    Worker *worker = data;
    WorkSplit split = worker->counting->plan->split;
    if (!dependencies_follow(&worker->dependencies, traced))
        return false;
    if (split == WORK_PER_DISPATCH && !wait_sums_add(&worker->simd->waits, &worker->dependencies))
        return false;
    if (split == WORK_PER_SCOPE)
        scope_walk_begin_wave(worker->scopes, traced->wave);
    return split == WORK_PER_LOOP || split == WORK_PER_SCOPE ? count_wave(worker, traced, true)
                                                             : count_wave(worker, traced, false);
}

static bool count_simd(const void *shared, const WaveList *waves, void *data, void *part, sqtt_error *err) {
    const Counting *counting = shared;
    Worker *worker = data;
    ScopeWalk own_walk = *counting->scopes;
    worker->counting = counting;
    worker->simd = part;
    worker->scopes = counting->plan->scopes.regions ? counting->scopes : &own_walk;
    worker->dependencies.has_stalls = counting->trace->index.has.stalls;
    worker->dependencies.wave_sizes = counting->plan->wave_sizes;
    work_tallies_free(&worker->simd->tallies);
    wait_sums_free(&worker->simd->waits);
    bool ok = waves_read(counting->trace, waves, &worker->scratch, take_wave, worker, err);
    worker->scopes = NULL;
    for (size_t i = 0; ok && i < worker->simd->tallies.list.count; i++) {
        WorkTally *tally = worker->simd->tallies.list.items[i];
        close_wave(tally);
        if (!intervals_unite(&tally->vector) || !intervals_unite(&tally->held) || !intervals_unite(&tally->loading))
            return fail_memory(err);
        tally->row.figures[WORK_VECTOR_CYCLES] = intervals_length(&tally->vector);
        vec_free(&tally->vector);
    }
    return ok;
}

static bool add_simd_bit(IntMap *by_dispatch, const Wave *wave) {
    return intmap_put(by_dispatch, wave->dispatch, intmap_get(by_dispatch, wave->dispatch) | 1U << (wave->simd & 31));
}

/* By dispatch, the SIMDs of that wave's compute unit that ran any wave. False if memory ran out. */
static bool find_used_simds(const Trace *trace, const Wave *on_cu, IntMap *used) {
    const Wave *wave = on_cu;
    while (wave > trace->waves.items && share_a_cu(wave - 1, on_cu))
        wave--;
    for (; wave < trace->waves.items + trace->waves.count && share_a_cu(wave, on_cu); wave++)
        if (!add_simd_bit(used, wave))
            return false;
    return true;
}

/* A SIMD that had no wave was idle, and is room. One whose waves were not counted says nothing. */
static int watched_simds(const Counting *counting, const IntMap *used, uint32_t dispatch) {
    uint64_t counted = intmap_get(&counting->counted_simds, dispatch);
    int unseen = __builtin_popcountll(intmap_get(used, dispatch) & ~counted);
    int least = __builtin_popcountll(counted);
    return counting->trace->generation->traces_one_simd ? least : (int)max_i64(least, SIMDS_PER_CU - unseen);
}

static bool finish_cu(Counting *counting, const Wave *on_cu) {
    IntMap used = {0};
    bool ok = find_used_simds(counting->trace, on_cu, &used);
    for (size_t i = 0; ok && i < counting->on_cu.list.count; i++) {
        WorkTally *tally = counting->on_cu.list.items[i];
        int64_t *figures = tally->row.figures;
        figures[WORK_CUS] = 1;
        figures[WORK_CU_CYCLES] = intervals_length(&tally->held);
        for (int simd = watched_simds(counting, &used, tally->row.dispatch); simd; simd--)
            figures[WORK_SIMD_CYCLES] = add_capped(figures[WORK_SIMD_CYCLES], figures[WORK_CU_CYCLES]);
        figures[WORK_LOADING_CYCLES] = intervals_overlap(&tally->held, &tally->loading);
        tally->held.count = tally->loading.count = 0;
        uint64_t key = counting->plan->split == WORK_PER_CU ? counting->in_all.list.count : tally->key;
        WorkTally *total = work_tally(&counting->in_all, key, &tally->row);
        ok = total && work_tally_absorb(total, tally);
    }
    intmap_free(&used);
    intmap_clear(&counting->counted_simds);
    work_tallies_free(&counting->on_cu);
    return ok;
}

static bool merge_simd(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    Counting *counting = shared;
    const SimdWork *simd = part;
    counting->work->base.is_partial |= simd->met_unmatched;
    if (!wait_sums_absorb(&counting->work->waits, &simd->waits))
        return fail_memory(err);
    for (size_t i = 0; i < waves->count; i++)
        if (!add_simd_bit(&counting->counted_simds, waves->items[i]))
            return fail_memory(err);
    for (size_t i = 0; i < simd->tallies.list.count; i++) {
        const WorkTally *own = simd->tallies.list.items[i];
        WorkTally *tally = work_tally(&counting->on_cu, own->key, &own->row);
        if (!tally || !work_tally_absorb(tally, own))
            return fail_memory(err);
    }
    Wave **end = waves->items + waves->count;
    bool ends_cu = end == counting->waves->items + counting->waves->count || !share_a_cu(end[-1], *end);
    if (ends_cu && !finish_cu(counting, end[-1]))
        return fail_memory(err);
    return true;
}

static void free_worker(void *worker) {
    wave_scratch_free(&((Worker *)worker)->scratch);
    dependencies_free(&((Worker *)worker)->dependencies);
}

static void free_simd(void *part) {
    work_tallies_free(&((SimdWork *)part)->tallies);
    wait_sums_free(&((SimdWork *)part)->waits);
}

static bool count_all(Counting *counting, Trace *trace, ScopeTree *tree, sqtt_error *err) {
    static const PartWork parts = {sizeof(Worker), sizeof(SimdWork), count_simd, merge_simd, free_worker, free_simd};
    const WorkPlan *plan = counting->plan;
    Work *work = counting->work;
    if (!waves_store(trace, counting->waves, &work->base.is_partial, err))
        return false;
    if (plan->split == WORK_PER_SCOPE &&
        !scope_walk_start(counting->scopes, trace, counting->waves, plan->scopes, tree, err))
        return false;
    if (!run_parts(trace, counting->waves, part_of_simd, &parts, counting, plan->scopes.regions, err))
        return false;
    work->base.is_partial |= counting->scopes->lacks_records;
    for (size_t i = 0; i < counting->waves->count; i++) {
        const Wave *wave = counting->waves->items[i];
        work->base.is_partial |= wave_lacks_instructions(trace, wave) || trace_find_engine(trace, wave->se)->lost_data;
    }
    for (size_t i = 0; i < counting->in_all.list.count; i++)
        if (!vec_push(&work->rows, work_tally_row(counting->in_all.list.items[i])))
            return fail_memory(err);
    work->base.bytes = work->rows.capacity * sizeof(WorkRow) + work->waits.sums.capacity * sizeof(WaitSum);
    return true;
}

static bool compute(Trace *trace, const WaveList *waves, const void *plan, void *result, sqtt_error *err) {
    ScopeWalk scopes = {0};
    ScopeTree tree = {0};
    Counting counting = {trace, waves, plan, &scopes, .work = result};
    bool ok = count_all(&counting, trace, &tree, err);
    work_tallies_free(&counting.on_cu);
    work_tallies_free(&counting.in_all);
    intmap_free(&counting.counted_simds);
    scope_walk_free(&scopes);
    vec_free(&tree.nodes);
    return ok;
}

static void describe(const void *request, Buffer *question) {
    const WorkPlan *plan = request;
    buffer_add(question, &plan->split, sizeof plan->split);
    describe_scope_plan(&plan->scopes, question);
    if (plan->flow)
        describe_result(&plan->flow->base, question);
}

static void free_work(Result *result) {
    vec_free(&((Work *)result)->rows);
    wait_sums_free(&((Work *)result)->waits);
}

const Work *work_of(Trace *trace, const WaveList *waves, const WorkPlan *plan, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Work), describe, compute, free_work};
    return analyse(&analysis, trace, waves, plan, err);
}

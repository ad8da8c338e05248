/* The analyses, on synthetic traces in memory. The expected figures follow from the definitions in
 * docs/reference/figures.md. */
#include "testing.h"

#include "../support/memory_source.h"
#include "analysis/costs.h"
#include "analysis/loops.h"
#include "analysis/matrix.h"
#include "analysis/waits.h"

enum { LOAD = 1, WAIT, ADD, MFMA, BRANCH, END, LINES = END };

static const char *const CODE[] = {"global_load_dword v0, v[2:3], off",
                                   "s_waitcnt vmcnt(0)",
                                   "v_add_f32 v1, v0, v1",
                                   "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]",
                                   "s_cbranch_scc1 65531",
                                   "s_endpgm",
                                   NULL};

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define RAN(array) array, COUNT(array)

static sqtt_error err;

static void open_trace(MemoryTrace *memory, const MemoryWave *waves, size_t count, size_t store_budget) {
    *memory = (MemoryTrace){.code = CODE, .waves = waves, .wave_count = count, .store_budget = store_budget};
    assert_true(memory_trace_open(memory, &err));
    assert_int_equal(memory->all.count, count);
}

static void assert_cost(Cost cost, Cost expected) {
    assert_memory_equal(&cost, &expected, sizeof cost);
}

TEST(idle_runs_from_the_latest_end_and_skips_what_is_unmatched) {
    static const Executed ran[] = {{110, 0, 40, LOAD}, {120, 2, 4, ADD}, {155, 0, 100, 0}, {160, 1, 4, ADD}};
    MemoryTrace memory;
    open_trace(&memory, &(MemoryWave){0, 0, 100, 300, RAN(ran)}, 1, SIZE_MAX);
    const Costs *costs = costs_of(memory.trace, &memory.all, &(CostPlan){0}, &err);
    assert_cost(costs->rows[LOAD - 1], (Cost){1, 40, 0, 110 - 100, 0});
    assert_cost(costs->rows[ADD - 1], (Cost){2, 8, 3, 160 - 150, 0});
    result_release(costs);
    memory_trace_close(&memory);
}

TEST(numbers_too_large_to_pack_come_back_whole_from_memory_and_from_the_file) {
    const int64_t late = INT64_C(1) << 40, longest = INT64_C(1) << 27;
    const Executed ran[] = {{late, 0, 4, ADD}, {late + 4, longest - 1, longest, WAIT}, {3 * late, 0, 4, ADD}};
    for (size_t budget = 0; budget <= 1 << 20; budget += 1 << 20) {
        MemoryTrace memory;
        open_trace(&memory, &(MemoryWave){0, 0, late, 4 * late, RAN(ran)}, 1, budget);
        result_release(flow_of(memory.trace, &memory.all, &err));
        const Costs *costs = costs_of(memory.trace, &memory.all, &(CostPlan){0}, &err);
        assert_int_equal(memory.decoding.store.files.count, !budget);
        assert_int_equal(memory.decoded, 1);
        assert_cost(costs->rows[WAIT - 1], (Cost){1, longest, longest - 1, 0, 0});
        assert_cost(costs->rows[ADD - 1], (Cost){2, 8, 0, 2 * late - 4 - longest, 0});
        result_release(costs);
        memory_trace_close(&memory);
    }
}

TEST(instructions_come_back_as_they_were_packed_on_both_sides_of_every_limit) {
    enum { ROWS = 70000, STEPS = 20000 };
    static const int64_t steps[] = {0, 4, -32769, -32768, 32767, 32768}, sizes[] = {0, 4, 8191, 8192, 16384};
    static const int32_t rows[] = {UNMATCHED_ROW, NO_ROW, 0, 1, 32767, 32768, 32769, ROWS - 1};
    static const uint32_t categories[] = {0, 6, 30, 31, 32, UINT32_MAX};
    static CodeRow code[ROWS];
    static PackedInstruction packed[STEPS * MOST_PACKED_PER_INSTRUCTION];
    static Instruction given[STEPS];
    Instruction taken = {0};
    InstructionPacker packer = {.next = packed};
    uint64_t random = 1;
#define ANY(values) (values)[next_random(&random) % COUNT(values)]
    for (Instruction *own = given; own < given + STEPS; own++) {
        *own = (Instruction){packer.last_time + ANY(steps), ANY(sizes), .row = ANY(rows)};
        own->duration = ANY(sizes);
        own->category = ANY(categories);
        own->line = own->row == NO_ROW ? (uint32_t)(next_random(&random) % 2) : 0;
        pack_at_row(&packer, own->time, own->stall, own->duration, own->category, own->row, own->line);
    }
    InstructionWalk walk = {packed, packer.next, code, .row = NO_ROW};
    for (const Instruction *own = given; own < given + STEPS; own++) {
        assert_true(next_instruction(&walk, &taken));
        assert_true(taken.time == own->time && taken.stall == own->stall && taken.duration == own->duration);
        assert_true(taken.row == own->row && taken.line == own->line && taken.category == own->category);
    }
    assert_false(next_instruction(&walk, &taken));
}

TEST(a_wait_is_hidden_by_the_other_waves_of_its_simd_alone) {
    static const Executed waiting[] = {{0, 0, 4, LOAD}, {4, 100, 100, WAIT}};
    static const Executed working[] = {{20, 0, 30, ADD}, {90, 0, 40, ADD}}, elsewhere[] = {{0, 0, 200, ADD}};
    const MemoryWave waves[] = {
        {0, 0, 0, 200, RAN(waiting)}, {0, 1, 0, 200, RAN(working)}, {1, 0, 0, 200, RAN(elsewhere)}};
    MemoryTrace memory;
    open_trace(&memory, waves, COUNT(waves), SIZE_MAX);
    const WaitCosts *costs = wait_costs_of(memory.trace, &(WaveList){.items = memory.all.items, .count = 1}, &err);
    assert_int_equal(costs->entries.count, 2);
    assert_int_equal(costs->entries.items[1].cause, cause_of(UNIT_MEMORY, STATE_WAIT));
    assert_int_equal(costs->entries.items[1].hidden, (50 - 20) + (104 - 90));
    result_release(costs);
    memory_trace_close(&memory);
}

TEST(a_loop_and_the_matrix_unit_in_it) {
    static const Executed ran[] = {{0, 0, 4, LOAD},     {4, 0, 4, MFMA},   {8, 0, 4, BRANCH},   {104, 0, 4, MFMA},
                                   {108, 0, 4, BRANCH}, {120, 0, 4, MFMA}, {124, 0, 4, BRANCH}, {128, 0, 4, END}};
    MemoryTrace memory;
    open_trace(&memory, &(MemoryWave){0, 0, 0, 200, RAN(ran)}, 1, SIZE_MAX);
    const Flow *flow = flow_of(memory.trace, &memory.all, &err);
    assert_int_equal(flow->loops.count, 1);
    assert_int_equal(flow->loops.items[0].header, MFMA);
    const LoopCosts *costs = loop_costs_of(memory.trace, &memory.all, flow, &err);
    LoopCost expected = {.entries = 1, .iterations = 3, .before = 4, .inside = 128 - 4, .after = 4};
    assert_memory_equal(costs->loops, &expected, sizeof expected);
    /* Each takes 32 cycles, and the last two overlap. */
    const MatrixUse *use = matrix_use_of(memory.trace, &memory.all, flow, 0, &err);
    assert_int_equal(use->units.items[0].busy, 32 + (152 - 104));
    assert_int_equal(use->units.items[0].span, 152 - 4);
    assert_ptr_equal(flow_of(memory.trace, &memory.all, &err), flow);
    assert_int_equal(memory.decoded, 1);
    for (const void **result = (const void *[]){flow, flow, costs, use, NULL}; *result; result++)
        result_release(*result);
    memory_trace_close(&memory);
}

typedef struct {
    int64_t code[LINES][4], waits[LINES][CAUSE_COUNT][5], loops[LINES][6];
} Figures;

static void add_figures(Figures *figures, Trace *trace, const WaveList *waves, const Flow *flow) {
    const Costs *costs = costs_of(trace, waves, &(CostPlan){0}, &err);
    const WaitCosts *waits = wait_costs_of(trace, waves, &err);
    const LoopCosts *loops = loop_costs_of(trace, waves, flow, &err);
    for (size_t row = 0; row < LINES; row++) {
        Cost cost = costs->rows[row];
        for (size_t i = 0; i < 4; i++)
            figures->code[row][i] += (int64_t[]){cost.hits, cost.latency, cost.stall, cost.idle}[i];
    }
    for (const CostEntry *row = waits->entries.items; row < waits->entries.items + waits->entries.count; row++)
        for (size_t i = 0; i < 5; i++)
            figures->waits[row->site][row->cause][i] +=
                (int64_t[]){row->cost.hits, row->cost.latency, row->cost.stall, row->cost.idle, row->hidden}[i];
    for (size_t loop = 0; loop < flow->loops.count; loop++) {
        LoopCost cost = loops->loops[loop];
        for (size_t i = 0; i < 6; i++)
            figures->loops[loop][i] +=
                (int64_t[]){cost.entries, cost.iterations, cost.before, cost.inside, cost.after, cost.elsewhere}[i];
    }
    result_release(costs);
    result_release(waits);
    result_release(loops);
}

TEST(figures_add_up_over_any_partition_of_the_waves) {
    enum { WAVES = 8, STEPS = 60, PARTS = 3 };
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;
        Executed ran[WAVES][STEPS];
        MemoryWave waves[WAVES];
        for (int i = 0; i < WAVES; i++) {
            int64_t time = 0;
            for (int step = 0; step < STEPS; step++) {
                int64_t stall = (int64_t)(next_random(&random) % 30), duration = stall + 4;
                uint32_t line = step && next_random(&random) % 9 == 0 ? 0 : (uint32_t)step % BRANCH + 1;
                ran[i][step] = (Executed){time += (int64_t)(next_random(&random) % 40), stall, duration, line};
            }
            waves[i] = (MemoryWave){i / 4, i % 4, 0, time + 40, RAN(ran[i])};
        }
        MemoryTrace memory;
        open_trace(&memory, waves, WAVES, 4 * STEPS * sizeof(PackedInstruction));
        const Flow *flow = flow_of(memory.trace, &memory.all, &err);
        Figures whole = {0}, summed = {0};
        WaveList parts[PARTS] = {0};
        add_figures(&whole, memory.trace, &memory.all, flow);
        for (size_t i = 0; i < WAVES; i++) {
            WaveList *part = &parts[i < PARTS ? i : next_random(&random) % PARTS];
            assert_true(vec_push(part, memory.all.items[i]));
        }
        for (size_t i = 0; i < PARTS; i++) {
            add_figures(&summed, memory.trace, &parts[i], flow);
            vec_free(&parts[i]);
        }
        assert_true(whole.waits[WAIT - 1][cause_of(UNIT_MEMORY, STATE_WAIT)][4] > 0 && whole.loops[0][1] > 0);
        assert_memory_equal(&summed, &whole, sizeof whole);
        assert_int_equal(memory.decoded, WAVES);
        result_release(flow);
        memory_trace_close(&memory);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(idle_runs_from_the_latest_end_and_skips_what_is_unmatched),
        cmocka_unit_test(numbers_too_large_to_pack_come_back_whole_from_memory_and_from_the_file),
        cmocka_unit_test(instructions_come_back_as_they_were_packed_on_both_sides_of_every_limit),
        cmocka_unit_test(a_wait_is_hidden_by_the_other_waves_of_its_simd_alone),
        cmocka_unit_test(a_loop_and_the_matrix_unit_in_it),
        cmocka_unit_test(figures_add_up_over_any_partition_of_the_waves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

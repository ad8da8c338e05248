#include "analysis/waste.h"

const char *const WASTE_NAMES[NO_WASTE] = {"identity", "unread", "invariant", "expansion"};

/* A search that takes more rows gives up. Together, all take at most so many for each row of the code. */
enum { MOST_ROWS_SEARCHED = 4096, SEARCHED_FOR_EACH_ROW = 256, MOST_WAYS = 256, NOT_RUN = -2 };

typedef struct {
    const Dataflow *flow;
    const Flow *loops;
    const CodeRow *rows;
    Waste *waste;
    int64_t budget;
    uint32_t *visits, search; /* by block, and by whether EXEC has changed */
    bool *is_invariant;       /* by row; scalar ones too */
    int32_t *block_loops;     /* the innermost of each; NO_LOOP; or NOT_RUN */
    IntMap writes;            /* counts, by loop and register */
} Finder;

typedef struct {
    int32_t row;
    bool has_new_mask;
} Way;

typedef enum { WAY_GOES_ON, WAY_IS_OVERWRITTEN, WAY_IS_READ } Outcome;

/* Under another EXEC mask, a write leaves the old value in some lanes. */
static Outcome follow_to_end_of_block(Finder *finder, Way *way, int number, int64_t *budget) {
    const Dataflow *flow = finder->flow;
    for (int32_t last = block_at(&flow->graph, (size_t)way->row)->last; way->row <= last; way->row++) {
        bool had_new_mask = way->has_new_mask;
        if (--*budget < 0)
            return WAY_IS_READ;
        FOR_USES (use, flow, way->row) {
            if (use->number == number && use->role != ROLE_WRITE)
                return WAY_IS_READ;
            if (use->number == number && !had_new_mask &&
                !may_keep_bits(operation_of(finder->rows[way->row].text->bytes, use->half)))
                return WAY_IS_OVERWRITTEN;
            way->has_new_mask |= use->role == ROLE_WRITE && is_exec(use->number);
        }
    }
    return WAY_GOES_ON;
}

/* The row is no branch, so the next one runs after it. */
static bool no_lane_is_read(Finder *finder, int32_t row, int number, int64_t *budget) {
    const CodeGraph *graph = &finder->flow->graph;
    Way ways[MOST_WAYS] = {{row + 1, false}};
    finder->search++;
    for (int count = 1; count;) {
        Way way = ways[--count];
        const Block *block = block_at(graph, (size_t)way.row);
        Outcome outcome = follow_to_end_of_block(finder, &way, number, budget);
        if (outcome == WAY_IS_READ || count + 2 > MOST_WAYS)
            return false;
        for (const int32_t *next = block->next; outcome == WAY_GOES_ON && next < block->next + 2; next++) {
            uint32_t *visit = *next == NO_BLOCK ? NULL : &finder->visits[2 * *next + way.has_new_mask];
            if (!visit || *visit == finder->search)
                continue;
            *visit = finder->search;
            ways[count++] = (Way){graph->blocks.items[*next].first, way.has_new_mask};
        }
    }
    return true;
}

/* Whether it has results, and does nothing else. Moves between lanes also serve to end hazards. */
static bool is_pure(const Finder *finder, int32_t row) {
    const Facts *facts = &finder->rows[row].facts;
    bool has_result = false, has_operand = false;
    FOR_USES (use, finder->flow, row) {
        if (use->number >= REGISTER_EXEC && use->number != REGISTER_SCC && use->role != ROLE_IMPLIED)
            return false;
        has_result |= use->role == ROLE_WRITE;
        has_operand |= use->role == ROLE_READ;
    }
    /* A scalar one without operands may read the state of the hardware. */
    if (facts->class_id == CLASS_SALU)
        return has_result &&
               (has_operand || idiom_part_of(operation_of(finder->rows[row].text->bytes, 0)) == PART_MOVE);
    return has_result && facts->class_id == CLASS_VALU && facts->kind != KIND_LANE;
}

static bool is_unread(Finder *finder, int32_t row) {
    FOR_USES (use, finder->flow, row)
        if (use->role == ROLE_WRITE && finder->flow->values.items[use->value].is_read)
            return false;
    int64_t allowed = min_i64(finder->budget, MOST_ROWS_SEARCHED), left = allowed;
    bool is_sure = true;
    FOR_USES (use, finder->flow, row)
        is_sure = is_sure && (use->role != ROLE_WRITE || no_lane_is_read(finder, row, use->number, &left));
    finder->budget -= allowed - left;
    return is_sure;
}

static uint64_t key_of_write(int32_t loop, int number) {
    return (uint64_t)loop * REGISTER_COUNT + (uint64_t)number;
}

/* Counts only up to 2, so that deep nests cost no more than flat ones. */
static bool count_writes(Finder *finder) {
    for (size_t row = 0; row < finder->flow->row_count; row++) {
        FOR_USES (use, finder->flow, row) {
            int32_t loop = use->role == ROLE_WRITE ? finder->loops->sites.items[row].loop : NO_LOOP;
            for (uint64_t count; loop != NO_LOOP; loop = finder->loops->loops.items[loop].parent) {
                if ((count = intmap_get(&finder->writes, key_of_write(loop, use->number))) == 2)
                    break;
                if (!intmap_put(&finder->writes, key_of_write(loop, use->number), count + 1))
                    return false;
            }
        }
    }
    return true;
}

static bool is_rewritten(const Finder *finder, int32_t loop, int number) {
    return intmap_get(&finder->writes, key_of_write(loop, number)) > 1;
}

/* Some instructions leave no trace, so a row is in the loop that the rest of its block is in. */
static void find_block_loops(Finder *finder) {
    const CodeGraph *graph = &finder->flow->graph;
    for (size_t i = 0; i < block_count(graph); i++)
        finder->block_loops[i] = NOT_RUN;
    for (size_t row = 0; row < finder->flow->row_count; row++) {
        const Site *site = &finder->loops->sites.items[row];
        int32_t *loop = &finder->block_loops[graph->block_of_row[row]];
        if (site->hits && *loop < 0)
            *loop = site->loop;
    }
}

static bool is_made_outside(const Finder *finder, const Value *value, int32_t loop) {
    int32_t own = finder->block_loops[finder->flow->graph.block_of_row[value->row]];
    return value->origin == ORIGIN_INITIAL || (own != NOT_RUN && !loop_holds(finder->loops, loop, own));
}

/* A result that is bound to its register, or a move into one that changes, starts a value afresh each time round. */
static bool is_invariant(const Finder *finder, int32_t row) {
    const Site *sites = finder->loops->sites.items;
    InstructionKind kind = finder->rows[row].facts.kind;
    int32_t loop = sites[row].loop;
    FOR_USES (use, finder->flow, row) {
        const Value *value = &finder->flow->values.items[use->value];
        if (use->role == ROLE_WRITE) {
            bool is_move = kind == KIND_MOVE || kind == KIND_ACCUMULATOR;
            if (value->is_bound || (is_move && is_rewritten(finder, loop, use->number)))
                return false;
        } else if (!is_made_outside(finder, value, loop)) {
            if (value->origin == ORIGIN_MERGED || !finder->is_invariant[value->row] || sites[value->row].loop != loop)
                return false;
        }
    }
    return true;
}

static void count_held_registers(Finder *finder, bool *is_counted) {
    const Dataflow *flow = finder->flow;
    for (size_t row = 0; row < flow->row_count; row++) {
        if (finder->is_invariant[row] || !is_certain(flow, row))
            continue;
        FOR_USES (use, flow, row) {
            const Value *value = &flow->values.items[use->value];
            if (use->role == ROLE_WRITE || use->number >= FIRST_SGPR || value->origin != ORIGIN_WRITTEN ||
                !finder->is_invariant[value->row] || is_counted[use->value])
                continue;
            is_counted[use->value] = true;
            finder->waste[value->row].held_registers +=
                is_rewritten(finder, finder->loops->sites.items[value->row].loop, use->number);
        }
    }
}

static WasteKind judge(Finder *finder, int32_t row, bool has_wgps) {
    const CodeRow *code = &finder->rows[row];
    const Block *block = block_at(&finder->flow->graph, (size_t)row);
    bool is_vector = code->facts.class_id == CLASS_VALU;
    if (is_vector && block_is_followed(block) && changes_nothing(operation_of(code->text->bytes, 0)))
        /* On RDNA a move onto itself ends a hazard. */
        return has_wgps && code->facts.kind == KIND_MOVE ? NO_WASTE : WASTE_IDENTITY;
    if (is_certain(finder->flow, (size_t)row) && is_pure(finder, row)) {
        if (is_vector && is_unread(finder, row))
            return WASTE_UNREAD;
        finder->is_invariant[row] = finder->loops->sites.items[row].loop != NO_LOOP && is_invariant(finder, row);
        if (is_vector && finder->is_invariant[row])
            return WASTE_INVARIANT;
    }
    return finder->waste[row].expansion.idiom == NO_IDIOM ? NO_WASTE : WASTE_EXPANSION;
}

Waste *find_waste(const Dataflow *flow, const Flow *loops, const Code *code, const Generation *generation) {
    size_t count = flow->row_count;
    Finder finder = {flow,
                     loops,
                     code->rows.items,
                     new_array(Waste, count),
                     .budget = MOST_ROWS_SEARCHED + SEARCHED_FOR_EACH_ROW * (int64_t)count,
                     .visits = new_array(uint32_t, 2 * flow->graph.blocks.count),
                     .is_invariant = new_array(bool, count),
                     .block_loops = new_array(int32_t, flow->graph.blocks.count)};
    Expansion *expansions = new_array(Expansion, count);
    bool *is_counted = new_array(bool, flow->values.count);
    bool ok = finder.waste && finder.visits && finder.is_invariant && finder.block_loops && expansions && is_counted &&
              find_expansions(flow, code, expansions) && count_writes(&finder);
    if (ok)
        find_block_loops(&finder);
    for (size_t row = 0; ok && row < count; row++) {
        finder.waste[row].expansion = expansions[row];
        finder.waste[row].kind = judge(&finder, (int32_t)row, generation->has_wgps);
    }
    if (ok)
        count_held_registers(&finder, is_counted);
    free(expansions);
    free(is_counted);
    free(finder.visits);
    free(finder.block_loops);
    free(finder.is_invariant);
    intmap_free(&finder.writes);
    if (ok)
        return finder.waste;
    free(finder.waste);
    return NULL;
}

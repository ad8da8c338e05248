#include "analysis/code_graph.h"

#include "base/disjoint_sets.h"

enum { LONGEST_INSTRUCTION = 24 };

typedef struct {
    const Code *code;
    const Control *controls;
    int32_t *targets; /* by row: where it may jump; or NO_ROW */
    bool *begins_block;
} Building;

/* A listing can leave out code between two rows. */
static bool runs_into_next(const Code *code, size_t at) {
    const CodeRow *row = &code->rows.items[at], *next = row + 1;
    if (at + 1 == code->rows.count || next->code_object != row->code_object)
        return false;
    if (row->address == MISSING || next->address == MISSING)
        return next->function == row->function;
    return next->address > row->address && next->address - row->address <= LONGEST_INSTRUCTION;
}

static bool may_jump(Control control) {
    return control.course == MAY_JUMP || control.course == JUMPS;
}

/* A branch stays within a stretch of rows whose addresses rise. */
static int32_t find_target(const CodeRow *rows, size_t first, size_t end, size_t branch) {
    if (!rows[branch].operands.is_branch || rows[branch].address == MISSING || rows[branch].address > MAX_CYCLE)
        return NO_ROW;
    int64_t address = branch_target(&rows[branch].operands, rows[branch].address);
    while (first + 1 < end) {
        size_t middle = first + (end - first) / 2;
        if (rows[middle].address <= address)
            first = middle;
        else
            end = middle;
    }
    return rows[first].address == address ? (int32_t)first : NO_ROW;
}

static void find_targets(Building *building) {
    const CodeRow *rows = building->code->rows.items;
    size_t count = building->code->rows.count;
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && rows[end].code_object == rows[first].code_object &&
               rows[end].address > rows[end - 1].address)
            end++;
        for (size_t i = first; i < end; i++) {
            building->targets[i] = may_jump(building->controls[i]) ? find_target(rows, first, end, i) : NO_ROW;
            if (building->targets[i] != NO_ROW)
                building->begins_block[building->targets[i]] = true;
            if (building->controls[i].course != GOES_ON || !runs_into_next(building->code, i) ||
                rows[i + 1].function != rows[i].function)
                building->begins_block[i + 1] = true;
        }
    }
}

static void add_doubt(Block *block, Doubt doubt, int32_t row) {
    if (doubt > block->doubt) {
        block->doubt = doubt;
        block->doubted_row = row;
    }
}

static bool cut_blocks(CodeGraph *graph, const Building *building) {
    const CodeRow *rows = building->code->rows.items;
    for (int32_t i = 0; i < (int32_t)building->code->rows.count; i++) {
        bool is_entry = !i || rows[i].function != rows[i - 1].function || building->controls[i - 1].course == CALLS;
        if ((!i || building->begins_block[i]) && !vec_push(&graph->blocks, (Block){.first = i, .is_entry = is_entry}))
            return false;
        vec_last(&graph->blocks)->last = i;
        add_doubt(vec_last(&graph->blocks), building->controls[i].doubt, i);
        graph->block_of_row[i] = (int32_t)graph->blocks.count - 1;
    }
    return vec_push(&graph->blocks, (Block){0});
}

/* What a call reads and keeps is not known, so nothing is followed through one. */
static void link_block(CodeGraph *graph, const Building *building, Block *block) {
    Control control = building->controls[block->last];
    int32_t target = building->targets[block->last];
    bool goes_on = control.course == GOES_ON || control.course == MAY_JUMP;
    bool has_next = runs_into_next(building->code, (size_t)block->last);
    block->next[0] = goes_on && has_next ? graph->block_of_row[block->last + 1] : NO_BLOCK;
    block->next[1] = target == NO_ROW ? NO_BLOCK : graph->block_of_row[target];
    if ((goes_on && !has_next) || (may_jump(control) && target == NO_ROW))
        add_doubt(block, DOUBT_CUT_SHORT, block->last);
}

static void mark_reached(CodeGraph *graph, int32_t *stack) {
    Block *blocks = graph->blocks.items;
    size_t depth = 0;
    for (size_t i = 0; i < block_count(graph); i++)
        if ((blocks[i].is_reached = blocks[i].is_entry))
            stack[depth++] = (int32_t)i;
    while (depth) {
        const Block *block = &blocks[stack[--depth]];
        for (const int32_t *next = block->next; next < block->next + 2; next++) {
            if (*next == NO_BLOCK || blocks[*next].is_reached)
                continue;
            blocks[*next].is_reached = true;
            stack[depth++] = *next;
        }
    }
}

static void list_blocks_before(CodeGraph *graph) {
    Block *blocks = graph->blocks.items;
    for (size_t i = 0; i < block_count(graph); i++)
        for (int way = 0; blocks[i].is_reached && way < 2; way++)
            if (blocks[i].next[way] != NO_BLOCK)
                blocks[blocks[i].next[way]].first_before++;
    for (size_t i = 1; i < graph->blocks.count; i++)
        blocks[i].first_before += blocks[i - 1].first_before;
    for (size_t i = 0; i < block_count(graph); i++)
        for (int way = 0; blocks[i].is_reached && way < 2; way++)
            if (blocks[i].next[way] != NO_BLOCK)
                graph->before[--blocks[blocks[i].next[way]].first_before] = (int32_t)i;
}

static void spread_doubts(CodeGraph *graph, const Control *controls, int32_t *sets) {
    Block *blocks = graph->blocks.items;
    int32_t count = (int32_t)block_count(graph);
    sets_start(sets, (size_t)count);
    for (int32_t i = 0; i < count; i++) {
        for (uint32_t at = blocks[i].first_before; at < blocks[i + 1].first_before; at++)
            sets_join(sets, i, graph->before[at]);
        if (i && controls[blocks[i].first - 1].course == CALLS)
            sets_join(sets, i, i - 1);
    }
    for (int32_t i = 0; i < count; i++)
        if (blocks[i].is_reached)
            add_doubt(&blocks[sets_find(sets, i)], blocks[i].doubt, blocks[i].doubted_row);
    for (int32_t i = 0; i < count; i++) {
        blocks[i].doubt = blocks[sets_find(sets, i)].doubt;
        blocks[i].doubted_row = blocks[sets_find(sets, i)].doubted_row;
    }
}

bool code_graph_build(CodeGraph *graph, const Code *code, const Control *controls) {
    size_t count = code->rows.count;
    Building building = {code, controls, new_array(int32_t, count), new_array(bool, count + 1)};
    graph->block_of_row = new_array(int32_t, count);
    bool ok = building.targets && building.begins_block && graph->block_of_row;
    if (ok)
        find_targets(&building);
    ok = ok && cut_blocks(graph, &building) && (graph->before = new_array(int32_t, 2 * graph->blocks.count));
    if (ok) {
        for (size_t i = 0; i < block_count(graph); i++)
            link_block(graph, &building, &graph->blocks.items[i]);
        int32_t *spare = building.targets;
        mark_reached(graph, spare);
        list_blocks_before(graph);
        spread_doubts(graph, controls, spare);
    }
    free(building.targets);
    free(building.begins_block);
    return ok;
}

void code_graph_free(CodeGraph *graph) {
    vec_free(&graph->blocks);
    free(graph->before);
    free(graph->block_of_row);
}

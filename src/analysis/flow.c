#include "analysis/flow.h"

#include "analysis/paths.h"
#include "base/sort.h"

/* The graph's nodes are the sites, from 1; node 0 stands before the first instruction of every wave. */
enum { ENTRY = 0 };

#define UNSEEN UINT32_MAX

typedef struct {
    uint32_t from, to;
    int64_t count;
} Edge;

typedef struct {
    uint32_t last_edge;           /* from 1: nearly every instruction is followed by the same one each time */
    uint32_t first_in, first_out; /* in `by_target` and `by_source` */
    uint32_t rank, dominator;     /* the rank is the place in reverse postorder */
    uint32_t last_dominated;      /* in preorder of the dominator tree, where `order` is its own place */
    uint32_t order;
} Vertex;

typedef struct {
    Flow *flow;
    VEC(Vertex) nodes;
    VEC(Edge) edges;
    IntMap edge_numbers;
    Keyed *by_source, *by_target;
    VEC(uint32_t) ranked, work;
} Graph;

static bool add_site(Graph *graph, int64_t line) {
    return vec_push(&graph->flow->sites, (Site){.line = line, .loop = NO_LOOP}) && vec_push(&graph->nodes, (Vertex){0});
}

/* Its position from 1; or 0 if memory ran out. */
static uint32_t find_edge(Graph *graph, uint32_t from, uint32_t to) {
    uint64_t key = (uint64_t)from << 32 | to, number = intmap_get(&graph->edge_numbers, key);
    if (number)
        return (uint32_t)number;
    if (!vec_push(&graph->edges, (Edge){from, to, 0}) || !intmap_put(&graph->edge_numbers, key, graph->edges.count))
        return 0;
    return (uint32_t)graph->edges.count;
}

static inline bool take_edge(Graph *graph, uint32_t from, uint32_t to, int64_t count) {
    uint32_t *number = &graph->nodes.items[from].last_edge;
    if (UNLIKELY(!*number || graph->edges.items[*number - 1].to != to) && !(*number = find_edge(graph, from, to)))
        return false;
    graph->edges.items[*number - 1].count += count;
    return true;
}

/* ENTRY if it has none. */
static uint32_t node_at(const Flow *flow, Spot spot) {
    return (uint32_t)(flow_site(flow, &(Instruction){.row = spot.row, .line = spot.line}) + 1);
}

static bool take_stretch(void *data, const Stretch *stretch) {
    Graph *graph = data;
    Flow *flow = graph->flow;
    Spot first = stretch->first;
    if (node_at(flow, first) == ENTRY &&
        !(add_site(graph, first.line) && intmap_put(&flow->unlisted, first.line, flow->sites.count)))
        return false;
    /* Without any code all rows are of line 0, and make no loop. */
    if (first.row == NO_ROW && !first.line)
        return true;
    uint32_t node = node_at(flow, first);
    bool ok = take_edge(graph, node_at(flow, stretch->before), node, stretch->count);
    for (uint32_t last = node + stretch->following; ok && node < last; node++)
        ok = take_edge(graph, node, node + 1, stretch->count);
    return ok;
}

static bool index_edges(Graph *graph) {
    size_t count = graph->edges.count;
    graph->by_source = new_array(Keyed, count);
    graph->by_target = new_array(Keyed, count);
    if (!graph->by_source || !graph->by_target)
        return false;
    for (size_t i = 0; i < count; i++) {
        Edge edge = graph->edges.items[i];
        graph->by_source[i] = (Keyed){edge.from, i};
        graph->by_target[i] = (Keyed){edge.to, i};
        graph->flow->sites.items[edge.to - 1].hits += edge.count;
    }
    graph->by_source[count].key = graph->by_target[count].key = UNSEEN;
    if (!sort_keyed(graph->by_source, count) || !sort_keyed(graph->by_target, count))
        return false;
    for (size_t i = 0; i < graph->nodes.count; i++)
        graph->nodes.items[i] =
            (Vertex){.first_in = (uint32_t)count, .first_out = (uint32_t)count, .rank = UNSEEN, .dominator = UNSEEN};
    for (size_t i = count; i--;) {
        graph->nodes.items[graph->by_source[i].key].first_out = (uint32_t)i;
        graph->nodes.items[graph->by_target[i].key].first_in = (uint32_t)i;
    }
    return true;
}

/* Fills `ranked` in postorder, using up `first_out`. */
static bool rank_nodes(Graph *graph) {
    Vertex *nodes = graph->nodes.items;
    bool ok = vec_push(&graph->work, ENTRY);
    while (ok && graph->work.count) {
        uint32_t node = *vec_last(&graph->work);
        Keyed next = graph->by_source[nodes[node].first_out];
        if (next.key != node) {
            graph->work.count--;
            ok = vec_push(&graph->ranked, node);
            continue;
        }
        nodes[node].first_out++;
        uint32_t target = graph->edges.items[next.index].to;
        if (nodes[target].rank == UNSEEN) {
            nodes[target].rank = 0;
            ok = vec_push(&graph->work, target);
        }
    }
    for (size_t i = 0; ok && i < graph->ranked.count; i++)
        nodes[graph->ranked.items[i]].rank = (uint32_t)(graph->ranked.count - 1 - i);
    return ok;
}

#define FOR_EDGES_INTO(edge, graph, node) \
    for (const Keyed *link = (graph)->by_target + (graph)->nodes.items[node].first_in; \
         link->key == (node) && ((edge) = (graph)->edges.items[link->index], true); link++)

static uint32_t common_dominator(const Vertex *nodes, uint32_t a, uint32_t b) {
    while (a != b)
        if (nodes[a].rank > nodes[b].rank)
            a = nodes[a].dominator;
        else
            b = nodes[b].dominator;
    return a;
}

/* Cooper, Harvey and Kennedy's iteration; then numbers the tree, so that dominance is two comparisons. */
static void find_dominators(Graph *graph) {
    Vertex *nodes = graph->nodes.items;
    const uint32_t *ranked = graph->ranked.items;
    size_t count = graph->ranked.count - 1;
    nodes[ENTRY].dominator = ENTRY;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = count; i--;) {
            uint32_t node = ranked[i], best = UNSEEN;
            Edge edge;
            FOR_EDGES_INTO(edge, graph, node)
            if (nodes[edge.from].dominator != UNSEEN)
                best = best == UNSEEN ? edge.from : common_dominator(nodes, best, edge.from);
            changed |= nodes[node].dominator != best;
            nodes[node].dominator = best;
        }
    }
    /* `order` first holds the size of the subtree, and `last_dominated` runs through its places. */
    for (size_t i = 0; i < count; i++)
        nodes[nodes[ranked[i]].dominator].order += ++nodes[ranked[i]].order;
    for (size_t i = count; i--;) {
        Vertex *node = &nodes[ranked[i]], *above = &nodes[node->dominator];
        uint32_t size = node->order;
        node->order = node->last_dominated = above->last_dominated + 1;
        above->last_dominated += size;
    }
}

static bool dominates(const Graph *graph, uint32_t header, uint32_t node) {
    const Vertex *nodes = graph->nodes.items;
    return node != ENTRY && nodes[node].order >= nodes[header].order &&
           nodes[node].order <= nodes[header].last_dominated;
}

/* Walks back from the latches on `work`. Inner loops are known already, and are taken whole. */
static bool gather_body(Graph *graph, int32_t own) {
    Site *sites = graph->flow->sites.items;
    Loop *loops = graph->flow->loops.items;
    sites[loops[own].site].loop = own;
    sites[loops[own].site].is_header = true;
    while (graph->work.count) {
        uint32_t node = graph->work.items[--graph->work.count];
        int32_t inner = sites[node - 1].loop;
        while (inner != NO_LOOP && loops[inner].parent != NO_LOOP)
            inner = loops[inner].parent;
        if (inner == own)
            continue;
        loops[own].size += inner == NO_LOOP ? 1 : loops[inner].size;
        *(inner == NO_LOOP ? &sites[node - 1].loop : &loops[inner].parent) = own;
        node = inner == NO_LOOP ? node : (uint32_t)loops[inner].site + 1;
        Edge edge;
        FOR_EDGES_INTO(edge, graph, node)
        if (!vec_push(&graph->work, edge.from))
            return false;
    }
    return true;
}

/* In postorder an inner loop's header comes before the outer's. */
static bool find_loops(Graph *graph, const Code *code) {
    Flow *flow = graph->flow;
    for (size_t i = 0; i + 1 < graph->ranked.count; i++) {
        uint32_t header = graph->ranked.items[i];
        Site site = flow->sites.items[header - 1];
        Loop loop = {.code = header <= code->rows.count ? &code->rows.items[header - 1] : NULL,
                     .header = site.line,
                     .size = 1,
                     .site = (int32_t)header - 1,
                     .parent = NO_LOOP};
        Edge edge;
        FOR_EDGES_INTO(edge, graph, header) {
            if (dominates(graph, header, edge.from) && !vec_push(&graph->work, edge.from))
                return false;
        }
        if (graph->work.count && !(vec_push(&flow->loops, loop) && gather_body(graph, (int32_t)flow->loops.count - 1)))
            return false;
    }
    return true;
}

static int by_header(const void *a, const void *b) {
    return compare_i64(((const Loop *)a)->header, ((const Loop *)b)->header);
}

static bool arrange_loops(Flow *flow) {
    size_t count = flow->loops.count;
    Loop *loops = flow->loops.items;
    for (size_t i = count; i--;) {
        const Loop *parent = loops[i].parent == NO_LOOP ? NULL : &loops[loops[i].parent];
        loops[i].depth = parent ? parent->depth + 1 : 0;
        loops[i].parent_header = parent ? parent->header : MISSING;
    }
    int32_t *moved_to = new_array(int32_t, count);
    if (!moved_to)
        return false;
    vec_sort(&flow->loops, by_header);
    for (size_t i = 0; i < count; i++)
        moved_to[flow->sites.items[loops[i].site].loop] = (int32_t)i;
    for (size_t i = 0; i < count; i++)
        loops[i].parent = loops[i].parent == NO_LOOP ? NO_LOOP : moved_to[loops[i].parent];
    for (size_t i = 0; i < flow->sites.count; i++)
        flow->sites.items[i].loop =
            flow->sites.items[i].loop == NO_LOOP ? NO_LOOP : moved_to[flow->sites.items[i].loop];
    free(moved_to);
    return true;
}

static bool mark_boundaries(const Graph *graph) {
    Flow *flow = graph->flow;
    flow->is_boundary = new_array(uint8_t, flow->sites.count);
    for (size_t i = 0; flow->is_boundary && i < graph->edges.count; i++) {
        Edge edge = graph->edges.items[i];
        const Site *site = &flow->sites.items[edge.to - 1];
        int32_t before = edge.from == ENTRY ? NO_LOOP : flow->sites.items[edge.from - 1].loop;
        flow->is_boundary[edge.to - 1] |= site->is_header || site->loop != before;
    }
    return flow->is_boundary != NULL;
}

static bool build(Graph *graph, Trace *trace, const WaveList *waves, sqtt_error *err) {
    Flow *flow = graph->flow;
    if (!vec_push(&graph->nodes, (Vertex){0}))
        return fail_memory(err);
    for (size_t i = 0; i < trace->code.rows.count; i++)
        if (!add_site(graph, trace->code.rows.items[i].line))
            return fail_memory(err);
    if (!visit_stretches(trace, waves, take_stretch, graph, &flow->base.is_partial, err))
        return false;
    if (!index_edges(graph) || !rank_nodes(graph))
        return fail_memory(err);
    find_dominators(graph);
    if (!find_loops(graph, &trace->code) || !arrange_loops(flow) || !mark_boundaries(graph))
        return fail_memory(err);
    flow->base.bytes = flow->sites.capacity * sizeof(Site) + flow->loops.capacity * sizeof(Loop);
    return true;
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    (void)request;
    Graph graph = {.flow = result};
    bool ok = build(&graph, trace, waves, err);
    vec_free(&graph.nodes);
    vec_free(&graph.edges);
    vec_free(&graph.ranked);
    vec_free(&graph.work);
    intmap_free(&graph.edge_numbers);
    free(graph.by_source);
    free(graph.by_target);
    return ok;
}

static void free_flow(Result *result) {
    Flow *flow = (Flow *)result;
    vec_free(&flow->sites);
    vec_free(&flow->loops);
    free(flow->is_boundary);
    intmap_free(&flow->unlisted);
}

const Flow *flow_of(Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Flow), NULL, compute, free_flow};
    return analyse(&analysis, trace, waves, NULL, err);
}

/* A Profile as Tables. */
#include "model/fields.h"
#include "model/profile.h"

typedef struct {
    int64_t id, parent, depth;
    const Text *name, *stack;
    int64_t self, total, calls, hits;
    bool recursive;
} NodeRow;

typedef VEC(NodeRow) NodeRows;

typedef struct {
    const Text *name;
    int64_t total;
    uint32_t node, parent;
} Sibling;

static int by_parent_then_size(const void *left, const void *right) {
    const Sibling *a = left, *b = right;
    return a->parent != b->parent ? compare_i64(a->parent, b->parent)
           : a->total != b->total ? compare_i64(b->total, a->total)
                                  : text_compare(a->name, b->name);
}

/* Gives each node its row: after its parent's, and after everything under its earlier siblings. */
static void lay_out(const Profile *profile, Sibling *siblings, uint32_t *sizes, uint32_t *ids, NodeRow *rows) {
    const Node *nodes = profile->nodes.items;
    size_t count = profile->nodes.count;
    for (size_t i = count - 1; i; i--) {
        siblings[i] =
            (Sibling){nodes[i].name, siblings[i].total + node_rounded(&nodes[i]), (uint32_t)i, nodes[i].parent};
        siblings[nodes[i].parent].total += siblings[i].total;
        sizes[nodes[i].parent] += ++sizes[i];
    }
    qsort(siblings + 1, count - 1, sizeof *siblings, by_parent_then_size);
    uint32_t next = 0;
    for (size_t i = 1; i < count; i++) {
        Sibling own = siblings[i];
        uint32_t parent = ids[own.parent];
        if (i == 1 || siblings[i - 1].parent != own.parent)
            next = parent + 1;
        const Node *node = &nodes[own.node];
        rows[next - 1] = (NodeRow){.id = next,
                                   .parent = parent ? (int64_t)parent : MISSING,
                                   .depth = parent ? rows[parent - 1].depth + 1 : 0,
                                   .name = node->name,
                                   .self = node_rounded(node),
                                   .total = own.total,
                                   .calls = node->calls,
                                   .hits = node->hits};
        ids[own.node] = next;
        next += sizes[own.node];
    }
}

static bool mark_recursion(NodeRows *rows) {
    IntMap outermost = {0}; /* name to the id of the last row with it that had none above */
    VEC(int64_t) path = {0};
    bool ok = true;
    for (NodeRow *row = rows->items; ok && row < rows->items + rows->count; row++) {
        path.count = (size_t)row->depth;
        int64_t known = (int64_t)intmap_get(&outermost, row->name->id);
        size_t depth = known ? (size_t)rows->items[known - 1].depth : 0;
        row->recursive = known && depth < path.count && path.items && path.items[depth] == known;
        ok = vec_push(&path, row->id) && (row->recursive || intmap_put(&outermost, row->name->id, (uint64_t)row->id));
    }
    intmap_free(&outermost);
    vec_free(&path);
    return ok;
}

static bool walk(const Profile *profile, NodeRows *rows) {
    size_t count = profile->nodes.count;
    Sibling *siblings = new_array(Sibling, count);
    uint32_t *sizes = new_array(uint32_t, count), *ids = new_array(uint32_t, count);
    bool ok = siblings && sizes && ids && (rows->items = new_array(NodeRow, count));
    if (ok) {
        lay_out(profile, siblings, sizes, ids, rows->items);
        rows->count = count - 1;
    }
    free(siblings);
    free(sizes);
    free(ids);
    return ok && mark_recursion(rows);
}

typedef bool Reshaper(const Profile *profile, NodeRows *rows);

static Table *view(const Profile *profile, const Layout *layout, Reshaper *reshape, sqtt_error *err) {
    NodeRows rows = {0};
    bool ok = (walk(profile, &rows) && (!reshape || reshape(profile, &rows))) || fail_memory(err);
    Table *table = ok ? table_from_structs(profile->context, layout, rows.items, rows.count, err) : NULL;
    for (int i = 0; table && i < layout->count; i++)
        table->columns[i].partial = profile->partial && (layout->fields[i].offset == offsetof(NodeRow, self) ||
                                                         layout->fields[i].offset == offsetof(NodeRow, total));
    vec_free(&rows);
    return table;
}

Table *profile_nodes(const Profile *profile, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, NodeRow, id),    FIELD(INTEGER, NodeRow, parent), FIELD(INTEGER, NodeRow, depth),
        FIELD(TEXT, NodeRow, name),     FIELD(INTEGER, NodeRow, self),   FIELD(INTEGER, NodeRow, total),
        FIELD(INTEGER, NodeRow, calls), FIELD(INTEGER, NodeRow, hits),   FIELD(BOOLEAN, NodeRow, recursive),
    };
    return view(profile, &(Layout)LAYOUT(NodeRow, fields), NULL, err);
}

static bool keep_stacks(const Profile *profile, NodeRows *rows) {
    Buffer stack = {0};
    VEC(size_t) ends = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        NodeRow row = rows->items[i];
        ends.count = (size_t)row.depth;
        stack.length = ends.count && ends.items ? *vec_last(&ends) : 0;
        buffer_add(&stack, ";", row.depth > 0);
        buffer_add(&stack, row.name->bytes, row.name->length);
        ok = vec_push(&ends, stack.length) && (!row.self || (row.stack = intern_buffer(profile->context, &stack)));
        if (row.self)
            rows->items[kept++] = row;
    }
    rows->count = kept;
    buffer_free(&stack);
    vec_free(&ends);
    return ok;
}

Table *profile_stacks(const Profile *profile, sqtt_error *err) {
    static const Field fields[] = {FIELD(TEXT, NodeRow, stack), FIELD(INTEGER, NodeRow, self),
                                   FIELD(INTEGER, NodeRow, calls), FIELD(INTEGER, NodeRow, hits)};
    return view(profile, &(Layout)LAYOUT(NodeRow, fields), keep_stacks, err);
}

static bool merge_by_name(const Profile *profile, NodeRows *rows) {
    (void)profile;
    IntMap places = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        NodeRow row = rows->items[i];
        uint64_t place = intmap_get(&places, row.name->id);
        if (!place) {
            rows->items[kept++] = row;
            ok = intmap_put(&places, row.name->id, kept);
            continue;
        }
        NodeRow *into = &rows->items[place - 1];
        into->self += row.self;
        into->total += row.recursive ? 0 : row.total;
        into->calls = add_known(into->calls, row.calls);
    }
    rows->count = kept;
    intmap_free(&places);
    return ok;
}

Table *profile_frames(const Profile *profile, sqtt_error *err) {
    static const Field fields[] = {FIELD(TEXT, NodeRow, name), FIELD(INTEGER, NodeRow, self),
                                   FIELD(INTEGER, NodeRow, total), FIELD(INTEGER, NodeRow, calls)};
    return view(profile, &(Layout)LAYOUT(NodeRow, fields), merge_by_name, err);
}

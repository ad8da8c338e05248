#include "model/folded_lines.h"

#include "base/escape.h"
#include "base/sort.h"

/* A node stands in two places among its siblings, since "a" < "a b" < "a;c": as its own line, and with a ';' for the
 * lines below it. */
typedef struct {
    const Text *name;
    bool goes_on;
} Opening;

typedef VEC(Opening) Openings;

static int byte_at(Opening opening, size_t at) {
    return at < opening.name->length ? (unsigned char)opening.name->bytes[at] : opening.goes_on ? ';' : -1;
}

static int by_bytes(const void *left, const void *right) {
    const Opening *a = left, *b = right;
    size_t shared = min_size(a->name->length, b->name->length);
    int order = memcmp(a->name->bytes, b->name->bytes, shared);
    return order ? order : byte_at(*a, shared) - byte_at(*b, shared);
}

static uint64_t key_of(const Text *name, bool goes_on) {
    return (uint64_t)name->id << 1 | goes_on;
}

static bool rank_openings(const Profile *profile, IntMap *ranks) {
    Openings openings = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < profile->nodes.count; i++) {
        const Text *name = profile->nodes.items[i].name;
        ok = intmap_get(ranks, key_of(name, false)) ||
             (intmap_put(ranks, key_of(name, false), 1) && vec_push(&openings, (Opening){name, false}) &&
              vec_push(&openings, (Opening){name, true}));
    }
    vec_sort(&openings, by_bytes);
    for (size_t i = 0; ok && i < openings.count; i++)
        ok = intmap_put(ranks, key_of(openings.items[i].name, openings.items[i].goes_on), i + 1);
    vec_free(&openings);
    return ok;
}

typedef VEC(Keyed) Entries;

/* The openings that lead to a line, by parent and rank. An index is twice the node, plus 1 if it goes on. */
static bool list_entries(const Profile *profile, uint32_t *firsts, Entries *entries) {
    const Node *nodes = profile->nodes.items;
    IntMap ranks = {0};
    bool ok = rank_openings(profile, &ranks);
    for (size_t i = profile->nodes.count; ok && --i;) {
        const bool leads[] = {node_rounded(&nodes[i]) != 0, firsts[i]};
        for (size_t goes_on = 0; ok && goes_on < 2; goes_on++) {
            uint64_t rank = leads[goes_on] ? intmap_get(&ranks, key_of(nodes[i].name, goes_on)) : 0;
            ok = !rank || vec_push(entries, (Keyed){(uint64_t)nodes[i].parent << 32 | rank, 2 * i + goes_on});
            firsts[nodes[i].parent] |= leads[goes_on];
        }
    }
    intmap_free(&ranks);
    ok = ok && sort_keyed(entries->items, entries->count);
    for (size_t i = entries->count; ok && i--;)
        firsts[entries->items[i].key >> 32] = (uint32_t)i;
    return ok;
}

/* Depth first. `next` begins as each node's first entry. */
static void list_by_bytes(FoldedLines *lines, const Entries *entries, uint32_t *next) {
    for (uint32_t node = ROOT_NODE;;) {
        if (next[node] < entries->count && entries->items[next[node]].key >> 32 == node) {
            size_t index = entries->items[next[node]++].index;
            if (index & 1)
                node = (uint32_t)(index / 2);
            else
                lines->nodes[lines->count++] = (uint32_t)(index / 2);
        } else if (node == ROOT_NODE) {
            return;
        } else {
            node = lines->profile->nodes.items[node].parent;
        }
    }
}

static bool sort_by_weight(FoldedLines *lines) {
    Keyed *order = new_array(Keyed, lines->count);
    for (size_t i = 0; order && i < lines->count; i++)
        order[i] = (Keyed){~(uint64_t)node_rounded(&lines->profile->nodes.items[lines->nodes[i]]), lines->nodes[i]};
    bool ok = order && sort_keyed(order, lines->count);
    for (size_t i = 0; ok && i < lines->count; i++)
        lines->nodes[i] = (uint32_t)order[i].index;
    free(order);
    return ok;
}

static bool escape_names(FoldedLines *lines, sqtt_error *err) {
    const Profile *profile = lines->profile;
    IntMap names = {0};
    Buffer scratch = {0};
    bool ok = true, differs = false;
    for (size_t i = 1; ok && i < profile->nodes.count; i++) {
        const Text *name = profile->nodes.items[i].name;
        if (intmap_get(&names, name->id))
            continue;
        scratch.length = 0;
        escape_add(&scratch, ESCAPE_FOLDED, name->bytes, name->length);
        const Text *escaped = intern_buffer(profile->context, &scratch);
        ok = (escaped && intmap_put_pointer(&names, name->id, escaped)) || fail_memory(err);
        differs |= escaped != name;
    }
    if (ok && differs)
        ok = (lines->profile = lines->escaped = profile_rename(profile, &names, AT_ALL, err)) != NULL;
    intmap_free(&names);
    buffer_free(&scratch);
    return ok;
}

bool folded_lines_list(FoldedLines *lines, const Profile *profile, sqtt_error *err) {
    *lines = (FoldedLines){.profile = profile};
    if (!escape_names(lines, err))
        return false;
    Entries entries = {0};
    uint32_t *firsts = new_array(uint32_t, lines->profile->nodes.count);
    bool ok =
        firsts && list_entries(lines->profile, firsts, &entries) && (lines->nodes = new_array(uint32_t, entries.count));
    if (ok)
        list_by_bytes(lines, &entries, firsts);
    free(firsts);
    vec_free(&entries);
    return (ok && sort_by_weight(lines)) || fail_memory(err);
}

void folded_lines_add(const FoldedLines *lines, size_t number, Buffer *out) {
    const Node *nodes = lines->profile->nodes.items, *leaf = &nodes[lines->nodes[number]];
    size_t length = 0;
    for (const Node *node = leaf; node != nodes; node = &nodes[node->parent])
        length += node->name->length + 1;
    if (!buffer_reserve(out, length))
        return;
    char *at = out->bytes + (out->length += length);
    for (const Node *node = leaf; node != nodes; node = &nodes[node->parent]) {
        *--at = node == leaf ? ' ' : ';';
        memcpy(at -= node->name->length, node->name->bytes, node->name->length);
    }
    buffer_add_integer(out, node_rounded(leaf));
    buffer_add_byte(out, '\n');
}

void folded_lines_free(FoldedLines *lines) {
    profile_free(lines->escaped);
    free(lines->nodes);
}

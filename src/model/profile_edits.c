/* Profiles made from other profiles. */
#include <math.h>

#include "model/profile.h"

/* Decides where a node's weight goes, given where its parent's went. NO_NODE means that memory ran out. */
typedef uint32_t Placer(Profile *to, const Profile *from, uint32_t node, uint32_t parent_place, const void *rule);

#define LEFT_OUT (NO_NODE - 1)

static bool copy_nodes(Profile *to, const Profile *from, uint32_t root_place, Placer *place, const void *rule,
                       sqtt_error *err) {
    size_t count = from->nodes.count;
    uint32_t *places = new_array(uint32_t, count);
    bool ok = places != NULL;
    for (uint32_t i = 0; ok && i < count; i++) {
        Node node = from->nodes.items[i];
        places[i] = i ? place(to, from, i, places[node.parent], rule) : root_place;
        ok = places[i] != NO_NODE;
        /* Entries into a hidden frame are no entries into its parent. */
        if (ok && places[i] != LEFT_OUT) {
            node_add(&to->nodes.items[places[i]], 0, places[i] == places[node.parent] ? MISSING : node.calls, MISSING);
            node_add_weight(&to->nodes.items[places[i]], &node);
        }
    }
    free(places);
    return ok || fail_memory(err);
}

static Profile *edited(const Profile *from, uint32_t root_place, Placer *place, const void *rule, sqtt_error *err) {
    Profile *to = profile_like(from, err);
    return profile_if(to, to && copy_nodes(to, from, root_place, place, rule, err));
}

static uint32_t place_renamed(Profile *to, const Profile *from, uint32_t node, uint32_t parent_place,
                              const void *rule) {
    const Text *name = from->nodes.items[node].name;
    uint64_t mapped = rule ? intmap_get(rule, name->id) : 0;
    if (mapped == HIDDEN_FRAME)
        return parent_place;
    return profile_child(to, parent_place, mapped ? intmap_get_pointer(rule, name->id) : name);
}

static uint32_t place_top_renamed(Profile *to, const Profile *from, uint32_t node, uint32_t parent_place,
                                  const void *rule) {
    return place_renamed(to, from, node, parent_place, from->nodes.items[node].parent == ROOT_NODE ? rule : NULL);
}

/* Moves the weight of each chosen node to its parent, or to a sibling with the new name. */
static Profile *rename_leaves(const Profile *from, const IntMap *names, sqtt_error *err) {
    Profile *to = profile_like(from, err);
    uint32_t *places = new_array(uint32_t, from->nodes.count);
    bool ok = to && (places || fail_memory(err));
    for (uint32_t i = 1; ok && i < from->nodes.count; i++)
        places[from->nodes.items[i].parent] = 1;
    for (uint32_t i = 1; ok && i < from->nodes.count; i++) {
        const Node *node = &from->nodes.items[i];
        uint32_t above = node->parent ? places[node->parent] : ROOT_NODE;
        bool has_children = places[i], is_leaf = node->self || node->billionths || !has_children;
        uint32_t inner = places[i] = has_children ? profile_child(to, above, node->name) : ROOT_NODE;
        uint32_t leaf = is_leaf ? place_renamed(to, from, i, above, names) : inner;
        if ((ok = (inner != NO_NODE && leaf != NO_NODE) || fail_memory(err))) {
            node_add_weight(&to->nodes.items[leaf], node);
            node_add(&to->nodes.items[has_children ? inner : leaf], 0,
                     has_children || leaf != above ? node->calls : MISSING, MISSING);
        }
    }
    free(places);
    return profile_if(to, ok);
}

/* A hidden top frame has no parent to take its weight, and no emitter shows the root's. */
static Profile *with_empty_root(Profile *profile, sqtt_error *err) {
    if (!profile || (!profile->nodes.items[ROOT_NODE].self && !profile->nodes.items[ROOT_NODE].billionths))
        return profile;
    uint32_t heir = profile_child(profile, ROOT_NODE, intern_string(profile->context, "[hidden]"));
    Node *root = &profile->nodes.items[ROOT_NODE];
    if (heir != NO_NODE)
        node_add_weight(&profile->nodes.items[heir], root);
    *root = (Node){.calls = MISSING, .hits = MISSING};
    return profile_if(profile, heir != NO_NODE || fail_memory(err));
}

Profile *profile_rename(const Profile *profile, const IntMap *names, FramePosition at, sqtt_error *err) {
    return with_empty_root(
        at == AT_LEAVES ? rename_leaves(profile, names, err)
                        : edited(profile, ROOT_NODE, at == AT_TOP ? place_top_renamed : place_renamed, names, err),
        err);
}

static uint32_t place_pruned(Profile *to, const Profile *from, uint32_t node, uint32_t parent_place,
                             const void *is_cut) {
    return ((const bool *)is_cut)[node] ? parent_place : profile_child(to, parent_place, from->nodes.items[node].name);
}

Profile *profile_prune(const Profile *profile, const IntMap *names, sqtt_error *err) {
    bool *is_cut = new_array(bool, profile->nodes.count);
    for (size_t i = 1; is_cut && i < profile->nodes.count; i++)
        is_cut[i] = is_cut[profile->nodes.items[i].parent] || intmap_get(names, profile->nodes.items[i].name->id);
    Profile *to = is_cut || fail_memory(err) ? edited(profile, ROOT_NODE, place_pruned, is_cut, err) : NULL;
    free(is_cut);
    return with_empty_root(to, err);
}

typedef struct {
    const IntMap *names;
    uint32_t only_node;
} Focus;

static uint32_t place_focused(Profile *to, const Profile *from, uint32_t node, uint32_t parent_place,
                              const void *rule) {
    const Focus *focus = rule;
    const Text *name = from->nodes.items[node].name;
    if (parent_place != LEFT_OUT)
        return profile_child(to, parent_place, name);
    bool chosen = focus->names ? intmap_get(focus->names, name->id) != 0 : node == focus->only_node;
    return chosen ? profile_child(to, ROOT_NODE, name) : LEFT_OUT;
}

Profile *profile_subtree(const Profile *profile, uint32_t node, sqtt_error *err) {
    return edited(profile, node ? LEFT_OUT : ROOT_NODE, place_focused, &(Focus){.only_node = node}, err);
}

/* Keeps each chosen frame with everything under it, and its callers without their own weight. */
static bool copy_stacks_through(Profile *to, const Profile *from, const IntMap *names) {
    enum { UNDER = 1, ABOVE = 2 };
    size_t count = from->nodes.count;
    const Node *nodes = from->nodes.items;
    uint8_t *roles = new_array(uint8_t, count);
    uint32_t *places = new_array(uint32_t, count);
    bool ok = roles && places;
    for (size_t i = 1; ok && i < count; i++)
        roles[i] = roles[nodes[i].parent] || intmap_get(names, nodes[i].name->id) ? UNDER : 0;
    for (size_t i = count - 1; ok && i; i--)
        roles[nodes[i].parent] |= roles[i] ? ABOVE : 0;
    for (size_t i = 1; ok && i < count; i++) {
        if (roles[i])
            ok = (places[i] = profile_child(to, places[nodes[i].parent], nodes[i].name)) != NO_NODE;
        if (ok && roles[i])
            node_add(&to->nodes.items[places[i]], 0, nodes[i].calls, MISSING);
        if (ok && roles[i] & UNDER)
            node_add_weight(&to->nodes.items[places[i]], &nodes[i]);
    }
    free(roles);
    free(places);
    return ok;
}

Profile *profile_focus(const Profile *profile, const IntMap *names, bool trim, sqtt_error *err) {
    if (trim)
        return edited(profile, LEFT_OUT, place_focused, &(Focus){.names = names}, err);
    Profile *to = profile_like(profile, err);
    return profile_if(to, to && (copy_stacks_through(to, profile, names) || fail_memory(err)));
}

/* Every frame of an inverted stack stands for the same entries into its first frame. */
Profile *profile_invert(const Profile *profile, sqtt_error *err) {
    Profile *to = profile_like(profile, err);
    const Node *nodes = profile->nodes.items;
    for (uint32_t i = 0; to && i < profile->nodes.count; i++) {
        uint32_t place = ROOT_NODE;
        bool has_weight = nodes[i].self || nodes[i].billionths;
        for (uint32_t at = has_weight ? i : ROOT_NODE; at && place != NO_NODE; at = nodes[at].parent)
            if ((place = profile_child(to, place, nodes[at].name)) != NO_NODE)
                node_add(&to->nodes.items[place], 0, nodes[i].calls, MISSING);
        to = profile_if(to, place != NO_NODE ? context_proceed(to->context, err) : fail_memory(err));
        if (to && has_weight)
            node_add_weight(&to->nodes.items[place], &nodes[i]);
    }
    return to;
}

static int64_t scaled_exactly(const Node *node, int64_t factor, int64_t divisor) {
    Wide product = (Wide)node->self * factor, unit = (Wide)divisor * BILLION;
    Wide rest = product % divisor * BILLION + (Wide)node->billionths * factor;
    return (int64_t)(product / divisor + (2 * rest + unit) / (2 * unit));
}

Profile *profile_scale(const Profile *profile, double factor, int64_t divisor, sqtt_error *err) {
    Profile *to = profile_rename(profile, NULL, AT_ALL, err);
    bool is_whole = factor < 0x1p53 && factor == floor(factor);
    long double total = 0;
    for (size_t i = 0; to && i < to->nodes.count; i++) {
        Node *node = &to->nodes.items[i];
        long double weight = ((long double)node->self + (long double)node->billionths / BILLION) * factor / divisor;
        total += weight;
        if (!(total < (long double)MAX_CYCLE))
            return profile_if(to, fail(err, SQTT_ERROR_ARGUMENT, "the scaled weights do not fit in 64 bits"));
        node->self = is_whole ? scaled_exactly(node, (int64_t)factor, divisor) : llroundl(weight);
        node->billionths = 0;
    }
    return to;
}

Profile *profile_under(const Profile *profile, const Text *name, sqtt_error *err) {
    Profile *to = profile_like(profile, err);
    uint32_t top = to ? profile_child(to, ROOT_NODE, name) : NO_NODE;
    return profile_if(to, to && (top != NO_NODE || fail_memory(err)) &&
                              copy_nodes(to, profile, top, place_renamed, NULL, err));
}

bool profile_absorb(Profile *profile, const Profile *other, sqtt_error *err) {
    if (profile->unit != other->unit)
        return fail(err, SQTT_ERROR_ARGUMENT, "cannot merge a Profile of %s with one of %s", profile->unit->bytes,
                    other->unit->bytes);
    Amount more;
    if (!profile_amount(other, &more, err) || !profile_make_room(profile, more, err))
        return false;
    profile->partial |= other->partial;
    if (profile->by != other->by)
        profile->by = NULL;
    for (size_t i = 0; i < other->notes.count; i++)
        if (!profile_add_note(profile, other->notes.items[i], err))
            return false;
    return copy_nodes(profile, other, ROOT_NODE, place_renamed, NULL, err);
}

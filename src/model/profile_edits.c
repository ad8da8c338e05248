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
        if (ok && places[i] != LEFT_OUT)
            node_add(&to->nodes.items[places[i]], node.self, places[i] == places[node.parent] ? MISSING : node.calls,
                     node.hits);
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

Profile *profile_rename(const Profile *profile, const IntMap *names, sqtt_error *err) {
    Profile *to = edited(profile, ROOT_NODE, place_renamed, names, err);
    if (!to || !to->nodes.items[ROOT_NODE].self)
        return to;
    /* A hidden top frame has no parent to take its weight, and no emitter shows the root's. */
    uint32_t heir = profile_child(to, ROOT_NODE, intern_string(to->context, "[hidden]"));
    Node *root = &to->nodes.items[ROOT_NODE];
    if (heir != NO_NODE)
        node_add(&to->nodes.items[heir], root->self, MISSING, root->hits);
    *root = (Node){.calls = MISSING, .hits = MISSING};
    return profile_if(to, heir != NO_NODE || fail_memory(err));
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
            node_add(&to->nodes.items[places[i]], roles[i] & UNDER ? nodes[i].self : 0, nodes[i].calls,
                     roles[i] & UNDER ? nodes[i].hits : MISSING);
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
        for (uint32_t at = nodes[i].self ? i : ROOT_NODE; at && place != NO_NODE; at = nodes[at].parent)
            if ((place = profile_child(to, place, nodes[at].name)) != NO_NODE)
                node_add(&to->nodes.items[place], 0, nodes[i].calls, MISSING);
        to = profile_if(to, place != NO_NODE ? context_proceed(to->context, err) : fail_memory(err));
        if (to && nodes[i].self)
            node_add(&to->nodes.items[place], nodes[i].self, MISSING, nodes[i].hits);
    }
    return to;
}

Profile *profile_scale(const Profile *profile, double factor, sqtt_error *err) {
    Profile *to = profile_rename(profile, NULL, err);
    long double total = 0;
    for (size_t i = 0; to && i < to->nodes.count; i++) {
        long double weight = (long double)to->nodes.items[i].self * factor;
        total += weight;
        if (total < (long double)MAX_CYCLE)
            to->nodes.items[i].self = llroundl(weight);
        else
            to = profile_if(to, fail(err, SQTT_ERROR_ARGUMENT, "the scaled weights do not fit in 64 bits"));
    }
    return to;
}

bool profile_absorb(Profile *profile, const Profile *other, sqtt_error *err) {
    if (profile->unit != other->unit)
        return fail(err, SQTT_ERROR_ARGUMENT, "cannot merge a Profile of %s with one of %s", profile->unit->bytes,
                    other->unit->bytes);
    profile->partial |= other->partial;
    if (profile->by != other->by)
        profile->by = NULL;
    for (size_t i = 0; i < other->notes.count; i++)
        if (!profile_add_note(profile, other->notes.items[i], err))
            return false;
    return copy_nodes(profile, other, ROOT_NODE, place_renamed, NULL, err);
}

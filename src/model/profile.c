#include "model/profile.h"

enum { NODE_BYTES = sizeof(Node) + 6 * sizeof(uint32_t), FIRST_PLACES = 16 };

static bool grow_children(Profile *profile) {
    size_t size = profile->children ? 2 * (profile->child_mask + 1) : FIRST_PLACES;
    uint32_t *larger = new_array(uint32_t, size);
    if (!larger)
        return false;
    free(profile->children);
    profile->children = larger;
    profile->child_mask = size - 1;
    for (uint32_t i = 1; i < profile->nodes.count; i++)
        *profile_child_place(profile, profile->nodes.items[i].parent, profile->nodes.items[i].name) = i;
    return true;
}

static bool add_node(Profile *profile, uint32_t parent, const Text *name) {
    if (profile->nodes.count >= profile->child_mask / 3 && !grow_children(profile))
        return false;
    if (profile->nodes.count == NO_NODE || !context_charge(profile->context, NODE_BYTES))
        return false;
    if (vec_push(&profile->nodes, (Node){.name = name, .parent = parent, .calls = MISSING, .hits = MISSING}))
        return true;
    context_refund(profile->context, NODE_BYTES);
    return false;
}

Profile *profile_new(Context *context, sqtt_error *err) {
    Profile *profile = new_zeroed(Profile);
    if (profile) {
        profile->context = context_retain(context);
        profile->unit = intern_string(context, "cycles");
    }
    return profile_if(profile, (profile && profile->unit && add_node(profile, ROOT_NODE, NULL)) || fail_memory(err));
}

Profile *profile_like(const Profile *model, sqtt_error *err) {
    Profile *profile = profile_new(model->context, err);
    if (profile) {
        profile->unit = model->unit;
        profile->by = model->by;
        profile->partial = model->partial;
    }
    for (size_t i = 0; profile && i < model->notes.count; i++)
        profile = profile_if(profile, profile_add_note(profile, model->notes.items[i], err));
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    context_refund(profile->context, profile->nodes.count * NODE_BYTES);
    context_release(profile->context);
    vec_free(&profile->nodes);
    vec_free(&profile->notes);
    free(profile->children);
    free(profile);
}

bool profile_add_note(Profile *profile, const Text *note, sqtt_error *err) {
    for (size_t i = 0; i < profile->notes.count; i++)
        if (profile->notes.items[i] == note)
            return true;
    return (note && vec_push(&profile->notes, note)) || fail_memory(err);
}

static bool add_amount(Amount *sum, Amount more, sqtt_error *err) {
    Amount larger;
    if (__builtin_add_overflow(sum->weight, more.weight, &larger.weight) ||
        __builtin_add_overflow(sum->calls, more.calls, &larger.calls) ||
        __builtin_add_overflow(sum->hits, more.hits, &larger.hits))
        return fail(err, SQTT_ERROR_ARGUMENT, "the Profile's total does not fit in 64 bits");
    *sum = larger;
    return true;
}

bool profile_amount(const Profile *profile, Amount *amount, sqtt_error *err) {
    *amount = (Amount){0};
    for (const Node *node = profile->nodes.items; node < profile->nodes.items + profile->nodes.count; node++)
        if (!add_amount(amount, (Amount){node_rounded(node), max_i64(node->calls, 0), max_i64(node->hits, 0)}, err))
            return false;
    return true;
}

bool profile_make_room(Profile *profile, Amount more, sqtt_error *err) {
    if (!profile->knows_amount && !profile_amount(profile, &profile->amount, err))
        return false;
    profile->knows_amount = true;
    return add_amount(&profile->amount, more, err);
}

uint32_t profile_add_child(Profile *profile, uint32_t parent, const Text *name) {
    uint32_t node = (uint32_t)profile->nodes.count;
    if (parent == NO_NODE || !add_node(profile, parent, name))
        return NO_NODE;
    return *profile_child_place(profile, parent, name) = node;
}

#include "model/profile.h"

enum { NODE_BYTES = sizeof(Node) + 3 * sizeof(IntMapEntry) };

static bool add_node(Profile *profile, uint32_t parent, const Text *name) {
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
    intmap_free(&profile->children);
    free(profile);
}

bool profile_add_note(Profile *profile, const Text *note, sqtt_error *err) {
    for (size_t i = 0; i < profile->notes.count; i++)
        if (profile->notes.items[i] == note)
            return true;
    return (note && vec_push(&profile->notes, note)) || fail_memory(err);
}

uint32_t profile_add_child(Profile *profile, uint32_t parent, const Text *name) {
    uint32_t node = (uint32_t)profile->nodes.count;
    return parent != NO_NODE && add_node(profile, parent, name) &&
                   intmap_put(&profile->children, (uint64_t)parent << 32 | name->id, node)
               ? node
               : NO_NODE;
}

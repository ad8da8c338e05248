/* A Profile is a call tree with weights. Node 0 is the nameless root, and a parent comes before its children. */
#pragma once

#include "model/table.h"

#define ROOT_NODE 0U
#define NO_NODE UINT32_MAX
#define BILLION 1000000000U

typedef struct {
    const Text *name;
    uint32_t parent;
    uint32_t billionths; /* the fraction of `self`, kept until a view rounds it */
    int64_t self;
    int64_t calls; /* entries into the frame; may be MISSING */
    int64_t hits;  /* how many intervals or executions make up `self`; may be MISSING */
} Node;

/* Sums over all the nodes. */
typedef struct {
    int64_t weight, calls, hits;
} Amount;

typedef struct {
    Context *context;
    VEC(Node) nodes;
    uint32_t *children; /* a hash table of the nodes, by parent and name; 0 is an empty place */
    size_t child_mask;
    const Text *unit; /* of the weights */
    const Text *by;   /* what the frames are; or NULL */
    bool partial;     /* some of the weight could not be read */
    VEC(const Text *) notes;
    Amount amount; /* kept from the first profile_make_room on */
    bool knows_amount;
} Profile;

/* Every function that gives a Profile gives a new one, or NULL on failure. */
Profile *profile_new(Context *context, sqtt_error *err);
/* An empty profile with the unit and notes of `model`. */
Profile *profile_like(const Profile *model, sqtt_error *err);
void profile_free(Profile *profile);
/* Ignores a note that it has. A NULL note counts as lack of memory. */
bool profile_add_note(Profile *profile, const Text *note, sqtt_error *err);

/* These two fail unless the sums fit in 64 bits. While they do, no node and no edit can overflow. */
bool profile_amount(const Profile *profile, Amount *amount, sqtt_error *err);
/* Must come before anything is added to a profile that is finished. */
bool profile_make_room(Profile *profile, Amount more, sqtt_error *err);

uint32_t profile_add_child(Profile *profile, uint32_t parent, const Text *name);

/* The place of a child in `children`, or the empty one for it. */
static inline uint32_t *profile_child_place(const Profile *profile, uint32_t parent, const Text *name) {
    size_t at = hash_integer((uint64_t)parent << 32 | name->id) & profile->child_mask;
    for (uint32_t node; (node = profile->children[at]); at = (at + 1) & profile->child_mask)
        if (LIKELY(profile->nodes.items[node].name == name && profile->nodes.items[node].parent == parent))
            break;
    return &profile->children[at];
}

/* Finds or adds a child. Gives NO_NODE if memory ran out, or if it is given NO_NODE or no name. */
static inline uint32_t profile_child(Profile *profile, uint32_t parent, const Text *name) {
    if (UNLIKELY(!name))
        return NO_NODE;
    uint32_t found = *profile_child_place(profile, parent, name);
    return LIKELY(found) ? found : profile_add_child(profile, parent, name);
}

static inline void node_add(Node *node, int64_t self, int64_t calls, int64_t hits) {
    node->self += self;
    node->calls = add_known(node->calls, calls);
    node->hits = add_known(node->hits, hits);
}

static inline void node_add_fraction(Node *node, uint32_t billionths) {
    node->billionths += billionths;
    node->self += node->billionths >= BILLION;
    node->billionths -= node->billionths >= BILLION ? BILLION : 0;
}

/* Adds the weight of `from`, and the hits that make it up. */
static inline void node_add_weight(Node *node, const Node *from) {
    node_add(node, from->self, MISSING, from->hits);
    node_add_fraction(node, from->billionths);
}

static inline int64_t node_rounded(const Node *node) {
    return node->self + (node->billionths >= BILLION / 2);
}

static inline Profile *profile_if(Profile *profile, bool ok) {
    if (ok)
        return profile;
    profile_free(profile);
    return NULL;
}

/* Views: profile_views.c */

/* id parent depth name self total calls hits: depth first, siblings by falling total and then by name. */
Table *profile_nodes(const Profile *profile, sqtt_error *err);
/* stack self calls hits: each node that has weight, with its frames joined by ';'. */
Table *profile_stacks(const Profile *profile, sqtt_error *err);
/* name self total calls: one row for each name. `total` counts a recursive frame once. */
Table *profile_frames(const Profile *profile, sqtt_error *err);

/* Edits: profile_edits.c. Sets and maps of names are keyed by text id. */

#define HIDDEN_FRAME UINT64_C(1)

/* Which frames of a name an edit is about. A leaf is the last frame of a stack, whatever other stacks go through it. */
typedef enum { AT_ALL, AT_TOP, AT_LEAVES } FramePosition;

/* Maps names to new ones, or to HIDDEN_FRAME: the frame's weight and children then go to its parent. */
Profile *profile_rename(const Profile *profile, const IntMap *names, FramePosition at, sqtt_error *err);
/* Ends each stack before its first frame with one of the names. */
Profile *profile_prune(const Profile *profile, const IntMap *names, sqtt_error *err);
/* Keeps the stacks that have one of the names; with `trim`, from the outermost such frame on. */
Profile *profile_focus(const Profile *profile, const IntMap *names, bool trim, sqtt_error *err);
/* The subtree under one path, whose last frame becomes the only top one. */
Profile *profile_subtree(const Profile *profile, uint32_t node, sqtt_error *err);
Profile *profile_under(const Profile *profile, const Text *name, sqtt_error *err);
Profile *profile_invert(const Profile *profile, sqtt_error *err);
/* Multiplies and then divides; exactly, if the factor is whole. */
Profile *profile_scale(const Profile *profile, double factor, int64_t divisor, sqtt_error *err);
bool profile_absorb(Profile *profile, const Profile *other, sqtt_error *err);

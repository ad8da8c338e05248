/* The frames and notes that the Profiles of instructions share. */
#pragma once

#include "analysis/flow.h"
#include "analysis/scope_walk.h"
#include "model/profile.h"

/* The node of `code_object_N;kernel`, or of as much of that as is known. NO_NODE if memory ran out. */
uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel);
/* Adds the loops from the outermost down to this one, which may be NO_LOOP. */
uint32_t loop_node(Profile *profile, uint32_t node, const Flow *flow, int32_t innermost);

/* Keeps instructions of one text apart. NULL if memory ran out. */
const Text *numbered_frame(Context *context, const CodeRow *row);

typedef VEC(uint32_t) ScopeFrames;

/* Replaces `frames` with a node for each of the tree's. False if memory ran out. */
bool scope_frames(Profile *profile, const ScopeTree *tree, bool with_calls, ScopeFrames *frames);

#define ONLY_PC_SAMPLES "this folder holds PC samples and no thread trace; rocprofv3 --att collects one"
const char *how_to_trace_a_wave(const Trace *trace);

/* Domains that lack the same thing share one note. */
typedef struct {
    const char *text;
    const Text *first_domain;
    size_t other_domains;
} Shortcoming;

typedef VEC(Shortcoming) Shortcomings;

/* False if memory ran out. */
bool shortcomings_add(Shortcomings *list, const char *text, const Domain *domain);
/* An empty profile that they do not explain is said to have no traced `unit`. */
bool shortcomings_note(const Shortcomings *list, Profile *profile, const char *unit, sqtt_error *err);

bool profile_has_weight(const Profile *profile);

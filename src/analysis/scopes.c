#include "analysis/scopes.h"

#include "analysis/stack_moves.h"

/* Searching the outermost scopes is quickest; the names of those further in are counted. */
enum { SEARCHED_DEPTH = 16 };

static bool count_name(ScopeStack *stack, const Text *name, int change) {
    uint64_t known = intmap_get(&stack->deep_names, name->id);
    return intmap_put(&stack->deep_names, name->id, (known ? known : 1) + (uint64_t)change);
}

static bool enter(ScopeStack *stack, const Marker *marker) {
    size_t depth = stack->open.count;
    const Text *name = marker->entry->name;
    bool is_recursive = depth > SEARCHED_DEPTH && intmap_get(&stack->deep_names, name->id) > 1;
    for (size_t i = 0; i < min_size(depth, SEARCHED_DEPTH); i++)
        is_recursive |= stack->open.items[i].name == name;
    if (!vec_reserve(&stack->open, depth + 1))
        return false;
    Scope scope = {.wave = marker->wave,
                   .entry = marker->entry,
                   .parent = depth ? vec_last(&stack->open)->name : NULL,
                   .start = marker->time,
                   .depth = (int32_t)depth,
                   .recursive = is_recursive};
    stack->open.items[stack->open.count++] = (OpenScope){scope, name, stack->held.count};
    return depth < SEARCHED_DEPTH || count_name(stack, name, 1);
}

static inline bool leave(ScopeTracker *tracker, ScopeStack *stack, int64_t time, bool was_left_open) {
    OpenScope *top = &stack->open.items[--stack->open.count];
    Scope *parent = stack->open.count ? &top[-1].scope : NULL;
    if (UNLIKELY(stack->open.count >= SEARCHED_DEPTH) && !count_name(stack, top->name, -1))
        return false;
    /* It is copied before it is changed, since copying what was just written stalls the processor. */
    bool is_held = parent && parent->start == top->scope.start;
    Scopes *list = is_held ? &stack->held : &tracker->closed;
    if (!vec_push(list, top->scope)) // NOLINT(clang-analyzer-core.NullDereference): the stack was not empty
        return false;
    Scope *scope = vec_last(list);
    scope->stop = time;
    scope->cycles = time - top->scope.start;
    scope->self = top->scope.self + scope->cycles;
    scope->open = was_left_open;
    if (parent)
        parent->self -= scope->cycles;
    while (UNLIKELY(stack->held.count > top->held_before) && !is_held)
        if (!vec_push(&tracker->closed, stack->held.items[--stack->held.count]))
            return false;
    return true;
}

static bool follow(ScopeTracker *tracker, const Marker *marker) {
    while (tracker->stacks.count <= marker->slot)
        if (!vec_push(&tracker->stacks, (ScopeStack){0}))
            return false;
    ScopeStack *stack = &tracker->stacks.items[marker->slot];
    StackMove move = stack_move_of(marker, stack->last_time, tracker->whole_wave);
    stack->last_time = move.time;
    while (move.leaves_all && stack->open.count)
        if (!leave(tracker, stack, move.time, true))
            return false;
    if (move.leaves_one && stack->open.count && !leave(tracker, stack, move.time, false))
        return false;
    return !move.enters || enter(stack, marker);
}

bool scopes_follow(ScopeTracker *tracker, const Marker *markers, size_t count) {
    tracker->closed.count = 0;
    for (size_t i = 0; i < count; i++)
        if (markers[i].action != ACTION_POINT && !follow(tracker, &markers[i]))
            return false;
    return true;
}

void scopes_free(ScopeTracker *tracker) {
    for (size_t i = 0; i < tracker->stacks.count; i++) {
        vec_free(&tracker->stacks.items[i].open);
        vec_free(&tracker->stacks.items[i].held);
        intmap_free(&tracker->stacks.items[i].deep_names);
    }
    vec_free(&tracker->stacks);
    vec_free(&tracker->closed);
}

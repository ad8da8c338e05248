#include "decode/scopes.h"

static bool enter(ScopeStack *stack, const Marker *marker) {
    Scope scope = {
        .wave = marker->wave, .entry = marker->entry, .start = marker->time, .depth = (int32_t)stack->open.count};
    for (size_t i = 0; i < stack->open.count; i++) {
        scope.parent = stack->open.items[i].scope.entry->name;
        scope.recursive |= scope.parent == marker->entry->name;
    }
    return vec_push(&stack->open, (OpenScope){scope, stack->held.count});
}

static bool leave(ScopeTracker *tracker, ScopeStack *stack, int64_t time, bool was_left_open) {
    OpenScope *top = &stack->open.items[--stack->open.count];
    Scope *scope = &top->scope, *parent = stack->open.count ? &top[-1].scope : NULL;
    scope->stop = time;
    scope->cycles = time - scope->start;
    scope->self += scope->cycles;
    scope->open = was_left_open;
    if (parent)
        parent->self -= scope->cycles;
    if (parent && parent->start == scope->start)
        return vec_push(&stack->held, *scope);
    bool ok = vec_push(&tracker->closed, *scope);
    while (ok && stack->held.count > top->held_before)
        ok = vec_push(&tracker->closed, stack->held.items[--stack->held.count]);
    return ok;
}

static bool follow(ScopeTracker *tracker, const Marker *marker) {
    while (tracker->stacks.count <= marker->slot)
        if (!vec_push(&tracker->stacks, (ScopeStack){0}))
            return false;
    ScopeStack *stack = &tracker->stacks.items[marker->slot];
    if (marker->action == ACTION_WAVE_END) {
        bool is_region = stack->open.count && stack->open.items->scope.entry->id == REGION_ID;
        int64_t time = is_region             ? marker->time
                       : tracker->whole_wave ? max_i64(stack->last_time, marker->wave->stop)
                                             : stack->last_time;
        while (stack->open.count)
            if (!leave(tracker, stack, time, true))
                return false;
        return true;
    }
    stack->last_time = marker->time;
    return (!(marker->action & ACTION_EXIT) || !stack->open.count || leave(tracker, stack, marker->time, false)) &&
           (!(marker->action & ACTION_ENTER) || enter(stack, marker));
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
    }
    vec_free(&tracker->stacks);
    vec_free(&tracker->closed);
}

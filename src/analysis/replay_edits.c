#include "analysis/replay_edits.h"

#include <math.h>

#include "analysis/replay_recording.h"

const char *const EDIT_NAMES[] = {"remove",  "hide",    "defer", "prefetch", "hoist",
                                  "earlier", "latency", "ideal", "resident", NULL};

/* Edits one wave at a time, from `steps` into `result`. */
typedef struct {
    ReplayedCu *cu;
    ReplaySteps steps, result;
    WaitTracker tracker;
    const bool *is_chosen; /* by row */
    bool *is_loose;        /* by access: its wait is to let it go */
    uint32_t *pending;     /* by row: an access + 1, or 0 */
    VEC(int32_t) pending_rows;
    uint32_t *earlier; /* by access */
    bool failed;       /* memory ran out */
} Editor;

#define FOR_NEEDS(need, editor, step) \
    for (uint32_t at_ = (step)->needs, (need); ((need) = (editor)->cu->needs.items[at_]) != NO_ACCESS_INDEX; at_++)

static bool is_chosen(const Editor *editor, int32_t row) {
    return row != NO_ROW && editor->is_chosen[row];
}

static void emit(Editor *editor, ReplayStep step) {
    editor->failed |= !vec_push(&editor->result, step);
}

static void add_need(Editor *editor, uint32_t access) {
    editor->failed |= !vec_push(&editor->cu->needs, access);
}

/* Ends the list that began at `first`, and gives what a step has for it. */
static uint32_t close_needs(Editor *editor, size_t first) {
    if (first == editor->cu->needs.count)
        return NO_NEEDS;
    add_need(editor, NO_ACCESS_INDEX);
    return editor->failed ? NO_NEEDS : (uint32_t)first;
}

static void emit_wait(Editor *editor, size_t first_need) {
    ReplayStep wait = {.needs = close_needs(editor, first_need), .row = NO_ROW, .kind = STEP_WAIT};
    if (wait.needs != NO_NEEDS)
        emit(editor, wait);
}

static void set_pending(Editor *editor, const ReplayStep *step) {
    if (!editor->pending[step->row])
        editor->failed |= !vec_push(&editor->pending_rows, step->row);
    editor->pending[step->row] = step->access + 1;
}

static void wait_for_pending(Editor *editor) {
    size_t first = editor->cu->needs.count;
    for (; editor->pending_rows.count; editor->pending_rows.count--) {
        uint32_t *pending = &editor->pending[*vec_last(&editor->pending_rows)];
        if (*pending)
            add_need(editor, *pending - 1);
        *pending = 0;
    }
    emit_wait(editor, first);
}

static void take_result(Editor *editor) {
    ReplaySteps spare = editor->steps;
    editor->steps = editor->result;
    editor->result = spare;
    editor->result.count = 0;
}

/* Takes the loose accesses from their waits. They fall due when their instruction next runs, or at the wave's end. */
static void postpone(Editor *editor, bool is_until_next) {
    for (size_t i = 0; i < editor->steps.count; i++) {
        ReplayStep step = editor->steps.items[i];
        size_t first = editor->cu->needs.count;
        if (is_access(step.kind) && is_until_next && editor->pending[step.row]) {
            add_need(editor, editor->pending[step.row] - 1);
            editor->pending[step.row] = 0;
            emit_wait(editor, first);
        }
        if (is_access(step.kind) && editor->is_loose[step.access])
            set_pending(editor, &step);
        if (has_needs(&step)) {
            FOR_NEEDS (need, editor, &step)
                if (!editor->is_loose[need])
                    add_need(editor, need);
            step.needs = close_needs(editor, first);
        }
        emit(editor, step);
    }
    wait_for_pending(editor);
    for (size_t i = 0; i < editor->steps.count; i++)
        if (is_access(editor->steps.items[i].kind))
            editor->is_loose[editor->steps.items[i].access] = false;
    take_result(editor);
}

static void loosen_chosen(Editor *editor) {
    for (const ReplayStep *step = editor->steps.items; step < editor->steps.items + editor->steps.count; step++)
        if (is_access(step->kind) && is_chosen(editor, step->row))
            editor->is_loose[step->access] = true;
}

/* The waits after a removed one take over its work. */
static void remove_waits(Editor *editor) {
    for (size_t i = 0; i < editor->steps.count; i++)
        if (editor->steps.items[i].kind != STEP_WAIT || !is_chosen(editor, editor->steps.items[i].row))
            emit(editor, editor->steps.items[i]);
    bool has_removed = editor->result.count < editor->steps.count;
    take_result(editor);
    if (has_removed && editor->steps.count)
        editor->failed |=
            !link_waits(editor->cu, &editor->tracker, editor->steps.items, editor->steps.items + editor->steps.count);
}

/* A wait has no more use for a kind of access if the newest of that kind goes, or the instruction after the wait does.
 * Gives whether it still has a use for any. */
static bool relieve_wait(Editor *editor, ReplayStep *wait, const ReplayStep *following) {
    const ReplayAccess *accesses = editor->cu->accesses.items;
    bool is_unwanted[STEP_PLAIN + 1] = {0}, has_use = false;
    FOR_NEEDS (need, editor, wait)
        is_unwanted[accesses[need].kind] = is_chosen(editor, accesses[need].row);
    is_unwanted[following->kind] |= is_chosen(editor, following->row);
    size_t first = editor->cu->needs.count;
    FOR_NEEDS (need, editor, wait) {
        if (is_chosen(editor, accesses[need].row))
            continue;
        editor->is_loose[need] |= is_unwanted[accesses[need].kind];
        has_use |= !is_unwanted[accesses[need].kind];
        add_need(editor, need);
    }
    wait->needs = close_needs(editor, first);
    return has_use;
}

static void remove_steps(Editor *editor) {
    remove_waits(editor);
    for (size_t i = 0; i < editor->steps.count; i++) {
        ReplayStep step = editor->steps.items[i];
        const ReplayStep *following = &editor->steps.items[i + (i + 1 < editor->steps.count)];
        if (is_chosen(editor, step.row))
            continue;
        if (!has_needs(&step) || relieve_wait(editor, &step, following) || step.kind != STEP_WAIT)
            emit(editor, step);
    }
    take_result(editor);
    postpone(editor, true);
}

/* One more buffer: a wait needs the execution before the one that it needed. */
static void prefetch(Editor *editor) {
    for (size_t i = 0; i < editor->steps.count; i++) {
        ReplayStep step = editor->steps.items[i];
        if (is_access(step.kind) && is_chosen(editor, step.row)) {
            editor->earlier[step.access] = editor->pending[step.row] ? editor->pending[step.row] - 1 : step.access;
            set_pending(editor, &step);
        } else if (has_needs(&step)) {
            size_t first = editor->cu->needs.count;
            FOR_NEEDS (need, editor, &step)
                add_need(editor,
                         is_chosen(editor, editor->cu->accesses.items[need].row) ? editor->earlier[need] : need);
            step.needs = close_needs(editor, first);
        }
        emit(editor, step);
    }
    wait_for_pending(editor);
    take_result(editor);
}

static bool stops_hoisting(const Editor *editor, const ReplayStep *above, StepKind moving) {
    if (has_needs(above))
        FOR_NEEDS (need, editor, above)
            if (editor->cu->accesses.items[need].kind != STEP_LDS)
                return true;
    return above->kind == STEP_BARRIER || above->kind == moving;
}

/* Moves each up past so many cycles of issue, but past no barrier, none of its kind, and no wait for memory. */
static void hoist(Editor *editor, double cycles) {
    ReplayStep *steps = editor->steps.items;
    for (size_t i = 0; i < editor->steps.count; i++) {
        ReplayStep step = steps[i];
        size_t at = i;
        for (double left = is_chosen(editor, step.row) ? cycles : 0;
             at && left > 0 && !stops_hoisting(editor, &steps[at - 1], step.kind); at--) {
            steps[at] = steps[at - 1];
            left -= steps[at].own + steps[at].busy;
        }
        steps[at] = step;
    }
}

static int32_t scaled(int32_t cycles, double factor) {
    return (int32_t)fmin(rint(cycles * factor), LONGEST_REPLAY / 2.0);
}

static void scale_latency(const Editor *editor, Service *services, double factor) {
    for (const ReplayStep *step = editor->steps.items; step < editor->steps.items + editor->steps.count; step++) {
        if (!is_access(step->kind) || !is_chosen(editor, step->row))
            continue;
        Service *own = &services[step->access];
        int32_t lead = scaled(own->lead, factor);
        *own = (Service){lead, own->service, scaled(own->extra, factor), own->window - own->lead + lead};
    }
}

/* Nominal service, and none of the recorded stall. */
static void make_ideal(const Editor *editor, Service *services) {
    for (ReplayStep *step = editor->steps.items; step < editor->steps.items + editor->steps.count; step++) {
        if (!is_chosen(editor, step->row))
            continue;
        int32_t nominal = editor->cu->by_row[step->row].nominal;
        step->own = step->gap;
        if (step->kind <= STEP_MATRIX)
            step->service = (int32_t)min_i64(step->service, nominal);
        if (!is_access(step->kind))
            continue;
        Service *own = &services[step->access];
        *own = (Service){own->lead, (int32_t)min_i64(own->service, nominal), 0, own->lead + queue_depth_of(step->kind)};
    }
}

static void edit_wave(Editor *editor, const LineEdit *edit, ReplayWave *wave, Service *services) {
    switch (edit->kind) {
    case EDIT_REMOVE:
        remove_steps(editor);
        break;
    case EDIT_HIDE:
    case EDIT_DEFER:
        loosen_chosen(editor);
        postpone(editor, edit->kind == EDIT_DEFER);
        break;
    case EDIT_PREFETCH:
        prefetch(editor);
        break;
    case EDIT_HOIST:
    case EDIT_EARLIER:
        hoist(editor, edit->kind == EDIT_HOIST ? INFINITY : edit->amount);
        break;
    case EDIT_LATENCY:
        scale_latency(editor, services, edit->amount);
        break;
    case EDIT_IDEAL:
        make_ideal(editor, services);
        break;
    default:
        wave->after -= (int64_t)edit->amount;
    }
}

static const LineEdit *end_of_edit(const LineEdit *first, const LineEdit *end) {
    const LineEdit *next = first + 1;
    while (next < end && first->kind != EDIT_RESIDENT && next->kind == first->kind && next->amount == first->amount)
        next++;
    return next;
}

/* For each edit of the change in turn, a mark for each row. NULL if memory ran out. */
static bool *mark_rows(const Code *code, Change change) {
    size_t edits = 0;
    for (const LineEdit *edit = change.first; edit < change.end; edit = end_of_edit(edit, change.end))
        edits++;
    bool *marks = new_array(bool, edits * code->rows.count), *own = marks;
    for (const LineEdit *edit = change.first; marks && edit < change.end; own += code->rows.count) {
        for (const LineEdit *end = end_of_edit(edit, change.end); edit < end; edit++) {
            int32_t row = edit->line > 0 ? code_row_of_line(code, (uint64_t)edit->line) : NO_ROW;
            if (row >= 0)
                own[row] = true;
        }
    }
    return marks;
}

static bool edit_waves(Editor *editor, const Trace *trace, Change change, const bool *marks, Schedule *edited,
                       sqtt_error *err) {
    const Schedule *recorded = &editor->cu->recorded;
    edited->waves.count = edited->steps.count = edited->services.count = 0;
    if (!vec_append(&edited->waves, recorded->waves.items, recorded->waves.count) ||
        !vec_append(&edited->services, recorded->services.items, recorded->services.count) ||
        !vec_reserve(&edited->steps, recorded->steps.count + recorded->steps.count / 8))
        return fail_memory(err);
    for (ReplayWave *wave = edited->waves.items; wave < edited->waves.items + edited->waves.count; wave++) {
        editor->steps.count = 0;
        editor->failed |= !vec_append(&editor->steps, recorded->steps.items + wave->first, wave->stop - wave->first);
        editor->is_chosen = marks;
        for (const LineEdit *edit = change.first; !editor->failed && edit < change.end;
             edit = end_of_edit(edit, change.end)) {
            edit_wave(editor, edit, wave, edited->services.items);
            editor->is_chosen += trace->code.rows.count;
        }
        wave->first = (uint32_t)edited->steps.count;
        if (editor->failed || !vec_append(&edited->steps, editor->steps.items, editor->steps.count))
            return fail_memory(err);
        wave->stop = (uint32_t)edited->steps.count;
        if (!context_proceed(trace_context(trace), err))
            return false;
    }
    return true;
}

bool apply_change(ReplayedCu *cu, const Trace *trace, Change change, Schedule *edited, sqtt_error *err) {
    Editor editor = {cu, .is_loose = new_array(bool, cu->accesses.count),
                     .pending = new_array(uint32_t, trace->code.rows.count),
                     .earlier = new_array(uint32_t, cu->accesses.count)};
    bool *marks = mark_rows(&trace->code, change);
    bool ok = marks && editor.is_loose && editor.pending && editor.earlier
                  ? edit_waves(&editor, trace, change, marks, edited, err)
                  : fail_memory(err);
    free(marks);
    free(editor.is_loose);
    free(editor.pending);
    free(editor.earlier);
    vec_free(&editor.steps);
    vec_free(&editor.result);
    vec_free(&editor.pending_rows);
    wait_tracker_free(&editor.tracker);
    return ok;
}

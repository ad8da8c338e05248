#include "model/rendering.h"

/* The text of a job should still be in the cache when it is written. */
enum { JOB_ROWS = 2048, BACKLOG = 6 };

/* Copies of some rows, since a batch does not outlast the next. */
typedef struct {
    Batch rows;
    VEC(Cell) cells;
    Arena words;
    bool is_first;
    Buffer text;
} Job;

static void render_job(const void *shared, size_t number, void *result, void *scratch) {
    const Rendering *rendering = shared;
    Job *job = result;
    Template *template = scratch; /* each thread remembers for itself how texts are escaped */
    (void)number;
    job->text.length = 0;
    if ((job->text.failed |= !template->parts.count && !template_copy(template, &rendering->template)))
        return;
    template_prepare(template, &job->rows);
    for (size_t row = 0; row < job->rows.count; row++) {
        if (row || !job->is_first)
            buffer_add(&job->text, rendering->separator.bytes, rendering->separator.length);
        template_render(template, row, &job->text);
    }
}

static void free_job(void *result) {
    Job *job = result;
    vec_free(&job->cells);
    arena_free(&job->words);
    buffer_free(&job->text);
}

static void free_template(void *template) {
    template_free(template);
}

bool rendering_start(Rendering *rendering, Scan *scan) {
    PrefetchPlan plan = {0,     sizeof(Job), rendering, render_job, free_job, sizeof(Template), free_template,
                         false, BACKLOG};
    rendering->scan = scan;
    rendering->prefetch = prefetch_start(&plan, context_threads(scan->table->context));
    return rendering->prefetch != NULL;
}

static bool copy_rows(Job *job, const Scan *scan, size_t first, size_t count) {
    Cell *space = job->cells.items;
    for (ColumnSet rest = scan->wanted; rest; rest &= rest - 1, space += JOB_ROWS) {
        int column = __builtin_ctzll(rest);
        Cell *cells = memcpy(space + job->rows.count, scan->batch.columns[column] + first, count * sizeof(Cell));
        job->rows.columns[column] = space;
        for (size_t i = 0; scan->table->columns[column].type == TYPE_WORDS && i < count; i++)
            if (!is_missing(cells[i]) &&
                !(cells[i].words = words_copy(&job->words, cells[i].words->items, cells[i].words->count)))
                return false;
    }
    job->rows.count += count;
    return true;
}

/* It stays empty once the rows have ended. */
static bool fill(Rendering *rendering, Job *job, sqtt_error *err) {
    Scan *scan = rendering->scan;
    job->rows.count = 0;
    job->is_first = !rendering->count;
    arena_free(&job->words);
    if (!vec_reserve(&job->cells, (size_t)__builtin_popcountll(scan->wanted) * JOB_ROWS + 1))
        return fail_memory(err);
    while (job->rows.count < JOB_ROWS && !scan->ended) {
        if (rendering->next_row == scan->batch.count) {
            rendering->next_row = 0;
            if (scan_next(scan, err) == STEP_FAILED)
                return false;
        }
        size_t count = min_size(JOB_ROWS - job->rows.count, scan->batch.count - rendering->next_row);
        if (count && !copy_rows(job, scan, rendering->next_row, count))
            return fail_memory(err);
        rendering->next_row += count;
    }
    rendering->count += (int64_t)job->rows.count;
    return true;
}

Step rendering_next(Rendering *rendering, const Buffer **text, sqtt_error *err) {
    for (Job *job; !rendering->scan->ended && (job = prefetch_vacancy(rendering->prefetch));) {
        if (!fill(rendering, job, err))
            return STEP_FAILED;
        if (job->rows.count)
            prefetch_add(rendering->prefetch);
    }
    const Job *done = prefetch_next(rendering->prefetch);
    if (!done)
        return STEP_END;
    *text = &done->text;
    return done->text.failed ? step_out_of_memory(err) : STEP_MORE;
}

void rendering_free(Rendering *rendering) {
    prefetch_stop(rendering->prefetch);
    template_free(&rendering->template);
    buffer_free(&rendering->separator);
    *rendering = (Rendering){0};
}

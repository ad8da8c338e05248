#include "model/rendering.h"

/* Waking a thread costs as much as several hundred rows. */
enum { BACKLOG_ROWS = 8 * BATCH_ROWS, MOST_BYTES_A_ROW = 1024 };

static void render(Rendering *rendering, const Batch *batch, Buffer *out) {
    template_prepare(&rendering->template, batch);
    for (size_t row = 0; row < batch->count; row++) {
        buffer_add(out, rendering->separator.start,
                   rendering->rendered_count++ ? chars_length(rendering->separator) : 0);
        template_render(&rendering->template, row, out);
    }
}

static Batch batch_of(const Rendering *rendering, Backlog backlog) {
    Batch batch = {.count = backlog.count};
    for (ColumnSet rest = rendering->template.columns; rest; rest &= rest - 1, backlog.cells += BACKLOG_ROWS)
        batch.columns[__builtin_ctzll(rest)] = backlog.cells;
    return batch;
}

static void render_backlog(void *data) {
    Rendering *rendering = data;
    Batch batch = batch_of(rendering, rendering->working);
    render(rendering, &batch, &rendering->text);
}

static void collect_text(Rendering *rendering) {
    helper_wait(&rendering->helper);
    if (rendering->done.length || rendering->done.failed) {
        buffer_add(&rendering->done, rendering->text.bytes, rendering->text.length);
        rendering->done.failed |= rendering->text.failed;
    } else {
        Buffer empty = rendering->done;
        rendering->done = rendering->text;
        rendering->text = empty;
    }
    rendering->text.length = 0;
}

static void hand_over(Rendering *rendering) {
    collect_text(rendering);
    Backlog full = rendering->filling;
    rendering->filling = (Backlog){rendering->working.cells, 0};
    rendering->working = full;
    helper_begin(&rendering->helper, render_backlog, rendering);
}

/* A list of words lasts only as long as its batch, and long rows would make the text of a backlog large. */
static void start_helping(Rendering *rendering, size_t bytes_a_row) {
    for (size_t i = 0; i < rendering->template.parts.count; i++)
        if (rendering->template.parts.items[i].type == TYPE_WORDS)
            return;
    size_t count = (size_t)__builtin_popcountll(rendering->template.columns) * BACKLOG_ROWS;
    if (bytes_a_row <= MOST_BYTES_A_ROW &&
        (rendering->working.cells || (rendering->working.cells = new_array(Cell, count))))
        rendering->filling.cells = new_array(Cell, count);
}

void rendering_add(Rendering *rendering, const Batch *batch) {
    rendering->row_count += batch->count;
    if (!rendering->filling.cells) {
        size_t before = rendering->done.length;
        render(rendering, batch, &rendering->done);
        if (rendering->row_count > BACKLOG_ROWS)
            start_helping(rendering, (rendering->done.length - before) / batch->count);
        return;
    }
    if (rendering->filling.count + batch->count > BACKLOG_ROWS)
        hand_over(rendering);
    Batch backlog = batch_of(rendering, rendering->filling);
    for (int column = 0; column < MAX_COLUMNS; column++)
        if (backlog.columns[column])
            memcpy(backlog.columns[column] + backlog.count, batch->columns[column], batch->count * sizeof(Cell));
    rendering->filling.count += batch->count;
}

void rendering_finish(Rendering *rendering) {
    if (!rendering->filling.cells)
        return;
    hand_over(rendering);
    collect_text(rendering);
}

void rendering_free(Rendering *rendering) {
    helper_stop(&rendering->helper);
    template_free(&rendering->template);
    buffer_free(&rendering->done);
    buffer_free(&rendering->text);
    free(rendering->filling.cells);
    free(rendering->working.cells);
}

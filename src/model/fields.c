#include "model/fields.h"

static inline Cell read_member(const char *member, size_t size, bool is_pointer) {
    if (size == sizeof(bool))
        return integer_cell(*(const bool *)member);
    if (size == sizeof(int32_t)) {
        int32_t value;
        memcpy(&value, member, sizeof value);
        return integer_cell(value < 0 ? MISSING : value);
    }
    Cell cell;
    memcpy(&cell, member, sizeof cell);
    return is_pointer && !cell.integer ? MISSING_CELL : cell;
}

static void gather(Field field, const char *row, size_t row_size, size_t count, Cell *cells) {
    bool is_pointer = field.type == TYPE_TEXT || field.type == TYPE_WORDS;
    for (size_t i = 0; i < count; i++, row += row_size) {
        const char *owner = row;
        if (field.via != DIRECT)
            memcpy((void *)&owner, row + field.via, sizeof owner);
        cells[i] = owner ? read_member(owner + field.offset, field.size, is_pointer) : MISSING_CELL;
    }
}

/* Fills the wanted columns of a batch that has room. */
static void layout_gather(const Layout *layout, ColumnSet wanted, const void *rows, size_t count,
                          Cell *const *columns) {
    for (int column = 0; column < layout->count; column++)
        if (wanted & column_bit(column))
            gather(layout->fields[column], rows, layout->row_size, count, columns[column]);
}

Table *table_from_structs(Context *context, const Layout *layout, const void *rows, size_t count, sqtt_error *err) {
    Table *table = table_new(context, err);
    bool ok = table != NULL;
    for (int i = 0; ok && i < layout->count; i++) {
        const Field *field = &layout->fields[i];
        ok = table_add_column(table,
                              (Column){.name = intern_string(context, field->name),
                                       .vocabulary = field->vocabulary,
                                       .type = field->type,
                                       .adds_up = field->adds_up},
                              err);
    }
    return table_if(table, ok && table_append_structs(table, layout, rows, count, err));
}

bool table_append_structs(Table *table, const Layout *layout, const void *rows, size_t count, sqtt_error *err) {
    if (!table_reserve(table, (size_t)table->row_count + count, err))
        return false;
    for (int column = 0; count && column < layout->count; column++)
        gather(layout->fields[column], rows, layout->row_size, count, table->cells[column] + table->row_count);
    table->row_count += (int64_t)count;
    return true;
}

Table *table_from_source(Context *context, const StructSource *source, void *state, const Closable *closable,
                         sqtt_error *err) {
    Table *table = table_from_structs(context, &source->layout, NULL, 0, err);
    if ((table = table_make_lazy(table, &source->source, state, NULL, NULL, err)))
        table->closable = closable;
    return table;
}

Step struct_scan_next(Scan *scan, sqtt_error *err) {
    StructScan *self = (StructScan *)scan;
    const StructSource *source = (const StructSource *)scan->table->source;
    if (!scan->storage && !scan_allocate_batch(scan, err))
        return STEP_FAILED;
    if (!self->row_count)
        return source->produce(scan, err);
    scan->batch.count = min_size(self->row_count, BATCH_ROWS);
    layout_gather(&source->layout, scan->wanted, self->rows, scan->batch.count, scan->batch.columns);
    self->rows += scan->batch.count * source->layout.row_size;
    self->row_count -= scan->batch.count;
    return STEP_MORE;
}

bool struct_scan_wants(const Scan *scan, const char *name) {
    for (int column = 0; column < scan->table->column_count; column++)
        if (!strcmp(scan->table->columns[column].name->bytes, name))
            return scan_wants(scan, column);
    return false;
}

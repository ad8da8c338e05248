#include "model/arrow.h"

#include "base/escape.h"

enum { ROWS_PER_ARRAY = 1 << 16, MOST_BUFFERS = 3 };
enum { VALIDITY, VALUES, BYTES }; /* of an array; the second holds offsets if its values differ in size */

/* In the order of ColumnType. */
static const char *const FORMATS[TYPE_COUNT] = {"l", "g", "b", "i", "+L"};

static const Text *as_utf8(Context *context, const Text *text) {
    if (text->plain || is_utf8(text->bytes, text->length))
        return text;
    Buffer valid = {0};
    utf8_add_mended(&valid, text->bytes, text->length);
    text = intern_buffer(context, &valid);
    buffer_free(&valid);
    return text;
}

/* Each schema and array owns its children, in one allocation with the pointers to them. A consumer may move one out. */

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i <= schema->n_children; i++) {
        struct ArrowSchema *part = i < schema->n_children ? schema->children[i] : schema->dictionary;
        if (part && part->release)
            part->release(part);
    }
    free(schema->private_data);
    schema->release = NULL;
}

/* The dictionary, if it has one, is made like one more child. False if memory ran out. */
static bool start_schema(struct ArrowSchema *schema, const char *format, const char *name, size_t children,
                         bool has_dictionary) {
    size_t parts = children + has_dictionary, size = parts * (sizeof *schema + sizeof(void *));
    struct ArrowSchema *own = calloc(1, size + strlen(name) + 1);
    if (!own)
        return false;
    *schema = (struct ArrowSchema){.format = format,
                                   .name = memcpy((char *)own + size, name, strlen(name) + 1),
                                   .flags = ARROW_FLAG_NULLABLE,
                                   .n_children = (int64_t)children,
                                   .children = (struct ArrowSchema **)(own + parts),
                                   .dictionary = has_dictionary ? own + children : NULL,
                                   .release = release_schema,
                                   .private_data = own};
    for (size_t i = 0; i < children; i++)
        schema->children[i] = &own[i];
    return true;
}

static bool describe_column(Context *context, Column column, struct ArrowSchema *schema) {
    const Text *name = as_utf8(context, column.name);
    bool is_text = column.type == TYPE_TEXT, is_list = column.type == TYPE_WORDS;
    if (!name || !start_schema(schema, FORMATS[column.type], name->bytes, is_list, is_text))
        return false;
    if (is_text)
        return start_schema(schema->dictionary, "U", "", 0, false);
    return !is_list || start_schema(schema->children[0], "I", "item", 0, false);
}

bool arrow_schema_of(const Table *table, struct ArrowSchema *schema, sqtt_error *err) {
    if (!start_schema(schema, "+s", "", (size_t)table->column_count, false))
        return fail_memory(err);
    schema->flags = 0;
    for (int i = 0; i < table->column_count; i++) {
        if (!describe_column(table->context, table->columns[i], schema->children[i])) {
            release_schema(schema);
            return fail_memory(err);
        }
    }
    return true;
}

typedef struct {
    Buffer buffers[MOST_BUFFERS];
    const void *pointers[MOST_BUFFERS];
    IntMap numbers; /* of a dictionary: by a text's id, its position from 1 */
    struct ArrowArray parts[];
} ArrayData;

static void release_array(struct ArrowArray *array) {
    ArrayData *data = array->private_data;
    for (int64_t i = 0; i < array->n_children + (array->dictionary != NULL); i++)
        if (data->parts[i].release)
            data->parts[i].release(&data->parts[i]);
    for (size_t i = 0; i < MOST_BUFFERS; i++)
        buffer_free(&data->buffers[i]);
    intmap_free(&data->numbers);
    free(data);
    array->release = NULL;
}

static bool start_array(struct ArrowArray *array, int buffers, size_t children, bool has_dictionary) {
    size_t parts = children + has_dictionary;
    ArrayData *data = calloc(1, sizeof *data + parts * (sizeof *array + sizeof(void *)));
    if (!data)
        return false;
    *array = (struct ArrowArray){.n_buffers = buffers,
                                 .n_children = (int64_t)children,
                                 .buffers = data->pointers,
                                 .children = (struct ArrowArray **)(data->parts + parts),
                                 .dictionary = has_dictionary ? data->parts + children : NULL,
                                 .release = release_array,
                                 .private_data = data};
    for (size_t i = 0; i < children; i++)
        array->children[i] = &data->parts[i];
    return true;
}

static Buffer *buffer_of(const struct ArrowArray *array, int which) {
    return &((ArrayData *)array->private_data)->buffers[which];
}

static void add_offset(struct ArrowArray *array, size_t end) {
    buffer_add(buffer_of(array, VALUES), &(int64_t){(int64_t)end}, sizeof(int64_t));
}

static bool start_column(struct ArrowArray *array, ColumnType type) {
    if (!start_array(array, 2, type == TYPE_WORDS, type == TYPE_TEXT) ||
        (type == TYPE_TEXT && !start_array(array->dictionary, 3, 0, false)) ||
        (type == TYPE_WORDS && !start_array(array->children[0], 2, 0, false)))
        return false;
    if (type == TYPE_TEXT || type == TYPE_WORDS)
        add_offset(type == TYPE_TEXT ? array->dictionary : array, 0);
    return true;
}

/* Gives the bytes, with `count` more bits, which are all 1; or NULL. */
static uint8_t *extend_bits(Buffer *bits, size_t present, size_t count) {
    size_t added = (present + count + 7) / 8 - bits->length;
    if (!buffer_reserve(bits, added))
        return NULL;
    memset(bits->bytes + bits->length, UINT8_MAX, added);
    bits->length += added;
    return (uint8_t *)bits->bytes;
}

/* Clears the bit of each cell that has that value, and counts them. */
static int64_t clear_bits(uint8_t *bits, size_t first, const Cell *cells, size_t count, int64_t value) {
    int64_t cleared = 0;
    for (size_t i = 0; i < count; i++) {
        if (cells[i].integer == value) {
            bits[(first + i) / 8] &= (uint8_t) ~(1 << (first + i) % 8);
            cleared++;
        }
    }
    return cleared;
}

/* Two texts that are mended into one must have one number, since a dictionary's values are to be distinct. */
static bool number_text(struct ArrowArray *dictionary, Context *context, const Text *text, int32_t *position) {
    IntMap *numbers = &((ArrayData *)dictionary->private_data)->numbers;
    uint64_t number = intmap_get(numbers, text->id);
    if (!number) {
        const Text *valid = as_utf8(context, text);
        if (valid && !(number = intmap_get(numbers, valid->id))) {
            number = (uint64_t)++dictionary->length;
            buffer_add(buffer_of(dictionary, BYTES), valid->bytes, valid->length);
            add_offset(dictionary, buffer_of(dictionary, BYTES)->length);
        }
        if (!valid || !intmap_put(numbers, valid->id, number) || !intmap_put(numbers, text->id, number))
            return false;
    }
    *position = (int32_t)number - 1;
    return true;
}

static bool add_texts(struct ArrowArray *array, Context *context, const Cell *cells, size_t count) {
    int32_t positions[BATCH_ROWS];
    for (size_t i = 0; i < count; i++) {
        if (i && cells[i].integer == cells[i - 1].integer)
            positions[i] = positions[i - 1];
        else if (is_missing(cells[i]))
            positions[i] = 0;
        else if (!number_text(array->dictionary, context, cells[i].text, &positions[i]))
            return false;
    }
    buffer_add(buffer_of(array, VALUES), positions, count * sizeof *positions);
    return true;
}

static void add_lists(struct ArrowArray *array, const Cell *cells, size_t count) {
    struct ArrowArray *items = array->children[0];
    for (size_t i = 0; i < count; i++) {
        if (!is_missing(cells[i])) {
            buffer_add(buffer_of(items, VALUES), cells[i].words->items, cells[i].words->count * sizeof(uint32_t));
            items->length += cells[i].words->count;
        }
        add_offset(array, (size_t)items->length);
    }
}

static bool add_cells(struct ArrowArray *array, Context *context, ColumnType type, const Cell *cells, size_t count) {
    size_t present = (size_t)array->length;
    uint8_t *validity = extend_bits(buffer_of(array, VALIDITY), present, count);
    uint8_t *truths = type == TYPE_BOOLEAN ? extend_bits(buffer_of(array, VALUES), present, count) : NULL;
    if (!validity || (type == TYPE_BOOLEAN && !truths))
        return false;
    array->null_count += clear_bits(validity, present, cells, count, MISSING);
    if (truths)
        clear_bits(truths, present, cells, count, false);
    array->length += (int64_t)count;
    if (is_numeric(type))
        buffer_add(buffer_of(array, VALUES), cells, count * sizeof *cells);
    else if (type == TYPE_WORDS)
        add_lists(array, cells, count);
    return type != TYPE_TEXT || add_texts(array, context, cells, count);
}

/* False if memory ran out, now or while it was filled. */
static bool finish_array(struct ArrowArray *array) {
    ArrayData *data = array->private_data;
    bool ok = true;
    for (int64_t i = 0; i < array->n_buffers; i++) {
        bool is_needed = i != VALIDITY || array->null_count;
        ok = ok && (!is_needed || buffer_reserve(&data->buffers[i], 0));
        data->pointers[i] = is_needed ? data->buffers[i].bytes : NULL;
    }
    for (int64_t i = 0; ok && i < array->n_children + (array->dictionary != NULL); i++)
        ok = finish_array(&data->parts[i]);
    return ok;
}

static Step fill_array(Scan *scan, struct ArrowArray *array, sqtt_error *err) {
    const Table *table = scan->table;
    for (int i = 0; i < table->column_count; i++)
        if (!start_column(array->children[i], table->columns[i].type))
            return step_out_of_memory(err);
    Step step = STEP_MORE;
    /* The last batch must fit too, since a buffer doubles as it grows. */
    while (array->length < ROWS_PER_ARRAY - BATCH_ROWS && (step = scan_next(scan, err)) == STEP_MORE) {
        for (int i = 0; i < table->column_count; i++)
            if (!add_cells(array->children[i], table->context, table->columns[i].type, scan->batch.columns[i],
                           scan->batch.count))
                return step_out_of_memory(err);
        array->length += (int64_t)scan->batch.count;
    }
    if (step == STEP_FAILED || !array->length)
        return step;
    return finish_array(array) ? STEP_MORE : step_out_of_memory(err);
}

Step arrow_next(Scan *scan, struct ArrowArray *array, sqtt_error *err) {
    *array = (struct ArrowArray){0};
    if (!start_array(array, 1, (size_t)scan->table->column_count, false))
        return step_out_of_memory(err);
    Step step = fill_array(scan, array, err);
    if (step != STEP_MORE)
        release_array(array);
    return step;
}

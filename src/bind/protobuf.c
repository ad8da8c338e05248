/* sqtt.protobuf: messages from Lua lists of fields, and back. */
#include "model/protobuf.h"
#include "base/gzip.h"
#include "base/prefetch.h"
#include "bind/table.h"

enum { CHUNK_BYTES = 256 << 10, BACKLOG = 10, DEEPEST = 32, MOST_KEYS = 1 << 16 };
enum { ROWS = 1, MESSAGE, SINK, BY, LEVEL };

typedef struct {
    ProtoTemplate template;
    VEC(Buffer) chunks; /* by key */
    int level;
    Prefetch *compressing; /* or NULL */
    lua_State *L;
    const Table *table;   /* or NULL */
    int mappers, strings; /* indices of the stack */
} Encoder;

static void free_encoder(void *contents) {
    Encoder *encoder = contents;
    prefetch_stop(encoder->compressing);
    proto_template_free(&encoder->template);
    for (size_t i = 0; i < encoder->chunks.count; i++)
        buffer_free(&encoder->chunks.items[i]);
    vec_free(&encoder->chunks);
}

static uint64_t call_mapper(void *data, int mapper, ColumnType type, Cell cell) {
    const Encoder *encoder = data;
    lua_State *L = encoder->L;
    lua_rawgeti(L, encoder->mappers, mapper);
    push_cell(L, encoder->strings, type, cell);
    lua_call(L, 1, 1);
    lua_Integer id = lua_tointeger(L, -1);
    if (id < 1)
        raise_usage(L, "a field's map must give a positive whole number");
    lua_pop(L, 1);
    return (uint64_t)id;
}

/* Pops it. */
static uint32_t pop_field_number(lua_State *L) {
    int is_integer;
    lua_Integer number = lua_tointegerx(L, -1, &is_integer);
    if (!lua_isnil(L, -1) && (!is_integer || number < 0 || number > LAST_FIELD_NUMBER))
        raise_usage(L, "a field's number must be a whole number from 0 to 2^29 - 1");
    lua_pop(L, 1);
    return (uint32_t)number;
}

static int read_column(Encoder *encoder, const char *key) {
    lua_State *L = encoder->L;
    int column = NO_COLUMN;
    if (lua_getfield(L, -1, key) != LUA_TNIL) {
        if (!encoder->table)
            raise_usage(L, "a field can name a column only in encode_rows");
        encoder->template.columns |= column_bit(column = check_column(L, encoder->table, -1));
    }
    lua_pop(L, 1);
    return column;
}

static void read_cell(Encoder *encoder, ProtoPart *part) {
    lua_State *L = encoder->L;
    const Column *columns = encoder->table->columns;
    part->kind = PROTO_CELL;
    part->type = columns[part->column].type;
    part->plus = read_column(encoder, "plus");
    part->is_delta = option_flag(L, -1, "delta");
    lua_getfield(L, -1, "element");
    part->element = pop_field_number(L);
    if (lua_getfield(L, -1, "map") == LUA_TFUNCTION)
        lua_rawseti(L, encoder->mappers, part->mapper = (int)lua_rawlen(L, encoder->mappers) + 1);
    else
        lua_pop(L, 1);
    if (part->plus != NO_COLUMN && !columns[part->column].is_untyped &&
        (part->type != TYPE_INTEGER || columns[part->plus].type != TYPE_INTEGER))
        raise_usage(L, "plus needs two columns of integers");
    if (part->is_delta && !columns[part->column].is_untyped && (part->type != TYPE_INTEGER || part->mapper))
        raise_usage(L, "delta needs a column of integers, and no map");
    if (part->mapper && part->type == TYPE_WORDS)
        raise_usage(L, "a list of words cannot be mapped");
}

static void add_packed(lua_State *L, Buffer *out, uint32_t number) {
    proto_add_key(out, number, WIRE_BYTES);
    size_t start = out->length;
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1)) {
        if (!lua_isinteger(L, -1))
            raise_usage(L, "field %d: a packed list holds only integers", (int)number);
        proto_add_varint(out, (uint64_t)lua_tointeger(L, -1));
    }
    lua_pop(L, 1);
    proto_prefix_length(out, start);
}

/* The value is on top of the stack. */
static void add_constant(lua_State *L, Buffer *out, uint32_t number, bool is_fixed) {
    size_t length;
    if (lua_type(L, -1) == LUA_TSTRING) {
        const char *bytes = lua_tolstring(L, -1, &length);
        proto_add_bytes(out, number, bytes, length);
    } else if (lua_isinteger(L, -1) && is_fixed) {
        proto_add_fixed64(out, number, (uint64_t)lua_tointeger(L, -1));
    } else if (lua_isinteger(L, -1) || lua_isboolean(L, -1)) {
        proto_add_key(out, number, WIRE_VARINT);
        proto_add_varint(out, (uint64_t)(lua_isboolean(L, -1) ? lua_toboolean(L, -1) : lua_tointeger(L, -1)));
    } else if (lua_isnumber(L, -1)) {
        proto_add_fixed64(out, number, (uint64_t)(Cell){.real = lua_tonumber(L, -1)}.integer);
    } else if (lua_istable(L, -1)) {
        add_packed(L, out, number);
    } else if (!lua_isnil(L, -1)) {
        raise_usage(L, "field %d: a %s cannot be encoded", (int)number, luaL_typename(L, -1));
    }
}

static void read_message(Encoder *encoder, int depth);

/* The field is on top of the stack. */
static void read_field(Encoder *encoder, int depth) {
    lua_State *L = encoder->L;
    ProtoTemplate *template = &encoder->template;
    if (!lua_istable(L, -1))
        raise_usage(L, "a message is a list of fields, such as { { 1, 42 }, { 2, \"text\" } }");
    lua_rawgeti(L, -1, 1);
    ProtoPart part = {.number = pop_field_number(L), .start = template->constants.length, .plus = NO_COLUMN};
    if ((part.column = read_column(encoder, "column")) != NO_COLUMN)
        read_cell(encoder, &part);
    else
        part.column = read_column(encoder, "given");
    bool is_fixed = option_flag(L, -1, "fixed"), is_packed = option_flag(L, -1, "packed");
    int type = lua_rawgeti(L, -1, 2);
    if (!part.number &&
        (part.kind == PROTO_CELL ? part.type != TYPE_TEXT && !encoder->table->columns[part.column].is_untyped
                                 : type != LUA_TSTRING))
        raise_usage(L, "only text can stand without a field number");
    if (part.kind != PROTO_CELL && type == LUA_TTABLE && !is_packed) {
        part.kind = PROTO_MESSAGE;
    } else if (part.kind != PROTO_CELL) {
        add_constant(L, &template->constants, part.number, is_fixed);
        part.length = template->constants.length - part.start;
    }
    size_t place = template->parts.count;
    if (!vec_push(&template->parts, part))
        raise_memory(L);
    if (part.kind == PROTO_MESSAGE) {
        read_message(encoder, depth + 1);
        template->parts.items[place].length = template->parts.count - place - 1;
    }
    lua_pop(L, 1);
}

static void read_message(Encoder *encoder, int depth) {
    lua_State *L = encoder->L;
    if (depth > DEEPEST)
        raise_usage(L, "messages nest more than %d deep", DEEPEST);
    luaL_checkstack(L, 8, NULL);
    for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++, lua_pop(L, 1))
        read_field(encoder, depth);
    lua_pop(L, 1);
}

static Encoder *push_encoder(lua_State *L, int message, const Table *table) {
    luaL_checktype(L, message, LUA_TTABLE);
    Encoder *encoder = push_scratch(L, sizeof *encoder, free_encoder);
    *encoder = (Encoder){.template = {.map = call_mapper, .map_data = encoder}, .L = L, .table = table};
    if (table) {
        lua_newtable(L);
        encoder->mappers = lua_gettop(L);
        push_string_cache(L);
        encoder->strings = lua_gettop(L);
    }
    lua_pushvalue(L, message);
    read_message(encoder, 0);
    lua_pop(L, 1);
    return encoder;
}

static Buffer *chunk_of(Encoder *encoder, int64_t key) {
    if (key < 0 || key >= MOST_KEYS)
        raise_usage(encoder->L, "the column that parts the rows must hold whole numbers below %d", MOST_KEYS);
    while (encoder->chunks.count <= (size_t)key)
        if (!vec_push(&encoder->chunks, (Buffer){0}))
            raise_memory(encoder->L);
    return &encoder->chunks.items[key];
}

static void push_chunk(lua_State *L, Buffer *chunk) {
    if (chunk->failed)
        raise_memory(L);
    lua_pushlstring(L, chunk->bytes, chunk->length);
    chunk->length = 0;
}

static int encode(lua_State *L) {
    Encoder *encoder = push_encoder(L, 1, NULL);
    Buffer *out = chunk_of(encoder, 0);
    proto_render(&encoder->template, NULL, 0, out);
    push_chunk(L, out);
    return 1;
}

typedef struct {
    Buffer bytes, compressed;
    size_t key;
} Chunk;

static void compress_chunk(const void *encoder, size_t number, void *result, void *scratch) {
    Chunk *chunk = result;
    (void)number, (void)scratch;
    chunk->compressed.failed |= chunk->bytes.failed;
    gzip_add(&chunk->compressed, bytes_of(chunk->bytes.bytes, chunk->bytes.length), ((const Encoder *)encoder)->level,
             1);
    chunk->bytes.length = 0;
}

static void free_chunk(void *chunk) {
    buffer_free(&((Chunk *)chunk)->bytes);
    buffer_free(&((Chunk *)chunk)->compressed);
}

static void give_to_sink(lua_State *L, Buffer *bytes, size_t key) {
    lua_pushvalue(L, SINK);
    push_chunk(L, bytes);
    lua_pushinteger(L, (lua_Integer)key);
    call_sink(L, 2);
}

/* False if none is left. */
static bool give_compressed(Encoder *encoder) {
    Chunk *chunk = encoder->compressing ? prefetch_next(encoder->compressing) : NULL;
    if (chunk)
        give_to_sink(encoder->L, &chunk->compressed, chunk->key);
    return chunk != NULL;
}

static void hand_over(Encoder *encoder, size_t key) {
    Buffer *bytes = &encoder->chunks.items[key];
    if (!encoder->compressing) {
        give_to_sink(encoder->L, bytes, key);
        return;
    }
    Chunk *chunk;
    while (!(chunk = prefetch_vacancy(encoder->compressing)))
        give_compressed(encoder);
    Buffer spare = chunk->bytes;
    *chunk = (Chunk){*bytes, chunk->compressed, key};
    *bytes = spare;
    prefetch_add(encoder->compressing);
}

static void start_compressing(Encoder *encoder) {
    lua_State *L = encoder->L;
    lua_Integer level = luaL_checkinteger(L, LEVEL);
    luaL_argcheck(L, level >= 1 && level <= 9, LEVEL, "must be from 1 to 9");
    encoder->level = (int)level;
    PrefetchPlan plan = {0, sizeof(Chunk), encoder, compress_chunk, .free_result = free_chunk, .backlog = BACKLOG};
    if (!(encoder->compressing = prefetch_start(&plan, context_threads(encoder->table->context))))
        raise_memory(L);
}

static int encode_rows(lua_State *L) {
    Table *table = check_table(L, ROWS);
    luaL_checktype(L, SINK, LUA_TFUNCTION);
    lua_settop(L, LEVEL);
    int by = lua_isnil(L, BY) ? NO_COLUMN : check_column(L, table, BY);
    Encoder *encoder = push_encoder(L, MESSAGE, table);
    if (!lua_isnil(L, LEVEL))
        start_compressing(encoder);
    lua_Integer count = 0;
    for (Scan *scan = push_scan(L, table, encoder->template.columns | (by == NO_COLUMN ? 0 : column_bit(by)));
         advance_scan(L, scan);) {
        for (size_t row = 0; row < scan->batch.count; row++, count++) {
            int64_t key = by == NO_COLUMN ? 0 : scan->batch.columns[by][row].integer;
            Buffer *chunk = chunk_of(encoder, key);
            proto_render(&encoder->template, &scan->batch, row, chunk);
            if (chunk->length >= CHUNK_BYTES)
                hand_over(encoder, (size_t)key);
        }
    }
    for (size_t key = 0; key < encoder->chunks.count; key++)
        if (encoder->chunks.items[key].length || encoder->chunks.items[key].failed)
            hand_over(encoder, key);
    while (give_compressed(encoder))
        continue;
    lua_pushinteger(L, count);
    return 1;
}

static int decode(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    Chars rest = {bytes, bytes + length};
    lua_newtable(L);
    for (lua_Integer count = 1; chars_length(rest); count++) {
        ProtoField field;
        if (!proto_read_field(&rest, &field))
            return 0;
        lua_createtable(L, 2, 0);
        if (field.wire_type == WIRE_VARINT)
            lua_pushinteger(L, (lua_Integer)field.value);
        else
            lua_pushlstring(L, field.bytes.start, chars_length(field.bytes));
        lua_rawseti(L, -2, 2);
        lua_pushinteger(L, field.number);
        lua_rawseti(L, -2, 1);
        lua_rawseti(L, -2, count);
    }
    return 1;
}

static int unpack_varints(lua_State *L) {
    size_t length;
    const char *at = luaL_checklstring(L, 1, &length), *end = at + length;
    lua_newtable(L);
    for (lua_Integer count = 1; at < end; lua_rawseti(L, -2, count++)) {
        uint64_t value;
        if (!proto_read_varint(&at, end, &value))
            return 0;
        lua_pushinteger(L, (lua_Integer)value);
    }
    return 1;
}

void open_protobuf(lua_State *L) {
    static const luaL_Reg functions[] = {{"decode_protobuf", decode},
                                         {"encode_protobuf", encode},
                                         {"encode_protobuf_rows", encode_rows},
                                         {"unpack_varints", unpack_varints},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}

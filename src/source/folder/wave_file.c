#include "source/folder/wave_file.h"

#include "format/digits.h"
#include "format/tuples.h"

static const TupleShape INSTRUCTION_SHAPE = {5, {MAX_CYCLE / 2, UINT32_MAX, MAX_CYCLE / 2, MAX_CYCLE / 2, UINT32_MAX}};

/* What to take from a file besides its begin, end and cu. Without `wave`, nothing. */
typedef struct {
    DecodedWave *wave;
    InstructionPacker packer;
    bool with_links;
} Wanted;

static void read_instructions(Json *json, Wanted *wanted) {
    enum { TIME, CATEGORY, STALL, DURATION, LINE };
    TupleScan scan = tuples_open(json, &INSTRUCTION_SHAPE);
    Tuple rows[TUPLE_BLOCK];
    DecodedWave *wave = wanted->wave;
    InstructionPacker packer = wanted->packer; /* a local copy can stay in registers */
    for (size_t count; (count = tuples_read(json, &scan, rows));) {
        if (!vec_reserve(&wave->instructions, wave->instructions.count + MOST_PACKED_PER_INSTRUCTION * count)) {
            json_fail_memory(json);
            break;
        }
        packer.next = wave->instructions.items + wave->instructions.count;
        for (size_t i = 0; i < count; i++)
            pack_instruction(&packer, (int64_t)rows[i][TIME], (int64_t)rows[i][STALL], (int64_t)rows[i][DURATION],
                             (uint32_t)rows[i][CATEGORY], (uint32_t)rows[i][LINE]);
        wave->instructions.count = (size_t)(packer.next - wave->instructions.items);
    }
    wanted->packer = packer;
}

/* Enters a list and reads the line that it begins with. */
static JsonList read_leading_line(Json *json, uint32_t *line) {
    JsonList list = json_array(json);
    json_element(json, &list);
    *line = (uint32_t)json_unsigned(json, UINT32_MAX);
    return list;
}

static void skip_rest(Json *json, JsonList *list) {
    while (json_element(json, list))
        json_skip(json);
}

/* Takes any valid entry, and explains any other. */
static void read_wait_carefully(Json *json, WaitLinks *links) {
    WaitLink link = {.count = 1};
    JsonList entry = read_leading_line(json, &link.wait);
    for (JsonList loads = json_element(json, &entry) ? json_array(json) : entry; json_element(json, &loads);) {
        JsonList load = read_leading_line(json, &link.load);
        skip_rest(json, &load);
        if (!vec_push(links, link))
            json_fail_memory(json);
    }
    skip_rest(json, &entry);
}

/* Takes "[LINE," and a blank after it. NULL for anything else. */
static inline const char *read_line_quickly(const char *at, uint32_t *line) {
    unsigned length = *at == '[' ? count_digits(++at) : 0;
    if (!length || at[length] != ',' || (*at == '0' && length > 1))
        return NULL;
    *line = (uint32_t)up_to_eight_digits(at, length);
    at += length + 1;
    return at + (*at == ' ');
}

/* Takes an entry as the profiler writes it, if it lies in the window. The padding after the window stops it. */
static bool read_wait_quickly(Json *json, WaitLinks *links) {
    WaitLink link = {.count = 1};
    size_t count = links->count;
    const char *at = read_line_quickly(json->at, &link.wait);
    if (!at || *at++ != '[')
        return false;
    while ((at = read_line_quickly(at, &link.load)) && at[0] == '0' && at[1] == ']' && vec_reserve(links, count + 1)) {
        links->items[count++] = link;
        if (at[2] == ',') {
            at += 3 + (at[3] == ' ');
            continue;
        }
        if (at[2] != ']' || at[3] != ']')
            break;
        json->at = at + 4;
        links->count = count;
        return true;
    }
    return false;
}

/* [[wait line, [[load line, 0], ...]], ...] */
static void read_links(Json *json, WaitLinks *links) {
    for (JsonList entries = json_array(json); json_element(json, &entries);)
        if (json_peek(json) != '[' || !read_wait_quickly(json, links))
            read_wait_carefully(json, links);
}

/* False if it stopped early, with all that is wanted. */
static bool read_wave(Json *json, Wanted *wanted, WaveFacts *facts) {
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (json_text_is(json, "begin"))
            facts->begin = (int64_t)json_unsigned(json, MAX_CYCLE);
        else if (json_text_is(json, "end"))
            facts->end = (int64_t)json_unsigned(json, MAX_CYCLE);
        else if (json_text_is(json, "cu"))
            facts->cu = json_null(json) ? MISSING : (int64_t)json_unsigned(json, MAX_CU);
        else if (wanted->wave && json_text_is(json, "instructions"))
            read_instructions(json, wanted);
        else if (wanted->wave && wanted->with_links && json_text_is(json, "waitcnt"))
            read_links(json, &wanted->wave->links);
        else
            json_skip(json);
        if (!wanted->wave && facts->begin != MISSING && facts->end != MISSING && facts->cu != MISSING)
            return false;
    }
    return true;
}

static bool parse(const KnownFile *file, Wanted wanted, WaveFacts *facts, Window *window, sqtt_error *err) {
    Json storage, *json = &storage;
    *facts = (WaveFacts){.begin = MISSING, .end = MISSING, .cu = MISSING};
    json_open_part(json, file, 0, wanted.wave ? INT64_MAX : 1, window, err);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (!json_text_is(json, "wave"))
            json_skip(json);
        else if (!read_wave(json, &wanted, facts))
            return json_close(json);
    }
    json_expect_end(json);
    if (facts->begin == MISSING)
        json_fail(json, "there is no \"wave\" with a \"begin\"");
    return json_close(json);
}

static void decode(const KnownFile *file, const Code *code, bool with_links, DecodedWave *wave, Window *window) {
    wave->instructions.count = wave->links.count = 0;
    wave->has_links = with_links;
    wave->has_failed = !parse(file, (Wanted){wave, {.code = code}, with_links}, &wave->facts, window, &wave->error);
}

void wave_file_read(const KnownFile *file, const WaveJob *job, DecodedWave *wave, Window *window) {
    decode(file, job->code, job->links != LINKS_UNWANTED, wave, window);
    if (wave->has_failed && job->links == LINKS_IF_INTACT && wave->error.status == SQTT_ERROR_FORMAT)
        decode(file, job->code, false, wave, window);
}

bool wave_file_peek(const KnownFile *file, WaveFacts *facts, Window *window, sqtt_error *err) {
    return parse(file, (Wanted){0}, facts, window, err);
}

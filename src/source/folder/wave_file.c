#include "source/folder/wave_file.h"

#include "format/tuples.h"

static const TupleShape INSTRUCTION_SHAPE = {5, {MAX_CYCLE / 2, UINT32_MAX, MAX_CYCLE / 2, MAX_CYCLE / 2, UINT32_MAX}};

static void note_fault(Faults *faults, int64_t time) {
    if (!faults->count++)
        faults->first_time = time;
}

/* Gives the cycle up to which the wave's time is accounted for. */
static inline int64_t account(Instruction *instruction, int64_t reached, WaveFacts *facts, bool has_code) {
    if (UNLIKELY(instruction->row == UNMATCHED_ROW)) {
        note_fault(&facts->unmatched, instruction->time);
        instruction->idle = MISSING;
        return reached;
    }
    if (UNLIKELY(instruction->row == NO_ROW) && has_code)
        note_fault(&facts->unknown_line, instruction->time);
    if (UNLIKELY(instruction->stall > instruction->duration))
        note_fault(&facts->stall_above_duration, instruction->time);
    instruction->idle = max_i64(0, instruction->time - reached);
    cost_add(&facts->total, instruction);
    return max_i64(reached, instruction->time + instruction->duration);
}

static void read_instructions(Json *json, const WaveRequest *request, int64_t reached, WaveFacts *out) {
    TupleScan scan = tuples_open(json, &INSTRUCTION_SHAPE);
    Tuple rows[TUPLE_BLOCK];
    Instructions *kept = request->instructions;
    WaveFacts facts = *out; /* a local copy can stay in registers */
    for (size_t count; (count = tuples_read(json, &scan, rows));) {
        if (kept && !vec_reserve(kept, kept->count + count)) {
            json_fail_memory(json);
            break;
        }
        Instruction *next = kept ? kept->items + kept->count : NULL;
        for (size_t i = 0; i < count; i++) {
            Instruction instruction = {.time = (int64_t)rows[i][0],
                                       .category = (uint32_t)rows[i][1],
                                       .stall = (int64_t)rows[i][2],
                                       .duration = (int64_t)rows[i][3],
                                       .line = (uint32_t)rows[i][4],
                                       .row = code_row_of_line(request->code, rows[i][4])};
            reached = account(&instruction, reached, &facts, request->code->present);
            if (next)
                next[i] = instruction;
        }
        if (kept)
            kept->count += count;
    }
    *out = facts;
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

/* [[wait line, [[load line, 0], ...]], ...] */
static void read_links(Json *json, WaitLinks *links) {
    WaitLink link;
    for (JsonList entries = json_array(json); json_element(json, &entries);) {
        JsonList entry = read_leading_line(json, &link.wait);
        for (JsonList loads = json_element(json, &entry) ? json_array(json) : entry; json_element(json, &loads);) {
            JsonList load = read_leading_line(json, &link.load);
            skip_rest(json, &load);
            if (!vec_push(links, link))
                json_fail_memory(json);
        }
        skip_rest(json, &entry);
    }
}

/* With no request it stops early, once it has the three facts. Sets *assumed_begin to what idle was counted from. */
static bool read_wave(Json *json, const WaveRequest *request, WaveFacts *facts, int64_t *assumed_begin) {
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (json_text_is(json, "begin")) {
            facts->begin = (int64_t)json_unsigned(json, MAX_CYCLE);
        } else if (json_text_is(json, "end")) {
            facts->end = (int64_t)json_unsigned(json, MAX_CYCLE);
        } else if (json_text_is(json, "cu")) {
            facts->cu = json_null(json) ? MISSING : (int64_t)json_unsigned(json, MAX_CU);
        } else if (request && json_text_is(json, "instructions")) {
            *assumed_begin = facts->begin != MISSING ? facts->begin : max_i64(0, request->expected_begin);
            read_instructions(json, request, *assumed_begin, facts);
        } else if (request && request->links && json_text_is(json, "waitcnt")) {
            read_links(json, request->links);
        } else {
            json_skip(json);
        }
        if (!request && facts->begin != MISSING && facts->end != MISSING && facts->cu != MISSING)
            return false;
    }
    return true;
}

static bool parse(const KnownFile *file, const WaveRequest *request, WaveFacts *facts, int64_t *assumed_begin,
                  Window *window, sqtt_error *err) {
    Json storage, *json = &storage;
    *facts = (WaveFacts){.begin = MISSING, .end = MISSING, .cu = MISSING};
    json_open_part(json, file, 0, request ? INT64_MAX : 1, window, err);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (!json_text_is(json, "wave"))
            json_skip(json);
        else if (!read_wave(json, request, facts, assumed_begin))
            return json_close(json);
    }
    json_expect_end(json);
    if (facts->begin == MISSING)
        json_fail(json, "there is no \"wave\" with a \"begin\"");
    return json_close(json);
}

bool wave_file_read(const KnownFile *file, const WaveRequest *request, WaveFacts *facts, Window *window,
                    sqtt_error *err) {
    size_t before = request->instructions ? request->instructions->count : 0;
    int64_t assumed_begin = MISSING;
    if (!parse(file, request, facts, &assumed_begin, window, err))
        return false;
    if (assumed_begin == MISSING || assumed_begin == facts->begin)
        return true;
    WaveRequest corrected = *request;
    corrected.expected_begin = facts->begin;
    corrected.links = NULL;
    if (request->instructions)
        request->instructions->count = before;
    return parse(file, &corrected, facts, &assumed_begin, window, err);
}

bool wave_file_peek(const KnownFile *file, WaveFacts *facts, Window *window, sqtt_error *err) {
    return parse(file, NULL, facts, NULL, window, err);
}

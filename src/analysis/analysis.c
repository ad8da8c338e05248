#include "analysis/analysis.h"

#include "base/intervals.h"

static void put_question(const Analysis *analysis, const WaveList *waves, const void *request, Buffer *question) {
    uintptr_t kind = (uintptr_t)analysis;
    buffer_add(question, &kind, sizeof kind);
    buffer_add(question, &waves->count, sizeof waves->count);
    for (size_t i = 0; i < waves->count; i++)
        buffer_add(question, &waves->items[i]->id, sizeof(WaveId));
    if (analysis->describe)
        analysis->describe(request, question);
}

const void *analyse(const Analysis *analysis, Trace *trace, const WaveList *waves, const void *request,
                    sqtt_error *err) {
    Buffer question = {0};
    put_question(analysis, waves, request, &question);
    Result *result = question.failed ? NULL : results_find(&trace->results, &question);
    if (result) {
        buffer_free(&question);
        return result;
    }
    if (question.failed || !(result = calloc(1, analysis->size))) {
        buffer_free(&question);
        fail_memory(err);
        return NULL;
    }
    *result = (Result){.references = 1, .free_members = analysis->free_members, .question = question};
    if (!analysis->compute(trace, waves, request, result, err)) {
        result_release(result);
        return NULL;
    }
    result->bytes += question.capacity;
    trace->domain->decoding->cached_bytes += result->bytes;
    results_add(&trace->results, result, trace->code.rows.count * sizeof(CodeRow));
    return result;
}

void describe_result(const Result *result, Buffer *question) {
    buffer_add(question, &result->question.length, sizeof result->question.length);
    buffer_add(question, result->question.bytes, result->question.length);
}

/* Work on a SIMD can outlast its wave by this much: the matrix unit's, or a barrier's release. */
enum { AFTERMATH_CYCLES = 4096 };

/* When the waves, from `first` on, that share its compute unit were there. Sets *end to the position after them. */
static Interval time_on_cu(const WaveList *waves, size_t first, size_t *end) {
    Interval time = {INT64_MAX, 0};
    for (*end = first; *end < waves->count && share_a_cu(waves->items[first], waves->items[*end]); ++*end) {
        const Wave *wave = waves->items[*end];
        time.start = min_i64(time.start, max_i64(wave->start, 0) - AFTERMATH_CYCLES);
        time.stop = max_i64(time.stop, wave->stop == MISSING ? INT64_MAX : wave->stop + AFTERMATH_CYCLES);
    }
    return time;
}

/* The other dispatches of a long trace cannot matter, unless they ran at about the same time. */
static bool is_near(const Wave *wave, Interval time) {
    return wave->start <= time.stop && (wave->stop == MISSING || wave->stop >= time.start);
}

bool list_neighbours(const Trace *trace, const WaveList *waves, bool (*share)(const Wave *, const Wave *),
                     WaveList *list) {
    Interval time = {0};
    list->count = 0;
    for (size_t i = 0, end = 0; i < waves->count; i++) {
        Wave *own = waves->items[i], *wave = own;
        if (i == end)
            time = time_on_cu(waves, i, &end);
        if (i && share(waves->items[i - 1], own))
            continue;
        while (wave > trace->waves.items && share(wave - 1, own))
            wave--;
        for (; wave < trace->waves.items + trace->waves.count && share(wave, own); wave++)
            if (wave->id != NO_WAVE_ID && is_near(wave, time) && !vec_push(list, wave))
                return false;
    }
    return true;
}

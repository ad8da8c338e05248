#include "source/pc_samples.h"

#include "format/json.h"

#include "base/hash.h"
#include "format/csv.h"

static bool add_sample(PcSamples *samples, const SampleSite *site) {
    uint64_t key = hash_bytes((const char *)site, sizeof *site);
    for (uint64_t number; (number = intmap_get(&samples->by_site, key)); key++)
        if (!memcmp(&samples->counts.items[number - 1].site, site, sizeof *site))
            return ++samples->counts.items[number - 1].count;
    return vec_push(&samples->counts, (SampleCount){*site, 1}) &&
           intmap_put(&samples->by_site, key, samples->counts.count);
}

static const Text *reason_of(Context *context, Chars spelling) {
    spelling = chars_without_prefix(spelling, "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_");
    return intern_chars(context, chars_length(spelling) ? spelling : chars_of_string(STALL_REASON_NAMES[0]));
}

/* Where an instruction could not be decoded, the comment says why, and is no source. */
static void describe(SampleSite *site, const Text *text, const Text *comment) {
    site->text = text && text->length ? text : NULL;
    site->source = site->text && comment && comment->length ? comment : NULL;
}

static bool read_csv(PcSamples *samples, const SideFile *file, const Reading *reading) {
    enum { TIME, INSTRUCTION, REQUIRED_COLUMNS, COMMENT = REQUIRED_COLUMNS, DISPATCH, ISSUED, REASON };
    static const char *const columns[] = {
        "Sample_Timestamp", "Instruction", "Instruction_Comment", "Dispatch_Id", "Wave_Issued_Instruction",
        "Stall_Reason",     NULL};
    TextFile text;
    Csv csv;
    text_file_open(&text, file->source, file->path, reading);
    csv_open(&csv, &text, columns, REQUIRED_COLUMNS);
    while (csv_next(&csv)) {
        SampleSite site = SAMPLE_SITE(csv.places[ISSUED] == NO_FIELD ? SAMPLES_HOST_TRAP : SAMPLES_STOCHASTIC);
        Chars time = chars_trim(csv_chars(&csv, TIME));
        int64_t issued = csv_integer(&csv, ISSUED);
        site.dispatch = csv_integer(&csv, DISPATCH);
        csv.is_row_bad |=
            !chars_length(time) || !is_digit(*time.start) || (site.kind == SAMPLES_STOCHASTIC && issued == MISSING);
        describe(&site, csv_text(&csv, INSTRUCTION), csv_text(&csv, COMMENT));
        /* The reason is filled in even when the wave issued. */
        if (csv_accept_row(&csv) &&
            ((!issued && !(site.reason = reason_of(reading->context, chars_trim(csv_chars(&csv, REASON))))) ||
             !add_sample(samples, &site)))
            text_file_fail_memory(&text);
    }
    csv_close(&csv);
    return text_file_close(&text);
}

typedef VEC(const Text *) Texts;

typedef struct {
    Json json;
    Context *context;
    PcSamples *samples;
    Texts instructions, comments;
} Results;

static bool read_flag(Json *json) {
    return is_digit(json_peek(json)) ? json_unsigned(json, UINT64_MAX) != 0 : json_boolean(json);
}

/* The keys that matter are unique within a sample, so its inner objects are read as if they were one. */
static void read_sample_members(Results *results, SampleSite *site, bool *issued, int depth) {
    Json *json = &results->json;
    const struct {
        const char *key;
        int64_t *value;
    } numbers[] = {{"inst_index", &site->instruction},
                   {"code_object_id", &site->code_object},
                   {"code_object_offset", &site->address},
                   {"dispatch_id", &site->dispatch},
                   {"shader_engine_id", &site->se},
                   {"cu_or_wgp_id", &site->cu},
                   {"simd_id", &site->simd}};
    for (JsonList members = json_object(json); json_member(json, &members);) {
        size_t i = 0;
        while (i < COUNT_OF(numbers) && !json_text_is(json, numbers[i].key))
            i++;
        if (i < COUNT_OF(numbers) && is_digit(json_peek(json)))
            *numbers[i].value = (int64_t)(json_unsigned(json, UINT64_MAX) & INT64_MAX);
        else if (json_text_is(json, "wave_issued"))
            *issued = read_flag(json);
        else if (json_text_is(json, "stall_reason") && json_peek(json) == '"')
            site->reason =
                json_string(json)
                    ? reason_of(results->context, (Chars){json->text.bytes, json->text.bytes + json->text.length})
                    : NULL;
        else if (json_peek(json) == '{' && depth < 2)
            read_sample_members(results, site, issued, depth + 1);
        else
            json_skip(json);
    }
}

static void read_records(Results *results, SampleKind kind) {
    Json *json = &results->json;
    for (JsonList records = json_array(json); json_element(json, &records);) {
        SampleSite site = SAMPLE_SITE(kind);
        bool issued = false;
        read_sample_members(results, &site, &issued, 0);
        bool is_stalled = kind == SAMPLES_STOCHASTIC && !issued;
        site.reason = !is_stalled ? NULL : site.reason ? site.reason : reason_of(results->context, chars_of_string(""));
        site.code_object = site.code_object ? site.code_object : MISSING;
        if ((is_stalled && !site.reason) || !add_sample(results->samples, &site))
            json_fail_memory(json);
    }
}

static void read_texts(Results *results, Texts *texts) {
    for (JsonList list = json_array(&results->json); json_element(&results->json, &list);) {
        const Text *text = json_interned(&results->json, results->context);
        if (!vec_push(texts, text))
            json_fail_memory(&results->json);
    }
}

static void read_process(Results *results, bool is_inner) {
    Json *json = &results->json;
    for (JsonList members = json_object(json); json_member(json, &members);) {
        if (!is_inner && (json_text_is(json, "buffer_records") || json_text_is(json, "strings")))
            read_process(results, true);
        else if (json_text_is(json, "pc_sample_host_trap"))
            read_records(results, SAMPLES_HOST_TRAP);
        else if (json_text_is(json, "pc_sample_stochastic"))
            read_records(results, SAMPLES_STOCHASTIC);
        else if (json_text_is(json, "pc_sample_instructions"))
            read_texts(results, &results->instructions);
        else if (json_text_is(json, "pc_sample_comments"))
            read_texts(results, &results->comments);
        else
            json_skip(json);
    }
}

static const Text *text_at(const Texts *texts, int64_t index) {
    return (uint64_t)index < texts->count ? texts->items[index] : NULL;
}

static bool read_results(PcSamples *samples, const SideFile *file, const Reading *reading) {
    Results results = {.context = reading->context, .samples = samples};
    Json *json = &results.json;
    json_open_whole(json, file->source, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (!json_text_is(json, "rocprofiler-sdk-tool")) {
            json_skip(json);
            continue;
        }
        for (JsonList processes = json_array(json); json_element(json, &processes);) {
            size_t first = samples->counts.count;
            results.instructions.count = results.comments.count = 0;
            read_process(&results, false);
            for (SampleCount *own = samples->counts.items + first;
                 own && own < samples->counts.items + samples->counts.count; own++)
                describe(&own->site, text_at(&results.instructions, own->site.instruction),
                         text_at(&results.comments, own->site.instruction));
            intmap_free(&samples->by_site);
        }
    }
    json_expect_end(json);
    vec_free(&results.instructions);
    vec_free(&results.comments);
    return json_close(json);
}

bool pc_samples_read(PcSamples *samples, const SideFile *file, const Reading *outside) {
    const Reading inside = reading_in(outside, file->mount), *reading = &inside;
    return (file->kind == FILE_RESULTS ? read_results : read_csv)(samples, file, reading);
}

void pc_samples_free(PcSamples *samples) {
    vec_free(&samples->counts);
    intmap_free(&samples->by_site);
}

#include "memory_source.h"

#include "trace/load.h"
#include "trace/selection.h"

typedef struct {
    TraceSource base;
    MemoryTrace *memory;
} MemorySource;

static MemoryTrace *memory_of(const TraceSource *source) {
    return ((const MemorySource *)source)->memory;
}

static bool read_code(TraceSource *source, Code *code, const Reading *reading) {
    code->present = true;
    for (const char *const *text = memory_of(source)->code; *text; text++) {
        int32_t number = (int32_t)code->rows.count;
        CodeRow row = {.text = intern_string(reading->context, *text),
                       .line = number + 1,
                       .code_object = MISSING,
                       .address = MISSING,
                       .cost = MISSING_COST,
                       .function = NO_FUNCTION};
        if (!row.text || !code_map_line(code, row.line, number, 0) || !vec_push(&code->rows, row))
            return fail_memory(reading->err);
    }
    return code_index_functions(code) || fail_memory(reading->err);
}

static bool index_waves(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches,
                        const Reading *reading) {
    static const CodeObjects none = {0};
    const MemoryTrace *memory = memory_of(source);
    (void)launches;
    *index = (TraceIndex){.has = {.thread_trace = true, .stalls = true}, .generation = 9, .objects = &none};
    for (const MemoryWave *wave = memory->waves; wave < memory->waves + memory->wave_count; wave++)
        if (!vec_push(&index->waves,
                      ((ListedWave){0, wave->simd, wave->slot, wave->begin, wave->end, 0, false, MISSING})))
            return fail_memory(reading->err);
    return read_code(source, code, reading);
}

static bool peek_wave(const TraceSource *source, WaveId id, WaveFacts *facts, const Reading *reading) {
    const MemoryWave *wave = &memory_of(source)->waves[id];
    (void)reading;
    facts->begin = wave->begin;
    facts->end = wave->end;
    facts->cu = 0;
    return true;
}

static size_t job_size(const TraceSource *source, const WaveId *ids, size_t count) {
    (void)source, (void)ids;
    return min_size(count, 3);
}

static void decode_waves(const TraceSource *source, const WaveJob *job, void *scratch) {
    (void)scratch;
    for (size_t i = 0; i < job->count; i++) {
        const MemoryWave *wave = &memory_of(source)->waves[job->ids[i]];
        DecodedWave *decoded = &job->waves[i];
        memory_of(source)->decoded++;
        peek_wave(source, job->ids[i], &decoded->facts, NULL);
        decoded->has_links = true;
        if (!vec_reserve(&decoded->instructions, wave->count * MOST_PACKED_PER_INSTRUCTION + 1)) {
            decoded->has_failed = !fail_memory(&decoded->error);
            continue;
        }
        InstructionPacker packer = {decoded->instructions.items, .code = job->code};
        for (const Executed *at = wave->executed; at < wave->executed + wave->count; at++)
            pack_instruction(&packer, at->time, at->stall, at->duration, 0, at->line);
        decoded->instructions.count = (size_t)(packer.next - decoded->instructions.items);
    }
}

static Description describe(const TraceSource *source, TracePart part, size_t number) {
    (void)source, (void)part, (void)number;
    return (Description){"memory"};
}

static void free_source(TraceSource *source) {
    free(source);
}

/* It lists no records, counters or kernels, so it is never asked for them. */
static const SourceFunctions FUNCTIONS = {.index = index_waves,
                                          .read_code = read_code,
                                          .peek_wave = peek_wave,
                                          .job_size = job_size,
                                          .decode_waves = decode_waves,
                                          .describe = describe,
                                          .free = free_source};

bool memory_trace_open(MemoryTrace *memory, sqtt_error *err) {
    memory->decoding = (Decoding){
        .context = context_new(), .jobs = 2, .examined = &EVERY_WAVE, .store = {.budget = memory->store_budget}};
    const Text *name = memory->decoding.context ? intern_string(memory->decoding.context, "memory") : NULL;
    memory->domain = (Domain){.name = name, .path = name, .decoding = &memory->decoding};
    MemorySource *source = name ? new_zeroed(MemorySource) : NULL;
    if (!source)
        return fail_memory(err);
    *source = (MemorySource){{&FUNCTIONS}, memory};
    memory->trace = trace_load(&memory->domain, &source->base, err);
    return memory->trace && selection_list_traced(&EVERY_WAVE, memory->trace, &memory->all, err);
}

void memory_trace_close(MemoryTrace *memory) {
    vec_free(&memory->all);
    trace_release(memory->trace);
    domain_free(&memory->domain);
    spool_clear(&memory->decoding.store);
    decoding_forget_opcodes(&memory->decoding);
    context_release(memory->decoding.context);
}

#include "source/raw/raw_index.h"

#include "source/folder/manifest.h"
#include "source/raw/raw_code.h"
#include "source/raw/raw_launches.h"

bool raw_read_code(TraceSource *source, Code *code, const Reading *reading) {
    RawSource *self = (RawSource *)source;
    return use_engines(self, reading) && (!self->engines.count || find_code(self, code, reading));
}

static bool add_contents(RawSource *self, const UsedEngine *engine, TraceIndex *index) {
    const RawEngine *decoded = engine->decoded;
    int se = engine->file->se;
    for (size_t i = 0; i < decoded->waves.count; i++) {
        const RawWave *wave = &decoded->waves.items[i];
        index->is_incomplete |= !wave->has_ended;
        if (!vec_push(&self->waves, (WavePlace){(uint32_t)(engine - self->engines.items), (uint32_t)i}) ||
            !vec_push(&index->waves, (ListedWave){se, place_simd(wave->place), place_slot(wave->place), wave->begin,
                                                  wave->end, (int64_t)(wave->row_count * sizeof(PackedInstruction)),
                                                  false, place_cu(wave->place)}))
            return false;
    }
    for (size_t i = 0; i < decoded->clock_pairs.count; i++)
        if (!vec_push(&index->realtime.pairs, decoded->clock_pairs.items[i]))
            return false;
    index->realtime.frequency = decoded->frequency ? decoded->frequency : index->realtime.frequency;
    return (!decoded->records.count || vec_push(&index->records, (ListedRecords){se, false})) &&
           (!decoded->other_simd.count || vec_push(&index->other_simd_engines, se));
}

static bool add_name(TraceIndex *index, const Text *name) {
    return name && vec_push(&index->counter_names, name);
}

static bool take_names_of_folder(const FoundFolder *folder, TraceIndex *index, const Reading *outside) {
    Tally ignored = {0};
    Reading reading = reading_in(outside, folder->mount);
    reading.tally = &ignored;
    Manifest manifest = {0};
    bool ok = manifest_read(&manifest, folder->decoded, 1, &reading) || is_damage(reading.err);
    for (size_t i = 0; ok && i < manifest.counter_names.count; i++)
        ok = add_name(index, manifest.counter_names.items[i]) || fail_memory(reading.err);
    manifest_clear(&manifest);
    tally_clear(&ignored);
    return ok;
}

static bool name_counters(const RawSource *self, TraceIndex *index, const Reading *reading) {
    const Text *given = self->cache->settings.counter_names;
    int64_t banks = 0;
    for (size_t i = 0; i < self->engines.count; i++)
        banks = max_i64(banks, self->engines.items[i].decoded->counter_banks);
    for (const char *at = given && banks ? given->bytes : ""; *(at += strspn(at, ", ")); at += strcspn(at, ", "))
        if (!add_name(index, intern(reading->context, at, strcspn(at, ", "))))
            return fail_memory(reading->err);
    if (banks && !given && self->folder->decoded && !take_names_of_folder(self->folder, index, reading))
        return false;
    if (index->counter_names.count || !banks)
        return true;
    tally_add(reading->tally, DIAGNOSTIC_UNNAMED_COUNTERS, "%s", self->engines.items[0].file->path);
    for (int i = 0; i < banks * COUNTERS_PER_BANK; i++)
        if (!add_name(index, intern_format(reading->context, "counter%d", i)))
            return fail_memory(reading->err);
    return true;
}

/* rocprofv2 traced one kernel, and wrote its symbol down. */
static bool name_only_kernel(const RawSource *self, Occupancy *launches, Context *context) {
    const char *symbol = self->folder->kernel_symbol;
    return !symbol || launches->kernels.count != 1 ||
           (launches->kernels.items[0].symbol = intern_string(context, symbol));
}

bool raw_index(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches, const Reading *reading) {
    RawSource *self = (RawSource *)source;
    if (!raw_read_code(source, code, reading))
        return false;
    *index = (TraceIndex){.has = {.thread_trace = true, .stalls = true},
                          .layout = intern_string(reading->context, "raw"),
                          .generation = self->generation ? self->generation : MISSING,
                          .ruled_out = targets_with_unknown_tokens(),
                          .category_names = CATEGORY_NAMES,
                          .objects = &self->used_objects.contents,
                          .is_incomplete = self->lacks_engines};
    if (!index->layout || !program_build(&self->program, code, self->generation, &self->cache->row_fits))
        return fail_memory(reading->err);
    if (!self->engines.count)
        return true;
    if (!list_launches(self, code, launches, reading))
        return false;
    index->is_incomplete |= launches->losses.count > 0;
    for (size_t i = 0; i < self->engines.count; i++)
        if (!add_contents(self, &self->engines.items[i], index))
            return fail_memory(reading->err);
    realtime_finish(&index->realtime, self->engines.items[0].file->path, reading->tally);
    return name_counters(self, index, reading) &&
           (name_only_kernel(self, launches, reading->context) || fail_memory(reading->err));
}

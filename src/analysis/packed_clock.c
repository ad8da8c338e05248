#include "analysis/packed_clock.h"

static uint64_t group_key(const Funcmap *map, Place place) {
    return (uint64_t)(map->clock_bits << 8 | map->clock_shift) << PLACE_BITS | (place & ~(Place)MAX_SLOT);
}

static uint32_t clock_field(const Funcmap *map, const Record *record) {
    return (uint32_t)record->value >> (32 - map->clock_bits);
}

/* Trace time minus issue time, modulo 2^32. */
static uint32_t offset_of(const Funcmap *map, const Record *record) {
    return (uint32_t)record->time - (clock_field(map, record) << map->clock_shift);
}

static int64_t lag_of(const ClockGroup *group, const Funcmap *map, const Record *record) {
    int64_t period = INT64_C(1) << (map->clock_bits + map->clock_shift);
    int64_t lag = (int64_t)(offset_of(map, record) - group->origin) % period;
    return lag >= period / 2 ? lag - period : lag;
}

bool packed_clock_measure(Engine *engine, const Funcmap *map, const Record *record) {
    uint64_t key = group_key(map, record->place), found = intmap_get(&engine->clock_by_key, key);
    if (!found) {
        found = engine->clocks.count + 1;
        if (!vec_push(&engine->clocks, (ClockGroup){.origin = offset_of(map, record)}) ||
            !intmap_put(&engine->clock_by_key, key, found))
            return false;
    }
    ClockGroup *group = &engine->clocks.items[found - 1];
    group->least_lag = min_i64(group->least_lag, lag_of(group, map, record));
    group->is_used |= clock_field(map, record) != 0;
    return true;
}

int64_t packed_clock_correct(const Engine *engine, const Funcmap *map, const Record *record) {
    uint64_t found = intmap_get(&engine->clock_by_key, group_key(map, record->place));
    const ClockGroup *group = found ? &engine->clocks.items[found - 1] : NULL;
    if (!group || !group->is_used)
        return record->time;
    int64_t resolution = (INT64_C(1) << map->clock_shift) - 1;
    return record->time - max_i64(0, lag_of(group, map, record) - group->least_lag - resolution);
}

#include "source/raw/registers.h"

enum { WORKGROUP_X = 7, WORKGROUP_Y, WORKGROUP_Z, PROGRAM_LOW = 12, PROGRAM_HIGH, RESOURCES_A = 0x12, RESOURCES_B };
enum { COMMIT, SIZE_LOW, ADDRESS_LOW, ADDRESS_HIGH, SIZE_HIGH, ID_LOW, ID_HIGH, NO_FIELD };
enum { SET_FIELD = 4, FULL_READING, SET_FREQUENCY, SHORT_READING };
/* Loads are searched one by one. No process has so many code objects. */
enum { MOST_LOADS = 1 << 14 };

void write_compute_register(Registers *registers, uint32_t queue, uint32_t number, uint32_t value) {
    if (number == PROGRAM_LOW || number == PROGRAM_HIGH)
        registers->program[queue][number - PROGRAM_LOW] = value;
    else if (number <= LAST_DISPATCH_REGISTER)
        registers->compute[number] = value;
}

static uint64_t joined(uint32_t low, uint32_t high) {
    return (uint64_t)high << 32 | low;
}

static void commit(Registers *registers, Recorder *recorder, const uint32_t *fields) {
    enum { UNLOADS = 1, IS_EARLY = 2, ID_SHIFT = 2 };
    uint64_t id = fields[COMMIT] >> ID_SHIFT ? fields[COMMIT] >> ID_SHIFT : joined(fields[ID_LOW], fields[ID_HIGH]);
    Load load = {(int64_t)(id & MAX_CYCLE), joined(fields[ADDRESS_LOW], fields[ADDRESS_HIGH]),
                 joined(fields[SIZE_LOW], fields[SIZE_HIGH])};
    Loads *loads = &registers->loads, *early = &recorder->engine->early_loads;
    size_t known = 0;
    while (known < loads->count && loads->items[known].code_object != load.code_object)
        known++;
    memset(registers->cache, 0, sizeof registers->cache);
    if (fields[COMMIT] & UNLOADS) {
        if (known < loads->count)
            loads->items[known] = loads->items[--loads->count];
    } else if (known == loads->count && loads->count < MOST_LOADS && early->count < MOST_LOADS) {
        recorder_check(recorder, vec_push(loads, load) && (!(fields[COMMIT] & IS_EARLY) || vec_push(early, load)));
    }
}

void write_code_channel(Registers *registers, Recorder *recorder, uint32_t queue, uint32_t word) {
    if (registers->awaits_value) {
        registers->awaits_value = false;
        registers->fields[queue][registers->awaited_field] = word;
        if (registers->awaited_field == COMMIT)
            commit(registers, recorder, registers->fields[queue]);
        return;
    }
    uint32_t operation = bits(word, 0, 7), selector = bits(word, 8, 11), number = bits(word, 12, 31);
    registers->awaits_value = operation == SET_FIELD && !number && selector != NO_FIELD;
    registers->awaited_field = selector;
    if (operation == SET_FREQUENCY && !selector)
        recorder->engine->frequency = number * INT64_C(1000);
}

void write_clock_channel(Registers *registers, Recorder *recorder, int64_t cycle, uint32_t word) {
    const uint32_t *packet = registers->packet;
    if (registers->packet_length < COUNT_OF(registers->packet))
        registers->packet[registers->packet_length] = word;
    uint32_t operation = bits(packet[0], 0, 7), stated = bits(packet[0], 12, 31), given = registers->packet_length++;
    uint32_t needed = operation == FULL_READING ? 3 : operation == SHORT_READING;
    if (given < (stated ? stated : needed))
        return;
    registers->packet_length = 0;
    if (!needed || given < needed)
        return;
    uint64_t base = operation == FULL_READING ? joined(packet[1], packet[2]) : registers->ticks;
    registers->ticks = base + (uint32_t)(packet[needed] - base);
    record_clock_pair(recorder, cycle, (int64_t)(registers->ticks & MAX_CYCLE));
}

LocationId location_of_address(Registers *registers, Recorder *recorder, uint64_t address) {
    __typeof__(*registers->cache) *cached = &registers->cache[hash_integer(address) % CACHED_ADDRESSES];
    if (cached->address != address || !cached->location)
        cached->location = record_location(recorder, locate_address(&registers->loads, address));
    cached->address = address;
    return cached->location;
}

LocationId entry_point(Registers *registers, Recorder *recorder, uint32_t queue) {
    const uint32_t *program = registers->program[queue];
    return location_of_address(registers, recorder, joined(program[0], bits(program[1], 0, 7)) << 8);
}

void record_dispatch(Registers *registers, Recorder *recorder, int64_t cycle, uint32_t queue) {
    enum { RDNA_SGPRS = 128 };
    const uint32_t *compute = registers->compute;
    RawEngine *engine = recorder->engine;
    RawDispatch dispatch = {max_i64(cycle, 0),
                            queue,
                            entry_point(registers, recorder, queue),
                            8 * bits(compute[RESOURCES_A], 0, 5) + 8,
                            engine->generation == 9 ? 16 * bits(compute[RESOURCES_A], 7, 9) + 16 : RDNA_SGPRS,
                            bits(compute[RESOURCES_B], 15, 23),
                            workgroup_size_of(compute[WORKGROUP_X], compute[WORKGROUP_Y], compute[WORKGROUP_Z])};
    recorder_check(recorder, vec_push(&engine->dispatches, dispatch));
    engine->is_closed = false;
}

void registers_free(Registers *registers) {
    vec_free(&registers->loads);
}

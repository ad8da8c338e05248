/* The register writes in a trace: those that set up a dispatch, and the profiler's own messages. */
#pragma once

#include "source/raw/recorder.h"

enum { CODE_CHANNEL = 0xC342, CLOCK_CHANNEL = 0xC343, GREETING = 0x434F5200 };
enum { FIELD_COUNT = 16, LAST_DISPATCH_REGISTER = 0x13, CACHED_ADDRESSES = 64 };

/* A zeroed one is ready. */
typedef struct {
    uint32_t compute[LAST_DISPATCH_REGISTER + 1];
    uint32_t program[QUEUE_COUNT][2];

    uint32_t fields[QUEUE_COUNT][FIELD_COUNT];
    uint32_t awaited_field;
    bool awaits_value;
    Loads loads;
    struct {
        uint64_t address;
        LocationId location;
    } cache[CACHED_ADDRESSES];

    uint32_t packet[4]; /* the first words of a clock packet */
    uint32_t packet_length;
    uint64_t ticks;
} Registers;

void write_compute_register(Registers *registers, uint32_t queue, uint32_t number, uint32_t value);
void write_code_channel(Registers *registers, Recorder *recorder, uint32_t queue, uint32_t word);
void write_clock_channel(Registers *registers, Recorder *recorder, int64_t cycle, uint32_t word);
void record_dispatch(Registers *registers, Recorder *recorder, int64_t cycle, uint32_t queue);

LocationId location_of_address(Registers *registers, Recorder *recorder, uint64_t address);
/* Where the waves of that queue start. */
LocationId entry_point(Registers *registers, Recorder *recorder, uint32_t queue);
void registers_free(Registers *registers);

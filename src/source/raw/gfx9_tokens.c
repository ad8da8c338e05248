/* The tokens of MI200, MI300 and MI350: 2 to 8 bytes each, with their type in the lowest 4 bits. */
#include "source/raw/gfx9_issue.h"
#include "source/raw/tokens.h"

enum {
    NOTICE,
    TIMESTAMP,
    WRITE,
    START,
    ALLOCATION,
    COMPUTE_WRITE,
    END,
    NEW_ADDRESS = INSTRUCTION + 1,
    SHADERDATA,
    SAMPLE = ISSUE + 1,
    OTHER_COMPUTE_WRITE
};
enum { RESYNC = 1, DATA_LOST = 2, CONTEXT_SAVE = 6 };
enum { CUS = 16, LONGEST_TOKEN = 8 };

static const uint8_t TOKEN_BYTES[16] = {2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6};

typedef struct {
    Recorder *recorder;
    Gfx9Core core;
    int64_t origin;
    int64_t claimed; /* the offset of a token that a resync has used up */
    bool must_resync, is_damaged;
    Registers registers;
    LocationId residents[CUS][SIMDS][SLOTS]; /* entry points, plus 1 */
    Gfx9Wave *waves[SIMDS][16];              /* made when first needed */
} Decoder;

static Place place_in(uint64_t word) {
    return place_of(bits(word, 6, 9), bits(word, 14, 15), bits(word, 10, 13));
}

static LocationId *resident_at(Decoder *decoder, Place place) {
    return &decoder->residents[place_cu(place)][place_simd(place)][place_slot(place)];
}

static bool is_on_target(const Decoder *decoder, uint64_t word) {
    return (int)bits(word, 6, 9) == decoder->recorder->engine->traced_cu && !bits(word, 5, 5);
}

/* NULL unless it is open. */
static Gfx9Wave *wave_at(const Decoder *decoder, Place place) {
    Gfx9Wave *wave = decoder->waves[place_simd(place)][place_slot(place)];
    return wave && wave->mode != CLOSED ? wave : NULL;
}

static void note_mode(Decoder *decoder, Gfx9Wave *wave) {
    Place place = wave->open.facts.place;
    int simd = place_simd(place), slot = place_slot(place);
    Gfx9Wave **statuses = &decoder->core.by_status_bit[32 * simd + FIRST_STATUS_BIT + 2 * slot];
    decoder->core.running[16 * simd + slot] = statuses[0] = statuses[1] = wave->mode == RUNNING ? wave : NULL;
}

static void begin_wave(Decoder *decoder, Place place, LocationId entry) {
    Gfx9Wave **wave = &decoder->waves[place_simd(place)][place_slot(place)];
    if (!*wave && (*wave = malloc(sizeof **wave)))
        memset(*wave, 0, offsetof(Gfx9Wave, open.space));
    recorder_check(decoder->recorder, *wave);
    if (!*wave)
        return;
    gfx9_open(decoder->recorder, *wave, place, decoder->core.clock, entry);
    note_mode(decoder, *wave);
}

static void switch_context(Decoder *decoder, Gfx9Wave *wave) {
    if (wave->mode == ASKED_TO_SAVE) {
        gfx9_add_row(wave, (Row){decoder->core.clock, decoder->core.clock + 4, 0, .category = CONTEXT});
        wave->mode = SAVED;
    } else if (wave->mode == SAVED) {
        wave->mode = RETURNING;
    }
}

static void take_start(Decoder *decoder, uint64_t word) {
    enum { ORDINARY_COUNT = 64 };
    Place place = place_in(word);
    LocationId entry = entry_point(&decoder->registers, decoder->recorder, bits(word, 16, 18));
    if (is_on_target(decoder, word)) {
        Gfx9Wave *wave = wave_at(decoder, place);
        if (bits(word, 22, 28) > ORDINARY_COUNT) {
            if (wave)
                switch_context(decoder, wave);
            return;
        }
        if (!wave)
            begin_wave(decoder, place, entry);
    }
    if (!*resident_at(decoder, place))
        record_start(decoder->recorder, decoder->core.clock, place, entry, (int)bits(word, 29, 31), bits(word, 16, 18));
    *resident_at(decoder, place) = entry + 1;
}

static void take_end(Decoder *decoder, uint64_t word) {
    Recorder *recorder = decoder->recorder;
    Place place = place_in(word);
    if (is_on_target(decoder, word)) {
        Gfx9Wave *wave = wave_at(decoder, place);
        if (!wave || wave->mode != RUNNING)
            return;
        wave->open.facts.end = decoder->core.clock + 4;
        wave->open.facts.has_ended = true;
        gfx9_deliver(recorder, wave);
        note_mode(decoder, wave);
    }
    LocationId *resident = resident_at(decoder, place);
    if (*resident) {
        record_end(recorder, decoder->core.clock, place, *resident - 1);
    } else if (!recorder->engine->losses.count) { /* the wave is older than the trace */
        record_start(recorder, 0, place, NOWHERE, NO_WORKGROUP, NO_QUEUE);
        record_end(recorder, 0, place, NOWHERE);
    }
    *resident = 0;
}

static void take_notice(Decoder *decoder, uint32_t number) {
    decoder->must_resync = number == RESYNC;
    if (number == DATA_LOST)
        recorder_check(decoder->recorder, vec_push(&decoder->recorder->engine->losses, decoder->core.clock));
    for (uint32_t i = 0; (number == DATA_LOST || number == CONTEXT_SAVE) && i < SIMDS * SLOTS; i++) {
        Gfx9Wave *wave = wave_at(decoder, place_of(0, i / SLOTS, i % SLOTS));
        if (!wave)
            continue;
        wave->open.facts.spans_loss |= number == DATA_LOST;
        wave->mode = number == CONTEXT_SAVE ? ASKED_TO_SAVE : wave->mode;
        note_mode(decoder, wave);
    }
}

/* A wave that is not open has lost its start. */
static void take_instruction(Decoder *decoder, uint64_t word) {
    Place place = place_of((uint64_t)decoder->recorder->engine->traced_cu, bits(word, 9, 10), bits(word, 5, 8));
    Gfx9Wave *wave = wave_at(decoder, place);
    if (!wave) {
        begin_wave(decoder, place, NOWHERE);
    } else if (wave->mode == RUNNING) {
        gfx9_settle(decoder->recorder, wave, bits(word, 11, 15), decoder->core.clock, &decoder->core.phase);
        note_mode(decoder, wave);
    } else if (wave->mode == RETURNING && bits(word, 11, 15) == SETS_PC) {
        gfx9_resume(decoder->recorder, wave, decoder->core.clock);
        note_mode(decoder, wave);
    }
}

static void take_write(Decoder *decoder, uint64_t word) {
    uint32_t number = bits(word, 15, 15) ? bits(word, 16, 31) : 0;
    if (number == CODE_CHANNEL)
        write_code_channel(&decoder->registers, decoder->recorder, bits(word, 5, 7) ^ 4, bits(word, 32, 63));
    else if (number == CLOCK_CHANNEL)
        write_clock_channel(&decoder->registers, decoder->recorder, decoder->core.clock, bits(word, 32, 63));
}

static void take_compute_write(Decoder *decoder, uint64_t word) {
    enum { EVENT_REGISTER = 0x7F, FLUSH = 7 };
    uint32_t queue = bits(word, 5, 7) ^ 4, number = bits(word, 9, 15), value = bits(word, 16, 47);
    write_compute_register(&decoder->registers, queue, number, value);
    if (!number && value & 1)
        record_dispatch(&decoder->registers, decoder->recorder, decoder->core.clock, queue);
    else if (number == EVENT_REGISTER && value == FLUSH)
        record_flush(decoder->recorder);
}

/* The samples of one moment come one compute unit after another. */
static void take_sample(Decoder *decoder, uint64_t word) {
    Recorder *recorder = decoder->recorder;
    CounterSample sample;
    if (bits(word, 5, 5))
        return;
    memset(&sample, 0, sizeof sample);
    sample.se = (uint16_t)recorder->se;
    sample.cu = (uint16_t)bits(word, 6, 9);
    sample.bank = (uint16_t)bits(word, 10, 11);
    sample.time = max_i64(decoder->core.clock - INT64_C(4) * sample.cu, 0);
    for (int i = 0; i < COUNTERS_PER_BANK; i++)
        sample.values[i] = bits(word, 12 + 13 * i, 24 + 13 * i);
    record_item(recorder, &recorder->counters, &sample, sizeof sample);
    recorder->engine->counter_banks = (int)max_i64(recorder->engine->counter_banks, sample.bank + 1);
}

/* Every pattern of bits is a token. This is the one thing that shows damage. */
static bool has_impossible_slot(uint64_t word) {
    static const uint8_t slot_bit[16] = {
        [START] = 10, [ALLOCATION] = 10, [END] = 10, [SHADERDATA] = 10, [INSTRUCTION] = 5, [NEW_ADDRESS] = 5};
    return slot_bit[word & 15] && (word >> slot_bit[word & 15] & 15) >= SLOTS;
}

static void take_any_token(Decoder *decoder, uint64_t word) {
    Recorder *recorder = decoder->recorder;
    Gfx9Wave *wave;
    if ((decoder->is_damaged = has_impossible_slot(word)))
        return;
    decoder->core.clock += INT64_C(4) * bits(word, 4, word & 15 ? 4 : 11);
    switch (word & 15) {
    case NOTICE:
        take_notice(decoder, bits(word, 13, 15));
        break;
    case WRITE:
        take_write(decoder, word);
        break;
    case START:
        take_start(decoder, word);
        break;
    case COMPUTE_WRITE:
    case OTHER_COMPUTE_WRITE:
        take_compute_write(decoder, word);
        break;
    case END:
        take_end(decoder, word);
        break;
    case ISSUE:
        take_issue(&decoder->core, word, decoder->core.clock);
        break;
    case INSTRUCTION:
        take_instruction(decoder, word);
        break;
    case NEW_ADDRESS:
        if ((wave = decoder->core.running[bits(word, 5, 10)]))
            fill_anchor(recorder, &wave->open, location_of_address(&decoder->registers, recorder, word >> 16 << 2));
        break;
    case SHADERDATA:
        record_item(recorder, &recorder->records, &(Record){decoder->core.clock, bits(word, 16, 47), place_in(word), 0},
                    sizeof(Record));
        break;
    case SAMPLE:
        take_sample(decoder, word);
        break;
    default:
        break;
    }
}

static void make_room(Decoder *decoder) {
    for (int simd = 0; simd < SIMDS; simd++)
        for (Gfx9Wave **wave = decoder->waves[simd]; wave < decoder->waves[simd] + SLOTS; wave++)
            if (*wave && is_full(&(*wave)->open))
                gfx9_make_room(decoder->recorder, *wave);
}

/* NULL at the end of the file, where a token that is cut short is dropped. */
static const uint8_t *whole_token(Recorder *recorder, int64_t offset) {
    const uint8_t *at = recorder_bytes(recorder, offset, LONGEST_TOKEN);
    return at && offset + TOKEN_BYTES[*at & 15] <= recorder->size ? at : NULL;
}

/* Deltas cannot span a long pause. The timestamp that says how long it was comes a few tokens after the resync. */
static void resync(Decoder *decoder, int64_t offset) {
    decoder->must_resync = false;
    for (const uint8_t *at; (at = whole_token(decoder->recorder, offset)); offset += TOKEN_BYTES[*at & 15]) {
        uint64_t word = word_at(at);
        int64_t count = (int64_t)(word >> 16);
        if ((word & 15) == TIMESTAMP) {
            decoder->origin = decoder->origin ? decoder->origin : count - decoder->core.clock + 4;
            decoder->core.clock =
                count > decoder->origin ? (count - decoder->origin) & ~INT64_C(3) : decoder->core.clock;
        } else if ((word & 15) != NOTICE || bits(word, 13, 15) != RESYNC) {
            continue;
        }
        decoder->claimed = offset;
        return;
    }
}

/* A token that adds a row to a wave has 4 bytes, so a wave needs room only after so many. */
enum { BYTES_PER_ROUND = 4 * (SPARE_ROWS - 1) };

static void take_file(Decoder *decoder) {
    Recorder *recorder = decoder->recorder;
    int64_t offset = sizeof(uint64_t), round_end = 0;
    for (const uint8_t *at; !decoder->is_damaged && (at = whole_token(recorder, offset));) {
        if (round_end - offset < BYTES_PER_ROUND / 8) {
            make_room(decoder);
            round_end = offset + BYTES_PER_ROUND;
        }
        const uint8_t *end = at + (min_i64(round_end, recorder->window_end) - offset);
        bool is_common = (1 << ISSUE | 1 << INSTRUCTION | 1 << NOTICE) >> (*at & 15) & 1;
        int64_t taken = is_common ? gfx9_take_common_tokens(&decoder->core, at, end) - at : 0;
        if (!taken && offset != decoder->claimed)
            take_any_token(decoder, word_at(at) & UINT64_MAX >> (64 - 8 * TOKEN_BYTES[*at & 15]));
        offset += taken ? taken : decoder->is_damaged ? 0 : TOKEN_BYTES[*at & 15];
        if (decoder->must_resync)
            resync(decoder, offset);
    }
    recorder->engine->stopped_at = decoder->is_damaged ? offset : MISSING;
}

void decode_gfx9(Recorder *recorder, uint64_t header) {
    enum { MI300 = 5, MI350 = 6, FIRST_PHASE = 15 };
    Decoder decoder = {.recorder = recorder, .core.phase = FIRST_PHASE};
    uint32_t gpu = bits(header, 13, 15); /* profilers of 2025 call every GPU an MI200 */
    recorder->engine->lds_unit = gpu == MI350 ? CDNA4_LDS_UNIT : gpu == MI300 ? LDS_UNIT : 0;
    recorder->engine->traced_cu = (int)bits(header, 20, 24);
    take_file(&decoder);
    for (int i = 0; i < SIMDS * SLOTS; i++) {
        Gfx9Wave *wave = decoder.waves[i / SLOTS][i % SLOTS];
        if (wave && wave->mode != CLOSED)
            gfx9_deliver(recorder, wave);
        if (wave)
            open_wave_free(&wave->open);
        free(wave);
    }
    registers_free(&decoder.registers);
}

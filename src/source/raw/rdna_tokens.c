/* The tokens of gfx10, gfx11 and gfx12: a string of bits, in which each is a multiple of 4 long. */
#include "source/raw/rdna_wave.h"
#include "source/raw/tokens.h"

enum { WGPS = 16, SIMDS = 4, SLOTS = 32, POSITIONS = 2 * WGPS * SIMDS * SLOTS };
enum { LONGEST_TOKEN_BYTES = 10, MOST_HELD = 256 };

typedef struct {
    uint64_t word;
    TokenKind kind;
} Token;

typedef struct {
    Recorder *recorder;
    int generation;
    int64_t clock;
    Place traced; /* with slot 0 */
    bool is_greeted, may_be_extended, is_damaged;
    TokenShape shapes[256];
    Operation operations[256];
    Registers registers;
    RdnaWave *waves[SLOTS];                            /* the newest of each, even if it has ended */
    LocationId residents[POSITIONS], saved[POSITIONS]; /* entry points, plus 1 */
    /* Before gfx12 a Ready comes a cycle late, so the other tokens of a cycle wait until that is over. */
    Token held[MOST_HELD];
    size_t held_count;
} Decoder;

static Place place_from(uint32_t array, uint32_t wgp, uint32_t simd, uint32_t slot) {
    return place_of(array * WGPS_PER_ARRAY + wgp, simd, slot);
}

static size_t position_of(Place place) {
    int wgp = place_cu(place) / WGPS_PER_ARRAY * WGPS + place_cu(place) % WGPS_PER_ARRAY;
    return ((size_t)wgp * SIMDS + (size_t)place_simd(place)) * SLOTS + (size_t)place_slot(place);
}

static bool is_traced(const Decoder *decoder, Place place) {
    return (place & ~(Place)MAX_SLOT) == decoder->traced;
}

static RdnaWave *traced_wave(const Decoder *decoder, Place place) {
    return is_traced(decoder, place) ? decoder->waves[place_slot(place)] : NULL;
}

static void take_header(Decoder *decoder, uint64_t word) {
    RawEngine *engine = decoder->recorder->engine;
    decoder->traced = place_from(bits(word, 19, 19), bits(word, 15, 17), bits(word, 13, 14), 0);
    engine->traced_cu = place_cu(decoder->traced);
    engine->has_mute_barriers = decoder->generation == 12 && bits(word, 59, 59);
    make_operations(decoder->operations, decoder->generation, word);
}

/* NULL if memory ran out. */
static RdnaWave *begin_wave(Decoder *decoder, Place place, LocationId entry) {
    RdnaWave **wave = &decoder->waves[place_slot(place)];
    if (*wave)
        deliver_wave(decoder->recorder, &(*wave)->open);
    else if ((*wave = malloc(sizeof **wave)))
        memset(*wave, 0, offsetof(RdnaWave, open.space));
    recorder_check(decoder->recorder, *wave);
    if (*wave) {
        open_wave(decoder->recorder, &(*wave)->open, place, decoder->clock, entry);
        (*wave)->since = decoder->clock;
        (*wave)->is_stalled = (*wave)->is_trapped = (*wave)->in_barrier = false;
    }
    return *wave;
}

static void save_context(Decoder *decoder, Place place) {
    RdnaWave *wave = traced_wave(decoder, place);
    LocationId resident = decoder->residents[position_of(place)];
    if (wave)
        rdna_interrupt(decoder->recorder, wave, decoder->clock);
    if (resident) {
        decoder->saved[position_of(place)] = resident;
        record_end(decoder->recorder, decoder->clock, place, resident - 1);
    }
}

static void restore_context(Decoder *decoder, Place place, int workgroup) {
    RdnaWave *wave = traced_wave(decoder, place);
    if (is_traced(decoder, place) && (!wave || wave->open.facts.has_ended))
        wave = begin_wave(decoder, place, NOWHERE);
    if (wave) {
        stretch_interruption(wave, decoder->clock);
        wave->is_trapped = true;
    }
    LocationId *saved = &decoder->saved[position_of(place)], entry = *saved ? *saved - 1 : NOWHERE;
    *saved = 0;
    decoder->residents[position_of(place)] = entry + 1;
    record_start(decoder->recorder, decoder->clock, place, entry, workgroup, NO_QUEUE);
}

static void take_start(Decoder *decoder, uint64_t word, bool is_long) {
    enum { FIRST_SWITCH = 66, LAST_RESTORE = 75, LAST_SWITCH = 89 };
    Recorder *recorder = decoder->recorder;
    bool is_new = decoder->generation == 12;
    Place place = place_from(bits(word, 7, 7), is_new ? bits(word, 10, 13) : bits(word, 10, 12), bits(word, 8, 9),
                             is_new ? bits(word, 15, 19) : bits(word, 13, 17));
    int workgroup = is_new && is_long && !bits(word, 32, 32) ? (int)bits(word, 33, 37) : NO_WORKGROUP;
    uint32_t code = bits(word, 25, 31);
    if (code == 66 || code == 67 || code == 70 || code == 71)
        save_context(decoder, place);
    else if (code >= FIRST_SWITCH && code <= LAST_RESTORE)
        restore_context(decoder, place, workgroup);
    if (code >= FIRST_SWITCH && code <= LAST_SWITCH)
        return;
    LocationId *resident = &decoder->residents[position_of(place)];
    uint32_t queue = is_new ? bits(word, 20, 22) : bits(word, 21, 23);
    LocationId entry = entry_point(&decoder->registers, recorder, queue);
    if (*resident && recorder->engine->losses.count && decoder->generation > 10) /* its end was lost */
        record_end(recorder, decoder->clock - 1, place, NOWHERE);
    *resident = entry + 1;
    record_start(recorder, decoder->clock, place, entry, workgroup, queue);
    if (is_traced(decoder, place))
        begin_wave(decoder, place, entry);
}

static void take_end(Decoder *decoder, uint64_t word) {
    Place place = place_from(bits(word, 8, 8), bits(word, 11, decoder->generation == 12 ? 14 : 13), bits(word, 9, 10),
                             bits(word, 15, 19));
    RdnaWave *wave = traced_wave(decoder, place);
    LocationId *resident = &decoder->residents[position_of(place)];
    if (wave)
        rdna_finish(decoder->recorder, wave, decoder->clock);
    if (!*resident) /* the wave is older than the trace */
        record_start(decoder->recorder, 0, place, NOWHERE, NO_WORKGROUP, NO_QUEUE);
    record_end(decoder->recorder, decoder->clock, place, *resident ? *resident - 1 : NOWHERE);
    *resident = 0;
}

static void take_loss(Decoder *decoder) {
    recorder_check(decoder->recorder, vec_push(&decoder->recorder->engine->losses, decoder->clock));
    for (int slot = 0; slot < SLOTS; slot++)
        if (decoder->waves[slot])
            decoder->waves[slot]->open.facts.spans_loss |= !decoder->waves[slot]->open.facts.has_ended;
}

static void take_status(Decoder *decoder, uint64_t word) {
    if (decoder->generation == 10 && bits(word, 16, 16))
        take_loss(decoder);
    for (int slot = 0; bits(word, 19, 19) && slot < SLOTS; slot++)
        if (decoder->waves[slot])
            decoder->waves[slot]->is_trapped = true;
}

typedef enum { ADDS_CYCLES, ADDS_AFTER_LOSS, READS_REFERENCE, DOES_NOTHING } ClockMeaning;

static ClockMeaning meaning_of_clock(uint64_t word, int generation, int64_t *value) {
    static const ClockMeaning on_gfx10[] = {DOES_NOTHING, ADDS_CYCLES, READS_REFERENCE, DOES_NOTHING};
    *value = (int64_t)(generation == 10 ? word >> 16 : generation == 11 ? word << 16 >> 28 : word >> 12);
    if (generation == 10)
        return on_gfx10[bits(word, 14, 15)];
    return (ClockMeaning)(2 * (generation == 11 ? bits(word, 9, 9) : bits(word, 7, 7)) + bits(word, 8, 8));
}

static void take_clock(Decoder *decoder, uint64_t word) {
    const int64_t wrap = INT64_C(1) << 36; /* of gfx11's readings */
    RawEngine *engine = decoder->recorder->engine;
    ClockPair *last = engine->clock_pairs.count ? vec_last(&engine->clock_pairs) : NULL;
    int64_t ticks;
    ClockMeaning meaning = meaning_of_clock(word, decoder->generation, &ticks);
    if (meaning == ADDS_AFTER_LOSS)
        take_loss(decoder);
    if (meaning != READS_REFERENCE || !ticks)
        return;
    if (last && decoder->generation == 11 && last->ticks > ticks && last->ticks < LAST_CYCLE)
        ticks += (last->ticks - ticks + wrap / 2) / wrap * wrap;
    if (last && decoder->generation == 12 && (decoder->clock <= last->cycle || ticks <= last->ticks))
        *last = (ClockPair){last->se, (last->cycle + decoder->clock) / 2, (last->ticks + ticks) / 2};
    else
        record_clock_pair(decoder->recorder, decoder->clock, ticks);
}

static void take_data(Decoder *decoder, uint64_t word, int width) {
    enum { IMMEDIATE = 1 };
    Record record = {.time = decoder->clock, .flags = width == 8 ? IMMEDIATE : 0};
    if (decoder->generation == 12) {
        record.place = place_from(bits(word, 10, 10), bits(word, 13, 16), bits(word, 11, 12), bits(word, 17, 21));
        record.value = bits(word, 22, 21 + width);
        record.flags |= bits(word, 22 + width, 23 + width) ? RECORD_FROM_TRAP : 0;
    } else if (decoder->generation == 10 || !bits(word, 14, 14)) { /* else it reports on the execution mask */
        record.place = place_from(bits(word, 8, 8), bits(word, 11, 13), bits(word, 9, 10), bits(word, 15, 19));
        record.value = bits(word, 20, 19 + width);
    } else {
        return;
    }
    record_item(decoder->recorder, &decoder->recorder->records, &record, sizeof record);
}

/* Other tools put their own data into the profiler's channel, so it counts only after the greeting. */
static void take_write(Decoder *decoder, uint64_t word) {
    uint32_t queue = bits(word, 7, 9), number = bits(word, 16, 31), value = bits(word, 32, 63);
    if (bits(word, 15, 15))
        write_compute_register(&decoder->registers, queue, number, value);
    if (number != CODE_CHANNEL || (bits(word, 15, 15) && decoder->generation > 10))
        return;
    if (decoder->is_greeted)
        write_code_channel(&decoder->registers, decoder->recorder, queue, value);
    decoder->is_greeted |= value == GREETING;
}

static void take_target(Decoder *decoder, uint64_t word) {
    RdnaWave *wave = decoder->waves[bits(word, 11, 15)];
    uint64_t address = (decoder->generation == 12 ? word >> 16 : word << 2 >> 18) << 2;
    if (!wave)
        return;
    leave_barrier(wave, decoder->clock);
    if (!wave->is_trapped)
        fill_anchor(decoder->recorder, &wave->open,
                    location_of_address(&decoder->registers, decoder->recorder, address));
}

static __attribute__((noinline)) void take_rare_token(Decoder *decoder, Token token) {
    enum { DISPATCH = 6 };
    uint64_t word = token.word;
    switch (token.kind) {
    case TOKEN_CLOCK:
        take_clock(decoder, word);
        break;
    case TOKEN_HEADER:
        take_header(decoder, word);
        break;
    case TOKEN_STATUS:
        take_status(decoder, word);
        break;
    case TOKEN_START:
    case TOKEN_LONG_START:
        take_start(decoder, word, token.kind == TOKEN_LONG_START);
        break;
    case TOKEN_END:
        take_end(decoder, word);
        break;
    case TOKEN_TARGET:
        take_target(decoder, word);
        break;
    case TOKEN_DATA32:
    case TOKEN_DATA8:
        take_data(decoder, word, token.kind == TOKEN_DATA8 ? 8 : 32);
        break;
    case TOKEN_WRITE:
        take_write(decoder, word);
        break;
    case TOKEN_LAUNCH:
        if (bits(word, 18, 20) == DISPATCH)
            record_dispatch(&decoder->registers, decoder->recorder, decoder->clock, bits(word, 14, 16));
        break;
    default:
        break;
    }
}

static inline void take_operation(Decoder *decoder, uint64_t word) {
    bool is_new = decoder->generation == 12;
    uint32_t code = is_new ? bits(word, 12, 19) : bits(word, 13, 19);
    RdnaWave *wave = decoder->waves[is_new ? bits(word, 7, 11) : bits(word, 8, 12)];
    Operation operation = decoder->operations[code];
    if (operation.is_other_simds) {
        NeighbourIssue issue;
        memset(&issue, 0, sizeof issue);
        issue.time = decoder->clock;
        issue.duration = operation.cycles;
        issue.category = operation.category;
        record_item(decoder->recorder, &decoder->recorder->other_simd, &issue, sizeof issue);
    } else if (wave) {
        rdna_operate(decoder->recorder, wave, decoder->clock, code, operation);
    }
}

static inline void take_set(Decoder *decoder, Token token) {
    for (uint32_t slots = bits(token.word, 8, 23); slots; slots &= slots - 1) {
        RdnaWave *wave = decoder->waves[__builtin_ctz(slots)];
        if (wave && token.kind == TOKEN_READY)
            rdna_stall(wave, decoder->clock - (decoder->generation < 12));
        else if (wave)
            rdna_end_wait(decoder->recorder, wave, decoder->clock);
    }
}

static inline void take_token(Decoder *decoder, Token token) {
    RdnaWave *wave = decoder->waves[bits(token.word, 7, 11)];
    if (token.kind == TOKEN_VECTOR) {
        if (wave)
            rdna_issue(decoder->recorder, wave, decoder->clock, VALU, 1);
    } else if (token.kind == TOKEN_OP) {
        take_operation(decoder, token.word);
    } else if (token.kind == TOKEN_QUICK) {
        if (wave)
            rdna_end_wait(decoder->recorder, wave, decoder->clock);
    } else if (token.kind == TOKEN_READY || token.kind == TOKEN_QUICK_SET) {
        take_set(decoder, token);
    } else {
        take_rare_token(decoder, token);
    }
}

static inline void release_held(Decoder *decoder) {
    for (size_t i = 0; i < decoder->held_count; i++)
        take_token(decoder, decoder->held[i]);
    decoder->held_count = 0;
}

static inline uint64_t word_at_nibble(const uint8_t *bytes, int64_t nibble) {
    const uint8_t *at = bytes + (nibble >> 1);
    return nibble & 1 ? word_at(at) >> 4 | (uint64_t)at[8] << 60 : word_at(at);
}

/* Takes the tokens that begin before `limit`, up to one that needs more care. Gives where it stopped. */
static int64_t take_tokens(Decoder *decoder, const uint8_t *bytes, int64_t nibble, int64_t limit) {
    while (nibble < limit) {
        uint64_t word = word_at_nibble(bytes, nibble);
        if (!(word & 15)) {
            nibble += word ? __builtin_ctzll(word) / 4 : 16;
            continue;
        }
        TokenShape shape = decoder->shapes[word & 255];
        int64_t delta = (int64_t)(word >> shape.shift & shape.mask) + shape.extra;
        if (UNLIKELY(shape.kind == TOKEN_CLOCK) &&
            meaning_of_clock(word, decoder->generation, &delta) > ADDS_AFTER_LOSS)
            delta = 0;
        if (UNLIKELY(shape.kind == TOKEN_UNDEFINED || (decoder->is_damaged = decoder->clock + delta > LAST_CYCLE)))
            break;
        if (delta || decoder->held_count == MOST_HELD)
            release_held(decoder);
        decoder->clock += delta;
        nibble += shape.nibbles;
        if (shape.kind == TOKEN_READY && decoder->generation < 12)
            take_set(decoder, (Token){word, TOKEN_READY});
        else if (shape.kind != TOKEN_TIME)
            decoder->held[decoder->held_count++] = (Token){word, shape.kind};
        if (UNLIKELY(shape.kind == TOKEN_LONG_START) && (decoder->may_be_extended = decoder->generation == 12))
            break;
    }
    return nibble;
}

enum { SAMPLED_TOKENS = 256, SAMPLED_BYTES = SAMPLED_TOKENS * LONGEST_TOKEN_BYTES };

/* After a flipped bit a reader soon falls into step again, but in stale memory one token in 14 is undefined. */
static bool is_stale_memory(Decoder *decoder, int64_t nibble) {
    enum { TOO_MANY = 5 };
    const uint8_t *bytes = recorder_bytes(decoder->recorder, nibble / 2, SAMPLED_BYTES);
    int64_t end = 2 * (decoder->recorder->window_end - nibble / 2), at = nibble % 2;
    int undefined = 0;
    for (int i = 0; bytes && i < SAMPLED_TOKENS && at < end; i++) {
        TokenShape shape = decoder->shapes[word_at_nibble(bytes, at) & 255];
        undefined += shape.kind == TOKEN_UNDEFINED;
        at += shape.nibbles;
    }
    return undefined >= TOO_MANY;
}

static void skip_undefined(Decoder *decoder, int64_t nibble) {
    RawEngine *engine = decoder->recorder->engine;
    decoder->is_damaged = is_stale_memory(decoder, nibble);
    if (!decoder->is_damaged && !engine->skipped_tokens++)
        engine->first_skipped_at = nibble / 2;
}

static void take_file(Decoder *decoder) {
    Recorder *recorder = decoder->recorder;
    int64_t nibble = 0;
    for (const uint8_t *bytes;
         !decoder->is_damaged && (bytes = recorder_bytes(recorder, nibble / 2, LONGEST_TOKEN_BYTES));) {
        int64_t first = nibble - nibble % 2;
        uint64_t word = word_at_nibble(bytes, nibble - first);
        TokenShape shape = decoder->shapes[word & 255];
        if (decoder->may_be_extended && (word & 1 || shape.kind == TOKEN_PAD)) {
            nibble += word & 1 ? 2 : 1;
            continue;
        }
        decoder->may_be_extended = false;
        if (nibble + shape.nibbles > 2 * recorder->size) /* the last token is often cut short */
            break;
        if (shape.kind == TOKEN_UNDEFINED) {
            skip_undefined(decoder, nibble);
            nibble += !decoder->is_damaged;
            continue;
        }
        int64_t limit = max_i64(2 * (recorder->window_end - LONGEST_TOKEN_BYTES), nibble + 1);
        nibble = first + take_tokens(decoder, bytes, nibble - first, limit - first);
    }
    release_held(decoder);
    recorder->engine->stopped_at = decoder->is_damaged ? nibble / 2 : MISSING;
}

void decode_rdna(Recorder *recorder, uint64_t header) {
    Decoder *decoder = new_zeroed(Decoder);
    recorder_check(recorder, decoder);
    if (!decoder)
        return;
    decoder->recorder = recorder;
    decoder->generation = recorder->engine->generation;
    recorder->engine->lds_unit = LDS_UNIT;
    make_token_shapes(decoder->shapes, decoder->generation);
    take_header(decoder, header);
    take_file(decoder);
    for (int slot = 0; slot < SLOTS; slot++) {
        if (decoder->waves[slot]) {
            deliver_wave(recorder, &decoder->waves[slot]->open);
            open_wave_free(&decoder->waves[slot]->open);
        }
        free(decoder->waves[slot]);
    }
    registers_free(&decoder->registers);
    free(decoder);
}

/* A third of all tokens only pass time, in no order that a processor can foresee. So the times of 64 half-words are
 * added up at once, and only the other tokens are visited. */
#include "source/raw/gfx9_issue.h"

#ifdef __x86_64__
#include "format/avx2.h"
#include "format/vector.h"

enum { LANES = 16, VECTORS = 4, HALF_WORDS = LANES * VECTORS, DELTA_OF_NOTICE = 0xFF0, DELTA_OF_OTHERS = 0x10 };

AVX2 INLINE __m256i all(int value) {
    return _mm256_set1_epi16((short)value);
}

/* A bit for each half-word. */
AVX2 INLINE uint64_t mask_of(const __m256i *tests) {
    uint64_t mask = 0;
    for (int i = 0; i < VECTORS; i += 2) {
        __m256i bytes = _mm256_permute4x64_epi64(_mm256_packs_epi16(tests[i], tests[i + 1]), 0xD8);
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(bytes) << LANES * i;
    }
    return mask;
}

/* In a run of half-words that all look like the start of an Issue token, every second is the rest of one. The carry of
 * an addition runs through each run that begins on an odd bit, and so tells those from the others. */
AVX2 INLINE uint64_t issue_starts(uint64_t candidates) {
    const uint64_t even = 0x5555555555555555;
    uint64_t odd_runs = candidates & ~(candidates + (candidates & ~(candidates << 1) & ~even));
    return candidates & (even ^ odd_runs);
}

/* Each lane gets the sum of those up to it, and of `before`, which is the same in all. */
AVX2 INLINE __m256i running_sums(__m256i values, __m256i *before) {
    const __m256i last_of_half = all(0x0F0E);
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 2));
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 4));
    values = _mm256_add_epi16(values, _mm256_slli_si256(values, 8));
    __m256i halves = _mm256_shuffle_epi8(values, last_of_half);
    values = _mm256_add_epi16(_mm256_add_epi16(values, *before), _mm256_permute2x128_si256(halves, halves, 0x08));
    *before = _mm256_permute4x64_epi64(_mm256_shuffle_epi8(values, last_of_half), 0xFF);
    return values;
}

/* Sets the cycles since `at` for each half-word, and gives those that begin a token other than a plain notice. It is
 * right up to the first token that is of neither common kind. */
AVX2 INLINE uint64_t survey(const uint8_t *at, uint16_t *times, uint64_t *issues) {
    const __m256i lane_bits =
        _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, -32768);
    __m256i words[VECTORS], is_issue[VECTORS], is_notice[VECTORS], before = _mm256_setzero_si256();
    for (size_t i = 0; i < VECTORS; i++) {
        words[i] = _mm256_loadu_si256((const __m256i *)at + i);
        is_issue[i] = _mm256_cmpeq_epi16(words[i] & all(15), all(ISSUE));
        is_notice[i] = _mm256_cmpeq_epi16(words[i] & all(~DELTA_OF_NOTICE), all(0));
    }
    *issues = issue_starts(mask_of(is_issue));
    uint64_t rests = *issues << 1;
    for (size_t i = 0; i < VECTORS; i++) {
        __m256i is_start = _mm256_cmpeq_epi16(all((uint16_t)(rests >> LANES * i)) & lane_bits, all(0));
        __m256i deltas = words[i] & is_start & ((is_notice[i] & all(DELTA_OF_NOTICE)) | all(DELTA_OF_OTHERS));
        _mm256_storeu_si256((__m256i *)times + i, running_sums(_mm256_srli_epi16(deltas, 2), &before));
    }
    return ~(mask_of(is_notice) | rests);
}

/* False unless it is the usual case, and has been taken. */
AVX2 INLINE bool take_plain_instruction(const Gfx9Core *core, uint64_t word, int64_t now, uint32_t *phase) {
    Gfx9Wave *wave = core->running[_bextr_u64(word, 5, 6)];
    const Kind *kind = &GFX9_KINDS[(uint16_t)word >> 11];
    if (UNLIKELY(!wave || !kind->is_plain))
        return false;
    Row *row = wave->unsettled;
    while (LIKELY(row != wave->open.next) && UNLIKELY(row->category != UNTYPED))
        row++;
    if (UNLIKELY(row == wave->open.next))
        return false;
    *phase = gfx9_next_phase(wave, row, *phase);
    gfx9_type_row(wave, row, kind, now, *phase);
    return true;
}

/* Gives how many half-words it took. */
AVX2 static __attribute__((noinline)) size_t take_surveyed(Gfx9Core *core, const uint8_t *at, const uint16_t *times,
                                                           uint64_t tokens) {
    const int64_t clock = core->clock;
    uint32_t phase = core->phase;
    size_t taken = HALF_WORDS;
    for (; tokens; tokens &= tokens - 1) {
        size_t i = _tzcnt_u64(tokens);
        uint64_t word = word_at(at + 2 * i);
        if ((word & 15) == INSTRUCTION && take_plain_instruction(core, word, clock + times[i], &phase))
            continue;
        if (UNLIKELY((word & 15) != ISSUE)) {
            taken = i;
            break;
        }
        take_issue(core, word, clock + times[i]);
    }
    core->phase = phase;
    core->clock += taken ? times[taken - 1] : 0;
    return taken;
}

AVX2 static const uint8_t *take_blocks(Gfx9Core *core, const uint8_t *at, const uint8_t *end) {
    while (end - at >= 2 * (HALF_WORDS + 1)) {
        uint16_t times[HALF_WORDS];
        uint64_t issues, tokens = survey(at, times, &issues);
        size_t taken = take_surveyed(core, at, times, tokens);
        if (taken < HALF_WORDS)
            return at + 2 * taken;
        at += 2 * (HALF_WORDS + (issues >> (HALF_WORDS - 1)));
    }
    return at;
}
#endif

const uint8_t *gfx9_take_common_tokens(Gfx9Core *core, const uint8_t *at, const uint8_t *end) {
#ifdef __x86_64__
    return vector_supported() ? take_blocks(core, at, end) : at;
#else
    (void)core, (void)end;
    return at;
#endif
}

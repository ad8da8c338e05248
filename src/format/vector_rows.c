#include "format/vector.h"

#ifdef __x86_64__

#include "base/number.h"
#include "format/avx2.h"
#include "format/row_patterns.h"

bool vector_supported(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

AVX2 INLINE __m256i load(const void *at) {
    return _mm256_loadu_si256(at);
}

AVX2 INLINE uint32_t places_of(__m256i bytes, char byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte)));
}

/* Zero if these bytes fit that step of the pattern. */
AVX2 INLINE __m256i misfits(const RowPattern *pattern, size_t step, __m256i bytes) {
    return _mm256_subs_epu8(_mm256_sub_epi8(bytes, load(pattern->steps[step].least)),
                            load(pattern->steps[step].spread));
}

AVX2 INLINE __m256i groups_of_four_digits(__m256i bytes, const uint8_t *mask) {
    __m256i pairs = _mm256_maddubs_epi16(_mm256_and_si256(bytes, load(mask)), _mm256_set1_epi16(1 << 8 | 10));
    return _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
}

AVX2 INLINE __m256i narrow_group(const char *text, const RowPattern *pattern, int column) {
    return _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)(text + pattern->ends[column] - NARROW_DIGITS)));
}

/* The greatest values that the columns may have, in the lanes where `convert` has them. */
typedef struct {
    __m256i wide, narrow;
} Bounds;

/* Gives zero if every value is within its bound. */
AVX2 INLINE __m256i convert(const char *text, const RowPattern *pattern, Bounds bounds, uint64_t *row) {
    __m256i wide = _mm256_loadu2_m128i((const __m128i *)(text + pattern->ends[1] - WIDE_DIGITS),
                                       (const __m128i *)(text + pattern->ends[0] - WIDE_DIGITS));
    __m256i narrow = _mm256_blend_epi32(
        _mm256_blend_epi32(narrow_group(text, pattern, 2), narrow_group(text, pattern, 3), 0x0C),
        _mm256_blend_epi32(narrow_group(text, pattern, 4), narrow_group(text, pattern, 5), 0xC0), 0xF0);
    __m256i fours = _mm256_packus_epi32(groups_of_four_digits(wide, pattern->digit_masks),
                                        groups_of_four_digits(narrow, pattern->digit_masks + PATTERN_STEP));
    /* Each half now has the upper and lower eight digits of a wide column, then two narrow columns. */
    __m256i eights = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
    wide = _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000)), _mm256_srli_epi64(eights, 32));
    narrow = _mm256_unpackhi_epi32(eights, _mm256_setzero_si256());
    _mm_storeu_si128((__m128i *)row, _mm256_castsi256_si128(_mm256_permute4x64_epi64(wide, 2 << 2)));
    _mm256_storeu_si256((__m256i *)(row + WIDE_COLUMNS), narrow);
    return _mm256_or_si256(_mm256_cmpgt_epi64(wide, bounds.wide), _mm256_cmpgt_epi64(narrow, bounds.narrow));
}

AVX2 INLINE Bounds bounds_of(const TupleShape *shape) {
    long long most[TUPLE_MAX_WIDTH];
    for (int column = 0; column < TUPLE_MAX_WIDTH; column++)
        most[column] =
            column < shape->width && shape->most[column] < INT64_MAX ? (long long)shape->most[column] : INT64_MAX;
    return (Bounds){_mm256_setr_epi64x(most[0], INT64_MAX, most[1], INT64_MAX), load(most + WIDE_COLUMNS)};
}

/* Where a row's pattern is kept, by the places of its commas. A length of 0 means that no row follows. */
typedef struct {
    size_t slot, length;
} Outline;

AVX2 INLINE Outline outline_of(const char *text, const char *end) {
    const uint64_t scatter = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t key = 0;
    for (size_t done = 0; done < PATTERN_STEP * PATTERN_MOST_STEPS && (!done || text + done < end);
         done += PATTERN_STEP) {
        uint32_t opens = places_of(load(text + done), '['), commas = places_of(load(text + done), ',');
        if (LIKELY(opens))
            return (Outline){(key + ((commas | opens) & _blsmsk_u32(opens))) * scatter >> (64 - PATTERN_SLOT_BITS),
                             done + _tzcnt_u32(opens) + 1};
        key = (key + commas) * scatter;
    }
    return (Outline){0};
}

/* Goes on while the rows fit known patterns. */
AVX2 INLINE Tuple *read_known_rows(const RowText *source, const char **position, int width, Bounds bounds, Tuple *row,
                                   Tuple *rows_end) {
    const char *text = *position + 1, *limit = source->limit, *end = source->end;
    const uint16_t *offsets = source->patterns->offsets;
    const unsigned char *pool = source->patterns->pool;
    for (; row < rows_end && text <= limit; row++) {
        Outline outline = outline_of(text, end);
        const RowPattern *pattern = (const RowPattern *)(pool + offsets[outline.slot] * (size_t)PATTERN_STEP);
        __m256i faults = misfits(pattern, 0, load(text));
        for (size_t done = PATTERN_STEP; UNLIKELY(done < outline.length); done += PATTERN_STEP)
            faults = _mm256_or_si256(faults, misfits(pattern, done / PATTERN_STEP, load(text + done)));
        if (UNLIKELY(!outline.length || !_mm256_testz_si256(faults, faults) || pattern->width < width))
            break;
        faults = convert(text, pattern, bounds, *row);
        if (UNLIKELY(!_mm256_testz_si256(faults, faults)))
            break;
        text += outline.length;
    }
    *position = text - 1;
    return row;
}

AVX2 size_t vector_read_tuples(const RowText *source, const char **at, const TupleShape *shape, Tuple *rows,
                               size_t room) {
    Bounds bounds = bounds_of(shape);
    Tuple *next = rows;
    for (Tuple *learned = NULL; **at == '['; learned = next) {
        next = read_known_rows(source, at, shape->width, bounds, next, rows + room);
        if (next == rows + room || *at >= source->limit || next == learned)
            break;
        Outline outline = outline_of(*at + 1, source->end);
        if (!outline.length ||
            !row_patterns_learn(source->patterns, outline.slot, *at + 1, outline.length, shape->width))
            break;
    }
    return (size_t)(next - rows);
}

#else

bool vector_supported(void) {
    return false;
}

size_t vector_read_tuples(const RowText *source, const char **at, const TupleShape *shape, Tuple *rows, size_t room) {
    (void)source, (void)at, (void)shape, (void)rows, (void)room;
    return 0;
}

#endif

#include "read/vector.h"

#ifdef __x86_64__

#include <immintrin.h>

#include "read/digits.h"

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE static inline __attribute__((always_inline))

bool vector_supported(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

/* 64 bytes. Each test on it gives one bit a byte. */
typedef struct {
    __m256i low, high;
} Block;

AVX2 INLINE Block load_block(const char *at) {
    return (Block){_mm256_loadu_si256((const __m256i *)at), _mm256_loadu_si256((const __m256i *)(at + 32))};
}

AVX2 INLINE uint64_t bits_of(__m256i low, __m256i high) {
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)(uint32_t)_mm256_movemask_epi8(high) << 32;
}

AVX2 INLINE uint64_t bytes_equal(Block block, char byte) {
    __m256i wanted = _mm256_set1_epi8(byte);
    return bits_of(_mm256_cmpeq_epi8(block.low, wanted), _mm256_cmpeq_epi8(block.high, wanted));
}

AVX2 INLINE uint64_t digit_bytes(Block block) {
    /* Moves '0' to the least signed byte, so that one comparison tests the range. */
    __m256i shift = _mm256_set1_epi8(128 - '0'), above = _mm256_set1_epi8(-128 + 10);
    return bits_of(_mm256_cmpgt_epi8(above, _mm256_add_epi8(block.low, shift)),
                   _mm256_cmpgt_epi8(above, _mm256_add_epi8(block.high, shift)));
}

AVX2 INLINE uint64_t needless_zeros(Block block, uint64_t digits) {
    return bytes_equal(block, '0') & ~(digits << 1) & digits >> 1;
}

AVX2 INLINE bool read_fields(const char *at, uint64_t breaks, const uint64_t *most, uint64_t *row, const int count) {
    unsigned start = 1;
#pragma GCC unroll 6
    for (int column = 0; column < count; column++) {
        unsigned stop = (unsigned)_tzcnt_u64(breaks), length = stop - start;
        if (UNLIKELY(length > 16) || UNLIKELY((row[column] = digits_value(at + start, length)) > most[column]))
            return false;
        breaks = _blsr_u64(breaks);
        start = stop + 1;
    }
    return true;
}

AVX2 INLINE size_t read_rows(const char **position, const char *limit, const uint64_t *most, Tuple *rows, size_t room,
                             const int width) {
    const char *at = *position;
    size_t count = 0;
    bool allows_short_tail = width == 6 && most[2] >= 9 && most[3] >= 9 && most[4] >= 9 && most[5] >= 9;
    for (; count < room && at < limit && *at == '['; count++) {
        Block block = load_block(at);
        uint64_t digits = digit_bytes(block), breaks = ~digits & ~UINT64_C(1);
        unsigned close = (unsigned)_tzcnt_u64(bytes_equal(block, ']'));
        uint64_t inner_breaks = _bzhi_u64(breaks, close);
        uint64_t empty_fields = ~digits & ~digits >> 1;
        uint64_t faults = (breaks ^ bytes_equal(block, ',')) | empty_fields | needless_zeros(block, digits);
        if (close == 64 || _bzhi_u64(faults, close) || _mm_popcnt_u64(inner_breaks) != width - 1 ||
            memcmp(at + close + 1, ",[", 2) != 0)
            break;
        /* The four numbers that end a record are nearly always single digits, which convert all at once. */
        bool has_short_tail = allows_short_tail && (uint8_t)(inner_breaks >> (close - 8)) == 0x55;
        if (has_short_tail) {
            __m128i pairs = _mm_loadl_epi64((const __m128i *)(at + close - 7));
            __m256i tail = _mm256_cvtepu16_epi64(_mm_and_si128(pairs, _mm_set1_epi16(0x0F)));
            _mm256_storeu_si256((__m256i *)&rows[count][2], tail);
        }
        if (!(has_short_tail ? read_fields(at, breaks, most, rows[count], 2)
                             : read_fields(at, breaks, most, rows[count], width)))
            break;
        at += close + 2;
    }
    *position = at;
    return count;
}

AVX2 size_t vector_read_tuples(const char **at, const char *limit, const TupleShape *shape, Tuple *rows, size_t room) {
    switch (shape->width) {
    case 5:
        return read_rows(at, limit, shape->most, rows, room, 5);
    case 6:
        return read_rows(at, limit, shape->most, rows, room, 6);
    default:
        return 0;
    }
}

AVX2 const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest) {
    int depth = *open;
    while (at < end) {
        Block block = load_block(at);
        uint64_t digits = digit_bytes(block), commas = bytes_equal(block, ',');
        uint64_t opens = bytes_equal(block, '['), closes = bytes_equal(block, ']');
        /* With only arrays and digits, the grammar is a rule on neighbours plus a count of brackets. */
        uint64_t after_value = (digits | closes) << 1;
        uint64_t faults = ~(digits | commas | opens | closes) | (commas & ~after_value) | (opens & after_value) |
                          (closes & ~(after_value | opens << 1)) | (digits & closes << 1) |
                          needless_zeros(block, digits);
        unsigned valid = (unsigned)_tzcnt_u64(faults);
        if (depth + _mm_popcnt_u64(opens) > deepest)
            break;
        int closed = 0;
        for (uint64_t rest = _bzhi_u64(closes, valid); rest; rest = _blsr_u64(rest)) {
            unsigned place = (unsigned)_tzcnt_u64(rest);
            if (depth + _mm_popcnt_u64(_bzhi_u64(opens, place)) == ++closed) {
                *open = 0;
                return at + place + 1;
            }
        }
        commas = _bzhi_u64(commas, valid);
        if (!commas)
            break;
        unsigned taken = 64 - (unsigned)__builtin_clzll(commas);
        depth += (int)(_mm_popcnt_u64(_bzhi_u64(opens, taken)) - _mm_popcnt_u64(_bzhi_u64(closes, taken)));
        at += taken;
    }
    *open = depth;
    return at;
}

#else

bool vector_supported(void) {
    return false;
}

size_t vector_read_tuples(const char **at, const char *limit, const TupleShape *shape, Tuple *rows, size_t room) {
    (void)at, (void)limit, (void)shape, (void)rows, (void)room;
    return 0;
}

const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest) {
    (void)end, (void)open, (void)deepest;
    return at;
}

#endif

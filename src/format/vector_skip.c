#include "format/vector.h"

#ifdef __x86_64__

#include "format/avx2.h"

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

typedef struct {
    uint64_t commas, opens, closes, faults;
} Syntax;

/* With only arrays, digits and a blank after a comma, the grammar is a rule on neighbours plus a count of brackets. The
 * first byte is taken to follow a comma. */
AVX2 INLINE Syntax syntax_of(const char *at) {
    Block block = load_block(at);
    uint64_t digits = digit_bytes(block), commas = bytes_equal(block, ',');
    uint64_t opens = bytes_equal(block, '['), closes = bytes_equal(block, ']'), after_value = (digits | closes) << 1;
    uint64_t blanks = bytes_equal(block, ' ') & (commas << 1 | 1);
    return (Syntax){commas, opens, closes,
                    ~(digits | commas | opens | closes | blanks) | (commas & ~after_value) | (opens & after_value) |
                        (closes & ~(after_value | opens << 1)) | (digits & closes << 1) |
                        needless_zeros(block, digits)};
}

/* No fewer than the levels that these brackets fall below their start: the closes that are left once the innermost
 * pairs are struck out a few times. */
AVX2 INLINE int deepest_fall(uint64_t opens, uint64_t closes) {
    uint64_t kept = opens | closes;
    for (int round = 0; round < 3; round++) {
        opens = _pext_u64(opens, kept);
        closes = _pext_u64(closes, kept);
        uint64_t pairs = opens & closes >> 1;
        kept = ~(pairs | pairs << 1);
    }
    return (int)_mm_popcnt_u64(closes & kept);
}

/* Passes over blocks that are valid and stay inside the outermost array, from after a comma to after a later one. The
 * stride is fixed, so that no block waits for the one before; its first and last bytes only give the others context. */
AVX2 INLINE const char *skip_middle(const char *at, const char *end, int *open, int deepest) {
    enum { STRIDE = 62 };
    const uint64_t inner = (UINT64_MAX >> 2) << 1;
    int depth = *open;
    for (; at < end && depth + STRIDE <= deepest; at += STRIDE) {
        Syntax block = syntax_of(at - 1);
        if (block.faults & inner || deepest_fall(block.opens & inner, block.closes & inner) >= depth)
            break;
        depth += (int)(_mm_popcnt_u64(block.opens & inner) - _mm_popcnt_u64(block.closes & inner));
    }
    for (; at[-1] != ','; at--)
        depth += (at[-1] == ']') - (at[-1] == '[');
    *open = depth;
    return at;
}

AVX2 const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest) {
    int depth = *open;
    while (at < end) {
        Syntax block = syntax_of(at);
        uint64_t commas = block.commas, opens = block.opens, closes = block.closes;
        unsigned valid = (unsigned)_tzcnt_u64(block.faults);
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
        at = skip_middle(at + taken, end, &depth, deepest);
    }
    *open = depth;
    return at;
}

#else

const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest) {
    (void)end, (void)open, (void)deepest;
    return at;
}

#endif

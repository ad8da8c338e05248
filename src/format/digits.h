/* Converts decimal digits eight at a time. Callers guarantee 16 readable bytes. */
#pragma once

#include <string.h>

#include "base/number.h"

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

static inline uint64_t load_word(const char *at) {
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word;
}

/* How many of the next eight bytes are leading digits. */
static inline unsigned count_digits(const char *at) {
    uint64_t values = load_word(at) ^ EVERY_BYTE('0');
    uint64_t above_nine = ((values + EVERY_BYTE(0x76)) | values) & EVERY_BYTE(0x80);
    return above_nine ? (unsigned)__builtin_ctzll(above_nine) / 8 : 8;
}

static inline uint64_t up_to_eight_digits(const char *at, unsigned length) {
    uint64_t word = load_word(at) << (64 - 8 * length) & EVERY_BYTE(0x0F);
    word = word * (1 + (10 << 8)) >> 8 & UINT64_C(0x00FF00FF00FF00FF);
    word = word * (1 + (100 << 16)) >> 16 & UINT64_C(0x0000FFFF0000FFFF);
    return word * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* The value of 1 to 16 digits. */
static inline uint64_t digits_value(const char *at, unsigned length) {
    if (LIKELY(length <= 8))
        return up_to_eight_digits(at, length);
    return up_to_eight_digits(at, length - 8) * 100000000 + up_to_eight_digits(at + length - 8, 8);
}

/* Writes integers in decimal, eight digits at a time and with no branch on their length. */
#pragma once

#include <string.h>

#include "base/number.h"

/* The room that write_integer needs. */
enum { WIDEST_INTEGER = 32 };

/* The digits of a number below 10^8, one in each byte, with the first in the lowest. */
static inline uint64_t spread_digits(uint64_t value) {
    uint64_t halves = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = halves * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
    uint64_t tens = pairs * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (pairs - 10 * tens) << 8;
}

static inline char *write_spread(char *at, uint64_t digits, int count) {
    uint64_t text = (digits | UINT64_C(0x3030303030303030)) >> (64 - 8 * count);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    text = __builtin_bswap64(text);
#endif
    memcpy(at, &text, sizeof text);
    return at + count;
}

static inline char *write_small(char *at, uint64_t value) {
    uint64_t digits = spread_digits(value);
    return write_spread(at, digits, 8 - __builtin_ctzll(digits | UINT64_C(1) << 56) / 8);
}

/* Gives the end of what it wrote. */
static inline char *write_integer(char *at, int64_t value) {
    const uint64_t block = 100000000;
    *at = '-';
    at += value < 0;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value, upper = size / block;
    if (LIKELY(!upper))
        return write_small(at, size);
    at = upper < block ? write_small(at, upper)
                       : write_spread(write_small(at, upper / block), spread_digits(upper % block), 8);
    return write_spread(at, spread_digits(size % block), 8);
}

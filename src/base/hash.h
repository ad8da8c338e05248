/* A fast hash of bytes, for tables that compare the bytes as well. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t hash_pair(uint64_t a, uint64_t b) {
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ UINT64_C(0x9E3779B97F4A7C15)) * (b ^ UINT64_C(0xD6E8FEB86659FD93));
    return ((uint64_t)(product >> 64) ^ (uint64_t)product) + a + b;
}

static inline uint64_t bytes_as_integer(const char *at, size_t count) {
    uint64_t value = 0;
    memcpy(&value, at, count);
    return value;
}

/* The last load overlaps the one before it, so that no length needs a loop over bytes. */
static inline uint64_t hash_bytes(const char *bytes, size_t length) {
    const char *end = bytes + length;
    uint64_t hash = length;
    if (length < 4)
        return hash_pair(hash, length ? (uint64_t)(bytes[0] * 65536 + bytes[length / 2] * 256 + end[-1]) : 0);
    if (length < 8)
        return hash_pair(hash << 32 | bytes_as_integer(bytes, 4), bytes_as_integer(end - 4, 4));
    for (; end - bytes > 16; bytes += 16)
        hash = (hash << 23 | hash >> 41) * 5 + hash_pair(bytes_as_integer(bytes, 8), bytes_as_integer(bytes + 8, 8));
    return hash_pair(hash * 0x100000001B3 + bytes_as_integer(length > 16 ? end - 16 : bytes, 8),
                     bytes_as_integer(end - 8, 8));
}

/* The inside of the .atp reader: atp.c follows the sections and blocks, and atp_commands.c reads the device's side. */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "format/text_file.h"
#include "source/host/readers.h"

/* A copy whose size may have run into the device's name. */
typedef struct {
    uint32_t command;
    const Text *tail;
} GluedSize;

typedef struct {
    TextFile text;
    HostTrace *trace;
    Context *context;
    VEC(const Text *) header_devices;
    VEC(GluedSize) glued_sizes;
    Queue *copy_queue; /* of HSA, which does not say whose it is */
    Buffer scratch;
} Atp;

/* A bit for each of the next 32 bytes that is above a space. */
static inline uint32_t printable_bits(const char *at) {
    uint32_t bits = 0;
#ifdef __SSE2__
    for (int half = 0; half < 32; half += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(at + half));
        bits |= (uint32_t)_mm_movemask_epi8(_mm_or_si128(bytes, _mm_cmpgt_epi8(bytes, _mm_set1_epi8(' ')))) << half;
    }
#else
    for (int i = 0; i < 32; i++)
        bits |= (uint32_t)((unsigned char)at[i] > ' ') << i;
#endif
    return bits;
}

/* Takes the next word off the front. Fields are padded with many spaces, so this looks at 32 bytes at a time. */
static inline Chars take_word(Chars *rest) {
    const char *at = rest->start;
    uint32_t found = 0;
    while (at < rest->end && !(found = printable_bits(at)))
        at += 32;
    at += found ? __builtin_ctz(found) : 0;
    Chars word = {at < rest->end ? at : rest->end, NULL};
    while (at < rest->end && !(found = ~printable_bits(at)))
        at += 32;
    at += found ? __builtin_ctz(found) : 0;
    rest->start = word.end = at < rest->end ? at : rest->end;
    return word;
}

/* Undoes "&nbsp;" and the like. NULL after a fault. */
const Text *atp_unescape(Atp *atp, Chars chars);

/* These give false for a line that they cannot understand. The first two follow the call that was added last. */
bool atp_opencl_command(Atp *atp, Chars fields);
bool atp_hsa_copy(Atp *atp, Chars fields, int64_t bytes);
bool atp_hsa_packet(Atp *atp, Chars line);
/* Settles what only the whole file can. */
void atp_finish_commands(Atp *atp);

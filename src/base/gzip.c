#include "base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include "base/prefetch.h"

/* Each chunk starts with the end of the one before as its dictionary, so cutting costs only a few bytes. */
enum { CHUNK_BYTES = 256 << 10, DICTIONARY_BYTES = 1 << MAX_WBITS, MEMORY_LEVEL = 8, FLUSH_BYTES = 16 };

typedef struct {
    Chars input;
    int level;
} Compressing;

typedef struct {
    Buffer bytes;
    uLong checksum;
    uInt input_length;
} Chunk;

static void compress_chunk(const void *shared, size_t number, void *result, void *scratch) {
    const Compressing *work = shared;
    Chunk *chunk = result;
    (void)scratch;
    size_t left = chars_length(work->input) - number * CHUNK_BYTES;
    z_stream stream = {.next_in = (const Bytef *)work->input.end - left, .avail_in = (uInt)min_size(left, CHUNK_BYTES)};
    chunk->checksum = crc32(0, stream.next_in, chunk->input_length = stream.avail_in);
    chunk->bytes.length = 0;
    if ((chunk->bytes.failed |=
         deflateInit2(&stream, work->level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK))
        return;
    if (number)
        deflateSetDictionary(&stream, stream.next_in - DICTIONARY_BYTES, DICTIONARY_BYTES);
    if (buffer_reserve(&chunk->bytes, stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in) + FLUSH_BYTES)) {
        stream.next_out = (Bytef *)chunk->bytes.bytes;
        deflate(&stream, left > CHUNK_BYTES ? Z_SYNC_FLUSH : Z_FINISH);
        chunk->bytes.length = stream.total_out;
    }
    deflateEnd(&stream);
}

static void free_chunk(void *chunk) {
    buffer_free(&((Chunk *)chunk)->bytes);
}

static void add_little_endian(Buffer *out, uint64_t value) {
    for (int shift = 0; shift < 32; shift += 8)
        buffer_add_byte(out, (char)(value >> shift));
}

bool gzip_add(Buffer *out, Chars input, int level, int threads) {
    enum { SLOWEST = 2, FASTEST = 4, UNIX = 3 };
    const char header[] = {
        0x1F, (char)0x8B, Z_DEFLATED, 0, 0, 0, 0, 0, (char)(level == 9 ? SLOWEST : level == 1 ? FASTEST : 0), UNIX};
    size_t length = chars_length(input);
    PrefetchPlan plan = {(length - (length > 0)) / CHUNK_BYTES + 1, sizeof(Chunk), &(Compressing){input, level},
                         compress_chunk, .free_result = free_chunk};
    Prefetch *prefetch = prefetch_start(&plan, threads);
    uLong checksum = 0;
    out->failed |= !prefetch;
    buffer_add(out, header, sizeof header);
    for (const Chunk *chunk; !out->failed && (chunk = prefetch_next(prefetch));) {
        out->failed = chunk->bytes.failed;
        buffer_add(out, chunk->bytes.bytes, chunk->bytes.length);
        checksum = crc32_combine(checksum, chunk->checksum, (z_off_t)chunk->input_length);
    }
    prefetch_stop(prefetch);
    add_little_endian(out, checksum);
    add_little_endian(out, length);
    return !out->failed;
}

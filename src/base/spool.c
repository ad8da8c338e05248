#include "base/spool.h"

#include <unistd.h>

#include "base/files.h"

static bool append_to_file(Spool *spool, const Chars *parts, size_t count, Spooled *piece) {
    if (!spool->has_file && !spool->is_full) {
        spool->file = open_temporary();
        spool->has_file = spool->file >= 0;
        spool->is_full = !spool->has_file;
    }
    piece->offset = spool->file_size;
    spool->file_size += (int64_t)piece->size;
    for (size_t i = 0; i < count && !spool->is_full; i++)
        spool->is_full = !write_all(spool->file, parts[i].start, chars_length(parts[i]));
    return !spool->is_full;
}

bool spool_put(Spool *spool, const Chars *parts, size_t count, Spooled *piece) {
    *piece = (Spooled){0};
    for (size_t i = 0; i < count; i++)
        piece->size += chars_length(parts[i]);
    pthread_mutex_lock(&spool->lock);
    bool fits = !piece->size || spool->bytes_in_memory + piece->size <= spool->budget;
    char *copy = fits ? arena_alloc(&spool->memory, piece->size) : NULL;
    spool->bytes_in_memory += copy ? piece->size : 0;
    bool ok = copy || append_to_file(spool, parts, count, piece);
    pthread_mutex_unlock(&spool->lock);
    piece->memory = copy;
    for (size_t i = 0; copy && i < count; i++)
        copy = mempcpy(copy, parts[i].start, chars_length(parts[i]));
    return ok;
}

const void *spool_get(const Spool *spool, Spooled piece, Buffer *scratch, sqtt_error *err) {
    if (piece.memory)
        return piece.memory;
    if (!buffer_reserve(scratch, piece.size))
        fail_memory(err);
    else if (!read_all_at(spool->file, scratch->bytes, piece.size, piece.offset))
        fail_errno(err, temporary_folder(), "read decoded instructions back");
    else
        return scratch->bytes;
    return NULL;
}

void spool_clear(Spool *spool) {
    arena_free(&spool->memory);
    if (spool->has_file)
        close(spool->file);
    *spool = (Spool){.budget = spool->budget};
}

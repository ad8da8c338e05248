#include "base/spool.h"

#include <unistd.h>

#include "base/files.h"

static bool add_file(Spool *spool) {
    int file = vec_reserve(&spool->files, spool->files.count + 1) ? open_temporary() : -1;
    spool->writer = getpid();
    spool->file_size = 0;
    return file >= 0 && vec_push(&spool->files, file);
}

/* After a fork the parent goes on writing to its file, so the child needs its own. */
static bool append_to_file(Spool *spool, const Chars *parts, size_t count, Spooled *piece) {
    if (spool->writer != getpid())
        spool->is_full = !add_file(spool);
    if (spool->is_full)
        return false;
    piece->file = *vec_last(&spool->files);
    piece->offset = spool->file_size;
    spool->file_size += (int64_t)piece->size;
    for (size_t i = 0; i < count && !spool->is_full; i++)
        spool->is_full = !write_all(piece->file, parts[i].start, chars_length(parts[i]));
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

const void *spooled_bytes(Spooled piece, Buffer *scratch, sqtt_error *err) {
    if (piece.memory)
        return piece.memory;
    if (!buffer_reserve(scratch, piece.size))
        fail_memory(err);
    else if (!read_all_at(piece.file, scratch->bytes, piece.size, piece.offset))
        fail_errno(err, temporary_folder(), "read decoded instructions back");
    else
        return scratch->bytes;
    return NULL;
}

void spool_clear(Spool *spool) {
    arena_free(&spool->memory);
    for (size_t i = 0; i < spool->files.count; i++)
        close(spool->files.items[i]);
    vec_free(&spool->files);
    *spool = (Spool){.budget = spool->budget};
}

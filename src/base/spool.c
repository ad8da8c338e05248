#include "base/spool.h"

#include <unistd.h>

#include "base/files.h"

/* A piece that is no larger than what names it stays in memory, whatever the budget. That saves many system calls. */
enum { TINY_BYTES = sizeof(Spooled) };

/* Called with the lock held. Gives its position; or SIZE_MAX if there is no room. */
static size_t take_file(Spool *spool) {
    /* After a fork the parent goes on writing to its files, so the child needs its own. */
    pid_t process = getpid();
    for (size_t i = 0; spool->writer != process && i < spool->files.count; i++)
        spool->files.items[i].is_taken = true;
    spool->is_full &= spool->writer == process;
    spool->writer = process;
    size_t at = 0;
    while (at < spool->files.count && spool->files.items[at].is_taken)
        at++;
    if (!spool->is_full && at == spool->files.count) {
        int descriptor = vec_reserve(&spool->files, at + 1) ? open_temporary() : -1;
        spool->is_full = descriptor < 0 || !vec_push(&spool->files, (SpoolFile){.descriptor = descriptor});
    }
    if (spool->is_full)
        return SIZE_MAX;
    spool->files.items[at].is_taken = true;
    return at;
}

/* Called, and returns, with the lock held. */
static bool append_to_file(Spool *spool, const Chars *parts, size_t count, Spooled *piece) {
    size_t at = take_file(spool);
    if (at == SIZE_MAX)
        return false;
    piece->file = spool->files.items[at].descriptor;
    piece->offset = spool->files.items[at].size;
    pthread_mutex_unlock(&spool->lock);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_all(piece->file, parts[i].start, chars_length(parts[i]));
    pthread_mutex_lock(&spool->lock);
    spool->files.items[at] = (SpoolFile){piece->file, piece->offset + (int64_t)piece->size, !ok};
    spool->is_full |= !ok;
    return ok;
}

bool spool_put(Spool *spool, const Chars *parts, size_t count, Spooled *piece) {
    *piece = (Spooled){0};
    for (size_t i = 0; i < count; i++)
        piece->size += chars_length(parts[i]);
    pthread_mutex_lock(&spool->lock);
    bool fits = piece->size <= TINY_BYTES || spool->bytes_in_memory + piece->size <= spool->budget;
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
        close(spool->files.items[i].descriptor);
    vec_free(&spool->files);
    *spool = (Spool){.budget = spool->budget};
}

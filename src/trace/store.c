#include "trace/store.h"

#include <errno.h>
#include <unistd.h>

#include "base/files.h"

static bool put_in_memory(InstructionStore *store, WaveContents contents, StoredWave *wave) {
    size_t packed_bytes = contents.packed_count * sizeof *contents.packed;
    size_t bytes = packed_bytes + contents.link_count * sizeof *contents.links;
    char *copy = store->bytes_in_memory + bytes <= store->budget ? arena_alloc(&store->memory, bytes) : NULL;
    if (!copy)
        return false;
    if (contents.packed_count)
        memcpy(copy, contents.packed, packed_bytes);
    if (contents.link_count)
        memcpy(copy + packed_bytes, contents.links, bytes - packed_bytes);
    store->bytes_in_memory += bytes;
    wave->memory = copy;
    return true;
}

static bool append(InstructionStore *store, const void *bytes, size_t length) {
    store->file_size += (int64_t)length;
    return write_all(store->file, bytes, length);
}

static bool put_in_file(InstructionStore *store, WaveContents contents, StoredWave *wave) {
    if (store->is_full)
        return false;
    if (!store->has_file) {
        store->file = open_temporary();
        store->has_file = store->file >= 0;
    }
    wave->offset = store->file_size;
    store->is_full = !store->has_file ||
                     !append(store, contents.packed, contents.packed_count * sizeof *contents.packed) ||
                     !append(store, contents.links, contents.link_count * sizeof *contents.links);
    return !store->is_full;
}

bool store_put(InstructionStore *store, WaveContents contents, StoredWave *wave) {
    wave->memory = NULL;
    wave->packed_count = contents.packed_count;
    wave->link_count = contents.link_count;
    wave->is_stored = put_in_memory(store, contents, wave) || put_in_file(store, contents, wave);
    return wave->is_stored;
}

static bool read_back(const InstructionStore *store, const StoredWave *wave, Buffer *scratch, sqtt_error *err) {
    size_t length = wave->packed_count * sizeof(PackedInstruction) + wave->link_count * sizeof(WaitLink);
    if (!buffer_reserve(scratch, length))
        return fail_memory(err);
    for (size_t done = 0; done < length;) {
        errno = EIO;
        ssize_t got = pread(store->file, scratch->bytes + done, length - done, wave->offset + (int64_t)done);
        if (got <= 0)
            return fail_errno(err, temporary_folder(), "read decoded instructions back");
        done += (size_t)got;
    }
    return true;
}

bool store_get(const InstructionStore *store, const StoredWave *wave, Buffer *scratch, WaveContents *contents,
               sqtt_error *err) {
    if (!wave->memory && !read_back(store, wave, scratch, err))
        return false;
    const PackedInstruction *packed = wave->memory ? wave->memory : (const void *)scratch->bytes;
    *contents =
        (WaveContents){packed, (const WaitLink *)(packed + wave->packed_count), wave->packed_count, wave->link_count};
    return true;
}

void store_clear(InstructionStore *store) {
    arena_free(&store->memory);
    if (store->has_file)
        close(store->file);
    *store = (InstructionStore){.budget = store->budget};
}

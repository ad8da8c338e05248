#include "trace/store.h"

bool store_put(Spool *store, WaveContents contents, StoredWave *wave) {
    const Chars parts[] = {bytes_of(contents.packed, contents.packed_count * sizeof *contents.packed),
                           bytes_of(contents.links, contents.link_count * sizeof *contents.links)};
    wave->packed_count = contents.packed_count;
    wave->link_count = contents.link_count;
    wave->is_stored = spool_put(store, parts, COUNT_OF(parts), &wave->piece);
    return wave->is_stored;
}

bool store_get(const StoredWave *wave, Buffer *scratch, WaveContents *contents, sqtt_error *err) {
    const PackedInstruction *packed = spooled_bytes(wave->piece, scratch, err);
    if (!packed)
        return false;
    *contents =
        (WaveContents){packed, (const WaitLink *)(packed + wave->packed_count), wave->packed_count, wave->link_count};
    return true;
}

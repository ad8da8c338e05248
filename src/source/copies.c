#include "source/copies.h"

#include <strings.h>
#include <unistd.h>
#include <zlib.h>

#include "base/files.h"
#include "base/hash.h"
#include "base/sort.h"
#include "source/raw/file_names.h"

enum { CHUNK = 16 << 10 };

static bool take_ending(Chars *name, const char *ending) {
    size_t length = strlen(ending);
    bool has_it = chars_length(*name) > length && !strncasecmp(name->end - length, ending, length);
    name->end -= has_it ? length : 0;
    return has_it;
}

Chars without_copy_mark(Chars name) {
    static const char *const marks[] = {" - copy", " copy", "_copy", "-copy", ".copy", ".bak", ".orig"};
    Chars rest = name;
    bool is_in_brackets = take_ending(&rest, ")");
    Chars digits = chars_final_digits(rest);
    rest.end = digits.start;
    if (is_in_brackets && !(chars_length(digits) && take_ending(&rest, "(")))
        return name;
    take_ending(&rest, " ");
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (take_ending(&rest, marks[i]))
            return rest;
    return is_in_brackets ? rest : name;
}

/* Of the first `chunks`. 0 for a file that is empty or cannot be read. */
static uint64_t digest_of(const Mount *mount, const char *path, size_t chunks) {
    char chunk[CHUNK];
    int descriptor = open_regular(mount, path, &(sqtt_error){0}), length = 0;
    gzFile file = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    uint64_t digest = 0;
    while (file && chunks-- && (length = gzread(file, chunk, CHUNK)) > 0)
        digest = hash_pair(digest, hash_bytes(chunk, (size_t)length)) | 1;
    if (file)
        gzclose(file);
    else if (descriptor >= 0)
        close(descriptor);
    return length < 0 ? 0 : digest;
}

bool are_identical(const Mount *mount, const char *path, const char *other_path) {
    uint64_t digest = digest_of(mount, path, SIZE_MAX);
    return digest && digest == digest_of(mount, other_path, SIZE_MAX);
}

static uint64_t key_of_original(const char *path) {
    uint64_t key = 0;
    for (Chars rest = chars_of_string(path); chars_length(rest);) {
        Chars part = without_copy_mark(chars_take_until(&rest, '/'));
        key = hash_pair(key, hash_bytes(part.start, chars_length(part)));
    }
    return key;
}

typedef struct {
    Discovery *found;
    bool of_totals;
    IntMap by_start, by_whole; /* to the first such file */
    IntMap is_digested;
} Copies;

static bool digest_once(Copies *copies, uint64_t key, const SideFile *file, const SideFile **original) {
    uint64_t digest = digest_of(file->mount, file->source, SIZE_MAX), whole = hash_pair(key, digest);
    *original = digest ? intmap_get_pointer(&copies->by_whole, whole) : NULL;
    return *original || intmap_put_pointer(&copies->by_whole, whole, file);
}

/* Files are read whole only if they begin alike. */
static bool find_original(Copies *copies, uint64_t key, const SideFile *file, const SideFile **original) {
    const SideFile *first = intmap_get_pointer(&copies->by_start, key);
    if (!first)
        return intmap_put_pointer(&copies->by_start, key, file);
    if (!intmap_get(&copies->is_digested, key) &&
        !(intmap_put(&copies->is_digested, key, 1) && digest_once(copies, key, first, original)))
        return false;
    return digest_once(copies, key, file, original);
}

static bool has_profilers_name(const SideFile *file) {
    const char *name = path_base_name(file->path);
    return file->kind == FILE_RAW_TRACE ? is_domain_name(read_raw_name(name).domain.string)
                                        : kind_by_name(name, &(size_t){0}) != FILE_UNKNOWN;
}

/* What the profiler's name says that a file is of. "Copy of 7_kernel_trace.csv" is still of process 7. */
static uint64_t key_of_name(const SideFile *file) {
    const char *name = path_base_name(file->path);
    size_t length = 0;
    if (file->kind == FILE_RAW_TRACE) {
        RawName raw = read_raw_name(name);
        return key_of_original(raw.domain.string) + (uint64_t)raw.se;
    }
    kind_by_name(name, &length);
    Chars process = chars_final_digits(without_copy_mark((Chars){name, name + length}));
    return hash_bytes(process.start, chars_length(process));
}

/* Files that the profiler named apart are no copies, and each folder may need its list of the same GPUs. */
static bool judge_file(Copies *copies, const SideFile *file, const SideFile **original) {
    uint64_t start = digest_of(file->mount, file->source, 1), key = hash_pair(file->kind, start);
    Path folder;
    if (!start)
        return true;
    path_parent(&folder, file->real_path);
    if (file->kind == FILE_RAW_TRACE || file->kind == FILE_AGENTS)
        key = hash_pair(key, key_of_original(folder.string));
    if (!has_profilers_name(file))
        return find_original(copies, key, file, original);
    return (intmap_get(&copies->by_start, key) || intmap_put_pointer(&copies->by_start, key, file)) &&
           find_original(copies, hash_pair(key, key_of_name(file)), file, original);
}

/* The original is the one with the profiler's name, and else with the shortest path. */
static bool mark_files(Copies *copies, bool *is_copy) {
    Discovery *found = copies->found;
    size_t count = found->files.count, of_kind[FILE_KIND_COUNT] = {0};
    Keyed *order = new_array(Keyed, count);
    for (size_t i = 0; order && i < count; i++) {
        const SideFile *file = &found->files.items[i];
        order[i] = (Keyed){strlen(file->real_path) + (has_profilers_name(file) ? 0 : PATH_MAX), i};
        of_kind[file->kind]++;
    }
    bool ok = order && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++) {
        const SideFile *file = &found->files.items[order[i].index], *original = NULL;
        ok = of_kind[file->kind] == 1 || holds_totals(file->kind) != copies->of_totals ||
             judge_file(copies, file, &original);
        if ((is_copy[order[i].index] = original))
            tally_add(&found->notes, DIAGNOSTIC_DUPLICATE_INPUT, "%s repeats %s", file->path, original->path);
    }
    free(order);
    return ok;
}

static bool drop_copied_files(Discovery *found, bool of_totals) {
    Copies copies = {.found = found, .of_totals = of_totals};
    bool *is_copy = new_array(bool, found->files.count), ok = is_copy && mark_files(&copies, is_copy);
    size_t kept = 0;
    for (size_t i = 0; i < found->files.count; i++)
        if (!ok || !is_copy[i])
            found->files.items[kept++] = found->files.items[i];
    found->files.count = kept;
    free(is_copy);
    intmap_free(&copies.by_start);
    intmap_free(&copies.by_whole);
    intmap_free(&copies.is_digested);
    return ok;
}

/* These hold the times of every launch, and the totals of every instruction. */
static bool repeats_folder(const FoundFolder *folder, const FoundFolder *original) {
    static const char *const names[] = {"filenames.json", "occupancy.json", "code.json"};
    uint64_t any = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Path own, other;
        if (!path_join(&own, folder->path, names[i], &(sqtt_error){0}) ||
            !path_join(&other, original->path, names[i], &(sqtt_error){0}))
            return false;
        uint64_t digest = digest_of(folder->mount, own.string, SIZE_MAX);
        if (digest != digest_of(original->mount, other.string, SIZE_MAX))
            return false;
        any |= digest;
    }
    return any;
}

static bool drop_copied_folders(Discovery *found) {
    IntMap shortest = {0}; /* of the folders with one original name; from 1 */
    FoundFolder *folders = found->folders.items;
    bool *is_copy = new_array(bool, found->folders.count), ok = is_copy != NULL;
    for (size_t i = 0; ok && i < found->folders.count; i++) {
        uint64_t key = key_of_original(folders[i].real_path), known = intmap_get(&shortest, key);
        if (!known || strlen(folders[i].real_path) < strlen(folders[known - 1].real_path))
            ok = intmap_put(&shortest, key, i + 1);
    }
    for (size_t i = 0; ok && i < found->folders.count; i++) {
        const FoundFolder *original = &folders[intmap_get(&shortest, key_of_original(folders[i].real_path)) - 1];
        if ((is_copy[i] = original != &folders[i] && repeats_folder(&folders[i], original)))
            tally_add(&found->notes, DIAGNOSTIC_DUPLICATE_INPUT, "%s repeats %s", folders[i].path, original->path);
    }
    size_t kept = 0;
    for (size_t i = 0; i < found->folders.count; i++)
        if (!ok || !is_copy[i])
            folders[kept++] = folders[i];
    found->folders.count = kept;
    free(is_copy);
    intmap_free(&shortest);
    return ok;
}

bool drop_copies(Discovery *found) {
    return drop_copied_files(found, false) && drop_copied_folders(found);
}

bool drop_copied_totals(Discovery *found) {
    return drop_copied_files(found, true);
}

#include "source/folder/manifest.h"

#include "format/json.h"

#include <unistd.h>

#include "base/files.h"
#include "base/prefetch.h"
#include "base/sort.h"

static bool is_series_name(const char *name, const char *stem, int64_t *se) {
    int64_t number;
    return read_prefix(&name, stem) && read_decimal(&name, se) && *se <= MAX_SE && read_prefix(&name, "_") &&
           read_decimal(&name, &number) && !strcmp(name, ".json");
}

bool is_shaderdata_name(const char *name, int64_t *se) {
    return is_series_name(name, "shaderdata_", se);
}

static bool read_number(const char **at, const char *stem, int most, int *number) {
    int64_t value;
    if (!read_prefix(at, stem) || !read_decimal(at, &value) || value > most)
        return false;
    *number = (int)value;
    return true;
}

bool is_wave_file_name(const char *name, ListedFile *file) {
    return read_number(&name, "se", MAX_SE, &file->se) && read_number(&name, "_sm", MAX_SIMD, &file->simd) &&
           read_number(&name, "_sl", MAX_SLOT, &file->slot) && read_number(&name, "_wv", INT_MAX, &(int){0}) &&
           !strcmp(name, ".json");
}

static bool add_file(Manifest *manifest, ListedFiles *files, ListedFile file, const char *name) {
    file.name = arena_copy_string(&manifest->names, name, strlen(name));
    return file.name && vec_push(files, file);
}

/* [name, begin, end], or the name alone. */
static void read_entry(Json *json, Manifest *manifest, ListedFiles *files, ListedFile file) {
    file.begin = file.end = MISSING;
    JsonList list = {.ended = true};
    if (json_peek(json) == '[') {
        list = json_array(json);
        json_element(json, &list);
    }
    if (!json_string(json))
        return;
    if (!json->text.length || strlen(json->text.bytes) != json->text.length) {
        json_fail(json, "expected a file name");
        return;
    }
    if (!add_file(manifest, files, file, json->text.bytes)) {
        json_fail_memory(json);
        return;
    }
    for (int column = 1; json_element(json, &list); column += column < 3) {
        if (column == 3 || json_peek(json) == 'n')
            json_skip(json);
        else
            *(column == 1 ? &vec_last(files)->begin : &vec_last(files)->end) = (int64_t)json_unsigned(json, MAX_CYCLE);
    }
}

static void read_wave_files(Json *json, Manifest *manifest) {
    ListedFile file = {0};
    for (JsonList engines = json_object(json); json_member(json, &engines);) {
        file.se = (int)json_key_number(json, MAX_SE);
        for (JsonList simds = json_object(json); json_member(json, &simds);) {
            file.simd = (int)json_key_number(json, MAX_SIMD);
            for (JsonList slots = json_object(json); json_member(json, &slots);) {
                file.slot = (int)json_key_number(json, MAX_SLOT);
                for (JsonList waves = json_object(json); json_member(json, &waves);)
                    read_entry(json, manifest, &manifest->waves, file);
            }
        }
    }
}

static void read_engine_files(Json *json, Manifest *manifest, ListedFiles *files) {
    for (JsonList engines = json_object(json); json_member(json, &engines);) {
        ListedFile file = {.se = (int)json_key_number(json, MAX_SE)};
        for (JsonList list = json_array(json); json_element(json, &list);)
            read_entry(json, manifest, files, file);
    }
}

static void read_counter_names(Json *json, Manifest *manifest, Context *context) {
    for (JsonList list = json_array(json); json_element(json, &list);) {
        const Text *name = json_interned(json, context);
        if (name && !vec_push(&manifest->counter_names, name))
            json_fail_memory(json);
    }
}

static bool parse(Manifest *manifest, const char *path, const Reading *reading) {
    Json storage, *json = &storage;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (json_null(json))
            continue;
        if (json_text_is(json, "wave_filenames")) {
            read_wave_files(json, manifest);
        } else if (json_text_is(json, "shaderdata_filenames")) {
            read_engine_files(json, manifest, &manifest->shaderdata);
        } else if (json_text_is(json, "other_simd_filenames")) {
            read_engine_files(json, manifest, &manifest->other_simd);
        } else if (json_text_is(json, "counter_names")) {
            read_counter_names(json, manifest, reading->context);
        } else if (json_text_is(json, "version")) {
            manifest->version = json_interned(json, reading->context);
        } else if (json_text_is(json, "gfxip")) {
            manifest->gfxip = (int64_t)json_unsigned(json, INT32_MAX);
        } else if (json_text_is(json, "sqttlua_prediction")) {
            manifest->prediction = json_interned(json, reading->context);
        } else if (json_text_is(json, "thread_trace")) {
            manifest->thread_trace = json_boolean(json);
        } else if (json_text_is(json, "pc_sampling")) {
            manifest->pc_sampling = json_boolean(json);
        } else if (json_text_is(json, "is_pcs_stochastic")) {
            manifest->is_stochastic = json_boolean(json);
        } else {
            manifest->is_v2 |= json_text_is(json, "se_filenames");
            json_skip(json);
        }
    }
    json_expect_end(json);
    return json_close(json);
}

static bool list_files(Manifest *manifest, const Mount *mount, const char *folder, sqtt_error *err) {
    Listing listing = {0};
    bool ok = listing_read(&listing, mount, folder, NULL, err);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        const char *name = listing.entries.items[i].name;
        ListedFile file = {.begin = MISSING, .end = MISSING};
        int64_t se = 0;
        ListedFiles *files = is_wave_file_name(name, &file)               ? &manifest->waves
                             : is_shaderdata_name(name, &se)              ? &manifest->shaderdata
                             : is_series_name(name, "other_simd_se", &se) ? &manifest->other_simd
                                                                          : NULL;
        file.se = files == &manifest->waves ? file.se : (int)se;
        ok = !files || add_file(manifest, files, file, name) || fail_memory(err);
    }
    listing_free(&listing);
    return ok;
}

static bool sort_by_engine(ListedFiles *files) {
    Keyed *order = new_array(Keyed, files->count);
    ListedFile *sorted = new_array(ListedFile, files->count);
    for (size_t i = 0; order && i < files->count; i++)
        order[i] = (Keyed){(uint64_t)files->items[i].se, i};
    bool ok = order && sorted && sort_keyed(order, files->count);
    for (size_t i = 0; ok && i < files->count; i++)
        sorted[i] = files->items[order[i].index];
    if (ok && files->count)
        memcpy(files->items, sorted, files->count * sizeof *sorted);
    free(order);
    free(sorted);
    return ok;
}

/* Looking up thousands of wave files is worth the other cores. */
enum { FILES_PER_JOB = 256 };

typedef struct {
    const char *folder;
    int descriptor;
    const ListedFiles *files;
} Lookup;

static void find_sizes(const void *shared, size_t job, void *result, void *scratch) {
    const Lookup *lookup = shared;
    (void)scratch;
    ListedFile *files = lookup->files->items;
    ((sqtt_error *)result)->status = SQTT_OK;
    for (size_t i = job * FILES_PER_JOB; i < min_size((job + 1) * FILES_PER_JOB, lookup->files->count); i++)
        if (!size_of_member(lookup->folder, lookup->descriptor, "filenames.json", files[i].name, &files[i].size,
                            result))
            return;
}

static bool find_listed(const Lookup *lookup, int threads, const Reading *reading) {
    const ListedFiles *files = lookup->files;
    PrefetchPlan plan = {(files->count + FILES_PER_JOB - 1) / FILES_PER_JOB, sizeof(sqtt_error), lookup,
                         .run = find_sizes};
    Prefetch *prefetch = prefetch_start(&plan, threads);
    bool ok = prefetch || fail_memory(reading->err);
    for (const sqtt_error *outcome; ok && (outcome = prefetch_next(prefetch));)
        if (!(ok = outcome->status == SQTT_OK))
            *reading->err = *outcome;
    prefetch_stop(prefetch);
    for (size_t i = 0; ok && i < files->count; i++)
        if (files->items[i].size == MISSING)
            tally_add(reading->tally, DIAGNOSTIC_ABSENT_FILE, "%s/%s", lookup->folder, files->items[i].name);
    return ok;
}

static bool find_files(Manifest *manifest, const char *folder, int threads, const Reading *reading) {
    int descriptor = open_folder(reading->mount, folder, reading->err);
    if (descriptor < 0)
        return false;
    const ListedFiles *lists[] = {&manifest->waves, &manifest->shaderdata, &manifest->other_simd};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(lists); i++)
        ok = find_listed(&(Lookup){folder, descriptor, lists[i]}, threads, reading);
    close(descriptor);
    return ok;
}

bool manifest_read(Manifest *manifest, const char *folder, int threads, const Reading *reading) {
    Path path;
    if (!path_join(&path, folder, "filenames.json", reading->err))
        return false;
    manifest->is_lost |= !path_exists(reading->mount, folder, "filenames.json");
    bool ok = manifest->is_lost ? list_files(manifest, reading->mount, folder, reading->err)
                                : parse(manifest, path.string, reading);
    return ok &&
           ((sort_by_engine(&manifest->shaderdata) && sort_by_engine(&manifest->other_simd)) ||
            fail_memory(reading->err)) &&
           find_files(manifest, folder, threads, reading);
}

void manifest_clear(Manifest *manifest) {
    vec_free(&manifest->waves);
    vec_free(&manifest->shaderdata);
    vec_free(&manifest->other_simd);
    vec_free(&manifest->counter_names);
    arena_free(&manifest->names);
    *manifest = (Manifest){.gfxip = MISSING, .thread_trace = true};
}

/* Which files belong to one run. */
#include "source/host_runs.h"

#include "base/endings.h"
#include "base/files.h"
#include "source/host/readers.h"

static bool has_kind(const HostRun *run, FileKind kind) {
    for (size_t i = 0; i < run->files.count; i++)
        if (run->files.items[i]->kind == kind)
            return true;
    return false;
}

/* Files in one folder are of one run if they have one prefix or, when they were renamed, are of different kinds. */
static bool can_join(const HostRun *run, const HostRun *own, FileKind kind) {
    if (run->folder != own->folder || run->prefix != own->prefix || kind == FILE_ATP || has_kind(run, FILE_ATP))
        return false;
    return own->prefix ? kind == FILE_API_TRACE || !has_kind(run, kind)
                       : kind != FILE_DATABASE && !has_kind(run, FILE_DATABASE) && !has_kind(run, kind);
}

static bool place_file(HostRuns *runs, HostRun own, const SideFile *file, IntMap *last_by_place) {
    uint64_t place = (uint64_t)own.folder->id << 32 | (own.prefix ? own.prefix->id : 0);
    uint64_t number = intmap_get(last_by_place, place);
    HostRun *last = number ? &runs->items[number - 1] : NULL;
    if (last && can_join(last, &own, file->kind))
        return vec_push(&last->files, file);
    return vec_push(runs, own) && vec_push(&vec_last(runs)->files, file) &&
           intmap_put(last_by_place, place, runs->count);
}

static bool add_file(HostRuns *runs, const SideFile *file, IntMap *last_by_place, sqtt_error *err) {
    Path folder;
    path_parent(&folder, file->real_path);
    const char *name = path_base_name(file->real_path);
    size_t length;
    HostRun own = {.folder = intern_string(runs->decoding->context, folder.string), .parts = 1};
    if (!own.folder || (file->kind != FILE_ATP && kind_by_name(name, &length) && length &&
                        !(own.prefix = intern(runs->decoding->context, name, length))))
        return fail_memory(err);
    return place_file(runs, own, file, last_by_place) || fail_memory(err);
}

/* A damaged file fails again, and is tolerated or not, when it is read. A process may be listed more than once. */
static bool list_processes(const HostRuns *runs, const HostRun *run, HostProcesses *processes, sqtt_error *err) {
    Tally ignored = {0};
    Reading outside = reading_with(runs->decoding, &ignored, err);
    bool ok = true;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; ok && i < run->files.count; i++) {
            const SideFile *file = run->files.items[i];
            Reading reading = reading_in(&outside, file->mount);
            if (file->kind != FILE_ATP && (file->kind == FILE_DATABASE) == !pass)
                ok = (pass ? trace_csv_list_processes : rocpd_list_processes)(file, processes, &reading) ||
                     is_damage(err);
        }
    }
    tally_clear(&ignored);
    return ok;
}

static bool add_parts(HostRuns *runs, const HostRun *whole, const HostProcesses *processes) {
    IntMap seen = {0};
    size_t first = runs->count;
    bool ok = true;
    for (size_t i = 0; ok && (!i || i < processes->count); i++) {
        HostRun part = {.folder = whole->folder, .prefix = whole->prefix, .part = runs->count - first};
        part.process = processes->count ? processes->items[i] : (HostProcess){NULL, MISSING};
        if (part.process.guid && intmap_get(&seen, part.process.guid->id))
            continue;
        ok = (!part.process.guid || intmap_put(&seen, part.process.guid->id, 1)) && vec_push(runs, part);
        for (size_t k = 0; ok && k < whole->files.count; k++)
            ok = vec_push(&vec_last(runs)->files, whole->files.items[k]);
    }
    for (size_t i = first; i < runs->count; i++)
        runs->items[i].parts = runs->count - first;
    intmap_free(&seen);
    return ok;
}

/* `rocpd convert` names its files anew, and only their guids show that they repeat a database. NULL if they do not. */
static const SideFile *find_original(const IntMap *databases, const HostRun *run, const HostProcesses *processes) {
    const SideFile *database = NULL;
    for (size_t i = 0; !has_kind(run, FILE_DATABASE) && i < processes->count; i++)
        if (!(database = intmap_get_pointer(databases, processes->items[i].guid->id)))
            break;
    return database;
}

static bool note_database(IntMap *databases, const HostRun *run, const HostProcesses *processes) {
    for (size_t i = 0; i < run->files.count; i++)
        for (size_t k = 0; run->files.items[i]->kind == FILE_DATABASE && k < processes->count; k++)
            if (!intmap_put_pointer(databases, processes->items[k].guid->id, run->files.items[i]))
                return false;
    return true;
}

static bool split_by_process(HostRuns *runs, const HostRuns *wholes, sqtt_error *err) {
    HostProcesses *lists = new_array(HostProcesses, wholes->count);
    IntMap databases = {0};
    bool ok = lists || fail_memory(err);
    for (size_t i = 0; ok && i < wholes->count; i++)
        ok = list_processes(runs, &wholes->items[i], &lists[i], err) &&
             (note_database(&databases, &wholes->items[i], &lists[i]) || fail_memory(err));
    for (size_t i = 0; lists && i < wholes->count; i++) {
        const HostRun *whole = &wholes->items[i];
        const SideFile *original = find_original(&databases, whole, &lists[i]);
        if (original)
            tally_add(runs->tally, DIAGNOSTIC_DUPLICATE_INPUT, "%s repeats %s", whole->files.items[0]->path,
                      original->path);
        ok = ok && (original || add_parts(runs, whole, &lists[i]) || fail_memory(err));
        vec_free(&lists[i]);
    }
    intmap_free(&databases);
    free(lists);
    return ok;
}

static const Text *full_name(Context *context, const HostRun *run, IntMap *taken) {
    const char *own = run->prefix ? run->prefix->bytes : path_base_name(run->files.items[0]->real_path);
    const char *folder = run->folder->bytes;
    const Text *name = run->parts == 1 ? intern_format(context, "%s/%s", folder, own)
                       : run->process.pid != MISSING
                           ? intern_format(context, "%s/%s#%lld", folder, own, (long long)run->process.pid)
                           : intern_format(context, "%s/%s#%s", folder, own, run->process.guid->bytes);
    uint64_t earlier = name ? intmap_get(taken, name->id) : 0;
    if (!name || !intmap_put(taken, name->id, earlier + 1))
        return NULL;
    return earlier ? intern_format(context, "%s (%llu)", name->bytes, (unsigned long long)earlier + 1) : name;
}

static bool name_runs(HostRuns *runs) {
    size_t count = runs->count;
    IntMap taken = {0};
    const char **paths = new_array(const char *, 2 * count), **names = paths ? paths + count : NULL;
    bool ok = paths != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const Text *name = full_name(runs->decoding->context, &runs->items[i], &taken);
        paths[i] = (ok = name != NULL) ? name->bytes : NULL;
    }
    ok = ok && shortest_unique_endings(paths, count, names);
    for (size_t i = 0; ok && i < count; i++)
        ok = (runs->items[i].name = intern_string(runs->decoding->context, names[i])) != NULL;
    intmap_free(&taken);
    free((void *)paths);
    return ok;
}

static bool add_files(HostRuns *runs, sqtt_error *err) {
    HostRuns wholes = {.decoding = runs->decoding};
    IntMap last_by_place = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < runs->found->files.count; i++)
        if (is_host_trace(runs->found->files.items[i].kind))
            ok = add_file(&wholes, &runs->found->files.items[i], &last_by_place, err);
    ok = ok && split_by_process(runs, &wholes, err);
    host_runs_free(&wholes);
    intmap_free(&last_by_place);
    return ok;
}

bool host_runs_list(HostRuns *runs, sqtt_error *err) {
    if (runs->is_listed)
        return true;
    runs->is_listed = add_files(runs, err) && (name_runs(runs) || fail_memory(err));
    if (!runs->is_listed)
        host_runs_free(runs);
    return runs->is_listed;
}

void host_runs_free(HostRuns *runs) {
    host_runs_unload(runs);
    for (size_t i = 0; i < runs->count; i++)
        vec_free(&runs->items[i].files);
    vec_free(runs);
}

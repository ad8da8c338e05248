/* Which files belong to one run. */
#include "source/host_runs.h"

#include "base/endings.h"
#include "base/files.h"
#include "source/host/rocpd.h"

static bool has_kind(const HostRun *run, FileKind kind) {
    for (size_t i = 0; i < run->files.count; i++)
        if (run->files.items[i]->kind == kind)
            return true;
    return false;
}

/* Files in one folder are of one run if they have one prefix or, when they were renamed, are of different kinds. */
static bool can_join(const HostRun *run, const HostRun *own, FileKind kind) {
    if (run->folder != own->folder || run->prefix != own->prefix || run->guid || own->guid || kind == FILE_ATP ||
        has_kind(run, FILE_ATP))
        return false;
    return own->prefix ? kind == FILE_API_TRACE || !has_kind(run, kind)
                       : kind != FILE_DATABASE && !has_kind(run, FILE_DATABASE) && !has_kind(run, kind);
}

static bool place_file(HostRuns *runs, HostRun own, const SideFile *file, IntMap *last_by_place) {
    uint64_t place = (uint64_t)own.folder->id << 32 | (own.prefix ? own.prefix->id : 0);
    uint64_t number = intmap_get(last_by_place, place);
    if (number && can_join(&runs->items[number - 1], &own, file->kind))
        return vec_push(&runs->items[number - 1].files, file);
    return vec_push(runs, own) && vec_push(&vec_last(runs)->files, file) &&
           intmap_put(last_by_place, place, runs->count);
}

static bool add_file(HostRuns *runs, const SideFile *file, IntMap *last_by_place, sqtt_error *err) {
    Path folder;
    path_parent(&folder, file->real_path);
    const char *name = path_base_name(file->real_path);
    size_t length;
    HostRun own = {.folder = intern_string(runs->decoding->context, folder.string), .pid = MISSING};
    if (!own.folder || (file->kind != FILE_ATP && kind_by_name(name, &length) && length &&
                        !(own.prefix = intern(runs->decoding->context, name, length))))
        return fail_memory(err);
    RocpdProcesses processes = {0};
    Reading reading = reading_with(runs->decoding, runs->tally, err);
    /* A damaged database fails again, and is tolerated or not, when it is read. */
    bool ok = file->kind != FILE_DATABASE || rocpd_list_processes(file, &processes, &reading) || is_damage(err);
    for (size_t i = 0; ok && (!i || i < processes.count); i++) {
        own.guid = processes.count > 1 ? processes.items[i].guid : NULL;
        own.pid = processes.count > 1 ? processes.items[i].pid : MISSING;
        ok = place_file(runs, own, file, last_by_place) || fail_memory(err);
    }
    vec_free(&processes);
    return ok;
}

static const Text *full_name(Context *context, const HostRun *run, IntMap *taken) {
    const char *own = run->prefix ? run->prefix->bytes : path_base_name(run->files.items[0]->real_path);
    const Text *name = run->guid ? intern_format(context, "%s/%s#%lld", run->folder->bytes, own, (long long)run->pid)
                                 : intern_format(context, "%s/%s", run->folder->bytes, own);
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
    IntMap last_by_place = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < runs->found->files.count; i++)
        if (is_host_trace(runs->found->files.items[i].kind))
            ok = add_file(runs, &runs->found->files.items[i], &last_by_place, err);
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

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

static bool place_file(Capture *capture, HostRun own, const SideFile *file, IntMap *last_by_place) {
    uint64_t place = (uint64_t)own.folder->id << 32 | (own.prefix ? own.prefix->id : 0);
    uint64_t number = intmap_get(last_by_place, place);
    if (number && can_join(&capture->runs.items[number - 1], &own, file->kind))
        return vec_push(&capture->runs.items[number - 1].files, file);
    return vec_push(&capture->runs, own) && vec_push(&vec_last(&capture->runs)->files, file) &&
           intmap_put(last_by_place, place, capture->runs.count);
}

static bool add_file(Capture *capture, const SideFile *file, IntMap *last_by_place, sqtt_error *err) {
    Path folder;
    path_parent(&folder, file->real_path);
    const char *name = path_base_name(file->real_path);
    size_t length;
    HostRun own = {.folder = intern_string(capture->context, folder.string), .pid = MISSING};
    if (!own.folder || (file->kind != FILE_ATP && kind_by_name(name, &length) && length &&
                        !(own.prefix = intern(capture->context, name, length))))
        return fail_memory(err);
    RocpdProcesses processes = {0};
    Reading reading = {capture->context, &capture->window, &capture->tally, err};
    /* A damaged database fails again, and is tolerated or not, when it is read. */
    bool ok = file->kind != FILE_DATABASE || rocpd_list_processes(file, &processes, &reading) ||
              err->status == SQTT_ERROR_FORMAT || err->status == SQTT_ERROR_IO;
    for (size_t i = 0; ok && (!i || i < processes.count); i++) {
        own.guid = processes.count > 1 ? processes.items[i].guid : NULL;
        own.pid = processes.count > 1 ? processes.items[i].pid : MISSING;
        ok = place_file(capture, own, file, last_by_place) || fail_memory(err);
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

static bool name_runs(Capture *capture) {
    size_t count = capture->runs.count;
    IntMap taken = {0};
    const char **paths = new_array(const char *, 2 * count), **names = paths ? paths + count : NULL;
    bool ok = paths != NULL;
    for (size_t i = 0; ok && i < count; i++) {
        const Text *name = full_name(capture->context, &capture->runs.items[i], &taken);
        paths[i] = (ok = name != NULL) ? name->bytes : NULL;
    }
    ok = ok && shortest_unique_endings(paths, count, names);
    for (size_t i = 0; ok && i < count; i++)
        ok = (capture->runs.items[i].name = intern_string(capture->context, names[i])) != NULL;
    intmap_free(&taken);
    free((void *)paths);
    return ok;
}

/* The filter is for the trace folders if it fits one, and the runs are then kept for what they say about those. */
static void filter_runs(Capture *capture) {
    size_t kept = 0;
    for (size_t i = 0; i < capture->runs.count; i++) {
        HostRun *run = &capture->runs.items[i];
        if (!capture->options.domain || capture->domains.count || text_contains(run->name, capture->options.domain))
            capture->runs.items[kept++] = *run;
        else
            vec_free(&run->files);
    }
    capture->runs.count = kept;
}

bool capture_list_runs(Capture *capture, sqtt_error *err) {
    if (capture->has_listed_runs)
        return true;
    IntMap last_by_place = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < capture->found.files.count; i++)
        ok = !is_host_trace(capture->found.files.items[i].kind) ||
             add_file(capture, &capture->found.files.items[i], &last_by_place, err);
    intmap_free(&last_by_place);
    if ((capture->has_listed_runs = ok && (name_runs(capture) || fail_memory(err))))
        filter_runs(capture);
    else
        capture_free_runs(capture);
    return capture->has_listed_runs;
}

void capture_drop_loaded_runs(Capture *capture) {
    for (size_t i = 0; i < capture->runs.count; i++) {
        run_release(capture->runs.items[i].loaded);
        capture->runs.items[i].loaded = NULL;
    }
    capture->cached_run_bytes = 0;
}

void capture_free_runs(Capture *capture) {
    capture_drop_loaded_runs(capture);
    for (size_t i = 0; i < capture->runs.count; i++)
        vec_free(&capture->runs.items[i].files);
    vec_free(&capture->runs);
}

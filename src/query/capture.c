#include "query/capture.h"

#include "base/endings.h"
#include "base/files.h"
#include "base/threads.h"
#include "query/shards.h"
#include "source/code_object.h"
#include "source/host_runs.h"
#include "trace/trace.h"

/* Loaded domains are kept for the next question until they take about this much. */
enum { CACHE_BYTES = 32 << 20 };

static bool fail_empty(const Discovery *found, const char *input, sqtt_error *err) {
    if (found->raw_trace_count)
        return fail(err, SQTT_ERROR_NO_DATA,
                    "%s: there are raw .att traces but no decoded folder; rocprofv3 --att writes the ui_output folders "
                    "only when it finds the trace decoder library (--att-library-path)",
                    input);
    return fail(err, SQTT_ERROR_NO_DATA,
                "%s: no thread trace here (no folder with filenames.json or shaderdata files); collect one with "
                "rocprofv3 --att, and check that its kernel filter matches a kernel that ran",
                input);
}

static size_t count_usable(const Discovery *found) {
    return found->folders.count + found->objects.count + found->files.count - found->raw_trace_count;
}

bool capture_has_file(const Capture *capture, FileKind kind) {
    for (size_t i = 0; i < capture->found.files.count; i++)
        if (capture->found.files.items[i].kind == kind)
            return true;
    return false;
}

bool capture_insist_on_traces(const Capture *capture, sqtt_error *err) {
    const Discovery *found = &capture->found;
    if (capture->domains.count || capture->other_domains.count || (found->objects.count && !found->folders.count))
        return true;
    if (found->folders.count)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: no trace folder has \"%s\" in its name, only a host-side trace",
                    found->folders.items[0].path, capture->options.domain->bytes);
    const SideFile *file = found->files.items;
    if (found->raw_trace_count) {
        Path folder;
        path_parent(&folder, file->path);
        return fail_empty(found, folder.string, err);
    }
    return fail(err, SQTT_ERROR_NO_DATA, "%s: no thread trace here, which rocprofv3 --att collects; %s", file->path,
                file->kind == FILE_FOLDED
                    ? "folded stacks suit svg, speedscope and folded, without --by, --metric or --isa"
                : !is_host_trace(file->kind) ? "PC samples suit samples, svg and folded"
                                             : "a host-side trace suits timeline, dispatches and perfetto");
}

static bool find_input(Capture *capture, const char *input, sqtt_error *err) {
    Discovery *found = &capture->found;
    size_t before = count_usable(found);
    if (!discover(found, input, capture->options.keep_going ? &capture->tally : NULL, err))
        return false;
    if (count_usable(found) > before)
        return true;
    /* An input adds nothing when an earlier one held it already. */
    Discovery alone = {.context = found->context,
                       .assumes_folded = found->assumes_folded,
                       .most_unpacked_bytes = found->most_unpacked_bytes};
    bool ok = discover(&alone, input, NULL, err) &&
              (count_usable(&alone) || (alone.raw_trace_count && capture->options.keep_going) ||
               fail_empty(&alone, input, err));
    discovery_free(&alone);
    return ok;
}

/* Under --keep-going, inputs that cannot be used are an error only if none can. */
static bool find_inputs(Capture *capture, const char *const *inputs, size_t count, sqtt_error *err) {
    const CaptureOptions *options = &capture->options;
    Discovery *found = &capture->found;
    found->context = capture->context;
    found->most_unpacked_bytes = options->max_unpacked_mb << 20;
    found->assumes_folded = options->folded_form != FOLDED_AUTO;
    for (size_t i = 0, failures = 0; i < count; i++) {
        if (find_input(capture, inputs[i], err))
            continue;
        if (!options->keep_going || ++failures == count ||
            (err->status != SQTT_ERROR_NO_DATA && err->status != SQTT_ERROR_IO && err->status != SQTT_ERROR_FORMAT))
            return false;
        tally_add(&capture->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", err->message);
        capture->lacks_inputs = true;
    }
    return !options->code_object_count ||
           discover_use_objects(found, options->code_objects, options->code_object_count, err);
}

static bool take_shard(Capture *capture, const char *input, sqtt_error *err) {
    if (!capture->options.shard.count)
        return true;
    return capture->domains.count
               ? shard_divide(capture) || fail_memory(err)
               : fail(err, SQTT_ERROR_NO_DATA, "%s: a shard is a share of the trace folders, and there is none", input);
}

static bool fail_unmatched(const Capture *capture, const char *first_name, sqtt_error *err) {
    const Discovery *found = &capture->found;
    const char *wanted = capture->options.domain->bytes;
    if (first_name)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: no domain has \"%s\" in its name; the first of %zu is %s",
                    found->folders.items[0].path, wanted, found->folders.count, first_name);
    return found->objects.count || fail(err, SQTT_ERROR_NO_DATA, "%s: no domain or run has \"%s\" in its name",
                                        found->files.items[0].path, wanted);
}

static bool name_domains(Capture *capture, sqtt_error *err) {
    size_t count = capture->found.folders.count;
    const char **paths = new_array(const char *, 2 * count), **names = paths ? paths + count : NULL;
    for (size_t i = 0; paths && i < count; i++)
        paths[i] = capture->found.folders.items[i].real_path;
    bool ok = paths && shortest_unique_endings(paths, count, names);
    for (size_t i = 0; ok && i < count; i++) {
        const FoundFolder *folder = &capture->found.folders.items[i];
        Domain domain = {.name = intern_string(capture->context, names[i]),
                         .path = intern_string(capture->context, folder->path),
                         .real_path = folder->real_path,
                         .group = folder->group};
        ok = domain.name && domain.path;
        if (ok && (!capture->options.domain || text_contains(domain.name, capture->options.domain)))
            ok = vec_push(&capture->domains, domain);
    }
    if (!ok)
        fail_memory(err);
    else if (capture->options.domain && !capture->domains.count)
        ok = capture_list_runs(capture, err) &&
             (capture->runs.count || fail_unmatched(capture, count ? names[0] : NULL, err));
    free((void *)paths);
    return ok;
}

Capture *capture_open(Context *context, const char *const *inputs, size_t count, CaptureOptions *options,
                      sqtt_error *err) {
    Capture *capture = new_zeroed(Capture);
    if (!capture) {
        conditions_free(&options->places);
        fail_memory(err);
        return NULL;
    }
    capture->references = 1;
    capture->context = context_retain(context);
    capture->options = *options;
    options->places.count = 0;
    if (capture->options.jobs <= 0)
        capture->options.jobs = available_cores();
    bool ok = find_inputs(capture, inputs, count, err) && name_domains(capture, err) &&
              take_shard(capture, inputs[0], err) &&
              ((capture->groups = new_array(CodeObjects, capture->found.groups.count)) || fail_memory(err));
    /* Files that were named by hand are checked even if no domain needs them. */
    ok = ok && (!options->code_object_count || capture_code_objects(capture, 0, err));
    capture->options.code_objects = NULL;
    if (ok)
        return capture;
    capture_release(capture);
    return NULL;
}

Capture *capture_retain(Capture *capture) {
    capture->references++;
    return capture;
}

void capture_drop_cached_traces(Capture *capture) {
    for (size_t i = 0; i < capture->domains.count; i++) {
        trace_release(capture->domains.items[i].trace);
        capture->domains.items[i].trace = NULL;
    }
    capture->cached_bytes = 0;
}

void capture_close(Capture *capture) {
    capture->closed = true;
    capture_drop_cached_traces(capture);
    capture_drop_loaded_runs(capture);
    window_free(&capture->window);
}

static void free_code_objects(CodeObjects *objects) {
    for (size_t i = 0; objects->maps && i < objects->count; i++)
        funcmap_free(&objects->maps[i]);
    free(objects->maps);
    *objects = (CodeObjects){0};
}

void capture_release(Capture *capture) {
    if (!capture || --capture->references)
        return;
    capture_close(capture);
    for (size_t i = 0; capture->groups && i < capture->found.groups.count; i++)
        free_code_objects(&capture->groups[i]);
    for (size_t i = 0; i < capture->domains.count; i++)
        intmap_free(&capture->domains.items[i].done);
    for (size_t i = 0; i < capture->other_domains.count; i++)
        intmap_free(&capture->other_domains.items[i].done);
    vec_free(&capture->other_domains);
    capture_free_runs(capture);
    free(capture->groups);
    vec_free(&capture->domains);
    discovery_free(&capture->found);
    conditions_free(&capture->options.places);
    tally_clear(&capture->tally);
    context_release(capture->context);
    free(capture);
}

bool capture_proceed(Capture *capture, sqtt_error *err) {
    return capture->closed ? fail(err, SQTT_ERROR_ARGUMENT, "the capture is closed")
                           : context_proceed(capture->context, err);
}

Trace *capture_load(Capture *capture, Domain *domain, sqtt_error *err) {
    if (!capture_proceed(capture, err))
        return NULL;
    if (!domain->trace) {
        if (capture->cached_bytes > CACHE_BYTES)
            capture_drop_cached_traces(capture);
        if (!(domain->trace = trace_load(capture, domain, err)))
            return NULL;
        capture->cached_bytes += trace_size(domain->trace);
    }
    return trace_retain(domain->trace);
}

static bool read_funcmap(Capture *capture, const FoundObject *file, Funcmap *map, Tally *tally, sqtt_error *err) {
    Reading reading = {capture->context, &capture->window, tally, err};
    map->code_object = file->id;
    if (!code_object_read_funcmap(file->path, map, &reading) && !capture_tolerates(capture, tally, err))
        return false;
    return funcmap_finish(map, capture->context, !capture->options.no_demangle) || fail_memory(err);
}

const CodeObjects *capture_code_objects(Capture *capture, int group, sqtt_error *err) {
    static const CodeObjects none = {.loaded = true};
    if (group == NO_OBJECTS || !capture->found.groups.items)
        return &none;
    CodeObjects *objects = &capture->groups[group];
    if (objects->loaded)
        return objects;
    ObjectGroup range = capture->found.groups.items[group];
    *objects =
        (CodeObjects){capture->found.objects.items + range.first, new_array(Funcmap, range.count), range.count, true};
    Tally tally = {0};
    bool ok = objects->maps || fail_memory(err);
    for (size_t i = 0; ok && i < objects->count; i++)
        ok = read_funcmap(capture, &objects->files[i], &objects->maps[i], &tally, err);
    if (ok)
        tally_move(&capture->tally, &tally);
    else
        free_code_objects(objects);
    tally_clear(&tally);
    return ok ? objects : NULL;
}

static bool domain_has_done(const Domain *domain, Pass pass, size_t part) {
    return intmap_get(&domain->done, part * PASS_COUNT + pass);
}

void capture_report(Capture *capture, Domain *domain, Pass pass, size_t part, Tally *tally) {
    if (!domain_has_done(domain, pass, part)) {
        tally_move(&capture->tally, tally);
        (void)intmap_put(&domain->done, part * PASS_COUNT + pass, 1); /* at worst, counted again */
    }
    tally_clear(tally);
}

bool capture_tolerates(const Capture *capture, Tally *tally, const sqtt_error *err) {
    if (!capture->options.keep_going || (err->status != SQTT_ERROR_IO && err->status != SQTT_ERROR_FORMAT))
        return false;
    tally_add(tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", err->message);
    return true;
}

#include "query/capture.h"

#include "base/name_filter.h"
#include "source/process_objects.h"

enum { DEFAULT_STORE_MB = 64 };

static bool take_matrix_cycles(Decoding *decoding, const Texts *given) {
    for (size_t i = 0; i < given->count; i++) {
        Chars name;
        int64_t cycles = 0;
        parse_matrix_cycles(given->items[i]->bytes, &name, &cycles);
        const Text *opcode = intern_chars(decoding->context, name);
        if (!opcode || !intmap_put(&decoding->matrix_cycles, opcode->id, (uint64_t)cycles))
            return false;
    }
    return true;
}

static bool make_inputs(Capture *capture, sqtt_error *err) {
    const CaptureOptions *options = &capture->options;
    capture->context->jobs = options->jobs;
    Decoding decoding = {.context = capture->context,
                         .jobs = context_threads(capture->context),
                         .keep_going = options->keep_going,
                         .no_demangle = options->no_demangle,
                         .one_pass = options->one_pass,
                         .architecture = options->architecture,
                         .library_paths = options->library_path.items,
                         .library_path_count = options->library_path.count,
                         .examined = &capture->filter.base,
                         .store = {.budget = (size_t)(options->store_mb ? options->store_mb : DEFAULT_STORE_MB) << 20}};
    RawSettings raw = {options->from_raw, options->objdump, options->counter_names, options->load_address.items,
                       options->load_address.count};
    if (!(capture->inputs = inputs_new(capture->found, &decoding, &raw, err)))
        return false;
    capture->inputs->sources = (SourceTree){options->source_dir.items, .count = options->source_dir.count};
    return take_matrix_cycles(&capture->inputs->decoding, &options->cycles) || fail_memory(err);
}

static bool combine_filters(Capture *capture, sqtt_error *err) {
    const Capture *parent = capture->parent;
    const CaptureOptions *options = &capture->options;
    const Text *kernel = NULL;
    if (parent) {
        capture->places = parent->places;
        capture->domain_filter = parent->domain_filter;
        capture->is_by_domain = parent->is_by_domain;
        capture->is_sharded = parent->is_sharded;
        kernel = parent->filter.kernel;
    }
    capture->withholds_source = options->no_source || (parent && parent->withholds_source);
    if (capture->places.count + options->places.count > MAX_CONDITIONS)
        return fail(err, SQTT_ERROR_ARGUMENT, "these views have more than %d filters on places", MAX_CONDITIONS);
    for (size_t i = 0; i < options->places.count; i++)
        capture->places.items[capture->places.count++] = options->places.items[i];
    if (!name_filter_add(capture->context, &kernel, options->kernel) ||
        !name_filter_add(capture->context, &capture->domain_filter, options->domain))
        return fail_memory(err);
    capture->filter = filter_new(&capture->places, kernel);
    capture->is_by_domain |= options->domain != NULL;
    return true;
}

/* The parent's domain, as this capture's own inputs have it. */
static Domain *own_domain(const Capture *capture, const Domain *parents) {
    return &capture->inputs->domains[parents - capture->parent->inputs->domains];
}

static bool inherit_domains(const Capture *capture, const Domains *from, Domains *to) {
    for (size_t i = 0; i < from->count; i++)
        if (!vec_push(to, own_domain(capture, from->items[i])))
            return false;
    return true;
}

static bool fail_unmatched(const Capture *capture, size_t count, const Domain *first, sqtt_error *err) {
    const Discovery *found = capture->found;
    const char *wanted = capture->options.domain->bytes;
    if (count)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: no domain has \"%s\" in its name; the first of %zu is %s",
                    first->path->bytes, wanted, count, first->name->bytes);
    if (found->objects.count || !found->files.count)
        return true;
    return fail(err, SQTT_ERROR_NO_DATA, "%s: no domain or run has \"%s\" in its name", found->files.items[0].path,
                wanted);
}

/* A whole name is not a part of others: dispatch_1 is not dispatch_10. The folders that lead up to it may be left out.
 */
static bool is_whole_name(const Text *name, const char *wanted) {
    size_t length = strlen(wanted);
    return ends_with(name->bytes, wanted) && (name->length == length || name->bytes[name->length - length - 1] == '/');
}

static bool keep_matching_domains(Capture *capture, sqtt_error *err) {
    Domains *domains = &capture->domains;
    const Text *wanted = capture->options.domain;
    size_t count = domains->count;
    const Domain *first = count ? domains->items[0] : NULL;
    bool is_whole = false;
    for (size_t i = 0; i < count; i++)
        is_whole |= is_whole_name(domains->items[i]->name, wanted->bytes);
    domains->count = 0;
    for (size_t i = 0; i < count; i++) {
        const Text *name = domains->items[i]->name;
        if (is_whole ? is_whole_name(name, wanted->bytes) : name_filter_passes(wanted, name, NULL, NULL))
            domains->items[domains->count++] = domains->items[i];
    }
    if (domains->count)
        return true;
    if (!capture_list_runs(capture, err))
        return false;
    return capture->runs.count || fail_unmatched(capture, count, first, err);
}

static bool keep_named_domains(Capture *capture, IntMap *wanted, sqtt_error *err) {
    enum { SOUGHT = 1, FOUND };
    const Texts *names = &capture->options.domain_names;
    Domains *domains = &capture->domains;
    size_t count = domains->count;
    for (size_t i = 0; i < names->count; i++)
        if (!intmap_put(wanted, names->items[i]->id, SOUGHT))
            return fail_memory(err);
    domains->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!intmap_get(wanted, domains->items[i]->name->id))
            continue;
        if (!intmap_put(wanted, domains->items[i]->name->id, FOUND))
            return fail_memory(err);
        domains->items[domains->count++] = domains->items[i];
    }
    for (size_t i = 0; i < names->count; i++)
        if (intmap_get(wanted, names->items[i]->id) != FOUND)
            return fail(err, SQTT_ERROR_ARGUMENT, "the capture has no domain '%s'", names->items[i]->bytes);
    capture->is_by_domain |= domains->count < count;
    return true;
}

static int by_name(const void *a, const void *b) {
    return text_compare((*(Domain *const *)a)->name, (*(Domain *const *)b)->name);
}

static int by_position(const void *left, const void *right) {
    const Domain *a = *(Domain *const *)left, *b = *(Domain *const *)right;
    return (a > b) - (a < b);
}

/* Every Nth in the order of their names, which depends neither on the order of the inputs nor on where they lie. */
static bool keep_shard(Capture *capture, const char *input, sqtt_error *err) {
    Shard shard = capture->options.shard;
    Domains *domains = &capture->domains;
    size_t count = domains->count;
    if (!count && !capture->is_sharded)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: a shard is a share of the trace folders, and there is none", input);
    vec_sort(domains, by_name);
    domains->count = 0;
    for (size_t i = 0; i < count; i++) {
        if ((int64_t)i % shard.count == shard.number - 1)
            domains->items[domains->count++] = domains->items[i];
        else if (!vec_push(&capture->other_domains, domains->items[i]))
            return fail_memory(err);
    }
    vec_sort(domains, by_position);
    vec_sort(&capture->other_domains, by_position);
    capture->is_sharded = true;
    return true;
}

static bool narrow_domains(Capture *capture, const char *input, sqtt_error *err) {
    const CaptureOptions *options = &capture->options;
    IntMap wanted = {0};
    bool ok = !options->domain_names.count || keep_named_domains(capture, &wanted, err);
    intmap_free(&wanted);
    if (!ok || (options->domain && !keep_matching_domains(capture, err)))
        return false;
    return !options->shard.count || keep_shard(capture, input, err);
}

static Capture *capture_new(Context *context, Capture *parent, CaptureOptions *options, sqtt_error *err) {
    Capture *capture = new_zeroed(Capture);
    if (!capture) {
        options_free(options);
        fail_memory(err);
        return NULL;
    }
    capture->references = 1;
    capture->context = context_retain(context);
    capture->options = *options;
    *options = (CaptureOptions){0};
    if (parent) {
        capture->parent = capture_retain(parent);
        capture->state.parent = &parent->state;
        capture->search = parent->search;
        capture->found = parent->found;
    }
    return capture;
}

static Capture *capture_if(Capture *capture, bool ok) {
    if (ok)
        return capture;
    capture_release(capture);
    return NULL;
}

static bool open_inputs(Capture *capture, const char *const *inputs, size_t count, sqtt_error *err) {
    if (!(capture->search = new_zeroed(Search)))
        return fail_memory(err);
    capture->found = &capture->search->found;
    if (!combine_filters(capture, err) ||
        !search_inputs(capture->search, capture->context, inputs, count, &capture->options, err))
        return false;
    if (!sort_objects_by_process(&capture->search->found))
        return fail_memory(err);
    if (!make_inputs(capture, err))
        return false;
    for (size_t i = 0; i < capture->found->folders.count; i++)
        if (!vec_push(&capture->domains, &capture->inputs->domains[i]))
            return fail_memory(err);
    if (!narrow_domains(capture, inputs[0], err))
        return false;
    /* Files that were named by hand are checked even if no domain needs them. */
    return !capture->options.code_objects.count || object_files_load(capture->inputs->groups, err);
}

Capture *capture_open(Context *context, const char *const *inputs, size_t count, CaptureOptions *options,
                      sqtt_error *err) {
    Capture *capture = capture_new(context, NULL, options, err);
    return capture_if(capture, capture && open_inputs(capture, inputs, count, err));
}

static bool inherit(Capture *view, sqtt_error *err) {
    bool must_reread;
    if (!options_inherit(&view->options, &view->parent->options, &must_reread, err) || !combine_filters(view, err))
        return false;
    if (must_reread)
        return make_inputs(view, err);
    view->inputs = view->parent->inputs;
    return true;
}

static bool open_view(Capture *view, sqtt_error *err) {
    if (!inherit(view, err))
        return false;
    if (!inherit_domains(view, &view->parent->domains, &view->domains) ||
        !inherit_domains(view, &view->parent->other_domains, &view->other_domains))
        return fail_memory(err);
    return narrow_domains(view, "the capture", err);
}

Capture *capture_view(Capture *parent, CaptureOptions *options, sqtt_error *err) {
    Capture *view = capture_new(parent->context, parent, options, err);
    return capture_if(view, view && open_view(view, err));
}

static bool open_other_shards(Capture *view, sqtt_error *err) {
    bool must_reread;
    if (!options_inherit(&view->options, &view->parent->options, &must_reread, err) || !combine_filters(view, err))
        return false;
    view->options.keep_going = true;
    if (!make_inputs(view, err))
        return false;
    return inherit_domains(view, &view->parent->other_domains, &view->domains) || fail_memory(err);
}

Capture *capture_other_shards(Capture *capture, sqtt_error *err) {
    Capture *view = capture_new(capture->context, capture, &(CaptureOptions){0}, err);
    return capture_if(view, view && open_other_shards(view, err));
}

Capture *capture_retain(Capture *capture) {
    capture->references++;
    return capture;
}

static bool owns_inputs(const Capture *capture) {
    return !capture->parent || capture->inputs != capture->parent->inputs;
}

void capture_close(Capture *capture) {
    capture->state.is_closed = true;
    if (owns_inputs(capture))
        inputs_drop_caches(capture->inputs);
}

void capture_release(Capture *capture) {
    while (capture && !--capture->references) {
        Capture *parent = capture->parent;
        if (owns_inputs(capture))
            inputs_free(capture->inputs);
        if (!parent && capture->search) {
            search_free(capture->search);
            free(capture->search);
        }
        vec_free(&capture->domains);
        vec_free(&capture->other_domains);
        vec_free(&capture->runs);
        options_free(&capture->options);
        context_release(capture->context);
        free(capture);
        capture = parent;
    }
}

bool capture_has_file(const Capture *capture, FileKind kind) {
    for (size_t i = 0; i < capture->found->files.count; i++)
        if (capture->found->files.items[i].kind == kind)
            return true;
    return false;
}

static const char *use_of(FileKind kind) {
    if (kind == FILE_PPROF)
        return "a pprof profile suits svg, speedscope and folded, without --by or --isa";
    if (kind == FILE_FOLDED)
        return "folded stacks suit svg, speedscope and folded, without --by, --metric or --isa";
    return is_host_trace(kind) ? "a host-side trace suits timeline, dispatches and perfetto"
                               : "PC samples suit samples, svg and folded";
}

bool capture_insist_on_traces(const Capture *capture, sqtt_error *err) {
    const Discovery *found = capture->found;
    if (capture->domains.count || capture->other_domains.count || (found->objects.count && !found->folders.count))
        return true;
    if (found->folders.count)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: no trace folder has \"%s\" in its name, only a host-side trace",
                    found->folders.items[0].path, capture->domain_filter->bytes);
    const SideFile *file = found->files.items;
    if (file->kind == FILE_RAW_TRACE && capture->search->tally.examples[DIAGNOSTIC_UNREADABLE_FILE])
        return fail(err, SQTT_ERROR_NO_DATA, "%s", capture->search->tally.examples[DIAGNOSTIC_UNREADABLE_FILE]);
    return fail(err, SQTT_ERROR_NO_DATA, "%s: no thread trace here, which rocprofv3 --att collects; %s", file->path,
                use_of(file->kind));
}

/* The filter is for the trace folders if it fits one, and the runs are then kept for what they say about those. */
bool capture_list_runs(Capture *capture, sqtt_error *err) {
    HostRuns *runs = &capture->inputs->runs;
    if (capture->has_listed_runs)
        return true;
    if (!host_runs_list(runs, err))
        return false;
    if (!vec_reserve(&capture->runs, runs->count))
        return fail_memory(err);
    const Text *wanted = capture->domains.count ? NULL : capture->domain_filter;
    bool is_whole = false;
    for (size_t i = 0; wanted && i < runs->count; i++)
        is_whole |= is_whole_name(runs->items[i].name, wanted->bytes);
    for (size_t i = 0; i < runs->count; i++) {
        const Text *name = runs->items[i].name;
        if (name_filter_passes(wanted, name, NULL, NULL) && (!is_whole || is_whole_name(name, wanted->bytes)))
            capture->runs.items[capture->runs.count++] = &runs->items[i];
    }
    capture->has_listed_runs = true;
    return true;
}

#include "query/search.h"

#include "base/files.h"
#include "source/copies.h"
#include "source/raw_discovery.h"

static bool fail_without_traces(const char *input, const Discovery *found, sqtt_error *err) {
    const char *archive = found->notes.examples[DIAGNOSTIC_UNOPENED_ARCHIVE];
    if (archive)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: no thread trace here, but %s was not opened; give that as the input",
                    input, archive);
    return fail(err, SQTT_ERROR_NO_DATA,
                "%s: no thread trace here (no .att file, and no folder with filenames.json or wave files); collect one "
                "with rocprofv3 --att, and check that its kernel filter matches a kernel that ran%s%s",
                input, *found->refusal ? ". Passed over: " : "", found->refusal);
}

static size_t count_usable(const Discovery *found) {
    return found->folders.count + found->objects.count + found->files.count;
}

static bool search_input(Search *search, const char *input, bool keep_going, sqtt_error *err) {
    Discovery *found = &search->found;
    size_t before = count_usable(found);
    if (!discover(found, input, keep_going ? &search->tally : NULL, err))
        return false;
    if (count_usable(found) > before)
        return true;
    /* An input adds nothing when an earlier one held it already. */
    Discovery alone = {.context = found->context,
                       .assumes_folded = found->assumes_folded,
                       .most_unpacked_bytes = found->most_unpacked_bytes};
    bool ok = discover(&alone, input, NULL, err);
    if (ok && !count_usable(&alone))
        ok = fail_without_traces(input, &alone, err);
    discovery_free(&alone);
    return ok;
}

bool search_inputs(Search *search, Context *context, const char *const *inputs, size_t count,
                   const CaptureOptions *options, sqtt_error *err) {
    search->found.context = context;
    search->found.most_unpacked_bytes = (int64_t)options->max_unpacked_mb << 20;
    search->found.assumes_folded = options->folded_form != FOLDED_AUTO;
    for (size_t i = 0, failures = 0; i < count; i++) {
        /* A shell pattern gives these too. */
        if ((count > 1 && is_litter(chars_of_string(path_base_name(inputs[i]))) && ++failures < count) ||
            search_input(search, inputs[i], options->keep_going, err))
            continue;
        if (!options->keep_going || ++failures == count || (err->status != SQTT_ERROR_NO_DATA && !is_damage(err)))
            return false;
        tally_add(&search->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", err->message);
        search->lacks_inputs = true;
    }
    if (!(drop_copies(&search->found) || fail_memory(err)) ||
        !discover_raw_traces(&search->found, options->keep_going, &search->tally, err) ||
        !discover_totals(&search->found, err))
        return false;
    tally_move(&search->tally, &search->found.notes);
    const Texts *objects = &options->code_objects;
    return !objects->count || discover_use_objects(&search->found, objects->items, objects->count, err);
}

void search_free(Search *search) {
    discovery_free(&search->found);
    tally_clear(&search->tally);
}

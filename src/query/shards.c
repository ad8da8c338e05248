#include "query/shards.h"

#include "base/chars.h"
#include "base/files.h"
#include "source/folder/manifest.h"

bool shard_parse(Shard *shard, const char *text, sqtt_error *err) {
    char index[24] = "";
    const char *slash = strchr(text, '/');
    if (slash && slash - text < (ptrdiff_t)sizeof index)
        memcpy(index, text, (size_t)(slash - text));
    return (slash && parse_decimal(index, &shard->number) && parse_decimal(slash + 1, &shard->count) &&
            shard->number >= 1 && shard->number <= shard->count) ||
           fail(err, SQTT_ERROR_ARGUMENT, "shard \"%s\": expected I/N, with I from 1 to N", text);
}

static int compare_names(const void *a, const void *b) {
    return text_compare(*(const Text *const *)a, *(const Text *const *)b);
}

/* By the order of their names, which depends neither on the order of the inputs nor on where they are mounted. */
bool shard_divide(Capture *capture) {
    size_t count = capture->domains.count, kept = 0;
    const Text **names = new_array(const Text *, count);
    bool ok = names != NULL;
    for (size_t i = 0; ok && i < count; i++)
        names[i] = capture->domains.items[i].name;
    if (ok)
        qsort((void *)names, count, sizeof(const Text *), compare_names);
    for (size_t i = 0; ok && i < count; i++) {
        Domain domain = capture->domains.items[i];
        const Text **found = (const Text **)bsearch((const void *)&domain.name, (void *)names, count,
                                                    sizeof(const Text *), compare_names);
        if ((found - names) % capture->options.shard.count == capture->options.shard.number - 1)
            capture->domains.items[kept++] = domain;
        else
            ok = vec_push(&capture->other_domains, domain);
    }
    capture->domains.count = kept;
    free((void *)names);
    return ok;
}

static void swap_domains(Capture *capture) {
    Domains own = capture->domains;
    capture->domains = capture->other_domains;
    capture->other_domains = own;
    capture->is_visiting = !capture->is_visiting;
}

ShardVisit shard_enter_others(Capture *capture) {
    ShardVisit visit = {capture->tally, capture->options.keep_going};
    capture_drop_cached_traces(capture);
    swap_domains(capture);
    capture->tally = (Tally){0};
    capture->options.keep_going = true;
    return visit;
}

void shard_leave_others(Capture *capture, const ShardVisit *visit) {
    capture_drop_cached_traces(capture);
    swap_domains(capture);
    tally_clear(&capture->tally);
    capture->tally = visit->tally;
    capture->options.keep_going = visit->keep_going;
}

bool shard_others_have_records(const Capture *capture) {
    bool found = false;
    int64_t se;
    for (size_t i = 0; !found && !capture->is_visiting && i < capture->other_domains.count; i++) {
        sqtt_error ignored;
        Listing listing = {0};
        found = !listing_read(&listing, capture->other_domains.items[i].path->bytes, NULL, &ignored);
        for (size_t entry = 0; !found && entry < listing.entries.count; entry++)
            found = is_shaderdata_name(listing.entries.items[entry].name, &se);
        listing_free(&listing);
    }
    return found;
}

void shard_read_other_code(Capture *capture, size_t index, Code *code) {
    sqtt_error ignored;
    Tally tally = {0};
    Manifest manifest = {0};
    manifest_clear(&manifest);
    Path path;
    Reading reading = {capture->context, &capture->window, &tally, &ignored};
    const char *folder = capture->other_domains.items[index].path->bytes;
    if (!manifest_read(&manifest, folder, capture->options.jobs, &reading) ||
        !path_join(&path, folder, "code.json", &ignored) || !code_read(code, path.string, manifest.is_v2, &reading))
        code_clear(code);
    manifest_clear(&manifest);
    tally_clear(&tally);
}

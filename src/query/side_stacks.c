/* Profiles of inputs other than thread traces: folded files, and the commands of host-side traces. */
#include "base/hash.h"
#include "query/host_queries.h"
#include "query/stacks.h"

/* Stacks repeat, so whole ones are remembered until their text takes this much; and then looked up if that paid. */
enum { MAX_REMEMBERED_BYTES = 32 << 20 };

typedef struct {
    uint32_t node, length;
    char bytes[];
} KnownStack;

typedef struct {
    uint32_t end, node;
} FrameEnd;

typedef struct {
    Profile *profile;
    bool keeps_offsets, dropped_offsets;
    IntMap known;
    Arena texts;
    size_t remembered_bytes, recalled;
    Buffer last;        /* the stack that was split last; files are often sorted */
    VEC(FrameEnd) path; /* its frames but the leaf */
    int64_t whole, billionths;
} Folding;

static Chars without_offset(Folding *folding, Chars frame) {
    const char *plus = folding->keeps_offsets ? NULL : memrchr(frame.start, '+', chars_length(frame));
    if (!plus || plus == frame.start || frame.end - plus < 4 || plus[1] != '0' || plus[2] != 'x' ||
        plus + 3 + strspn(plus + 3, "0123456789abcdefABCDEF") < frame.end)
        return frame;
    folding->dropped_offsets = true;
    return (Chars){frame.start, plus};
}

/* An empty frame in the middle is one whose name is not known; at the end it is only a stray ';'. */
static uint32_t split_stack(Folding *folding, Chars stack) {
    Profile *profile = folding->profile;
    size_t shared = 0, most = min_size(folding->last.length, chars_length(stack));
    while (folding->last.bytes && shared + 8 <= most && !memcmp(stack.start + shared, folding->last.bytes + shared, 8))
        shared += 8;
    while (folding->path.count && vec_last(&folding->path)->end > shared)
        folding->path.count--;
    FrameEnd reached = folding->path.count ? *vec_last(&folding->path) : (FrameEnd){0, ROOT_NODE};
    for (Chars rest = {stack.start + reached.end, stack.end}; rest.start < rest.end && reached.node != NO_NODE;) {
        Chars frame = without_offset(folding, chars_take_until(&rest, ';'));
        const Text *name = intern_chars(profile->context, chars_length(frame) ? frame : chars_of_string("[unknown]"));
        reached = (FrameEnd){(uint32_t)(rest.start - stack.start), profile_child(profile, reached.node, name)};
        if (rest.start < rest.end && !vec_push(&folding->path, reached))
            return NO_NODE;
    }
    folding->last.length = 0;
    buffer_add(&folding->last, stack.start, chars_length(stack));
    return folding->last.failed ? NO_NODE : reached.node;
}

static uint32_t node_of_stack(Folding *folding, Chars stack) {
    size_t length = chars_length(stack);
    if (folding->remembered_bytes > MAX_REMEMBERED_BYTES && folding->recalled < folding->known.count)
        return split_stack(folding, stack);
    uint64_t key = hash_bytes(stack.start, length);
    const KnownStack *known = intmap_get_pointer(&folding->known, key);
    if (known && known->length == length && !memcmp(known->bytes, stack.start, length)) {
        folding->recalled++;
        return known->node;
    }
    uint32_t node = split_stack(folding, stack);
    KnownStack *entry = node != NO_NODE && (folding->remembered_bytes += length) < MAX_REMEMBERED_BYTES
                            ? arena_alloc(&folding->texts, sizeof *entry + length)
                            : NULL;
    if (entry) {
        *entry = (KnownStack){node, (uint32_t)length};
        memcpy(entry->bytes, stack.start, length);
        (void)intmap_put_pointer(&folding->known, key, entry); /* at worst, split again */
    }
    return node;
}

enum { MAX_FRAMES = 65536 };

static bool is_too_deep(Chars stack) {
    size_t frames = 1;
    for (const char *at = stack.start; chars_length(stack) >= MAX_FRAMES && at < stack.end - 1; at++)
        frames += *at == ';';
    return frames > MAX_FRAMES;
}

static bool add_line(void *data, const FoldedLine *line, const char **fault) {
    _Static_assert(MAX_FRAMES == 65536, "as the message says");
    Folding *folding = data;
    if (is_too_deep(line->stack)) {
        *fault = "a stack has more than 65536 frames";
        return false;
    }
    uint32_t node = node_of_stack(folding, line->stack);
    if (node == NO_NODE)
        return false;
    if (line->whole > MAX_CYCLE - folding->whole) {
        *fault = "the counts add up to more than 2^62";
        return false;
    }
    node_add(&folding->profile->nodes.items[node], line->whole, MISSING, line->executions);
    node_add_fraction(&folding->profile->nodes.items[node], line->billionths);
    folding->whole += line->whole;
    folding->billionths += line->billionths;
    return true;
}

static bool add_file(Folding *folding, Capture *capture, const SideFile *file, bool *are_all_cycles, Tally *tally,
                     sqtt_error *err) {
    Profile *profile = folding->profile;
    Reading reading = reading_with(&capture->inputs->decoding, tally, err);
    FoldedForm form = (FoldedForm)capture->options.folded_form;
    if (!folded_read(file, &form, add_line, folding, &reading)) {
        profile->partial = true;
        return reading_tolerates(&reading);
    }
    *are_all_cycles &= form == FOLDED_COUNTS;
    return form != FOLDED_AFTER || capture->options.folded_form == FOLDED_AFTER ||
           profile_add_note(profile,
                            intern_format(capture->context,
                                          "%s: every line ends in two numbers, so it is read as a difference, and "
                                          "weighed by the second; --folded-form chooses otherwise",
                                          file->path),
                            err);
}

static bool add_notes(const Folding *folding, sqtt_error *err) {
    Profile *profile = folding->profile;
    Context *context = profile->context;
    int64_t thousandths = (folding->billionths + BILLION / 2000) / (BILLION / 1000);
    return (!folding->dropped_offsets ||
            profile_add_note(
                profile,
                intern_string(context, "offsets such as +0x1c are dropped from the frames; --keep-offsets keeps them"),
                err)) &&
           (!folding->billionths ||
            profile_add_note(
                profile,
                intern_format(
                    context, "the counts have fractions and add up to %lld.%03d; each stack is rounded once, on output",
                    (long long)folding->whole + thousandths / 1000, (int)(thousandths % 1000)),
                err)) &&
           (folding->whole || folding->billionths ||
            profile_add_note(
                profile, intern_string(context, "no line of the folded input has a stack and a count above 0"), err));
}

Profile *folded_stacks(Capture *capture, sqtt_error *err) {
    Folding folding = {.profile = profile_new(capture->context, err), .keeps_offsets = capture->options.keep_offsets};
    Tally tally = {0};
    bool ok = folding.profile != NULL, are_all_cycles = true;
    for (size_t i = 0; ok && i < capture->found->files.count; i++)
        ok = capture->found->files.items[i].kind != FILE_FOLDED ||
             add_file(&folding, capture, &capture->found->files.items[i], &are_all_cycles, &tally, err);
    ok = ok && add_notes(&folding, err) &&
         (are_all_cycles || (folding.profile->unit = intern_string(capture->context, "counts")) || fail_memory(err));
    if (ok && !capture->inputs->has_reported_folded)
        tally_move(&capture->inputs->tally, &tally);
    capture->inputs->has_reported_folded |= ok;
    tally_clear(&tally);
    intmap_free(&folding.known);
    arena_free(&folding.texts);
    buffer_free(&folding.last);
    vec_free(&folding.path);
    return profile_if(folding.profile, ok);
}

static bool add_commands(Profile *profile, const HostTrace *trace) {
    const Text *kinds[COMMAND_KIND_COUNT];
    for (int kind = 0; kind < COMMAND_KIND_COUNT; kind++)
        kinds[kind] = intern_string(profile->context, COMMAND_KIND_NAMES[kind]);
    for (size_t i = 0; i < trace->commands.count; i++) {
        const Command *command = &trace->commands.items[i];
        uint32_t kind =
            profile_child(profile, profile_child(profile, ROOT_NODE, command->queue->device), kinds[command->kind]);
        uint32_t node = profile_child(profile, kind, command->name);
        if (node == NO_NODE)
            return false;
        node_add(&profile->nodes.items[node], command->stop - command->start, 1, MISSING);
    }
    return true;
}

Profile *command_stacks(Capture *capture, sqtt_error *err) {
    Profile *profile = profile_new(capture->context, err);
    bool ok = profile && capture_list_runs(capture, err) &&
              ((profile->unit = intern_string(capture->context, "ns")) || fail_memory(err));
    for (size_t i = 0; ok && i < capture->runs.count; i++) {
        LoadedRun *run = capture_load_run(capture, capture->runs.items[i], err);
        ok = run && (add_commands(profile, &run->trace) || fail_memory(err));
        profile->partial |= capture->runs.items[i]->is_partial;
        run_release(run);
    }
    return profile_if(
        profile,
        ok && (profile_has_weight(profile) ||
               profile_add_note(profile,
                                intern_string(capture->context,
                                              "no command has device times; rocprofv3 --kernel-trace records them"),
                                err)));
}

#include "query/options.h"

#include <stddef.h>

#include "isa/targets.h"
#include "source/raw_settings.h"

#define STORED_IN(member) offsetof(CaptureOptions, member), sizeof(__typeof__(((CaptureOptions *)0)->member))
#define OPTION(name, kind, effect) #name, OPTION_##kind, VIEW_##effect, STORED_IN(name)
#define PLACE(name) #name, OPTION_PLACES, VIEW_NARROWS, STORED_IN(places)

static bool check_load_address(const char *text, sqtt_error *err) {
    return parse_load_address(text, &(int64_t){0}, &(uint64_t){0}) ||
           fail(err, SQTT_ERROR_ARGUMENT, "load address \"%s\": expected ID=ADDRESS, as in 1=0x7f0000006000", text);
}

static bool check_folder(const char *path, sqtt_error *err) {
    struct stat status;
    return (!stat(path, &status) && S_ISDIR(status.st_mode)) ||
           fail(err, SQTT_ERROR_ARGUMENT, "%s: there is no such folder of source files", path);
}

static bool check_architecture(const char *name, sqtt_error *err) {
    return targets_named(name) || is_target_name(name) ||
           fail(err, SQTT_ERROR_ARGUMENT,
                "architecture \"%s\": expected cdna1 to cdna4, rdna1 to rdna4, or a target such as gfx942", name);
}

bool parse_matrix_cycles(const char *text, Chars *opcode, int64_t *cycles) {
    Chars rest = chars_of_string(text);
    *opcode = chars_take_until(&rest, '=');
    return chars_length(*opcode) && parse_decimal(rest.start, cycles) && *cycles >= 1 && *cycles <= INT32_MAX;
}

static bool check_cycles(const char *text, sqtt_error *err) {
    return parse_matrix_cycles(text, &(Chars){0}, &(int64_t){0}) ||
           fail(err, SQTT_ERROR_ARGUMENT, "cycles \"%s\": expected OPCODE=CYCLES, with a positive whole number", text);
}

const OpenOption OPEN_OPTIONS[] = {
    {PLACE(se), .help = "only these shader engines, as in 0 or 0,2-3"},
    {PLACE(cu), .help = "only these compute units"},
    {PLACE(simd), .help = "only these SIMDs"},
    {PLACE(slot), .help = "only these wave slots", .alias = "wave"},
    {PLACE(dispatch), .help = "only these dispatches of each trace folder, counted from 1"},
    {OPTION(kernel, TEXT, NARROWS),
     .help = "only kernels with this in their name or symbol, or the build of this label", .value = "TEXT"},
    {OPTION(domain, TEXT, NARROWS), .help = "only trace folders, or else runs, of this name or with this in it",
     .value = "TEXT"},
    {OPTION(shard, SHARD, NARROWS), .help = "only the Ith of N shares of the trace folders, from 1; see merge",
     .value = "I/N"},
    {OPTION(code_objects, TEXTS, REFUSES), .help = "take funcmaps and code from this file, not from those found",
     .value = "FILE"},
    {OPTION(source_dir, TEXTS, REREADS), .help = "look for source files under this folder", .value = "FOLDER",
     .check = check_folder},
    {OPTION(library_path, TEXTS, REREADS), .help = "source files with this in their path are no place of your own",
     .value = "TEXT"},
    {OPTION(architecture, TEXT, REREADS), .help = "the GPU, such as gfx942 or cdna3 (default: by the capture)",
     .value = "NAME", .check = check_architecture},
    {OPTION(cycles, TEXTS, REREADS), .help = "the nominal cycles of a matrix instruction", .value = "OPCODE=N",
     .check = check_cycles},
    {OPTION(own_code, FLAG, REPLACES), .help = "list only the code of the functions that the selected waves ran"},
    {OPTION(no_source, FLAG, REPLACES), .help = "withhold the text of source files from every report"},
    {OPTION(from_raw, FLAG, REREADS), .help = "decode the .att files even where there is a ui_output folder"},
    {OPTION(load_address, TEXTS, REREADS), .help = "where a code object was loaded, if a raw trace does not say",
     .value = "ID=ADDRESS", .check = check_load_address},
    {OPTION(objdump, TEXT, REREADS), .help = "the llvm-objdump that gives a raw trace its operands, or none",
     .value = "PROGRAM"},
    {OPTION(counter_names, TEXT, REREADS), .help = "the counters of a raw trace, in their order", .value = "A,B"},
    {OPTION(regions, REGIONS, REPLACES),
     .help = "a scope in place of markers: NAME=FROM..TO, NAME=FILE:FIRST-LAST or barriers", .flag = "region",
     .value = "SPEC"},
    {OPTION(no_demangle, FLAG, REREADS), .help = "show symbols as they are written"},
    {OPTION(raw_clock, FLAG, REPLACES), .help = "do not correct marker times by their packed clock"},
    {OPTION(folded_form, CHOICE, REPLACES),
     .help = "how folded lines end: in one number, two (a difference) or AMD's three", .choices = FOLDED_FORM_NAMES},
    {OPTION(keep_offsets, FLAG, REPLACES), .help = "leave offsets such as +0x1c on folded frames"},
    {OPTION(keep_going, FLAG, REREADS), .help = "warn of a damaged file and use the rest"},
    {OPTION(max_unpacked_mb, COUNT, REFUSES), .help = "how large an archive may be once unpacked"},
    {OPTION(store_mb, COUNT, REREADS), .help = "memory for decoded instructions; the rest go to $TMPDIR (default: 64)"},
    {OPTION(one_pass, FLAG, REREADS), .help = "keep no decoded instructions for a later question"},
    {OPTION(jobs, COUNT, REREADS), .help = "threads (default: one for each CPU that it may use)", .letter = "j"},
    {0},
};

static bool is_spelled(const char *spelling, const char *name, size_t length) {
    return spelling && chars_are((Chars){name, name + length}, spelling);
}

const OpenOption *open_option_named(const char *name, size_t length) {
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++)
        if (is_spelled(option->name, name, length) || is_spelled(option->alias, name, length))
            return option;
    return NULL;
}

bool refuse_option(const char *name, const char *text, sqtt_error *err) {
    return fail(err, SQTT_ERROR_ARGUMENT, "\"%s%s%s\" is not a valid option here", name, text ? "=" : "",
                text ? text : "");
}

static bool read_shard(Shard *shard, const char *text, sqtt_error *err) {
    const char *at = text;
    if (read_decimal(&at, &shard->number) && read_prefix(&at, "/") && parse_decimal(at, &shard->count) &&
        shard->number >= 1 && shard->number <= shard->count)
        return true;
    return fail(err, SQTT_ERROR_ARGUMENT, "shard \"%s\": expected I/N, with I from 1 to N", text);
}

static bool allow_place(Conditions *places, const Text *column, int64_t value) {
    Condition *condition = NULL;
    for (size_t i = 0; i < places->count; i++)
        condition = places->items[i]->column == column ? places->items[i] : condition;
    if (!condition && !(condition = conditions_add(places, column, TYPE_INTEGER)))
        return false;
    condition->has_allowed = true;
    return intmap_put(&condition->allowed, (uint64_t)value, 1);
}

bool read_choice(int *choice, const char *name, const char *const *choices, const char *text, sqtt_error *err) {
    for (*choice = 0; choices[*choice]; ++*choice)
        if (!strcmp(text, choices[*choice]))
            return true;
    return refuse_option(name, text, err);
}

bool options_set(CaptureOptions *options, Context *context, const OpenOption *option, const char *text,
                 sqtt_error *err) {
    void *member = (char *)options + option->offset;
    int64_t number = 0;
    bool is_numeric = option->kind == OPTION_COUNT || option->kind == OPTION_PLACES;
    options->given |= option_bit(option);
    if (!text) {
        if (option->kind != OPTION_FLAG)
            return refuse_option(option->name, text, err);
        *(bool *)member = true;
        return true;
    }
    if (is_numeric && !parse_decimal(text, &number))
        return refuse_option(option->name, text, err);
    if (option->check && !option->check(text, err))
        return false;
    const Text *interned = intern_string(context, text);
    if (!interned)
        return fail_memory(err);
    switch (option->kind) {
    case OPTION_COUNT:
        *(int *)member = (int)min_i64(number, INT32_MAX);
        return true;
    case OPTION_CHOICE:
        return read_choice(member, option->name, option->choices, text, err);
    case OPTION_TEXT:
        *(const Text **)member = interned;
        return true;
    case OPTION_SHARD:
        return read_shard(member, text, err);
    case OPTION_PLACES:
        return allow_place(member, intern_string(context, option->name), number) || fail_memory(err);
    case OPTION_TEXTS:
        return vec_push((Texts *)member, interned) || fail_memory(err);
    case OPTION_REGIONS:
        return regions_add(member, context, text, err);
    default:
        return refuse_option(option->name, text, err);
    }
}

static bool copy_texts(Texts *to, const Texts *from) {
    for (size_t i = 0; i < from->count; i++)
        if (!vec_push(to, from->items[i]))
            return false;
    return true;
}

bool options_inherit(CaptureOptions *view, const CaptureOptions *capture, bool *must_reread, sqtt_error *err) {
    *must_reread = false;
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++) {
        char *own = (char *)view + option->offset;
        const char *inherited = (const char *)capture + option->offset;
        bool is_given = view->given & option_bit(option);
        if (is_given && option->effect == VIEW_REFUSES)
            return fail(err, SQTT_ERROR_ARGUMENT, "'%s' decides which files are found, so a view cannot have its own",
                        option->name);
        if (is_given && option->effect == VIEW_REREADS)
            *must_reread |= memcmp(own, inherited, option->size) != 0;
        if (is_given || (option->effect != VIEW_REPLACES && option->effect != VIEW_REREADS))
            continue;
        if (option->kind != OPTION_TEXTS)
            memcpy(own, inherited, option->size);
        else if (!copy_texts((void *)own, (const void *)inherited))
            return fail_memory(err);
    }
    return true;
}

void options_free(CaptureOptions *options) {
    conditions_free(&options->places);
    vec_free(&options->domain_names);
    vec_free(&options->code_objects);
    vec_free(&options->load_address);
    vec_free(&options->source_dir);
    vec_free(&options->cycles);
    vec_free(&options->library_path);
}

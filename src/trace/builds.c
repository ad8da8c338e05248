#include "trace/builds.h"

#include <zlib.h>

#include "trace/kernels.h"
#include "trace/wave_stream.h"

enum { LABEL_DIGITS = 8 };

uint32_t digest_add(uint32_t digest, const void *bytes, size_t length) {
    return (uint32_t)crc32_z(digest, bytes, length);
}

const Text *build_label(Context *context, uint32_t digest) {
    return intern_format(context, "b%0*x", LABEL_DIGITS, digest);
}

bool filter_names_a_build(const Text *filter) {
    for (const char *part = filter ? filter->bytes : NULL; filter && part <= filter->bytes + filter->length;
         part += strlen(part) + 1)
        if (*part == 'b' && strspn(part + 1, "0123456789abcdef") == LABEL_DIGITS && !part[1 + LABEL_DIGITS])
            return true;
    return false;
}

static bool take_first_row(void *data, const TracedWave *traced) {
    const Code *code = data;
    InstructionWalk walk = traced->instructions;
    for (Instruction at; next_instruction(&walk, &at);) {
        if (at.row < 0)
            continue;
        int32_t function = code->rows.items[at.row].function;
        traced->wave->kernel->function = function == NO_FUNCTION ? NULL : &code->functions.items[function];
        break;
    }
    return true;
}

/* Adds the symbols that several functions have, as the builds of an autotuner do. */
static bool find_shared_symbols(const Code *code, IntMap *shared) {
    for (size_t i = 0; i < code->functions.count; i++) {
        const CodeFunction *function = &code->functions.items[i];
        if (function->symbol && code_function_named(code, function->symbol) != function &&
            !intmap_put(shared, function->symbol->id, 1))
            return false;
    }
    return true;
}

/* A kernel that is known only by such a symbol is the function in which its first traced wave began. */
static bool ask_waves(Trace *trace, const IntMap *shared, sqtt_error *err) {
    WaveList waves = {0};
    IntMap is_asked = {0};
    bool ok = true;
    for (size_t i = 0; ok && shared->count && i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        const Kernel *kernel = wave->kernel;
        if (wave->is_traced && !kernel->function && kernel->symbol && intmap_get(shared, kernel->symbol->id) &&
            !intmap_get(&is_asked, (uintptr_t)kernel))
            ok = (intmap_put(&is_asked, (uintptr_t)kernel, 1) && vec_push(&waves, wave)) || fail_memory(err);
    }
    if (ok && waves.count)
        ok = waves_visit(trace, &waves, WAVES_READ_AGAIN, take_first_row, &trace->code, &(bool){false}, err);
    intmap_free(&is_asked);
    vec_free(&waves);
    return ok;
}

bool builds_find_functions(Trace *trace, sqtt_error *err) {
    IntMap shared = {0};
    bool ok = find_shared_symbols(&trace->code, &shared) || fail_memory(err);
    for (size_t i = 0; ok && i < trace->kernels.count; i++) {
        Kernel *kernel = trace->kernels.items[i];
        if (kernel->entry.address != MISSING)
            kernel->function = function_entered_at(&trace->code, kernel->entry);
        /* Not all code has addresses. */
        if (!kernel->function && kernel->symbol && !intmap_get(&shared, kernel->symbol->id))
            kernel->function = code_function_named(&trace->code, kernel->symbol);
    }
    ok = ok && ask_waves(trace, &shared, err);
    for (size_t i = 0; ok && i < trace->kernels.count; i++) {
        Kernel *kernel = trace->kernels.items[i];
        if (kernel->function && kernel->entry.address == MISSING)
            kernel->entry = (CodeAddress){kernel->function->code_object, kernel->function->address};
    }
    intmap_free(&shared);
    return ok;
}

/* Code that has no labels is that of the one kernel whose waves were traced. NULL if there is no such kernel. */
static Kernel *owner_of_unlabelled_code(const Trace *trace) {
    Kernel *owner = NULL;
    for (size_t i = 0; !trace->code.functions.count && trace->code.rows.count && i < trace->waves.count; i++) {
        const Wave *wave = &trace->waves.items[i];
        if (wave->id == NO_WAVE_ID)
            continue;
        if (owner && owner != wave->kernel)
            return NULL;
        owner = wave->kernel;
    }
    return owner;
}

/* Without a comment, which may hold its address. */
static uint32_t add_instruction(uint32_t digest, const Text *text) {
    const char *comment = strstr(text->bytes, "//");
    Chars own = chars_trim(comment ? (Chars){text->bytes, comment} : chars_of_text(text));
    return digest_add(digest_add(digest, own.start, chars_length(own)), "\n", 1);
}

bool builds_label_by_text(Trace *trace) {
    const Code *code = &trace->code;
    const Kernel *owner = owner_of_unlabelled_code(trace);
    uint32_t *digests = new_array(uint32_t, code->functions.count + 1); /* the first is of the rows with no function */
    for (size_t i = 0; digests && i < code->rows.count; i++) {
        uint32_t *digest = &digests[code->rows.items[i].function + 1];
        *digest = add_instruction(*digest, code->rows.items[i].text);
    }
    bool ok = digests != NULL;
    for (size_t i = 0; ok && i < trace->kernels.count; i++) {
        Kernel *kernel = trace->kernels.items[i];
        if (kernel->build || !(kernel->function || kernel == owner))
            continue;
        uint32_t digest = digests[kernel->function ? kernel->function - code->functions.items + 1 : 0];
        ok = (kernel->build = build_label(trace_context(trace), digest)) != NULL;
    }
    free(digests);
    return ok;
}

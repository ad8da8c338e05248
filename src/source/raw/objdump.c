#include "source/raw/objdump.h"

#include <stdio.h>

#include "base/processes.h"

/* Starting the program again costs about as much as this much code that nobody needs. */
enum { WIDEST_GAP = 32 << 10 };

/* The first is under $ROCM_PATH. */
static const char *const PLACES[] = {"llvm/bin/llvm-objdump", "/opt/rocm/llvm/bin/llvm-objdump",
                                     "llvm-objdump",          "llvm-objdump-23",
                                     "llvm-objdump-22",       "llvm-objdump-21",
                                     "llvm-objdump-20",       "llvm-objdump-19"};

/* Stretches that one run covers, by address. */
typedef struct {
    const ObjectCode *object;
    Stretch *const *stretches;
    size_t count, taken;
} Run;

/* "\tTEXT // ADDRESS: WORD WORD". A branch keeps its own text, since LLVM may name a label in place of the distance. */
static bool take_line(Run *run, Chars line, Context *context) {
    const char *comment = memmem(line.start, chars_length(line), "// ", 3);
    if (!comment || *line.start != '\t')
        return true;
    char *rest;
    uint64_t address = strtoull(comment + 3, &rest, 16);
    Stretch *stretch = object_code_find(run->object, address);
    size_t position = stretch ? stretch_position(stretch, address) : 0;
    if (!stretch || position == stretch->instructions.count)
        return true;
    ObjectInstruction *instruction = &stretch->instructions.items[position];
    Chars text = chars_trim((Chars){line.start, comment});
    size_t size = strspn(rest, ": 0123456789ABCDEF") / strlen(" 01234567") * 4;
    if (instruction->address != address || instruction->size != size || chars_start_with(text, "."))
        return true;
    run->taken++;
    return instruction->operands.is_branch || (instruction->whole_text = intern_chars(context, text));
}

static bool run_program(Run *run, const char *program, Context *context, sqtt_error *err) {
    const FoundObject *file = run->object->file;
    char start[48], stop[48];
    Path scratch;
    snprintf(start, sizeof start, "--start-address=0x%llx", (unsigned long long)run->stretches[0]->start);
    snprintf(stop, sizeof stop, "--stop-address=0x%llx", (unsigned long long)run->stretches[run->count - 1]->end);
    /* A relative name could pass for an option, or for a file of them. */
    const char *path = mounted_path(file->mount, file->path, &scratch);
    Buffer name = {0}, output = {0};
    buffer_format(&name, "%s%s", path[0] == '/' ? "" : "./", path);
    bool ok = process_output((const char *const[]){program, "-d", "-z", start, stop, buffer_string(&name), NULL},
                             &output, context, err);
    const char *bytes = buffer_string(&output);
    for (Chars rest = {bytes, bytes + output.length}; ok && chars_length(rest);)
        ok = take_line(run, chars_take_until(&rest, '\n'), context) || fail_memory(err);
    buffer_free(&name);
    buffer_free(&output);
    if (ok && !run->taken)
        return fail(err, SQTT_ERROR_IO, "%s: it printed no instruction", program);
    for (size_t i = 0; ok && i < run->count; i++)
        run->stretches[i]->is_disassembled = true;
    return ok;
}

static bool run_named(Run *run, const char *program, Context *context, sqtt_error *err) {
    if (!strcmp(program, "none") || run_program(run, program, context, err))
        return true;
    sqtt_error cause = *err;
    return is_damage(&cause) &&
           fail(err, cause.status, "%s: --objdump cannot disassemble it: %s", run->object->file->path, cause.message);
}

static bool run_any(Run *run, Objdump *objdump, Context *context, sqtt_error *err) {
    const char *rocm = getenv("ROCM_PATH");
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        Path path;
        if (objdump->failed >> i & 1 || (!i && !(rocm && *rocm && path_join(&path, rocm, PLACES[0], err))))
            continue;
        if (run_program(run, i ? PLACES[i] : path.string, context, err))
            return true;
        if (!is_damage(err))
            return false;
        objdump->failed |= 1U << i;
    }
    return true;
}

static int by_start(const void *left, const void *right) {
    const Stretch *a = *(Stretch *const *)left, *b = *(Stretch *const *)right;
    return (a->start > b->start) - (a->start < b->start);
}

static uint64_t key_of(const Stretch *stretch) {
    return (uint64_t)stretch->digest << 32 | (uint32_t)stretch->start;
}

/* Gives whether an equal stretch has been disassembled. */
static bool copy_texts(const Objdump *objdump, Stretch *stretch) {
    const Stretch *twin = intmap_get_pointer(&objdump->done, key_of(stretch));
    size_t count = stretch->instructions.count;
    bool is_equal = twin && twin->start == stretch->start && twin->instructions.count == count;
    for (size_t i = 0; is_equal && i < count; i++)
        is_equal = twin->instructions.items[i].text == stretch->instructions.items[i].text;
    for (size_t i = 0; is_equal && i < count; i++)
        stretch->instructions.items[i].whole_text = twin->instructions.items[i].whole_text;
    return stretch->is_disassembled = is_equal;
}

static bool run_all(Objdump *objdump, const ObjectCode *object, Stretch **stretches, size_t count, Context *context,
                    sqtt_error *err) {
    qsort((void *)stretches, count, sizeof(Stretch *), by_start);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && stretches[end]->start < stretches[end - 1]->end + WIDEST_GAP)
            end++;
        Run run = {object, stretches + first, end - first, 0};
        if (!(objdump->program ? run_named(&run, objdump->program->bytes, context, err)
                               : run_any(&run, objdump, context, err)))
            return false;
    }
    return true;
}

bool disassemble(Objdump *objdump, const ObjectCode *object, Stretch **stretches, size_t count, Context *context,
                 sqtt_error *err) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        Stretch *stretch = stretches[i];
        if (!object_code_digest(object, stretch, err))
            return false;
        if (!copy_texts(objdump, stretch)) {
            stretches[i] = stretches[left];
            stretches[left++] = stretch;
        }
    }
    if (!run_all(objdump, object, stretches, left, context, err))
        return false;
    for (size_t i = 0; i < left; i++)
        if (stretches[i]->is_disassembled && !intmap_put_pointer(&objdump->done, key_of(stretches[i]), stretches[i]))
            return fail_memory(err);
    return true;
}

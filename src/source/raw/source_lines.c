#include "source/raw/source_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "format/elf_file.h"

enum { DEEPEST_NESTING = 256 };

typedef struct {
    const char *file;
    Dwarf_Word line;
    size_t caller; /* from 1; or 0 */
} Call;

/* One stretch, in one compilation unit. */
typedef struct {
    Stretch *stretch;
    Dwarf_Files *files;
    const char *folder; /* that it was compiled in; or NULL */
    VEC(Call) calls;
    size_t *innermost; /* for each instruction, its call, from 1 */
    Buffer text;
} Placing;

typedef enum { NO_RANGES, ELSEWHERE, OVERLAPS } Reach;

/* Puts the instructions that it covers into `call`, unless that is 0. */
static Reach cover(const Placing *placing, Dwarf_Die *entry, size_t call) {
    const Stretch *stretch = placing->stretch;
    Reach reach = NO_RANGES;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        reach = reach == OVERLAPS || (start < stretch->end && end > stretch->start) ? OVERLAPS : ELSEWHERE;
        for (size_t i = stretch_position(stretch, start), last = stretch_position(stretch, end); call && i < last; i++)
            placing->innermost[i] = call;
    }
    return reach;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) ? 0 : number;
}

static bool find_calls(Placing *placing, Dwarf_Die *parent, size_t caller, int depth) {
    Dwarf_Die entry;
    for (int status = dwarf_child(parent, &entry); !status; status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        size_t own = caller;
        if (tag != DW_TAG_namespace && cover(placing, &entry, 0) != OVERLAPS)
            continue;
        if (tag == DW_TAG_inlined_subroutine) {
            const char *file = dwarf_filesrc(placing->files, number_of(&entry, DW_AT_call_file), NULL, NULL);
            if (!vec_push(&placing->calls, (Call){file, number_of(&entry, DW_AT_call_line), caller}))
                return false;
            cover(placing, &entry, own = placing->calls.count);
        }
        if (depth < DEEPEST_NESTING && !find_calls(placing, &entry, own, depth + 1))
            return false;
    }
    return true;
}

static void write_location(Placing *placing, const char *file, Dwarf_Word line) {
    if (file && file[0] != '/' && placing->folder && !starts_with(file, placing->folder))
        buffer_format(&placing->text, "%s/", placing->folder);
    buffer_add_string(&placing->text, file ? file : "?");
    buffer_format(&placing->text, line ? ":%llu" : ":?", (unsigned long long)line);
}

static const Text *chain_of(Placing *placing, Dwarf_Line *line, size_t call, Context *context) {
    int number = 0;
    dwarf_lineno(line, &number);
    placing->text.length = 0;
    write_location(placing, dwarf_linesrc(line, NULL, NULL), (unsigned)number);
    for (; call; call = placing->calls.items[call - 1].caller) {
        buffer_add_string(&placing->text, " -> ");
        write_location(placing, placing->calls.items[call - 1].file, placing->calls.items[call - 1].line);
    }
    return intern_buffer(context, &placing->text);
}

/* An entry of the line table reaches to the next, and has the calls of its first instruction. */
static bool apply_lines(Placing *placing, Dwarf_Lines *lines, size_t count, Context *context) {
    Stretch *stretch = placing->stretch;
    for (size_t i = 0; i + 1 < count; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        Dwarf_Addr start, end;
        bool ends_sequence;
        if (dwarf_lineaddr(line, &start) || dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &end) ||
            start >= stretch->end || end <= stretch->start || dwarf_lineendsequence(line, &ends_sequence) ||
            ends_sequence)
            continue;
        size_t first = stretch_position(stretch, start), last = stretch_position(stretch, end);
        const Text *chain = first < last ? chain_of(placing, line, placing->innermost[first], context) : NULL;
        if (first < last && !chain)
            return false;
        while (first < last)
            stretch->instructions.items[first++].source = chain;
    }
    return true;
}

static bool place_in_unit(Stretch *stretch, Dwarf_Die *unit, Context *context) {
    Dwarf_Attribute attribute;
    Placing placing = {stretch, .folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute))};
    Dwarf_Lines *lines;
    size_t count;
    if (cover(&placing, unit, 0) == ELSEWHERE || dwarf_getsrclines(unit, &lines, &count) ||
        dwarf_getsrcfiles(unit, &placing.files, NULL))
        return true;
    placing.innermost = new_array(size_t, stretch->instructions.count);
    bool ok = placing.innermost && find_calls(&placing, unit, 0, 0) && apply_lines(&placing, lines, count, context);
    free(placing.innermost);
    vec_free(&placing.calls);
    buffer_free(&placing.text);
    return ok;
}

/* libdw 0.188 reads past the end of a section of strings whose last is not ended. */
static bool strings_are_ended(const ElfFile *file) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, file->section_names, header.sh_name) : NULL;
        Elf_Data *data = name && strstr(name, "_str") && !strstr(name, "_offsets") ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
            return false;
    }
    return true;
}

/* Clang writes no index of addresses, so every unit is asked. */
bool find_source_lines(const ObjectCode *object, Stretch *const *stretches, size_t count, Context *context,
                       sqtt_error *err) {
    ElfFile file;
    bool ok = elf_file_open(&file, object->file->mount, object->file->path, err);
    Dwarf *dwarf = ok ? dwarf_begin_elf(file.elf, DWARF_C_READ, NULL) : NULL;
    Dwarf_Die entry;
    bool is_usable = dwarf && strings_are_ended(&file);
    for (Dwarf_CU *unit = NULL; ok && is_usable && !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL);)
        for (size_t i = 0; ok && entry.addr && i < count; i++)
            ok = place_in_unit(stretches[i], &entry, context) || fail_memory(err);
    dwarf_end(dwarf);
    return elf_file_close(&file, ok, err);
}

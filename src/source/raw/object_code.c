#include "source/raw/object_code.h"

#include <stdio.h>

#include "format/elf_file.h"
#include "trace/builds.h"

typedef VEC(Stretch) Stretches;

static int by_start(const void *left, const void *right) {
    const Stretch *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->file_offset < b->file_offset ? -1 : a->file_offset > b->file_offset;
}

/* Their `file_offset` is for now their order, so that the first of two aliases wins. */
static bool find_functions(Elf *elf, Stretches *functions) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++)
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF &&
                !vec_push(functions,
                          (Stretch){entry.st_value, entry.st_size ? entry.st_value + entry.st_size : UINT64_MAX,
                                    functions->count, header.sh_link, .name = entry.st_name}))
                return false;
    }
    vec_sort(functions, by_start);
    return true;
}

static bool add_stretch(ObjectCode *object, const GElf_Shdr *section, Stretch stretch, uint64_t limit) {
    stretch.end = stretch.end < limit ? stretch.end : limit;
    stretch.file_offset = section->sh_offset + (stretch.start - section->sh_addr);
    return stretch.start >= stretch.end || vec_push(&object->stretches, stretch);
}

/* A function ends where the next begins, whatever its symbol says. */
static bool divide_section(ObjectCode *object, const GElf_Shdr *section, const Stretches *functions) {
    Stretch open = {.start = section->sh_addr, .end = UINT64_MAX};
    uint64_t end = section->sh_addr + section->sh_size;
    for (size_t i = 0; i <= functions->count; i++) {
        const Stretch *next = i < functions->count ? &functions->items[i] : &(Stretch){.start = end};
        bool is_alias = open.string_table && next->start == open.start;
        if (i < functions->count && (next->start < section->sh_addr || next->start >= end || is_alias))
            continue;
        if (!add_stretch(object, section, open, next->start) ||
            !add_stretch(object, section, (Stretch){.start = open.end > open.start ? open.end : open.start, .end = end},
                         next->start))
            return false;
        open = *next;
    }
    return true;
}

static bool divide_code(ObjectCode *object, Elf *elf) {
    enum { MOST_SECTIONS = 64 };
    Stretches functions = {0};
    bool ok = find_functions(elf, &functions);
    int count = 0;
    for (Elf_Scn *section = NULL; ok && count < MOST_SECTIONS && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS && header.sh_flags & SHF_EXECINSTR &&
            (header.sh_addr | header.sh_size | header.sh_offset) < MAX_CYCLE / 2) {
            ok = divide_section(object, &header, &functions);
            count++;
        }
    }
    vec_free(&functions);
    vec_sort(&object->stretches, by_start);
    return ok;
}

bool object_code_index(ObjectCode *object, sqtt_error *err) {
    ElfFile file;
    GElf_Ehdr header;
    if (object->is_indexed)
        return true;
    bool ok = elf_file_open(&file, object->file->mount, object->file->path, err);
    if (ok && gelf_getehdr(file.elf, &header) && header.e_machine == EM_AMDGPU) {
        object->architecture = elf_architecture(&file);
        ok = divide_code(object, file.elf) || fail_memory(err);
    }
    if (!(ok = elf_file_close(&file, ok, err)))
        vec_free(&object->stretches);
    return object->is_indexed = ok || is_damage(err);
}

Stretch *object_code_find(const ObjectCode *object, uint64_t address) {
    size_t low = 0, high = object->stretches.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (object->stretches.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < object->stretches.items[low - 1].end ? &object->stretches.items[low - 1] : NULL;
}

Architectures object_code_architectures(const ObjectCode *object, int generation) {
    const char *name = generation_numbered(generation)->name;
    if (object->architecture && !starts_with(object->architecture, name))
        return 0;
    Targets own = object->architecture ? targets_named(object->architecture) : 0;
    return architectures_of((own ? own : targets_named(name)) & ~targets_with_unknown_tokens());
}

static bool list_words(Stretch *stretch, const char *bytes, const Mnemonics *mnemonics, Context *context) {
    Buffer text = {0};
    bool ok = true;
    for (uint64_t at = 0, length = stretch->end - stretch->start; ok && at + 4 <= length;) {
        uint32_t words[LONGEST_INSTRUCTION_WORDS] = {0};
        memcpy(words, bytes + at, min_size(sizeof words, length - at));
        Encoded encoded = take_apart(words, mnemonics->generation);
        ObjectInstruction instruction = {stretch->start + at, .size = encoded.size};
        text.length = 0;
        instruction.operands = decode_instruction(&text, mnemonics, encoded);
        ok = (instruction.text = intern_buffer(context, &text)) && vec_push(&stretch->instructions, instruction);
        at += encoded.size;
    }
    buffer_free(&text);
    return ok;
}

static Elf_Data *bytes_of_stretch(const ElfFile *file, const Stretch *stretch) {
    return elf_getdata_rawchunk(file->elf, (int64_t)stretch->file_offset, stretch->end - stretch->start, ELF_T_BYTE);
}

static bool read_stretch(const ElfFile *file, const char *path, Stretch *stretch, const Mnemonics *mnemonics,
                         Context *context, sqtt_error *err) {
    Elf_Data *data = bytes_of_stretch(file, stretch);
    if (!data)
        return fail_damaged(err, path);
    const char *name = stretch->string_table ? elf_strptr(file->elf, stretch->string_table, stretch->name) : NULL;
    if (name && *name && !(stretch->symbol = intern_string(context, name)))
        return fail_memory(err);
    stretch->instructions.count = 0;
    return list_words(stretch, data->d_buf, mnemonics, context) || fail_memory(err);
}

bool object_code_list(const ObjectCode *object, Stretch *stretch, const Mnemonics *mnemonics, Context *context,
                      sqtt_error *err) {
    ElfFile file;
    if (stretch->is_listed)
        return true;
    bool ok = elf_file_open(&file, object->file->mount, object->file->path, err) &&
              read_stretch(&file, object->file->path, stretch, mnemonics, context, err);
    return stretch->is_listed = elf_file_close(&file, ok, err);
}

bool object_code_digest(const ObjectCode *object, Stretch *stretch, sqtt_error *err) {
    ElfFile file;
    if (stretch->is_digested)
        return true;
    bool ok = elf_file_open(&file, object->file->mount, object->file->path, err);
    Elf_Data *data = ok ? bytes_of_stretch(&file, stretch) : NULL;
    if (data)
        stretch->digest = digest_add(0, data->d_buf, data->d_size);
    else if (ok)
        ok = fail_damaged(err, object->file->path);
    return stretch->is_digested = elf_file_close(&file, ok, err);
}

void object_code_free(ObjectCode *object) {
    for (size_t i = 0; i < object->stretches.count; i++)
        vec_free(&object->stretches.items[i].instructions);
    vec_free(&object->stretches);
    *object = (ObjectCode){.file = object->file};
}

size_t stretch_position(const Stretch *stretch, uint64_t address) {
    size_t low = 0, high = stretch->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stretch->instructions.items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

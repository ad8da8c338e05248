#include "source/code_object.h"

#include <unistd.h>

#include "base/files.h"
#include "format/elf_file.h"

bool is_code_object_name(const char *name, int64_t *id) {
    static const char stem[] = "code_object_id_";
    for (const char *at = name; (at = strstr(at, stem));)
        if (read_prefix(&at, stem) && read_decimal(&at, id) && !strcmp(at, ".out"))
            return true;
    return false;
}

bool is_elf_file(const char *path) {
    sqtt_error ignored;
    char magic[SELFMAG];
    int descriptor = open_regular(path, &ignored);
    if (descriptor < 0)
        return false;
    bool is_elf = read(descriptor, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
    close(descriptor);
    return is_elf;
}

bool elf_file_open(ElfFile *file, const char *path, sqtt_error *err) {
    *file = (ElfFile){.descriptor = open_regular(path, err)};
    if (file->descriptor < 0)
        return false;
    errno = 0;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return is_elf_file(path) ? fail_damaged(err, path) : fail(err, SQTT_ERROR_FORMAT, "%s: not an ELF file", path);
    /* libelf opens a truncated object without complaint, as one with no sections. */
    GElf_Ehdr header;
    size_t sections;
    return (gelf_getehdr(file->elf, &header) && !elf_getshdrnum(file->elf, &sections) &&
            (sections || !header.e_shoff) && !elf_getshdrstrndx(file->elf, &file->section_names)) ||
           fail_damaged(err, path);
}

bool elf_file_close(ElfFile *file, bool ok, sqtt_error *err) {
    ok = ok && (errno != ENOMEM || fail_memory(err));
    elf_end(file->elf);
    if (file->descriptor >= 0)
        close(file->descriptor);
    return ok;
}

bool code_object_read_funcmap(const char *path, Funcmap *map, const Reading *reading) {
    ElfFile file;
    bool ok = elf_file_open(&file, path, reading->err);
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file.elf, file.section_names, header.sh_name) : NULL;
        if (name && (strcmp(name, ".sqtt_funcmap") != 0 || !header.sh_size))
            continue;
        Elf_Data *data = name ? elf_rawdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            ok = fail_damaged(reading->err, path);
        else
            ok = funcmap_parse(map, data->d_buf, data->d_size, path, reading) || fail_memory(reading->err);
    }
    return elf_file_close(&file, ok, reading->err);
}

bool code_object_find_symbol(const char *path, int64_t address, const Text **symbol, const Reading *reading) {
    ElfFile file;
    bool ok = elf_file_open(&file, path, reading->err);
    const char *best = NULL;
    uint64_t best_start = 0, wanted = (uint64_t)address;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || entry.st_value > wanted ||
                (entry.st_size && wanted - entry.st_value >= entry.st_size) || (best && entry.st_value <= best_start))
                continue;
            best = elf_strptr(file.elf, header.sh_link, entry.st_name);
            best_start = entry.st_value;
        }
    }
    *symbol = best ? intern_string(reading->context, best) : NULL;
    return elf_file_close(&file, ok, reading->err) && (!best || *symbol || fail_memory(reading->err));
}

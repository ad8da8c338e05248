#include "format/elf_file.h"

#include <unistd.h>

bool is_elf_file(const Mount *mount, const char *path) {
    sqtt_error ignored;
    char magic[SELFMAG];
    int descriptor = open_regular(mount, path, &ignored);
    if (descriptor < 0)
        return false;
    bool is_elf = read(descriptor, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
    close(descriptor);
    return is_elf;
}

bool elf_file_open(ElfFile *file, const Mount *mount, const char *path, sqtt_error *err) {
    *file = (ElfFile){.descriptor = open_regular(mount, path, err)};
    if (file->descriptor < 0)
        return false;
    errno = 0;
    elf_version(EV_CURRENT);
    file->elf = elf_begin(file->descriptor, ELF_C_READ, NULL);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return is_elf_file(mount, path) ? fail_damaged(err, path)
                                        : fail(err, SQTT_ERROR_FORMAT, "%s: not an ELF file", path);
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

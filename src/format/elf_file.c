#include "format/elf_file.h"

#include <unistd.h>

/* Zeros where the file has none. */
static Elf64_Ehdr header_of(const Mount *mount, const char *path) {
    Elf64_Ehdr header = {0};
    int descriptor = open_regular(mount, path, &(sqtt_error){0});
    if (descriptor < 0)
        return header;
    bool is_elf = read(descriptor, &header, sizeof header) >= SELFMAG && !memcmp(header.e_ident, ELFMAG, SELFMAG);
    close(descriptor);
    return is_elf ? header : (Elf64_Ehdr){0};
}

bool is_elf_file(const Mount *mount, const char *path) {
    return header_of(mount, path).e_ident[EI_MAG0];
}

bool is_gpu_elf_file(const Mount *mount, const char *path) {
    return header_of(mount, path).e_machine == EM_AMDGPU;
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

/* The low byte of e_flags names the processor. */
const char *elf_architecture(const ElfFile *file) {
    static const char *const names[UINT8_MAX + 1] = {
        [0x2c] = "gfx900",  [0x2d] = "gfx902",  [0x2e] = "gfx904",  [0x2f] = "gfx906",  [0x30] = "gfx908",
        [0x31] = "gfx909",  [0x32] = "gfx90c",  [0x33] = "gfx1010", [0x34] = "gfx1011", [0x35] = "gfx1012",
        [0x36] = "gfx1030", [0x37] = "gfx1031", [0x38] = "gfx1032", [0x39] = "gfx1033", [0x3d] = "gfx1035",
        [0x3e] = "gfx1034", [0x3f] = "gfx90a",  [0x40] = "gfx940",  [0x41] = "gfx1100", [0x42] = "gfx1013",
        [0x43] = "gfx1150", [0x44] = "gfx1103", [0x45] = "gfx1036", [0x46] = "gfx1101", [0x47] = "gfx1102",
        [0x48] = "gfx1200", [0x49] = "gfx1250", [0x4a] = "gfx1151", [0x4b] = "gfx941",  [0x4c] = "gfx942",
        [0x4e] = "gfx1201", [0x4f] = "gfx950",  [0x55] = "gfx1152", [0x58] = "gfx1153", [0x5a] = "gfx1251"};
    GElf_Ehdr header;
    return gelf_getehdr(file->elf, &header) && header.e_machine == EM_AMDGPU ? names[header.e_flags & UINT8_MAX] : NULL;
}

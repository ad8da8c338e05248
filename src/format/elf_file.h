/* An ELF file that libelf has opened. Every pointer from it dies when it is closed. */
#pragma once

#include <errno.h>
#include <gelf.h>

#include "base/files.h"

typedef struct {
    int descriptor;
    Elf *elf;
    size_t section_names;
} ElfFile;

bool is_elf_file(const Mount *mount, const char *path);
bool is_gpu_elf_file(const Mount *mount, const char *path);

/* elf_file_close is needed even after a failure. */
bool elf_file_open(ElfFile *file, const Mount *mount, const char *path, sqtt_error *err);
/* Gives `ok`, unless libelf ran out of memory meanwhile: it does not tell that from an empty section. */
bool elf_file_close(ElfFile *file, bool ok, sqtt_error *err);

/* "gfx942". NULL for a generic target, or one that is not known. */
const char *elf_architecture(const ElfFile *file);

static inline bool fail_damaged(sqtt_error *err, const char *path) {
    return errno == ENOMEM ? fail_memory(err)
                           : fail(err, SQTT_ERROR_FORMAT, "%s: the ELF file is damaged or cut short", path);
}

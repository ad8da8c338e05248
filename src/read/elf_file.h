/* An ELF file that libelf has opened. Every pointer from it dies when it is closed. */
#pragma once

#include <gelf.h>

#include "base/error.h"

typedef struct {
    int descriptor;
    Elf *elf;
    size_t section_names;
} ElfFile;

/* elf_file_close is needed even after a failure. */
bool elf_file_open(ElfFile *file, const char *path, sqtt_error *err);
void elf_file_close(ElfFile *file);

static inline bool fail_damaged(sqtt_error *err, const char *path) {
    return fail(err, SQTT_ERROR_FORMAT, "%s: the ELF file is damaged or cut short", path);
}

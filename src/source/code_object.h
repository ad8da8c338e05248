/* ELF code objects: their funcmap and their function symbols. */
#pragma once

#include "trace/funcmap.h"

/* Whether the name is *code_object_id_<id>.out. */
bool is_code_object_name(const char *name, int64_t *id);
bool is_elf_file(const char *path);

/* Adds the rows of the .sqtt_funcmap section, if there is one, to an unfinished map. */
bool code_object_read_funcmap(const char *path, Funcmap *map, const Reading *reading);
/* Sets *symbol to the function that holds the address, or to NULL. */
bool code_object_find_symbol(const char *path, int64_t address, const Text **symbol, const Reading *reading);

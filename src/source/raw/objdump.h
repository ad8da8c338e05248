/* The whole text of instructions, from llvm-objdump. */
#pragma once

#include "base/intmap.h"
#include "source/raw/object_code.h"

/* A zeroed one looks for the program by itself. */
typedef struct {
    const Text *program; /* that the user named, or "none"; or NULL */
    uint32_t failed;     /* a bit for each place that it was looked for in vain */
    IntMap done;         /* stretches by their bytes and place, since processes often load the same code */
} Objdump;

/* Sets `whole_text` and `is_disassembled` in listed stretches, if a disassembler can be run. Only one that the user
 * named is an error if it cannot. Reorders `stretches`. */
bool disassemble(Objdump *objdump, const ObjectCode *object, Stretch **stretches, size_t count, Context *context,
                 sqtt_error *err);

/* The instructions of an ELF code object. Each function is listed once, when a wave first needs it. */
#pragma once

#include "isa/mnemonics.h"
#include "source/discovery.h"

typedef struct {
    uint64_t address;
    Operands operands;
    uint32_t size;
    const Text *text;
    const Text *whole_text; /* from a disassembler; or NULL */
    const Text *source;     /* or NULL */
} ObjectInstruction;

/* A function, or the code between two. */
typedef struct {
    uint64_t start, end, file_offset;
    size_t string_table, name; /* where its symbol is; the first is 0 if it has none */
    const Text *symbol;        /* once it is listed */
    VEC(ObjectInstruction) instructions;
    uint32_t digest; /* of its bytes */
    bool is_listed, has_sources, is_disassembled, is_digested;
} Stretch;

/* It is ready once `file` is set. */
typedef struct {
    const FoundObject *file;
    bool is_indexed;
    const char *architecture; /* or NULL */
    VEC(Stretch) stretches;   /* by address; none if it is no code object */
} ObjectCode;

/* Finds the stretches, the first time. A file that is damaged has none. */
bool object_code_index(ObjectCode *object, sqtt_error *err);
/* NULL if the address is in none. */
Stretch *object_code_find(const ObjectCode *object, uint64_t address);
/* Those of the object that are of this generation. None if it is for another. */
Architectures object_code_architectures(const ObjectCode *object, int generation);
bool object_code_list(const ObjectCode *object, Stretch *stretch, const Mnemonics *mnemonics, Context *context,
                      sqtt_error *err);
/* Sets its `digest`, the first time. */
bool object_code_digest(const ObjectCode *object, Stretch *stretch, sqtt_error *err);
void object_code_free(ObjectCode *object);

/* The position of the first instruction at or after the address. */
size_t stretch_position(const Stretch *stretch, uint64_t address);

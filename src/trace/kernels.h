/* Gives kernels their names, their code objects and their funcmaps. */
#pragma once

#include "trace/trace.h"

/* Adds a kernel to the trace. `entry` is NULL for the kernel of waves about which nothing is known. */
Kernel *kernel_resolve(Trace *trace, const KernelEntry *entry, const Reading *reading);

/* The function of the code in which waves with that entry point begin; or NULL. */
const CodeFunction *function_entered_at(const Code *code, CodeAddress entry);

/* The name to show: from libiberty, else from the code's label, else the symbol. NULL if memory ran out. */
const Text *function_name(const Trace *trace, const Text *symbol);
/* The same for a funcmap entry. */
const Text *marker_name(const Trace *trace, const FuncmapEntry *entry);

/* Whether a funcmap that came with the code is hidden by an ELF file's. */
bool funcmap_is_shadowed(const Trace *trace, const Funcmap *from_code);

#pragma once

#include "base/context.h"

/* Sets *name to the demangled symbol, or to NULL if it is not mangled or libiberty refuses it.
 * False if memory ran out. */
bool demangle(Context *context, const Text *symbol, const Text **name);

/* Optional parts of the daemon, each in a shared library that is loaded on demand. */
#pragma once

#include <stddef.h>

#define SPELL_SYMBOL(symbol) #symbol
#define SYMBOL_NAME(symbol) SPELL_SYMBOL(symbol)

/* The address of a symbol in NAME/module.so, which is never unloaded. That folder is installed in
 * lib/sparsed beside bin, and built beside the daemon. If it gives NULL, `why` has the reason. */
const void *module_load(const char *name, const char *symbol, char *why, size_t why_size);

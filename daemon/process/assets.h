/* Files built into the binary by make/embed.sh: the API's contract and the console. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *name; /* "console.js" */
    const char *bytes;
    size_t length;
} Asset;

/* Ends with an empty one. */
extern const Asset ASSETS[];

/* The compression libraries, behind one interface. libarchive would hide their memory, and does
 * not check gzip's CRC. */
#pragma once

#include "engine/io/stream/stream.h"

/* A codec moves both positions on, and fills in the rest. */
typedef struct {
    unsigned char *input;
    unsigned input_left;
    unsigned char *output;
    unsigned room;
    bool ended;            /* One stream has. A file may hold several, end to end. */
    uint64_t window_bytes; /* The memory that the stream's header asks for. */
} Flow;

struct Codec {
    const char *name;
    size_t state_bytes;   /* The state starts as zeros. */
    uint64_t table_bytes; /* What the library takes beside the window. */
    /* Before each stream. False if memory is refused. */
    bool (*begin)(void *state);
    bool (*step)(void *state, Flow *flow, Error *error);
    /* Once, whether or not a stream began. */
    void (*close)(void *state);
};

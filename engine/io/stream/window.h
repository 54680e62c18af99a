/* A decompressor's memory, as a charge on the host's budget. The library allocates the whole window
 * that a header asks for, but its pages exist only once output has passed through them. So a small
 * file costs little, whatever it declares. */
#pragma once

#include "engine/device/run.h"

enum {
    DEFLATE_TABLE_BYTES = 64 << 10,
    BZIP2_TABLE_BYTES = 4 << 20,
    LZ_TABLE_BYTES = 512 << 10,
    /* The most to unpack between two charges. */
    WINDOW_STEP_BYTES = 256 << 10,
};

/* Make one with a designated initialiser that gives the first four. */
typedef struct {
    Run *run;
    const char *method;
    uint64_t table_bytes; /* In use from the start. */
    uint64_t size;        /* It may be raised. */
    uint64_t charged;
    uint64_t output_bytes;
} UnpackWindow;

/* Charges for the tables, and for so much more output. */
bool window_fill(UnpackWindow *window, uint64_t bytes);
void window_refund(UnpackWindow *window);

/* These return false. */
bool fail_to_unpack_for_memory(Error *error);
bool fail_for_zstd_window(Error *error);

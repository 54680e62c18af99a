/* An uncompressed zip archive, written as a stream. A failure sticks in the output. */
#pragma once

#include "proto/text/text.h"

typedef struct {
    Text *output;
    Text member; /* Takes the current member's bytes. */
    struct archive *archive;
} Zip;

/* The Zip must stay where it is until zip_end, which always follows. */
void zip_begin(Zip *zip, Text *output);

/* Ends the member before, and starts one of exactly `bytes`. */
void zip_begin_member(Zip *zip, const char *name, uint64_t bytes);

void zip_end(Zip *zip);

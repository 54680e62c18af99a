/* Each format is one record, listed in FILE_FORMAT_LIST. Its reader fills a loader with batches;
 * if it fails, the run's error or the fault of the text file's head says why. */
#pragma once

#include "engine/io/formats/text_file.h"

/* A reader has one of the two pairs of functions. With no `recognises_`, only `format` picks it. */
typedef struct {
    bool (*recognises_text)(Scanner head);
    bool (*read_text)(TextFile *file);

    bool (*recognises_bytes)(const void *first_bytes, size_t length);
    bool (*read_bytes)(Loader *loader, InputStream *stream);

    int first_id;       /* Of a file that declares its size, unless `first_id` is given. */
    Duplicates repeats; /* Unless `duplicates` is given. */
} Reader;

#define DECLARE_READER(constant, name, reader) extern const Reader reader;
FILE_FORMAT_LIST(DECLARE_READER)
#undef DECLARE_READER

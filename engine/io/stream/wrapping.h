/* The compressions and archives that a file may come in, known by their first bytes. */
#pragma once

#include "engine/io/stream/stream.h"

typedef struct {
    const char *name;
    size_t offset;
    size_t length;
    const char *magic;
    const Codec *codec; /* NULL for an archive. */
} Wrapping;

/* Of a stream that has been peeked at, or NULL. */
const Wrapping *wrapping_of(const InputStream *stream);

/* Those that have been taken off a stream. A zeroed one has none. */
typedef struct {
    int depth;
    char names[48];
    bool has_archive;
} Wrappings;

/* Refuses too many. */
bool wrappings_add(Wrappings *wrappings, const Wrapping *wrapping, Error *error);

/* Once all are off: refuses the option `member` if none was an archive. */
bool wrappings_check_member(const Wrappings *wrappings, const char *member, Error *error);

/* For a load's report. */
static inline const char *wrappings_text(const Wrappings *wrappings) {
    return wrappings->depth > 0 ? wrappings->names : "none";
}

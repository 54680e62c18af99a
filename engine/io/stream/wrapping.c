#include "engine/io/stream/wrapping.h"

#include <stdio.h>

enum { MAX_WRAPPINGS = 4 };

static const Wrapping WRAPPINGS[] = {
    {"gzip", 0, 2, "\x1f\x8b", &GZIP_CODEC},
    {"bzip2", 4, 6, "1AY&SY", &BZIP2_CODEC},
    {"bzip2", 4, 6, "\x17\x72\x45\x38\x50\x90", &BZIP2_CODEC},
    {"xz", 0, 6,
     "\xfd"
     "7zXZ\0",
     &XZ_CODEC},
    {"zstd", 0, 4, "\x28\xb5\x2f\xfd", &ZSTD_CODEC},
    {"zstd", 0, 4, "\x50\x2a\x4d\x18", &ZSTD_CODEC},
    {"zip", 0, 4, "PK\3\4", NULL},
    {"tar", 257, 6, "ustar\0", NULL},
    {"tar", 257, 8, "ustar  \0", NULL},
};

const Wrapping *wrapping_of(const InputStream *stream) {
    for (const Wrapping *known = WRAPPINGS; known < WRAPPINGS + COUNT_OF(WRAPPINGS); known++) {
        if (stream->peeked_end >= known->offset + known->length &&
            memcmp(stream->peeked + known->offset, known->magic, known->length) == 0) {
            return known;
        }
    }
    return NULL;
}

bool wrappings_add(Wrappings *wrappings, const Wrapping *wrapping, Error *error) {
    if (wrappings->depth++ == MAX_WRAPPINGS || (!wrapping->codec && wrappings->has_archive)) {
        return fail(error, STATUS_TOO_LARGE,
                    "the file is packed past the limit of %d layers and one archive; unpack it "
                    "first",
                    MAX_WRAPPINGS);
    }
    size_t used = strlen(wrappings->names);
    snprintf(wrappings->names + used, sizeof wrappings->names - used, "%s%s", used ? ", " : "",
             wrapping->name);
    wrappings->has_archive |= !wrapping->codec;
    return true;
}

bool wrappings_check_member(const Wrappings *wrappings, const char *member, Error *error) {
    return !member || wrappings->has_archive ||
           fail(error, STATUS_INVALID,
                "`member` is given, but the file is not a zip or tar archive");
}

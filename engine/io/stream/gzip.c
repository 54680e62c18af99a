/* zlib reads gzip here, since libarchive does not check its CRC. */
#include <zlib.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/stream/stream.h"

enum { GZIP_ONLY = 16 };

typedef struct {
    InputStream *outer;
    z_stream inflater;
    bool within_member; /* A file may hold several, end to end. */
    int status;         /* A failure is told after the bytes that came before it. */
    unsigned char input[1 << 16];
} Gunzip;

static void *allocate_for_zlib(void *run, unsigned count, unsigned size) {
    return memory_allocate(run, count, size);
}

static void free_for_zlib(void *run, void *memory) {
    (void)run;
    memory_free(memory);
}

static void inflate_some(Gunzip *gunzip) {
    z_stream *inflater = &gunzip->inflater;
    if (!gunzip->within_member && inflater->next_in[0] == 0) {
        inflater->next_in++; /* Padding after a member. */
        inflater->avail_in--;
        return;
    }
    int status = inflate(inflater, Z_NO_FLUSH);
    gunzip->within_member = status != Z_STREAM_END;
    gunzip->status = gunzip->within_member ? status : inflateReset(inflater);
}

static int64_t read_inflated(void *context, void *destination, size_t capacity, Error *error) {
    Gunzip *gunzip = context;
    z_stream *inflater = &gunzip->inflater;
    unsigned room = min_u64(capacity, UINT32_MAX);
    inflater->next_out = destination;
    inflater->avail_out = room;
    while (inflater->avail_out == room) {
        if (gunzip->status != Z_OK) {
            fail(error, STATUS_BAD_FILE, "the gzip data is damaged: %s",
                 inflater->msg ? inflater->msg : zError(gunzip->status));
            return -1;
        }
        if (inflater->avail_in == 0) {
            int64_t got = input_read(gunzip->outer, gunzip->input, sizeof gunzip->input);
            if (got == 0 && gunzip->within_member) {
                fail(error, STATUS_BAD_FILE, "the gzip data is cut off; send the whole file");
                return -1;
            }
            if (got <= 0) {
                return got;
            }
            inflater->next_in = gunzip->input;
            inflater->avail_in = got;
        }
        inflate_some(gunzip);
    }
    return room - inflater->avail_out;
}

bool input_gunzip(InputStream *outer, InputReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Gunzip *gunzip = memory_allocate(run, 1, sizeof *gunzip);
    if (!gunzip) {
        return false;
    }
    gunzip->outer = outer;
    gunzip->within_member = true;
    gunzip->status = Z_OK;
    gunzip->inflater =
        (z_stream){.zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = run};
    if (inflateInit2(&gunzip->inflater, MAX_WBITS + GZIP_ONLY) != Z_OK) {
        return fail(&run->error, STATUS_NO_MEMORY, "there is no memory to unpack the file");
    }
    InputStream inner = {.run = run, .source = {read_inflated, gunzip}};
    bool done = reader(context, &inner) && (inner.abandoned || input_drain(&inner));
    outer->abandoned = inner.abandoned;
    inflateEnd(&gunzip->inflater);
    return done;
}

#include "engine/io/stream/stream.h"

#include <inttypes.h>

#include "engine/base/integer.h"

static size_t pull(InputStream *stream, unsigned char *destination, size_t capacity) {
    Error *error = &stream->run->error;
    size_t filled = 0;
    while (filled < capacity && !stream->ended && !stream->broken) {
        int64_t got = run_continues(stream->run)
                          ? stream->source.read(stream->source.context, destination + filled,
                                                capacity - filled, error)
                          : -1;
        stream->ended = got == 0;
        stream->broken = got < 0;
        filled += got > 0 ? got : 0;
    }
    stream->passed += filled;
    if (stream->limit > 0 && stream->passed > stream->limit) {
        stream->broken = true;
        fail(error, STATUS_TOO_LARGE,
             "the file unpacks to more than the limit of %" PRIu64
             " bytes, which --max-unpacked sets",
             stream->limit);
    }
    return filled;
}

void input_peek(InputStream *stream) {
    stream->peeked_end += pull(stream, stream->peeked + stream->peeked_end,
                               sizeof stream->peeked - stream->peeked_end);
}

size_t input_salvage(InputStream *stream, void *destination, size_t capacity) {
    size_t held = min_u64(capacity, stream->peeked_end - stream->peeked_begin);
    memcpy(destination, stream->peeked + stream->peeked_begin, held);
    stream->peeked_begin += held;
    return held + pull(stream, (unsigned char *)destination + held, capacity - held);
}

int64_t input_read(InputStream *stream, void *destination, size_t capacity) {
    size_t got = input_salvage(stream, destination, capacity);
    return stream->broken ? -1 : (int64_t)got;
}

bool input_drain(InputStream *stream) {
    char unwanted[16384];
    int64_t got = 0;
    do {
        got = input_read(stream, unwanted, sizeof unwanted);
    } while (got > 0);
    return got == 0;
}

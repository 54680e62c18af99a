/* Bytes on their way from an upload to a parser, through whatever unpacks or decodes them. */
#pragma once

#include "engine/io/load.h"

enum { PEEK_BYTES = 512 };

/* Make one with a designated initialiser that gives `run` and `source`. */
typedef struct {
    Run *run;
    ByteSource source;
    uint64_t limit; /* On the bytes that may pass; 0 for none. */
    uint64_t passed;
    bool ended;
    bool broken;    /* The source failed, as opposed to whatever was parsing it. */
    bool abandoned; /* Its reader has all that it wants, so the rest need not be unpacked. */
    unsigned char peeked[PEEK_BYTES];
    size_t peeked_begin;
    size_t peeked_end;
} InputStream;

/* Fills `peeked` with the first bytes, which will still be read. Call it before any read, which
 * will report any failure. */
void input_peek(InputStream *stream);

/* Reads `capacity` bytes, or fewer at the end. Returns how many, or -1 with the run's error set. */
int64_t input_read(InputStream *stream, void *destination, size_t capacity);

/* The same, but if the stream breaks, returns how many bytes came before that. */
size_t input_salvage(InputStream *stream, void *destination, size_t capacity);

/* Reads to the end, so that every checksum is seen. */
bool input_drain(InputStream *stream);

typedef bool InputReader(void *context, InputStream *stream);

typedef struct Codec Codec;
extern const Codec GZIP_CODEC, BZIP2_CODEC, XZ_CODEC, ZSTD_CODEC;

/* Each of these hands `reader` what it makes of `outer`. */
bool input_decompress(InputStream *outer, const Codec *codec, InputReader *reader, void *context);
bool input_decode(InputStream *outer, const char *encoding, InputReader *reader, void *context);

typedef bool MemberReader(void *context, const char *path, InputStream *stream);

/* Hands `reader` each regular file of a tar or zip archive. */
bool input_unpack(InputStream *outer, MemberReader *reader, void *context);

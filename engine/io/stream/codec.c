#include "engine/io/stream/codec.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "engine/io/stream/window.h"

enum { GZIP_ONLY = 16 };

static bool damaged(Error *error, const Codec *codec, const char *reason) {
    return fail(error, STATUS_BAD_FILE, "the %s data is damaged: %s", codec->name, reason);
}

static void advance(Flow *flow, size_t input_left, size_t room) {
    flow->input += flow->input_left - input_left;
    flow->output += flow->room - room;
    flow->input_left = (unsigned)input_left;
    flow->room = (unsigned)room;
}

static bool gzip_begin(void *state) {
    z_stream *stream = state;
    return (stream->state ? inflateReset(stream) : inflateInit2(stream, MAX_WBITS + GZIP_ONLY)) ==
           Z_OK;
}

static bool gzip_step(void *state, Flow *flow, Error *error) {
    z_stream *stream = state;
    stream->next_in = flow->input;
    stream->avail_in = flow->input_left;
    stream->next_out = flow->output;
    stream->avail_out = flow->room;
    int status = inflate(stream, Z_NO_FLUSH);
    advance(flow, stream->avail_in, stream->avail_out);
    flow->ended = status == Z_STREAM_END;
    if (status == Z_MEM_ERROR) {
        return fail_to_unpack_for_memory(error);
    }
    return flow->ended || status == Z_OK || status == Z_BUF_ERROR ||
           damaged(error, &GZIP_CODEC, stream->msg ? stream->msg : zError(status));
}

static void gzip_close(void *state) {
    inflateEnd(state);
}

static void bzip2_close(void *state) {
    BZ2_bzDecompressEnd(state);
}

static bool bzip2_begin(void *state) {
    bzip2_close(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static bool bzip2_step(void *state, Flow *flow, Error *error) {
    bz_stream *stream = state;
    stream->next_in = (char *)flow->input;
    stream->avail_in = flow->input_left;
    stream->next_out = (char *)flow->output;
    stream->avail_out = flow->room;
    int status = BZ2_bzDecompress(stream);
    advance(flow, stream->avail_in, stream->avail_out);
    flow->ended = status == BZ_STREAM_END;
    if (status == BZ_MEM_ERROR) {
        return fail_to_unpack_for_memory(error);
    }
    return flow->ended || status == BZ_OK ||
           damaged(error, &BZIP2_CODEC,
                   status == BZ_DATA_ERROR_MAGIC ? "a stream has no header" : "a check failed");
}

static bool xz_begin(void *state) {
    return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK;
}

static bool xz_step(void *state, Flow *flow, Error *error) {
    lzma_stream *stream = state;
    stream->next_in = flow->input;
    stream->avail_in = flow->input_left;
    stream->next_out = flow->output;
    stream->avail_out = flow->room;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    advance(flow, stream->avail_in, stream->avail_out);
    flow->ended = status == LZMA_STREAM_END;
    flow->window_bytes = lzma_memusage(stream);
    if (status == LZMA_MEM_ERROR) {
        return fail_to_unpack_for_memory(error);
    }
    return flow->ended || status == LZMA_OK || status == LZMA_BUF_ERROR ||
           damaged(error, &XZ_CODEC,
                   status == LZMA_DATA_ERROR ? "a check failed" : "a header cannot be read");
}

static void xz_close(void *state) {
    lzma_end(state);
}

typedef struct {
    ZSTD_DStream *stream;
    bool at_magic;
} ZstdState;

static bool zstd_begin(void *state) {
    ZstdState *zstd = state;
    zstd->stream = zstd->stream ? zstd->stream : ZSTD_createDStream();
    zstd->at_magic = true;
    return zstd->stream != NULL;
}

/* The library may also read the formats from before zstd 0.8, but does not report their memory. */
static bool starts_zstd_frame(unsigned char byte) {
    return byte == (ZSTD_MAGICNUMBER & 0xff) ||
           (byte & ZSTD_MAGIC_SKIPPABLE_MASK) == (ZSTD_MAGIC_SKIPPABLE_START & 0xff);
}

static bool zstd_step(void *state, Flow *flow, Error *error) {
    ZstdState *zstd = state;
    if (zstd->at_magic && !starts_zstd_frame(flow->input[0])) {
        return damaged(error, &ZSTD_CODEC, "a frame has no header");
    }
    zstd->at_magic = false;
    ZSTD_inBuffer input = {flow->input, flow->input_left, 0};
    ZSTD_outBuffer output = {flow->output, flow->room, 0};
    size_t status = ZSTD_decompressStream(zstd->stream, &output, &input);
    advance(flow, input.size - input.pos, output.size - output.pos);
    flow->ended = status == 0;
    flow->window_bytes = ZSTD_sizeof_DStream(zstd->stream);
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_no_error:
        return true;
    case ZSTD_error_memory_allocation:
        return fail_to_unpack_for_memory(error);
    case ZSTD_error_frameParameter_windowTooLarge:
        return fail_for_zstd_window(error);
    default:
        return damaged(error, &ZSTD_CODEC, ZSTD_getErrorName(status));
    }
}

static void zstd_close(void *state) {
    ZSTD_freeDStream(((ZstdState *)state)->stream);
}

const Codec GZIP_CODEC = {"gzip",     sizeof(z_stream), DEFLATE_TABLE_BYTES,
                          gzip_begin, gzip_step,        gzip_close};
const Codec BZIP2_CODEC = {"bzip2",     sizeof(bz_stream), BZIP2_TABLE_BYTES,
                           bzip2_begin, bzip2_step,        bzip2_close};
const Codec XZ_CODEC = {"xz", sizeof(lzma_stream), LZ_TABLE_BYTES, xz_begin, xz_step, xz_close};
const Codec ZSTD_CODEC = {"zstd",     sizeof(ZstdState), LZ_TABLE_BYTES,
                          zstd_begin, zstd_step,         zstd_close};

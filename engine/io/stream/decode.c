#include <errno.h>
#include <iconv.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/stream/stream.h"

enum { DECODE_BYTES = 1 << 14 };

typedef struct {
    InputStream *outer;
    const char *encoding;
    iconv_t converter;
    bool invalid; /* What follows the output cannot be decoded. */
    size_t input_left;
    size_t output_begin;
    size_t output_end;
    char input[DECODE_BYTES];
    char output[4 * DECODE_BYTES];
} Decoder;

/* Refills the output, which stays empty at the end of the file. */
static bool decode_more(Decoder *decoder) {
    int64_t got = input_read(decoder->outer, decoder->input + decoder->input_left,
                             sizeof decoder->input - decoder->input_left);
    if (got < 0) {
        return false;
    }
    decoder->input_left += got;
    char *input = decoder->input;
    char *output = decoder->output;
    size_t room = sizeof decoder->output;
    bool stopped =
        iconv(decoder->converter, &input, &decoder->input_left, &output, &room) == (size_t)-1;
    decoder->invalid = stopped && (errno == EILSEQ || (errno == EINVAL && got == 0));
    memmove(decoder->input, input, decoder->input_left);
    decoder->output_begin = 0;
    decoder->output_end = output - decoder->output;
    return true;
}

static int64_t read_decoded(void *context, void *destination, size_t capacity, Error *error) {
    Decoder *decoder = context;
    while (decoder->output_begin == decoder->output_end) {
        if (decoder->invalid) {
            fail(error, STATUS_BAD_FILE, "it is not %s text; check `encoding`", decoder->encoding);
            return -1;
        }
        if (!decode_more(decoder)) {
            return -1;
        }
        if (decoder->output_end == 0 && decoder->input_left == 0 && decoder->outer->ended) {
            return 0;
        }
    }
    size_t count = min_u64(capacity, decoder->output_end - decoder->output_begin);
    memcpy(destination, decoder->output + decoder->output_begin, count);
    decoder->output_begin += count;
    return (int64_t)count;
}

bool input_decode(InputStream *outer, const char *encoding, InputReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Decoder *decoder = memory_zeroed(run, 1, sizeof *decoder);
    if (!decoder) {
        return false;
    }
    decoder->outer = outer;
    decoder->encoding = encoding;
    decoder->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder->converter == -1) {
        return errno == ENOMEM
                   ? fail(&run->error, STATUS_NO_MEMORY, "there is no memory to decode the file")
                   : fail(&run->error, STATUS_BAD_FIELD,
                          "`encoding` \"%.40s\" is unknown; use a name such as utf-16, "
                          "windows-1252 or latin1",
                          encoding);
    }
    InputStream inner = {.run = run, .source = {read_decoded, decoder}};
    bool done = reader(context, &inner);
    outer->abandoned = inner.abandoned;
    iconv_close(decoder->converter);
    return done;
}

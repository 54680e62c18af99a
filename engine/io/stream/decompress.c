#include "engine/base/integer.h"
#include "engine/device/memory.h"
#include "engine/io/stream/codec.h"
#include "engine/io/stream/window.h"

typedef struct {
    InputStream *outer;
    const Codec *codec;
    void *state;
    Flow flow;
    UnpackWindow window;
    bool input_ended;
    Error fault; /* It is told after the bytes that came before it. */
    unsigned char input[1 << 16];
} Decompressor;

static bool refill(Decompressor *decompressor) {
    int64_t got = input_read(decompressor->outer, decompressor->input, sizeof decompressor->input);
    decompressor->input_ended = got == 0;
    decompressor->flow.input = decompressor->input;
    decompressor->flow.input_left = got > 0 ? got : 0;
    return got >= 0;
}

/* Passes over the padding after a stream, and begins the next if that is in sight. */
static void begin_stream(Decompressor *decompressor) {
    Flow *flow = &decompressor->flow;
    for (; flow->input_left > 0 && flow->input[0] == 0; flow->input_left--) {
        flow->input++;
    }
    flow->ended = flow->input_left == 0;
    if (!flow->ended && !decompressor->codec->begin(decompressor->state)) {
        fail_to_unpack_for_memory(&decompressor->fault);
    }
}

static void decompress_some(Decompressor *decompressor) {
    Flow *flow = &decompressor->flow;
    unsigned room = flow->room;
    if (decompressor->codec->step(decompressor->state, flow, &decompressor->fault) &&
        decompressor->input_ended && !flow->ended && flow->room == room) {
        fail(&decompressor->fault, STATUS_BAD_FILE, "the %s data is cut off; send the whole file",
             decompressor->codec->name);
    }
    decompressor->window.size = max_u64(decompressor->window.size, flow->window_bytes);
}

static int64_t read_decompressed(void *context, void *destination, size_t capacity, Error *error) {
    Decompressor *decompressor = context;
    Flow *flow = &decompressor->flow;
    unsigned room = min_u64(capacity, WINDOW_STEP_BYTES);
    flow->output = destination;
    flow->room = room;
    while (flow->room == room) {
        if (failed(&decompressor->fault)) {
            fail(error, decompressor->fault.status, "%s", decompressor->fault.message);
            return -1;
        }
        if (flow->input_left == 0 && !refill(decompressor)) {
            return -1;
        }
        if (!flow->ended) {
            decompress_some(decompressor);
        } else if (!decompressor->input_ended) {
            begin_stream(decompressor);
        } else {
            return 0;
        }
    }
    int64_t got = room - flow->room;
    return window_fill(&decompressor->window, got) ? got : -1;
}

bool input_decompress(InputStream *outer, const Codec *codec, InputReader *reader, void *context) {
    Run *run = outer->run;
    SCOPED_MEMORY Decompressor *decompressor = memory_zeroed(run, 1, sizeof *decompressor);
    SCOPED_MEMORY void *state = decompressor ? memory_zeroed(run, 1, codec->state_bytes) : NULL;
    if (!state) {
        return false;
    }
    decompressor->outer = outer;
    decompressor->codec = codec;
    decompressor->state = state;
    decompressor->flow.ended = true;
    decompressor->window =
        (UnpackWindow){.run = run, .method = codec->name, .table_bytes = codec->table_bytes};
    InputStream inner = {.run = run, .source = {read_decompressed, decompressor}};
    bool done = window_fill(&decompressor->window, 0) && reader(context, &inner) &&
                (inner.abandoned || input_drain(&inner));
    outer->abandoned = inner.abandoned;
    codec->close(state);
    window_refund(&decompressor->window);
    return done;
}

#include "engine/io/stream/window.h"

#include "engine/base/integer.h"
#include "engine/device/residency.h"

bool window_fill(UnpackWindow *window, uint64_t bytes) {
    window->output_bytes += bytes;
    uint64_t wanted = window->table_bytes + min_u64(window->size, window->output_bytes);
    if (wanted <= window->charged) {
        return true;
    }
    /* A run apart, since parsers share this one's error and the message is to be reworded. */
    Run *run = window->run;
    Run part;
    run_begin_part(&part, run, &run->engine->host_stream);
    if (residency_reserve(&part, &run->engine->host, wanted - window->charged)) {
        window->charged = wanted;
    } else {
        fail(&run->error, part.error.status,
             "the %s decompressor's memory does not fit, so unpack the file first or compress it "
             "with a smaller dictionary: %s",
             window->method, part.error.message);
    }
    run_end(&part);
    return window->charged == wanted;
}

void window_refund(UnpackWindow *window) {
    residency_refund(&window->run->engine->host, window->charged);
    window->charged = 0;
}

bool fail_to_unpack_for_memory(Error *error) {
    return fail(error, STATUS_NO_MEMORY, "there is no memory to unpack the file");
}

bool fail_for_zstd_window(Error *error) {
    return fail(error, STATUS_TOO_LARGE,
                "the zstd window is past the limit of 128 MiB; compress the file with --long=27 at "
                "most");
}

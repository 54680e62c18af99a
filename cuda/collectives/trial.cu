#include "cuda/collectives/trial.cuh"

// Never zero, and with no short period, so that a piece in the wrong place shows too.
static char pattern_at(uint64_t place) {
    return static_cast<char>((place * 0x9e3779b97f4a7c15ULL >> 56) | 1);
}

Trial::Trial(Run *run, Device *device, uint64_t bytes, Span filled)
    : run(run), device(device), stream(device == run->device ? run->stream : nullptr),
      bytes(bytes) {
    char *image = ok(run) ? static_cast<char *>(memory_zeroed(run, bytes, 1)) : nullptr;
    if (!image) {
        return;
    }
    for (uint64_t place = filled.begin; place < filled.end; place++) {
        image[place] = pattern_at(place);
    }
    Error *error = &run->error;
    memory = static_cast<char *>(cuda_allocate(device, stream, STREAM_COMPUTE, bytes, error));
    if (memory &&
        cuda_upload(device, stream, STREAM_COMPUTE, {memory, image, bytes, false}, error)) {
        cuda_wait(device, stream, STREAM_COMPUTE, error);
    }
    memory_free(image);
}

Trial::~Trial() {
    if (memory) {
        cuda_free(device, stream, memory);
    }
}

bool Trial::is_whole() const {
    char *image = ok(run) ? static_cast<char *>(memory_allocate(run, bytes, 1)) : nullptr;
    bool matches =
        image && cuda_download(device, stream, {image, memory, bytes, false}, &run->error);
    for (uint64_t place = 0; matches && place < bytes; place++) {
        matches = image[place] == pattern_at(place);
    }
    memory_free(image);
    return matches;
}

#include "engine/cpu/passes.h"

// Fresh pages cost more than their bytes, and threads can take them side by side.
bool cpu_fill(Run *run, void *memory, int byte, uint64_t bytes) {
    constexpr uint64_t BYTES_PER_STEP = 32;
    auto fill = [=](Part part) {
        memset(static_cast<char *>(memory) + part.begin, byte, part.end - part.begin);
    };
    return bytes == 0 || each_part(run, split_steps(run, bytes, bytes / BYTES_PER_STEP), fill);
}

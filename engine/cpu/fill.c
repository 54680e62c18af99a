#include "engine/cpu/operations.h"
#include "engine/cpu/support/parts.h"

typedef struct {
    char *memory;
    int byte;
} ByteFill;

static uint64_t fill_part(void *context, Part part) {
    const ByteFill *fill = context;
    memset(fill->memory + part.begin, fill->byte, part.end - part.begin);
    return 0;
}

/* Fresh pages cost more than their bytes, and threads can take them side by side. */
bool cpu_fill(Run *run, void *memory, int byte, uint64_t bytes) {
    enum { BYTES_PER_STEP = 32 };
    ByteFill fill = {memory, byte};
    return bytes == 0 ||
           parts_run(run, split_steps(run, bytes, bytes / BYTES_PER_STEP), fill_part, &fill);
}

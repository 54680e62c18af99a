#include "engine/device/heap.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/integer.h"

/* The bounds between which malloc moves its own threshold for mapping a block. */
enum { LEAST_MAPPED_BYTES = 128 << 10, MOST_MAPPED_BYTES = 32 << 20 };

/* Smaller blocks mostly fill the gaps that others have left. */
enum { LEAST_COUNTED_BYTES = 32 << 10 };

enum { MAPPED_PER_BUDGET = 512, CHECKS_PER_BUDGET = 128 };

static uint64_t unchecked_bytes; /* Atomic. */

/* Left to itself, each arena keeps up to 64 MiB at its top, which malloc_trim does not reach. */
void heap_suit_budget(uint64_t budget) {
    uint64_t threshold = max_u64(budget / MAPPED_PER_BUDGET, LEAST_MAPPED_BYTES);
    if (threshold < MOST_MAPPED_BYTES) {
        mallopt(M_MMAP_THRESHOLD, (int)threshold);
        mallopt(M_TRIM_THRESHOLD, 2 * (int)threshold);
    }
}

static uint64_t resident_bytes(void) {
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) {
        return 0;
    }
    char line[128];
    const char *second = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second ? strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE) : 0;
}

void heap_make_room(uint64_t budget, uint64_t bytes) {
    uint64_t between_checks = budget / CHECKS_PER_BUDGET;
    if (bytes < LEAST_COUNTED_BYTES ||
        __atomic_add_fetch(&unchecked_bytes, bytes, __ATOMIC_RELAXED) < between_checks) {
        return;
    }
    __atomic_store_n(&unchecked_bytes, 0, __ATOMIC_RELAXED);
    if (resident_bytes() + bytes > budget) {
        malloc_trim(0);
    }
}

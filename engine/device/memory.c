#include "engine/device/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "engine/device/driver.h"
#include "engine/device/pinned.h"
#include "engine/device/residency.h"

/* Sits before each block, so that freeing can refund the budget. */
typedef struct {
    Device *host; /* NULL in a pinned block, which keeps its own accounts. */
    uint64_t bytes;
} BlockHeader;

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

static bool block_bytes(Run *run, uint64_t count, size_t size, uint64_t *bytes) {
    if (__builtin_mul_overflow(count, size, bytes) ||
        __builtin_add_overflow(*bytes, sizeof(BlockHeader), bytes)) {
        return fail(&run->error, STATUS_NO_MEMORY,
                    "%" PRIu64 " items of %zu bytes are more than any memory holds", count, size);
    }
    return true;
}

/* Page faults are most of the cost of filling a large array. The advice covers whole pages of the
 * block's mapping, which keeps it in one piece for realloc. */
static void advise_huge_pages(BlockHeader *header) {
    if (header->bytes >= 16 * (uint64_t)HUGE_PAGE_BYTES) {
        size_t lead = (uintptr_t)header % PAGE_BYTES;
        madvise((char *)header - lead, header->bytes + lead, MADV_HUGEPAGE);
    }
}

static void *finish_block(Run *run, BlockHeader *header, uint64_t bytes, uint64_t charged) {
    if (!header) {
        residency_refund(&run->engine->host, charged);
        fail(&run->error, STATUS_NO_MEMORY, "the system refused %" PRIu64 " bytes of memory",
             bytes);
        return NULL;
    }
    *header = (BlockHeader){&run->engine->host, bytes};
    advise_huge_pages(header);
    return header + 1;
}

void *memory_allocate(Run *run, uint64_t count, size_t size) {
    uint64_t bytes = 0;
    if (!block_bytes(run, count, size, &bytes) ||
        !residency_reserve(run, &run->engine->host, bytes)) {
        return NULL;
    }
    return finish_block(run, malloc(bytes), bytes, bytes);
}

void *memory_zeroed(Run *run, uint64_t count, size_t size) {
    uint64_t bytes = 0;
    if (!block_bytes(run, count, size, &bytes) ||
        !residency_reserve(run, &run->engine->host, bytes)) {
        return NULL;
    }
    return finish_block(run, calloc(1, bytes), bytes, bytes);
}

void *memory_resize(Run *run, void *memory, uint64_t count, size_t size) {
    if (!memory) {
        return memory_allocate(run, count, size);
    }
    BlockHeader *header = (BlockHeader *)memory - 1;
    uint64_t before = header->bytes;
    uint64_t bytes = 0;
    if (!block_bytes(run, count, size, &bytes)) {
        return NULL;
    }
    uint64_t growth = bytes > before ? bytes - before : 0;
    if (!residency_reserve(run, &run->engine->host, growth)) {
        return NULL;
    }
    void *resized = finish_block(run, realloc(header, bytes), bytes, growth);
    if (resized && bytes < before) {
        residency_refund(&run->engine->host, before - bytes);
    }
    return resized;
}

void *memory_for_transfers(Run *run, Device *device, uint64_t bytes) {
    return pinning_pays(device, bytes) ? memory_pinned(run, device, bytes)
                                       : memory_allocate(run, bytes, 1);
}

bool device_pins_memory(const Device *device) {
    return device->driver->allocate_pinned != NULL;
}

void *memory_pinned(Run *run, Device *device, uint64_t bytes) {
    BlockHeader *memory = pinned_take(run, device, bytes);
    if (memory) {
        memory[-1] = (BlockHeader){NULL, bytes};
    }
    return memory;
}

bool memory_is_pinned(const void *memory) {
    return memory && !((const BlockHeader *)memory)[-1].host;
}

void memory_free(void *memory) {
    if (memory_is_pinned(memory)) {
        pinned_give_back(memory);
    } else if (memory) {
        BlockHeader *header = (BlockHeader *)memory - 1;
        residency_refund(header->host, header->bytes);
        free(header);
    }
}

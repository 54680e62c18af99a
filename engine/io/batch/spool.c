#include "engine/io/batch/spool.h"

#include "engine/device/memory.h"

enum { CHUNK_BYTES = 1 << 20, LEAST_BYTES_PER_ENTRY = 4 };

struct Spool {
    Run *run;
    BatchList chunks; /* Each is one column of bytes. */
    Deal *deal;
    uint64_t size;
};

Spool *spool_create(Run *run, const Dealer *dealer) {
    Spool *spool = memory_zeroed(run, 1, sizeof *spool);
    if (!spool) {
        return NULL;
    }
    spool->run = run;
    spool->deal =
        deal_create(run, dealer, &spool->chunks, dealer->least_entries * LEAST_BYTES_PER_ENTRY);
    if (!spool->deal) {
        memory_free(spool);
        return NULL;
    }
    return spool;
}

void spool_free(Spool *spool) {
    if (spool) {
        deal_free(spool->deal);
        batch_list_free(&spool->chunks);
        memory_free(spool);
    }
}

uint64_t spool_size(const Spool *spool) {
    return spool->size;
}

bool spool_append(Spool *spool, const void *bytes, uint64_t count) {
    static const BatchSchema SCHEMA = {.holds_numbers = true, .type = TYPE_UINT8};
    for (uint64_t done = 0; done < count;) {
        Batch *chunk = spool->size % CHUNK_BYTES == 0
                           ? batch_list_add(spool->run, &spool->chunks, &SCHEMA, 1)
                           : spool->chunks.items[spool->chunks.count - 1];
        uint64_t length = min_u64(count - done, CHUNK_BYTES - spool->size % CHUNK_BYTES);
        if (!chunk || !batch_reserve(chunk, length)) {
            return false;
        }
        memcpy((char *)chunk->columns[0].numbers + chunk->count, (const char *)bytes + done,
               length);
        chunk->count += length;
        spool->size += length;
        done += length;
        if (chunk->count == CHUNK_BYTES &&
            !(batch_close(chunk) && deal_closed_batches(spool->deal))) {
            return false;
        }
    }
    return true;
}

bool spool_read(Spool *spool, uint64_t offset, void *destination, uint64_t count) {
    for (uint64_t done = 0; done < count;) {
        const Batch *chunk = spool->chunks.items[(offset + done) / CHUNK_BYTES];
        uint64_t first = (offset + done) % CHUNK_BYTES;
        uint64_t length = min_u64(count - done, CHUNK_BYTES - first);
        if (!deal_copy_bytes(spool->deal, chunk, (Span){first, first + length},
                             (char *)destination + done)) {
            return false;
        }
        done += length;
    }
    return true;
}

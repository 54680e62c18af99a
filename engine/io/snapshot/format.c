#include "engine/io/snapshot/format.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum { CHUNK_BYTES = 2 << 20, COMPARED_BYTES = 64 << 10 };

bool stored_component(const SnapshotHeader *header, Component component, uint64_t *bytes) {
    Format format = STORED_FORMATS[header->format];
    bool dense = format_is_dense(format);
    uint64_t slots = dense ? header->rows * header->cols : header->entries;
    switch (component) {
    case COMPONENT_OFFSETS:
        *bytes = (header->stored_rows + 1) * (header->flags & FLAG_WIDE_OFFSETS ? 8 : 4);
        return !dense;
    case COMPONENT_ROW_LIST:
        *bytes = header->stored_rows * sizeof(uint32_t);
        return format == FORMAT_HYPERSPARSE;
    case COMPONENT_BITMAP:
        *bytes = slots;
        return format == FORMAT_BITMAP;
    case COMPONENT_INDICES:
        *bytes = slots * sizeof(uint32_t);
        return !dense;
    default:
        *bytes = slots * type_size(STORED_TYPES[header->type]);
        return !(header->flags & FLAG_ISO);
    }
}

uint64_t stored_bytes(const SnapshotHeader *header) {
    uint64_t total = sizeof(Opening) + sizeof(SnapshotHeader) + header->notes_bytes +
                     3 * (uint64_t)CHECKSUM_BYTES;
    for (const StoredIds *ids = header->ids; ids < header->ids + ID_SETS; ids++) {
        if (ids->kind == STORED_INTEGERS) {
            total += ids->count * sizeof(int64_t) + CHECKSUM_BYTES;
        } else if (ids->kind == STORED_TEXTS) {
            total += (ids->count + 1) * sizeof(uint64_t) + CHECKSUM_BYTES;
            total += ids->text_bytes + CHECKSUM_BYTES;
        }
    }
    for (size_t i = 0; i < COUNT_OF(STORED_COMPONENTS); i++) {
        uint64_t bytes = 0;
        if (stored_component(header, STORED_COMPONENTS[i], &bytes)) {
            total += bytes + CHECKSUM_BYTES;
        }
    }
    return total;
}

bool snapshot_damaged(Run *run, const char *reason) {
    return fail(&run->error, STATUS_BAD_FILE, "the snapshot is damaged: %s", reason);
}

static bool transfer(const Sections *file, bool writing, char *data, uint64_t bytes,
                     uint64_t offset) {
    for (uint64_t done = 0; done < bytes;) {
        off_t at = (off_t)(offset + done);
        ssize_t moved = writing ? pwrite(file->descriptor, data + done, bytes - done, at)
                                : pread(file->descriptor, data + done, bytes - done, at);
        if (moved == 0 && !writing) {
            return snapshot_damaged(file->run, "it is cut off");
        }
        if (moved < 0 && errno != EINTR) {
            bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
            char reason[128];
            return fail(&file->run->error, full ? STATUS_NO_SPACE : STATUS_INTERNAL,
                        "cannot %s the snapshot: %s", writing ? "write" : "read",
                        strerror_r(errno, reason, sizeof reason));
        }
        done += moved > 0 ? moved : 0;
    }
    return true;
}

/* Each thread sums a chunk while it is in cache, and the sums are then joined. */
static bool transfer_and_sum(const Sections *file, bool writing, char *data, uint64_t bytes,
                             uint32_t *checksum) {
    uint64_t chunks = divide_up(bytes, CHUNK_BYTES);
    SCOPED_MEMORY uint32_t *sums = memory_zeroed(file->run, chunks, sizeof *sums);
    if (!sums) {
        return false;
    }
#pragma omp parallel for schedule(dynamic) num_threads(run_threads(file->run, bytes / 128))
    for (uint64_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t begin = chunk * CHUNK_BYTES;
        uint64_t length = min_u64(CHUNK_BYTES, bytes - begin);
        if (run_continues(file->run) &&
            transfer(file, writing, data + begin, length, file->offset + begin)) {
            sums[chunk] = crc32_z(0, (const Bytef *)data + begin, length);
        }
    }
    *checksum = 0;
    for (uint64_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t length = min_u64(CHUNK_BYTES, bytes - chunk * CHUNK_BYTES);
        *checksum = crc32_combine(*checksum, sums[chunk], (z_off_t)length);
    }
    return run_continues(file->run);
}

bool section_write(Sections *file, const void *data, uint64_t bytes) {
    uint32_t checksum = 0;
    bool done = transfer_and_sum(file, true, (char *)data, bytes, &checksum) &&
                transfer(file, true, (char *)&checksum, CHECKSUM_BYTES, file->offset + bytes);
    file->offset += bytes + CHECKSUM_BYTES;
    return done;
}

bool section_read(Sections *file, void *data, uint64_t bytes) {
    uint32_t found = 0;
    uint32_t expected = 0;
    if (!data || !transfer_and_sum(file, false, data, bytes, &found) ||
        !transfer(file, false, (char *)&expected, CHECKSUM_BYTES, file->offset + bytes)) {
        return false;
    }
    file->offset += bytes + CHECKSUM_BYTES;
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    found = expected; /* No fuzzer would get past a checksum to the checks behind it. */
#endif
    return found == expected || snapshot_damaged(file->run, "a checksum does not match");
}

uint32_t section_checksum(const Sections *file, uint64_t ahead, uint64_t bytes) {
    uint32_t checksum = 0;
    transfer(file, false, (char *)&checksum, CHECKSUM_BYTES, file->offset + ahead + bytes);
    return checksum;
}

static bool block_matches(const Sections *file, const char *data, uint64_t begin, uint64_t bytes) {
    char block[COMPARED_BYTES];
    return transfer(file, false, block, bytes, file->offset + begin) &&
           memcmp(block, data + begin, bytes) == 0;
}

bool section_pass(Sections *file, const void *data, uint64_t bytes) {
    bool is_same = true;
#pragma omp parallel for reduction(&& : is_same) num_threads(run_threads(file->run, bytes / 128))
    for (uint64_t begin = 0; begin < bytes; begin += COMPARED_BYTES) {
        is_same =
            is_same && block_matches(file, data, begin, min_u64(COMPARED_BYTES, bytes - begin));
    }
    file->offset += is_same ? bytes + CHECKSUM_BYTES : 0;
    return is_same;
}

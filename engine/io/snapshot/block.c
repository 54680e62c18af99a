#include "engine/io/snapshot/format.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/base/integer.h"
#include "engine/device/memory.h"

enum { CHUNK_BYTES = 2 << 20, COMPARED_BYTES = 64 << 10 };

bool snapshot_damaged(Run *run, const char *reason) {
    return fail(&run->error, STATUS_BAD_FILE, "the snapshot is damaged: %s", reason);
}

static bool transfer(const SnapshotFile *file, bool writing, char *data, uint64_t bytes,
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
static bool transfer_and_sum(const SnapshotFile *file, bool writing, char *data, Place place,
                             uint32_t *checksum) {
    uint64_t bytes = place.bytes;
    uint64_t chunks = divide_up(bytes, CHUNK_BYTES);
    SCOPED_MEMORY uint32_t *sums = memory_zeroed(file->run, chunks, sizeof *sums);
    if (!sums) {
        return false;
    }
#pragma omp parallel for schedule(dynamic) if (!file->is_live)                                     \
    num_threads(run_threads(file->run, bytes / 128))
    for (uint64_t chunk = 0; chunk < chunks; chunk++) {
        uint64_t begin = chunk * CHUNK_BYTES;
        uint64_t length = min_u64(CHUNK_BYTES, bytes - begin);
        if (run_continues(file->run) &&
            transfer(file, writing, data + begin, length, place.offset + begin)) {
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

bool block_write(SnapshotFile *file, const void *data, uint64_t bytes) {
    uint32_t checksum = 0;
    Place place = {file->offset, bytes};
    file->offset += bytes + CHECKSUM_BYTES;
    return transfer_and_sum(file, true, (char *)data, place, &checksum) &&
           transfer(file, true, (char *)&checksum, CHECKSUM_BYTES, place.offset + bytes);
}

bool block_read_at(const SnapshotFile *file, Place place, void *data) {
    uint32_t found = 0;
    uint32_t expected = 0;
    if (!data || !transfer_and_sum(file, false, data, place, &found) ||
        !transfer(file, false, (char *)&expected, CHECKSUM_BYTES, place.offset + place.bytes)) {
        return false;
    }
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    found = expected; /* No fuzzer would get past a checksum to the checks behind it. */
#endif
    return found == expected || snapshot_damaged(file->run, "a checksum does not match");
}

bool block_read(SnapshotFile *file, void *data, uint64_t bytes) {
    Place place = {file->offset, bytes};
    file->offset += bytes + CHECKSUM_BYTES;
    return block_read_at(file, place, data);
}

uint32_t block_checksum(const SnapshotFile *file, Place place) {
    uint32_t checksum = 0;
    transfer(file, false, (char *)&checksum, CHECKSUM_BYTES, place.offset + place.bytes);
    return checksum;
}

static bool stretch_matches(const SnapshotFile *file, Place place, const char *data,
                            uint64_t begin) {
    char stretch[COMPARED_BYTES];
    uint64_t bytes = min_u64(COMPARED_BYTES, place.bytes - begin);
    return transfer(file, false, stretch, bytes, place.offset + begin) &&
           memcmp(stretch, data + begin, bytes) == 0;
}

bool block_holds(const SnapshotFile *file, Place place, const void *data) {
    uint64_t bytes = place.bytes;
    bool is_same = true;
#pragma omp parallel for reduction(&& : is_same) num_threads(run_threads(file->run, bytes / 128))
    for (uint64_t begin = 0; begin < bytes; begin += COMPARED_BYTES) {
        is_same = is_same && stretch_matches(file, place, data, begin);
    }
    return is_same;
}

bool file_has_bytes(const SnapshotFile *file, uint64_t begin, uint64_t end, const void *data,
                    size_t bytes) {
    char stretch[COMPARED_BYTES];
    for (uint64_t at = begin; at < end; at += sizeof stretch - bytes) {
        uint64_t length = min_u64(sizeof stretch, end - at);
        if (!transfer(file, false, stretch, length, at)) {
            return false;
        }
        if (memmem(stretch, length, data, bytes)) {
            return true;
        }
    }
    return false;
}

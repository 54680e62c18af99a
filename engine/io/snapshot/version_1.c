/* Version 1 has one header of fixed size, and then the arrays with nothing between them. */
#include "engine/io/snapshot/format.h"

typedef struct {
    int64_t version;
    uint64_t flags;
    uint64_t format;
    uint64_t type; /* A position in TYPES. */
    uint64_t rows;
    uint64_t cols;
    uint64_t stored_rows;
    uint64_t entries;
    uint64_t self_loops;
    uint64_t iso_value;
    uint64_t notes_bytes;
    StoredIds ids[ID_SETS];
} FixedHeader;

static_assert(sizeof(FixedHeader) == 208, "it may have no padding");

static const Type TYPES[] = {TYPE_BOOL, TYPE_INT32, TYPE_INT64, TYPE_FP32, TYPE_FP64};

/* Returns where the last one ends. */
static uint64_t place_arrays(SnapshotHeader *header, uint64_t offset) {
    for (int array = 0; array < ARRAY_COUNT; array++) {
        uint64_t bytes = 0;
        if (stored_array(header, array, &bytes)) {
            header->places[array] = (Place){offset, bytes};
            offset += bytes + CHECKSUM_BYTES;
        }
    }
    return offset;
}

bool read_version_1_header(SnapshotFile *file, uint64_t file_bytes, SnapshotHeader *header) {
    FixedHeader fixed;
    if (!block_read(file, &fixed, sizeof fixed)) {
        return false;
    }
    if (fixed.type >= COUNT_OF(TYPES)) {
        return snapshot_damaged(file->run, "its type is none that its version has");
    }
    *header = (SnapshotHeader){
        .version = fixed.version,
        .flags = fixed.flags,
        .format = fixed.format,
        .rows = fixed.rows,
        .cols = fixed.cols,
        .stored_rows = fixed.stored_rows,
        .entries = fixed.entries,
        .self_loops = fixed.self_loops,
        .notes_bytes = fixed.notes_bytes,
        .type = TYPES[fixed.type],
        .iso_value = {{fixed.iso_value, 0}},
    };
    memcpy(header->ids, fixed.ids, sizeof fixed.ids);
    if (!header_is_in_range(header, file_bytes) ||
        place_arrays(header, file->offset) != file_bytes) {
        return snapshot_damaged(file->run, "its size is not what its header says");
    }
    file->offset = file_bytes;
    return true;
}

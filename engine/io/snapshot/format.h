/* Version 1 of the snapshot file, as docs/storage.md describes it. Nothing here may change: a
 * different layout is a new version, and this one must stay readable. */
#pragma once

#include <assert.h>

#include "engine/graph/graph.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "arrays are written as they lie in memory");

#define SNAPSHOT_MAGIC "SPARSED\n"
enum { SNAPSHOT_VERSION = 1, MAX_NOTES_BYTES = 1 << 20, CHECKSUM_BYTES = 4 };

/* The same in every version. */
typedef struct {
    char magic[8];
    uint32_t version;
} Opening;

enum {
    FLAG_DIRECTED = 1,
    FLAG_ISO = 2,
    FLAG_WIDE_OFFSETS = 4,
    FLAG_SYMMETRIC = 8,
    FLAG_LOOP_FREE = 16,
    ALL_FLAGS = 31,
};

enum { STORED_NONE, STORED_RANGE, STORED_INTEGERS, STORED_TEXTS, STORED_AS_COLUMNS };

enum { COUNT_FOUND, COUNT_DECLARED, COUNT_OF_POSITIONS }; /* What `declared` holds. */

typedef struct {
    uint64_t kind;
    uint64_t count;
    uint64_t declared;
    int64_t first;
    uint64_t text_bytes;
} StoredIds;

enum { COLUMN_IDS, ROW_IDS, LABEL_IDS, ID_SETS };

typedef struct {
    int64_t version;
    uint64_t flags;
    uint64_t format; /* A position in STORED_FORMATS. */
    uint64_t type;   /* A position in STORED_TYPES. */
    uint64_t rows;
    uint64_t cols;
    uint64_t stored_rows;
    uint64_t entries;
    uint64_t self_loops;
    int64_t iso_value;
    uint64_t notes_bytes;
    StoredIds ids[ID_SETS];
} SnapshotHeader;

static_assert(sizeof(Opening) == 12 && sizeof(SnapshotHeader) == 208, "neither may have padding");

/* The file's own numbering, which stays whatever becomes of the enums. */
static const Format STORED_FORMATS[] = {FORMAT_SPARSE, FORMAT_HYPERSPARSE, FORMAT_BITMAP,
                                        FORMAT_FULL};
static const Type STORED_TYPES[] = {TYPE_BOOL, TYPE_INT32, TYPE_INT64, TYPE_FP32, TYPE_FP64};
static const Component STORED_COMPONENTS[] = {
    COMPONENT_OFFSETS, COMPONENT_ROW_LIST, COMPONENT_BITMAP, COMPONENT_INDICES, COMPONENT_VALUES};

/* Whether the file has this component, and its length. The header's numbers must be in range. */
bool stored_component(const SnapshotHeader *header, Component component, uint64_t *bytes);

/* The size of the whole file. */
uint64_t stored_bytes(const SnapshotHeader *header);

/* A file is a series of sections: some bytes, and then their CRC-32. */
typedef struct {
    Run *run;
    int descriptor;
    uint64_t offset;
} Sections;

bool section_write(Sections *file, const void *data, uint64_t bytes);
bool section_read(Sections *file, void *data, uint64_t bytes);

/* The checksum that the file gives for a section of `bytes` that starts `ahead` bytes on. */
uint32_t section_checksum(const Sections *file, uint64_t ahead, uint64_t bytes);

/* Moves past the next section if it holds just these bytes, and returns whether it did. */
bool section_pass(Sections *file, const void *data, uint64_t bytes);

/* Fails with STATUS_BAD_FILE. */
bool snapshot_damaged(Run *run, const char *reason);

/* These check what a checksum cannot: that what was read keeps its own rules. */
bool check_stored_ids(Run *run, const Ids *ids);
bool check_stored_matrix(Run *run, Matrix *matrix, const Ids *labels);

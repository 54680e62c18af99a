/* What the versions of the snapshot file share, as docs/storage.md describes them. Nothing that a
 * file holds may change its layout or its number: every version must stay readable. */
#pragma once

#include <assert.h>

#include "engine/io/snapshot.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "arrays are written as they lie in memory");

#define SNAPSHOT_MAGIC "SPARSED\n"
enum { SNAPSHOT_VERSION = 2, MAX_NOTES_BYTES = 1 << 20, CHECKSUM_BYTES = 4 };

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

/* Where some bytes lie in the file. Their checksum follows them. None lie at 0. */
typedef struct {
    uint64_t offset;
    uint64_t bytes;
} Place;

/* The arrays that a file may have, in the order in which it has them. Ids have two for each set. */
enum {
    ARRAY_NOTES,
    ARRAY_FIRST_IDS,
    ARRAY_FIRST_COMPONENT = ARRAY_FIRST_IDS + 2 * ID_SETS,
    STORED_COMPONENT_COUNT = 5,
    ARRAY_COUNT = ARRAY_FIRST_COMPONENT + STORED_COMPONENT_COUNT,
};

/* The integers, or the positions of the texts. The texts themselves are the next array. */
static inline int array_of_ids(int set) {
    return ARRAY_FIRST_IDS + 2 * set;
}

enum { PART_OF_SYMMETRIC = 1 };

/* Of a file that holds only some rows of its graph. */
typedef struct {
    uint64_t set;
    uint64_t index;
    uint64_t count; /* 0 in any other file. */
    uint64_t first_row;
    uint64_t end_row;
    uint64_t flags;
} StoredPart;

/* What a file of any version says about its graph, and where it has the arrays. */
typedef struct {
    int64_t version;
    uint64_t flags;
    uint64_t format; /* A position in STORED_FORMATS. */
    uint64_t rows;
    uint64_t cols;
    uint64_t stored_rows;
    uint64_t entries;
    uint64_t self_loops;
    uint64_t notes_bytes;
    Type type;
    RecordBytes iso_value;
    RecordType record; /* Of no fields, unless the values are records. */
    StoredIds ids[ID_SETS];
    Place places[ARRAY_COUNT];
    Place table; /* These two are the sections of a table's holder. */
    Place segments;
    StoredPart part;
} SnapshotHeader;

static_assert(sizeof(Opening) == 12 && sizeof(StoredIds) == 40 && sizeof(StoredPart) == 48,
              "none may have padding");

/* The file's own numbering, which stays whatever becomes of the enums. */
static const Format STORED_FORMATS[] = {FORMAT_SPARSE, FORMAT_HYPERSPARSE, FORMAT_BITMAP,
                                        FORMAT_FULL};
static const Component STORED_COMPONENTS[STORED_COMPONENT_COUNT] = {
    COMPONENT_OFFSETS, COMPONENT_ROW_LIST, COMPONENT_BITMAP, COMPONENT_INDICES, COMPONENT_VALUES};

/* Bounds each count by the file's size, so that no length that is made from them overflows. */
bool header_is_in_range(const SnapshotHeader *header, uint64_t file_bytes);

/* Whether the file has this array, and its length. The header must be in range. */
bool stored_array(const SnapshotHeader *header, int array, uint64_t *bytes);

/* A bit for each byte of a value that is a bool, and so must be 0 or 1. */
uint32_t bool_bytes(const SnapshotHeader *header);

/* A file is a series of blocks: some bytes, and then their CRC-32. */
typedef struct {
    Run *run;
    int descriptor;
    uint64_t offset; /* Of the next block, for those that go in order. */
    bool is_live;    /* Others may be copying it, so it grows byte by byte and never has a hole. */
} SnapshotFile;

bool block_write(SnapshotFile *file, const void *data, uint64_t bytes);
bool block_read(SnapshotFile *file, void *data, uint64_t bytes);
bool block_read_at(const SnapshotFile *file, Place place, void *data);

/* Whether these few bytes lie anywhere between `begin` and `end`. It may fail the run. */
bool file_has_bytes(const SnapshotFile *file, uint64_t begin, uint64_t end, const void *data,
                    size_t bytes);

/* The checksum that the file gives for a block. */
uint32_t block_checksum(const SnapshotFile *file, Place place);

/* Whether the block holds just these bytes. */
bool block_holds(const SnapshotFile *file, Place place, const void *data);

/* A graph from its opening to its `end`, at the file's offset, which each moves past it. Nothing
 * at or beyond `limit` is part of it. */
bool write_contents(SnapshotFile *file, const Graph *graph);
Graph *read_contents(SnapshotFile *file, uint64_t limit, DedupTable *dedup);

bool read_opening_and_header(SnapshotFile *file, uint64_t limit, SnapshotHeader *header);

/* Each reads on from the opening to the end of the contents. The header that it gives is in range,
 * and each of its places is within the file and as long as stored_array says. */
bool read_version_1_header(SnapshotFile *file, uint64_t file_bytes, SnapshotHeader *header);
bool read_version_2_header(SnapshotFile *file, uint64_t file_bytes, SnapshotHeader *header);

/* Fails with STATUS_BAD_FILE. */
bool snapshot_damaged(Run *run, const char *reason);

/* Ids have two places. */
Ids *read_stored_ids(const SnapshotFile *file, const StoredIds *stored, const Place *places);

/* These check what a checksum cannot: that what was read keeps its own rules. */
bool check_stored_ids(Run *run, const Ids *ids);
bool check_stored_matrix(Run *run, Matrix *matrix, const Ids *labels);
bool check_stored_part(Run *run, Matrix *matrix, Span rows);
